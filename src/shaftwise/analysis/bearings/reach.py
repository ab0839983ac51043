"""How high a bearing's faults strike, and what a recording must offer to show them."""

import math

from shaftwise.core.reasons import Reason
from shaftwise.machine import Machine
from shaftwise.machine.forcing import BearingGroup, bearing_groups
from shaftwise.recording import Channel

# Without geometry, families are sought as for a bearing whose inner race is struck this often a revolution.
UNKNOWN_TOP_ORDER = 8.0
# Impacts ring the housing above 1 kHz, and the band must hold several harmonics of their rate.
LOWEST_RATE = 2000
RATE_PER_FAULT_HZ = 16
FEWEST_TURNS = 8


def top_order(group: BearingGroup) -> float:
    """The rate of the group's fastest fault, in orders of shaft 1."""
    orders = (fault.order for fault in group.faults if fault.kind != "cage")
    return max(orders, default=UNKNOWN_TOP_ORDER * group.shaft_order)


def shared_orders(group: BearingGroup, machine: Machine) -> tuple[float, float]:
    """The shaft order and the top order of the one search that serves all the known bearings on the group's shaft."""
    others = (
        each for each in bearing_groups(machine) if each.shaft_order == group.shaft_order and each.faults
    )
    return group.shaft_order, max(map(top_order, others)) if group.faults else top_order(group)


def shortfall(group: BearingGroup, channel: Channel, shaft_hz: float, of: str = "") -> Reason | None:
    """Why the channel cannot show the group's faults at that speed, if it cannot. `of` names them in the sentence."""
    needed_hz = math.ceil(max(LOWEST_RATE, RATE_PER_FAULT_HZ * top_order(group) * shaft_hz))
    if channel.rate < needed_hz:
        text = "The sample rate is too low for the bearing checks{of}. Record at {needed_hz} Hz or more."
        return Reason("rate_too_low", text, of=of, needed_hz=needed_hz)
    if channel.seconds < (least := FEWEST_TURNS / (group.shaft_order * shaft_hz)):
        text = "The recording is too short for the bearing checks{of}. Record for {needed_seconds:.2g} s or more."
        return Reason("too_short", text, of=of, needed_seconds=4 * least)
    return None
