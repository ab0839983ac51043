"""ISO 20816-3 zones of RMS velocity. A zone grades the machine's vibration, and is no grade of bearing damage."""

from dataclasses import dataclass

import numpy as np

from shaftwise.core.units import find_unit
from shaftwise.dsp.spectra import power_density
from shaftwise.physics.outcome import Outcome, skipped
from shaftwise.physics.subject import NO_SPEED, Subject
from shaftwise.recording import Channel

CHECK = "iso20816"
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
    letter: str
    velocity_mm_s: float

    @property
    def alarming(self) -> bool:
        return self.letter in MEANINGS

    def __str__(self) -> str:
        meaning = f", which is {MEANINGS[self.letter]}" if self.alarming else ""
        return f"{self.velocity_mm_s:.2f} mm/s RMS is in ISO 20816-3 zone {self.letter}{meaning}"


def rms_velocity(channel: Channel, low_hz: float) -> float:
    """In mm/s. Acceleration is integrated in the spectrum, where nothing can drift."""
    accelerates = channel.quantity == "acceleration"
    hz, density = power_density(channel.in_unit("mm/s²" if accelerates else "mm/s").read(), channel.rate)
    # The window spreads a line over its neighbours, so one that lies on the lower edge needs a line of room.
    inside = (hz >= low_hz - hz[1]) & (hz <= HIGH_HZ)
    weights = (2 * np.pi * hz[inside]) ** -2.0 if accelerates else 1
    return float(np.sqrt((density[inside] * weights).sum() * hz[1]))


def check_zones(subject: Subject) -> tuple[Outcome, dict[Channel, Zone]]:
    settings = subject.machine.iso20816
    if settings.group is None or settings.support is None:
        reason = (
            "The machine's class is not known. Give group and support under [iso20816] in the machine file."
        )
        return skipped([CHECK], reason), {}
    channels = [
        channel
        for channel in subject.of("acceleration", "velocity")
        if (unit := find_unit(channel.unit)) and unit.quantity == channel.quantity
    ]
    if not channels:
        return skipped([CHECK], "A zone needs acceleration or velocity in a known unit. Pass `unit=`."), {}
    if subject.speed is None:
        return skipped([CHECK], NO_SPEED), {}
    rpm = 60 * subject.speed.hz
    if not RPM_RANGE[0] <= rpm <= RPM_RANGE[1]:
        return skipped([CHECK], f"The standard covers {RPM_RANGE[0]} to {RPM_RANGE[1]:,} rpm only."), {}
    low_hz = SLOW_LOW_HZ if rpm < SLOW_RPM else LOW_HZ
    channels = [
        channel
        for channel in channels
        if channel.rate >= 2 * HIGH_HZ and channel.seconds >= EDGE_LINES / low_hz
    ]
    if not channels:
        reason = (
            f"A zone needs {low_hz:g} to {HIGH_HZ:g} Hz. Record at {2 * HIGH_HZ:g} Hz or more, for"
            f" {EDGE_LINES / low_hz:g} s or more."
        )
        return skipped([CHECK], reason, obstacle=True), {}
    boundaries = BOUNDARIES[settings.group, settings.support]
    velocities = {channel: rms_velocity(channel, low_hz) for channel in channels}
    zones = {
        channel: Zone("ABCD"[np.searchsorted(boundaries, velocity)], velocity)
        for channel, velocity in velocities.items()
    }
    channel = max(zones, key=lambda channel: zones[channel].velocity_mm_s)
    worst = zones[channel]
    suspicions = (f"On channel '{channel.name}', {worst}. Find the cause.",) if worst.alarming else ()
    measures = (("iso_zone", worst.letter), ("velocity_mm_s", worst.velocity_mm_s))
    return Outcome(checked=(CHECK,), suspicions=suspicions, measures=measures), zones
