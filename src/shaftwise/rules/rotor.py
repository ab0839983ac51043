"""Imbalance, misalignment and looseness, from the harmonics of a shaft.

Every healthy machine has these lines. One counts only if it has grown over the baseline or, with no
baseline, if it carries a vibration that is in ISO zone C or D.
"""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress

import numpy as np

from shaftwise.analysis.channel import ChannelAnalysis
from shaftwise.analysis.recording import Analysis
from shaftwise.analysis.shaft_lines import ORDERS, ShaftLines
from shaftwise.analysis.zones import Zone, zones
from shaftwise.core.arrays import Booleans, Floats
from shaftwise.core.errors import NotAssessableError
from shaftwise.core.reasons import Reason
from shaftwise.core.units import VIBRATION
from shaftwise.machine.kinematics import shaft_orders
from shaftwise.results.diagnosis import SEVERITIES, Evidence, Line, Severity
from shaftwise.rules.growth import CHANGED, MUCH_CHANGED, NO_BASELINE, growth_grade
from shaftwise.rules.outcome import Outcome, found, skipped, suspicion, together
from shaftwise.rules.rule import Rule, speed, vibration

FAULTS = ("imbalance", "misalignment", "looseness")
FIRST, SECOND, THIRD = 1, 3, 5
WHOLE = ORDERS % 1 == 0
# Half orders lie four lines from their neighbours after this many revolutions.
FEWEST_TURNS = 8
# Noise reaches this many times its median amplitude in one bin of 60,000.
OVER_NOISE = 4.0
# A line under this share of the largest one's velocity adds nothing that a machine would feel.
RELEVANT = 0.25
RELEVANT_HALF_ORDER = 0.08
LOOSE_HARMONICS = 4
LOOSE_HALF_ORDERS = 2
# An unbalanced rotor's velocity grows with the cube of its speed.
SPEED_POWER = 3
ZONE_GRADES: dict[str, Severity] = {"C": "moderate", "D": "severe"}
NO_PATTERN = (
    "On channel '{channel}', {orders} of shaft {shaft} rose up to {growth:.1f} times over the baseline, in no"
    " pattern that names a fault. Look for a rub or a resonance."
)


def _check(analysis: Analysis, baseline: Analysis | None) -> Outcome:
    machine, graded = analysis.machine, {}
    with suppress(NotAssessableError):
        graded = zones(analysis)
    if not (baseline or graded):
        return skipped(FAULTS, NO_BASELINE)
    # Shaft 1 drives, and a shaft with an impeller carries a rotor. The others carry only gears.
    rotors = sorted({1, len(machine.stages) + 1, *(impeller.shaft for impeller in machine.impellers)})
    return together(_check_shaft(analysis, baseline, graded, shaft) for shaft in rotors)


def _check_shaft(
    analysis: Analysis, baseline: Analysis | None, graded: Mapping[str, Zone], shaft: int
) -> Outcome:
    order = shaft_orders(analysis.machine)[shaft - 1]
    shaft_hz = order * analysis.known_speed.hz
    seconds, rate = FEWEST_TURNS / shaft_hz, math.ceil(ORDERS[-1] * shaft_hz)
    channels = (each for each in analysis.select(*VIBRATION) if baseline or each.name in graded)
    if not (
        fit := [each for each in channels if each.steady.seconds >= seconds and each.steady.rate >= rate]
    ):
        text = "Shaft {shaft} needs {needed_seconds:.2g} s or more, at {needed_hz} Hz or more. Record so."
        reason = Reason("too_short", text, shaft=shaft, needed_seconds=seconds, needed_hz=rate)
        return skipped(FAULTS, reason, obstacle=shaft == 1)
    best: dict[str, tuple[float, Outcome]] = {}
    doubts, second_is_clear = Outcome(), False
    for channel in fit:
        now, zone = ShaftLines.of(channel, order), graded.get(channel.name)
        second_is_clear |= bool(now.clear[SECOND])
        relevant = now.velocities >= np.where(WHOLE, RELEVANT, RELEVANT_HALF_ORDER) * now.largest
        standing = now.clear & relevant & (now.velocities >= OVER_NOISE * now.noise)
        growth = _growth(channel, baseline.channel(channel.name), order, now) if baseline else None
        raised = standing & (_carries(channel, now, standing, zone) if growth is None else growth >= CHANGED)
        for fault, lines in _patterns(
            now, raised, axial=channel.machine.sensor(channel.name).direction == "axial"
        ):
            strength, finding = _finding(fault, now, lines, growth, zone, shaft, channel)
            if strength > best.get(fault, (0,))[0]:
                best[fault] = strength, finding
        if growth is not None and (much := raised & (growth >= MUCH_CHANGED)).any():
            facts = {
                "channel": channel.name,
                "orders": _listed(much),
                "shaft": shaft,
                "growth": growth[much].max(),
            }
            doubts += suspicion("shaft_lines", NO_PATTERN, **facts)
    outcome = together(finding for _, finding in best.values()) if best else doubts
    if second_is_clear:
        return outcome + Outcome(checked=FAULTS)
    text = "2× of shaft {shaft} cannot be told from a supply, mesh or blade line. Record for longer."
    unclear = skipped(["misalignment"], Reason("lines_hidden", text, shaft=shaft))
    return outcome + Outcome(checked=("imbalance", "looseness")) + unclear


def _growth(channel: ChannelAnalysis, before: ChannelAnalysis, order: float, now: ShaftLines) -> Floats:
    """Each line over the baseline's, or over what the baseline's noise could have hidden."""
    then, faster = ShaftLines.of(before, order), max(1, channel.known_speed.hz / before.known_speed.hz)
    return now.velocities / (np.maximum(then.velocities, 2 * then.noise) * faster**SPEED_POWER)


def _carries(channel: ChannelAnalysis, now: ShaftLines, lines: Booleans, zone: Zone | None) -> bool:
    """Whether these lines hold half the power that put the machine in zone C or D."""
    if not (zone and zone.alarming):
        return False
    peaks_mm_s = (now.amplitudes * channel.spectrum().to("mm/s").gain(now.hz))[lines]
    return bool(peaks_mm_s @ peaks_mm_s >= zone.velocity_mm_s**2)


def _patterns(now: ShaftLines, raised: Booleans, *, axial: bool) -> Iterator[tuple[str, Booleans]]:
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
    now: ShaftLines,
    lines: Booleans,
    growth: Floats | None,
    zone: Zone | None,
    shaft: int,
    channel: ChannelAnalysis,
) -> tuple[float, Outcome]:
    """How strong the finding is beside the same one on other channels, and the finding."""
    severity = ZONE_GRADES.get(zone.letter if zone else "", "slight")
    strength, margin, text = zone.velocity_mm_s if zone else 0.0, 1.0, "The vibration is mostly at {orders}."
    if growth is not None:
        strength, velocities = float(np.median(growth[lines])), now.velocities[now.clear]
        text = (
            "{orders} "
            + ("stands" if lines.sum() == 1 else "stand")
            + " at {growth:.1f} times the baseline's level."
        )
        # A small line that has multiplied may still add little, so the grade is that of all the lines together.
        overall = float(np.linalg.norm(velocities) / np.linalg.norm(velocities / growth[now.clear]))
        severity = max(severity, growth_grade(overall), key=SEVERITIES.index)
        margin = 2 * math.log2(strength / CHANGED)
    text += " {zone}." * bool(zone) + " A rub gives much the same lines." * (fault == "looseness")
    sizes = zip(now.hz[lines].tolist(), now.amplitudes[lines].tolist(), strict=True)
    raised = [Line(hz, hz / channel.known_speed.hz, size, channel.steady.unit) for hz, size in sizes]
    facts = {
        "orders": _listed(lines),
        "growth": None if growth is None else strength,
        "zone": zone,
        "lines": raised,
    }
    return strength, found(
        fault, f"shaft {shaft}", channel.name, margin, severity, Evidence("shaft_lines", text, **facts)
    )


def _listed(lines: Booleans) -> str:
    return ", ".join(f"{order:g}×" for order in ORDERS[lines])


RULE = Rule(FAULTS, (vibration, speed), _check)
