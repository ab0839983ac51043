"""Imbalance, misalignment and looseness, from the harmonics of a shaft.

Every healthy machine has these lines. One counts only if it has grown over the baseline or, with no
baseline, if it carries a vibration that is in ISO zone C or D.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from shaftwise.core.arrays import Booleans, Floats
from shaftwise.core.units import conversion_factor
from shaftwise.dsp.lines import noise_floor, peak_near
from shaftwise.dsp.spectra import amplitude_spectrum
from shaftwise.machine import Machine
from shaftwise.machine.kinematics import blade_pass_orders, meshes, shaft_orders
from shaftwise.physics.growth import CHANGED, MUCH_CHANGED, NO_BASELINE, growth_grade
from shaftwise.physics.known_lines import electrical_lines
from shaftwise.physics.outcome import Outcome, confidence, skipped, together
from shaftwise.physics.subject import NO_SPEED, VIBRATION, Speed, Subject
from shaftwise.physics.zones import HIGH_HZ, Zone
from shaftwise.recording import Channel
from shaftwise.results.diagnosis import SEVERITIES, Finding, Severity

FAULTS = ("imbalance", "misalignment", "looseness")
ORDERS = np.arange(1, 21, dtype=np.float64) / 2
FIRST, SECOND, THIRD = 1, 3, 5
WHOLE = ORDERS % 1 == 0
# Half orders lie four lines from their neighbours after this many revolutions.
FEWEST_TURNS = 8
FLOOR_BINS = 60
# Noise reaches this many times its median amplitude in one bin of 60,000.
OVER_NOISE = 4.0
# A line under this share of the largest one's velocity adds nothing that a machine would feel.
RELEVANT = 0.25
RELEVANT_HALF_ORDER = 0.08
LOOSE_HARMONICS = 4
LOOSE_HALF_ORDERS = 2
# An unbalanced rotor's velocity grows with the cube of its speed.
SPEED_POWER = 3
# The power of the frequency that turns each quantity into a velocity.
TO_VELOCITY = {"acceleration": -1, "displacement": 1}


@dataclass(frozen=True, eq=False)
class Harmonics:
    """Velocities at ORDERS, in a unit of the channel's own. `clear` is false where another source has a line.

    `largest` is the tallest line of the whole velocity spectrum, whatever its source.
    """

    velocities: Floats
    noise: Floats
    clear: Booleans
    largest: float

    @classmethod
    def of(cls, channel: Channel, machine: Machine, speed: Speed, shaft_order: float) -> "Harmonics":
        spectrum = amplitude_spectrum(channel.read(), channel.rate, padding=4)
        lines_hz, bin_hz = ORDERS * shaft_order * speed.hz, 1 / channel.seconds
        reach = np.minimum(lines_hz * speed.tolerance + bin_hz / 2, lines_hz[0] / 4)
        amplitudes = np.array(
            [peak_near(spectrum, hz, within)[1] for hz, within in zip(lines_hz, reach, strict=True)]
        )
        count = int(lines_hz[-1] / spectrum.hz[1]) + 4 * FLOOR_BINS
        floor = np.interp(
            lines_hz, spectrum.hz[:count], noise_floor(spectrum.values[:count], width=4 * FLOOR_BINS)
        )
        passing = [*blade_pass_orders(machine), *(mesh.order for mesh in meshes(machine))]
        others = [order * speed.hz * number for order in passing for number in (1, 2, 3)]
        others += [order * speed.hz for order in shaft_orders(machine) if order != shaft_order]
        # Only a stated supply is sure to be there; a rotor at 3000 or 3600 rpm must keep its 2× otherwise.
        others += electrical_lines(machine, lines_hz[-1])[:1] if machine.motor.supply_hz else []
        distances = np.abs(lines_hz[:, None] - np.array([*others, math.inf])).min(axis=1)
        clear = (distances > reach + 1.5 * bin_hz) & (lines_hz < 0.45 * channel.rate)
        power = TO_VELOCITY.get(channel.quantity or "", 0)
        weights = lines_hz**power
        felt = (spectrum.hz >= 0.9 * lines_hz[FIRST]) & (spectrum.hz <= max(HIGH_HZ, lines_hz[-1]))
        largest = (spectrum.values[felt] * spectrum.hz[felt] ** power).max()
        return cls(amplitudes * weights, floor * weights, clear | (ORDERS == 1), float(largest))

    @property
    def standing(self) -> Booleans:
        """The lines that stand out of the noise and matter beside the largest."""
        relevant = self.velocities >= np.where(WHOLE, RELEVANT, RELEVANT_HALF_ORDER) * self.largest
        return self.clear & relevant & (self.velocities >= OVER_NOISE * self.noise)


def check_rotor(subject: Subject, zones: Mapping[Channel, Zone]) -> Outcome:
    channels = sorted(subject.of(*VIBRATION), key=lambda channel: channel.name)
    if not channels:
        return Outcome()
    if (speed := subject.speed) is None:
        return skipped(FAULTS, NO_SPEED)
    if not (subject.baseline or zones):
        return skipped(FAULTS, NO_BASELINE)
    # Shaft 1 drives, and a shaft with an impeller carries a rotor. The others carry only gears.
    shafts = sorted(
        {1, len(subject.machine.stages) + 1, *(impeller.shaft for impeller in subject.machine.impellers)}
    )
    return together(_check_shaft(subject, speed, channels, zones, shaft) for shaft in shafts)


def _check_shaft(
    subject: Subject, speed: Speed, channels: list[Channel], zones: Mapping[Channel, Zone], shaft: int
) -> Outcome:
    order = shaft_orders(subject.machine)[shaft - 1]
    needed_seconds, needed_rate = FEWEST_TURNS / (order * speed.hz), ORDERS[-1] * order * speed.hz
    channels = [
        channel
        for channel in channels
        if channel.seconds >= needed_seconds
        and channel.rate >= needed_rate
        and (subject.baseline or channel in zones)
    ]
    if not channels:
        reason = (
            f"Shaft {shaft} needs {needed_seconds:.2g} s or more, at {math.ceil(needed_rate)} Hz or more."
            " Record so."
        )
        return skipped(FAULTS, reason, obstacle=shaft == 1)
    best: dict[str, tuple[float, Finding]] = {}
    suspicions, second_is_clear = [], False
    for channel in channels:
        now = Harmonics.of(channel, subject.machine, speed, order)
        second_is_clear |= bool(now.clear[SECOND])
        growth, zone = _growth(subject, channel, speed, order, now), zones.get(channel)
        if growth is not None:
            raised = now.standing & (growth >= CHANGED)
        else:
            raised = now.standing & bool(zone and zone.alarming and _carries(now, channel, zone))
        axial = subject.machine.sensor(channel.name).direction == "axial"
        for fault, lines in _patterns(now, raised, axial=axial):
            strength, finding = _finding(fault, now, lines, growth, zone, f"shaft {shaft}", channel)
            if strength > best.get(fault, (0,))[0]:
                best[fault] = strength, finding
        if growth is not None and (much := raised & (growth >= MUCH_CHANGED)).any():
            suspicions.append(
                f"On channel '{channel.name}', {_listed(much)} of shaft {shaft} rose up to"
                f" {growth[much].max():.1f} times over the baseline, in no pattern that names a fault. Look"
                " for a rub or a resonance."
            )
    outcome = Outcome(
        findings=tuple(finding for _, finding in best.values()),
        suspicions=() if best else tuple(suspicions),
        checked=tuple(fault for fault in FAULTS if second_is_clear or fault != "misalignment"),
    )
    reason = f"2× of shaft {shaft} cannot be told from a supply, mesh or blade line. Record for longer."
    return outcome if second_is_clear else outcome + skipped(["misalignment"], reason)


def _growth(subject: Subject, channel: Channel, speed: Speed, order: float, now: Harmonics) -> Floats | None:
    """Each line over the baseline's, or over what the baseline's noise could have hidden."""
    before, baseline = subject.baseline_of(channel), subject.baseline
    if not (before and baseline and baseline.speed):
        return None
    then = Harmonics.of(before, subject.machine, baseline.speed, order)
    expected = (
        np.maximum(then.velocities, 2 * then.noise) * max(1, speed.hz / baseline.speed.hz) ** SPEED_POWER
    )
    return now.velocities / expected


def _carries(now: Harmonics, channel: Channel, zone: Zone) -> bool:
    """Whether the shaft's lines hold half the power that put the machine in its zone."""
    to_mm_s = 1 / (2 * np.pi) if channel.quantity == "acceleration" else 1
    to_mm_s *= conversion_factor(channel.unit, "mm/s²" if channel.quantity == "acceleration" else "mm/s")
    return bool(((now.velocities[now.standing] * to_mm_s) ** 2).sum() / 2 >= zone.velocity_mm_s**2 / 2)


def _patterns(now: Harmonics, raised: Booleans, *, axial: bool) -> Iterator[tuple[str, Booleans]]:
    """Each fault that the raised lines fit, and its lines."""
    first, second, third = now.velocities[[FIRST, SECOND, THIRD]]
    many = (raised & WHOLE & (ORDERS >= 3)).sum() >= LOOSE_HARMONICS
    second_leads = raised[SECOND] and second >= CHANGED * max(first, third)
    if (raised & ~WHOLE).sum() >= LOOSE_HALF_ORDERS or (many and not second_leads):
        yield "looseness", raised
        return
    if raised[SECOND] and second >= first / 2:
        yield "misalignment", ORDERS == 2
    elif raised[FIRST] and axial:
        yield "misalignment", ORDERS == 1
    # Imbalance alone is nearly all 1×.
    if raised[FIRST] and not axial and first >= now.velocities[raised].max():
        yield "imbalance", ORDERS == 1


def _finding(
    fault: str,
    now: Harmonics,
    lines: Booleans,
    growth: Floats | None,
    zone: Zone | None,
    component: str,
    channel: Channel,
) -> tuple[float, Finding]:
    """The finding, and how strong it is beside the same one on other channels."""
    severities: list[Severity] = []
    if growth is not None:
        strength = float(np.median(growth[lines]))
        text = (
            f"{_listed(lines)} stand{'s' * int(lines.sum() == 1)} at {strength:.1f} times the baseline's"
            " level."
        )
        # A small line that has multiplied may still add little, so the grade is that of all the lines together.
        velocities = now.velocities[now.clear]
        severities.append(
            growth_grade(float(np.linalg.norm(velocities) / np.linalg.norm(velocities / growth[now.clear])))
        )
        margin = 2 * math.log2(strength / CHANGED)
    else:
        strength, margin = zone.velocity_mm_s if zone else 0.0, 1.0
        text = f"The vibration is mostly at {_listed(lines)}."
    if zone:
        text += f" {zone}."
        severities.append("severe" if zone.letter == "D" else "moderate" if zone.alarming else "slight")
    if fault == "looseness":
        text += " A rub gives much the same lines."
    return strength, Finding(
        fault,
        component,
        channel.name,
        "physics",
        confidence(margin),
        max(severities, key=SEVERITIES.index),
        text,
    )


def _listed(lines: Booleans) -> str:
    return ", ".join(f"{order:g}×" for order in ORDERS[lines])
