"""The filters that a window passes before its features are computed."""

from typing import Literal, Self

import numpy as np
from pydantic import PositiveFloat, model_validator

from shaftwise.analysis.current.supply import find_supply
from shaftwise.core.arrays import Floats
from shaftwise.core.errors import NotAssessableError
from shaftwise.core.schema import Schema
from shaftwise.dsp.filters import band_pass, notch
from shaftwise.features.context import Context, ratio
from shaftwise.recording import Channel

# In any other quantity the strongest line is a shaft's or a gear's, and must stay.
SUPPLIED_QUANTITIES = ("current", "voltage", None)

NOT_NOTCHED = (
    "No supply frequency is stated, and windows that show none are left without the notch."
    " If there is one, give supply_hz in a machine file."
)


class Filter(Schema):
    """`notch_hz` removes one line, of width notch_hz / quality.

    As "supply" it is the machine file's supply, or else the one that each window shows, or else none.
    `normalise` then gives each window a mean of 0 and a standard deviation of 1.
    """

    low_hz: PositiveFloat | None = None
    high_hz: PositiveFloat | None = None
    notch_hz: PositiveFloat | Literal["supply"] | None = None
    quality: PositiveFloat = 30
    normalise: bool = False

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low_hz and self.high_hz and self.low_hz >= self.high_hz:
            raise ValueError("low_hz must be less than high_hz.")
        return self

    def apply(self, windows: Floats, context: Context) -> tuple[Floats, tuple[str, ...]]:
        """The filtered windows, and a notice if a notch had to be skipped."""
        rate = context.sample_rate
        notices: tuple[str, ...] = ()
        if hz := context.machine.motor.supply_hz if self.notch_hz == "supply" else self.notch_hz:
            windows = notch(windows, rate, hz=hz, quality=self.quality)
        elif self.notch_hz:
            supplies = [_supply_hz(window, context) for window in windows]
            windows = np.stack(
                [
                    notch(window, rate, hz=found, quality=self.quality) if found else window
                    for window, found in zip(windows, supplies, strict=True)
                ]
            )
            notices = () if all(supplies) else (NOT_NOTCHED,)
        windows = band_pass(windows, rate, low_hz=self.low_hz, high_hz=self.high_hz)
        if self.normalise:
            windows = ratio(
                windows - windows.mean(axis=-1, keepdims=True), windows.std(axis=-1, keepdims=True)
            )
        return windows, notices


def _supply_hz(window: Floats, context: Context) -> float | None:
    if context.quantity not in SUPPLIED_QUANTITIES:
        return None
    try:
        # Without its mean, a sensor's offset cannot pass for a direct current.
        channel = Channel(context.channel, window - window.mean(), context.sample_rate)
        return find_supply([channel], context.machine.motor).hz
    except NotAssessableError:
        return None
