"""What a check is given."""

from collections.abc import Callable
from dataclasses import dataclass

from shaftwise.core.arrays import Floats
from shaftwise.core.units import Quantity
from shaftwise.machine import Machine
from shaftwise.recording import Channel

NO_SPEED = "The speed is not known. Pass `rpm=`, or give rpm or a narrow rpm_range in the machine file."
VIBRATION: tuple[Quantity | None, ...] = ("acceleration", "velocity", "displacement", None)


@dataclass(frozen=True)
class Speed:
    """The mean speed of shaft 1. The truth lies within the share `tolerance` of it.

    `source` completes the sentence "The speed was ...". `turns` gives the revolutions made by given
    times, and is there only where the speed was measured and varies.
    """

    hz: float
    tolerance: float
    source: str
    turns: Callable[[Floats], Floats] | None = None


@dataclass(frozen=True, eq=False)
class Subject:
    """A stretch of a recording that is short enough to hold in memory, with its usable channels only.

    `baseline` is a healthy recording of the same machine at about the same speed. Its channels stand in the
    order of these, under their names and in their units. `curves` is whether a report wants pictures.
    """

    channels: tuple[Channel, ...]
    machine: Machine
    speed: Speed | None
    baseline: "Subject | None" = None
    curves: bool = False

    def of(self, *quantities: Quantity | None) -> tuple[Channel, ...]:
        return tuple(channel for channel in self.channels if channel.quantity in quantities)

    def baseline_of(self, channel: Channel) -> Channel | None:
        return self.baseline.channels[self.channels.index(channel)] if self.baseline else None
