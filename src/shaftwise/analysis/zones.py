"""ISO 20816-3 zones of RMS velocity. A zone grades the machine's vibration, and is no grade of bearing damage."""

from dataclasses import dataclass

import numpy as np

from shaftwise.analysis.channel import ChannelAnalysis
from shaftwise.analysis.recording import Analysis
from shaftwise.analysis.speed import Speed
from shaftwise.core.errors import refusal
from shaftwise.core.units import find_unit
from shaftwise.machine import Machine

# The A/B, B/C and C/D boundaries in mm/s, by group and support.
BOUNDARIES = {
    (1, "rigid"): (2.3, 4.5, 7.1),
    (1, "flexible"): (3.5, 7.1, 11.0),
    (2, "rigid"): (1.4, 2.8, 4.5),
    (2, "flexible"): (2.3, 4.5, 7.1),
}
RPM_RANGE = (120, 30_000)
SLOW_RPM = 600
LOW_HZ, SLOW_LOW_HZ, HIGH_HZ = 10.0, 2.0, 1000.0
# The band's lower edge must lie this many lines above 0 Hz, or drift leaks into it.
EDGE_LINES = 3
MEANINGS = {"C": "unfit for long running", "D": "severe enough to cause damage"}


@dataclass(frozen=True)
class Zone:
    """The zone, from A to D, of an RMS velocity."""

    letter: str
    velocity_mm_s: float

    @property
    def alarming(self) -> bool:
        """Whether it is C or D."""
        return self.letter in MEANINGS

    def __str__(self) -> str:
        meaning = f", which is {MEANINGS[self.letter]}" if self.alarming else ""
        return f"{self.velocity_mm_s:.2f} mm/s RMS is in ISO 20816-3 zone {self.letter}{meaning}"


def zone_boundaries(machine: Machine) -> tuple[float, ...]:
    """Those of the machine's class in mm/s; empty if that is not known."""
    return BOUNDARIES.get((machine.iso20816.group or 0, machine.iso20816.support or ""), ())


def _low_hz(speed: Speed | None) -> float:
    return SLOW_LOW_HZ if speed and speed.rpm < SLOW_RPM else LOW_HZ


def velocity_band(channel: ChannelAnalysis) -> tuple[float, float] | None:
    """The standard's band in Hz at the channel's speed, if the channel is fast and long enough to hold it."""
    low_hz = _low_hz(channel.speed)
    if channel.recorded.rate < 2 * HIGH_HZ or channel.recorded.seconds < EDGE_LINES / low_hz:
        return None
    # The window spreads a line over its neighbours, so one that lies on the lower edge needs room.
    return low_hz - 1.5 / channel.recorded.seconds, HIGH_HZ


def zones(analysis: Analysis) -> dict[str, Zone]:
    """The zone of each channel that has one, by name. Refused, with the cause, if none has."""
    if not (boundaries := zone_boundaries(analysis.machine)):
        text = (
            "The machine's class is not known. Give group and support under [iso20816] in the machine file."
        )
        raise refusal("no_machine_class", text)
    channels = [
        channel
        for channel in analysis.select("acceleration", "velocity")
        if (unit := find_unit(channel.recorded.unit)) and unit.quantity == channel.recorded.quantity
    ]
    if not channels:
        raise refusal("no_unit", "A zone needs acceleration or velocity in a known unit. Pass `unit=`.")
    if not RPM_RANGE[0] <= analysis.known_speed.rpm <= RPM_RANGE[1]:
        raise refusal(
            "beyond_standard", "The standard covers {rpm[0]} to {rpm[1]:,} rpm only.", rpm=RPM_RANGE
        )
    levels = {c.name: c.spectrum().to("mm/s").band_rms(*band) for c in channels if (band := velocity_band(c))}
    if not levels:
        low_hz = _low_hz(analysis.speed)
        text = (
            "A zone needs {low_hz:g} to 1000 Hz. Record at 2000 Hz or more, for {needed_seconds:g} s or more."
        )
        raise refusal("band_not_recorded", text, low_hz=low_hz, needed_seconds=EDGE_LINES / low_hz)
    return {name: Zone("ABCD"[np.searchsorted(boundaries, level)], level) for name, level in levels.items()}
