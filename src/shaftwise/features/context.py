"""What a feature set is given beside its windows, and what it gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from shaftwise.core.arrays import Floats
from shaftwise.core.schema import Schema
from shaftwise.core.units import Quantity
from shaftwise.features.needs import Need
from shaftwise.machine import Machine

Columns = Mapping[str, Floats]


@dataclass(frozen=True)
class Context:
    """What is stated of the channel that the windows come from. What is not known is None."""

    sample_rate: float
    unit: str | None = None
    quantity: Quantity | None = None
    shaft_hz: float | None = None
    machine: Machine = field(default_factory=Machine)
    channel: str = ""


FeatureFunction = Callable[[Floats, Context], Columns]


class FeatureSet(Schema):
    """Turns `[windows, samples]` into named columns, one value a window. Its fields are its options.

    A change to a formula raises `version`, so that a stored model never silently gets other numbers.
    `any_rate` says that the columns depend on neither the sample rate nor the window's exact length.
    """

    version: ClassVar[int] = 1
    any_rate: ClassVar[bool] = False

    @property
    def needs(self) -> tuple[Need, ...]:
        """The set is only called with a context that has these."""
        return ()

    @property
    def depends_on_gain(self) -> bool:
        return False

    def __call__(self, windows: Floats, context: Context) -> Columns:
        raise NotImplementedError


def ratio(top: Floats, bottom: Floats) -> Floats:
    """top / bottom, and 0 where bottom is 0, as in a flat window."""
    return np.divide(top, bottom, out=np.zeros(np.broadcast(top, bottom).shape), where=bottom != 0)


# Shares of the power are cut off 120 dB down, where only rounding is left.
LEAST_SHARE = 1e-12


def log_share(part: Floats, whole: Floats) -> Floats:
    return np.log10(np.maximum(ratio(part, whole), LEAST_SHARE))
