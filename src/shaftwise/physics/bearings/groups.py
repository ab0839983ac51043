"""The bearings of a machine as a spectrum sees them, and what a recording must offer to show their faults."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from shaftwise.machine import Machine
from shaftwise.machine.kinematics import BearingFault, bearing_faults, bearing_name, shaft_orders

FAULTS = ("outer_race", "inner_race", "rolling_element", "cage")
# Without geometry, families are sought as for a bearing whose inner race is struck this often a revolution.
UNKNOWN_TOP_ORDER = 8.0
# Impacts ring the housing above 1 kHz, and the band must hold several harmonics of their rate.
LOWEST_RATE = 2000
RATE_PER_FAULT_HZ = 16
FEWEST_TURNS = 8


@dataclass(frozen=True)
class Group:
    """Bearings with the same fault frequencies, which a spectrum cannot tell apart."""

    names: tuple[str, ...]
    faults: tuple[BearingFault, ...]
    shaft_order: float

    @property
    def top_order(self) -> float:
        orders = (fault.order for fault in self.faults if fault.fault != "cage")
        return max(orders, default=UNKNOWN_TOP_ORDER * self.shaft_order)

    def shortfall(self, shaft_hz: float, sample_rate: float, seconds: float, of: str = "") -> str | None:
        """Why such a signal cannot show these bearings' faults, if it cannot. `of` names them in the sentence."""
        needed_rate = max(LOWEST_RATE, RATE_PER_FAULT_HZ * self.top_order * shaft_hz)
        needed_seconds = FEWEST_TURNS / (self.shaft_order * shaft_hz)
        if sample_rate < needed_rate:
            return (
                f"The sample rate is too low for the bearing checks{of}. Record at {math.ceil(needed_rate)}"
                " Hz or more."
            )
        if seconds < needed_seconds:
            return (
                f"The recording is too short for the bearing checks{of}. Record for {4 * needed_seconds:.2g}"
                " s or more."
            )
        return None


def groups(machine: Machine) -> Iterator[Group]:
    """A machine with no bearings has one group without faults, on shaft 1."""
    names: dict[tuple[tuple[BearingFault, ...], float], list[str]] = {}
    for bearing in machine.bearings:
        key = bearing_faults(bearing, machine), shaft_orders(machine)[bearing.shaft - 1]
        names.setdefault(key, []).append(bearing_name(bearing, machine))
    for (faults, shaft_order), alike in (names or {((), 1.0): []}).items():
        yield Group(tuple(alike), faults, shaft_order)
