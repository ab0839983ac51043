"""What a feature set is given beside its windows, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from shaftwise.analysis.channel import ChannelAnalysis
from shaftwise.analysis.recording import Analysis
from shaftwise.core.arrays import Floats
from shaftwise.core.schema import Schema
from shaftwise.core.units import Quantity
from shaftwise.features.needs import Need
from shaftwise.machine import Machine

Columns = Mapping[str, Floats]


@dataclass(frozen=True)
class Context:
    """What is stated of the channel that a feature function's windows come from. What is not known is None.

    Attributes
    ----------
    sample_rate
        Of the windows, in Hz.
    unit, quantity, channel
        Those of the signal, and its name.
    shaft_hz
        The speed of shaft 1, in revolutions a second.
    machine
        What is known of the machine.
    channels
        For a function of all channels, their names in training, in the order of the windows. Its `unit` and
        `quantity` are those that all share.
    """

    sample_rate: float
    unit: str | None = None
    quantity: Quantity | None = None
    shaft_hz: float | None = None
    machine: Machine = field(default_factory=Machine)
    channel: str = ""
    channels: tuple[str, ...] = ()


FeatureFunction = Callable[[Floats, Context], Columns]


class FeatureSet(Schema):
    """Turns `[windows, samples]` into named columns, one value a window. Its fields are its options.

    A change to a formula raises `version`, so that a stored model never silently gets other numbers.
    `any_rate` says that the columns depend on neither the sample rate nor the window's exact length. A set of
    `all_channels` gets `[windows, channels, samples]`.
    """

    version: ClassVar[int] = 1
    any_rate: ClassVar[bool] = False
    all_channels: ClassVar[bool] = False

    @property
    def needs(self) -> tuple[Need, ...]:
        """The set is only called with a context that has these."""
        return ()

    @property
    def depends_on_gain(self) -> bool:
        """Whether a column changes with the signal's scale, so that all recordings must be in one unit."""
        return False

    def __call__(self, windows: Floats, context: Context) -> Columns:
        raise NotImplementedError


class ChannelFeatures(FeatureSet):
    """A set that reads the analysis of each channel, and so has the speed and the averages that the rules have."""

    any_rate: ClassVar[bool] = True

    def of_channel(self, channel: ChannelAnalysis) -> dict[str, float]:
        """One window's value in each column."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Window:
    """The `analysis` of a window, the `channels` that the plan takes, and the lowest rate of training in Hz."""

    analysis: Analysis
    channels: tuple[ChannelAnalysis, ...]
    sample_rate: float

    def select(self, *quantities: Quantity | None) -> list[ChannelAnalysis]:
        """The channels of these quantities."""
        return [channel for channel in self.channels if channel.recorded.quantity in quantities]


class JointFeatures(FeatureSet):
    """A set that reads the analysis of all channels together, however many there are, and converts units itself."""

    any_rate: ClassVar[bool] = True

    def of_window(self, window: Window) -> dict[str, float]:
        """One window's value in each column."""
        raise NotImplementedError


def as_columns(rows: Sequence[Mapping[str, Any]]) -> Columns:
    """The values, or the shorter columns, of several rows joined under their names."""
    return {name: np.hstack([row[name] for row in rows]) for name in rows[0]}


def ratio(top: Floats, bottom: Floats) -> Floats:
    """top / bottom, and 0 where bottom is 0, as in a flat window."""
    return np.divide(top, bottom, out=np.zeros(np.broadcast(top, bottom).shape), where=bottom != 0)


# Shares of the power are cut off 120 dB down, where only rounding is left.
LEAST_SHARE = 1e-12


def log_share(part: Floats, whole: Floats) -> Floats:
    """log10 of the share that `part` has of `whole`, and no less than that of LEAST_SHARE."""
    return np.log10(np.maximum(ratio(part, whole), LEAST_SHARE))
