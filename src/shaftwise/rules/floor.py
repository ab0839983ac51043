"""A raised random floor at high frequency: poor lubrication at a bearing, or cavitation in a pump."""

import math
from itertools import pairwise

import numpy as np

from shaftwise.analysis.baseline import octave_tops
from shaftwise.analysis.channel import ChannelAnalysis
from shaftwise.analysis.lines.growth import general_growth
from shaftwise.analysis.recording import Analysis
from shaftwise.analysis.reference import CHANGED, MUCH_CHANGED, Reference
from shaftwise.analysis.spectrum import NOISE_BINS
from shaftwise.core.arrays import Floats
from shaftwise.core.reasons import Reason
from shaftwise.machine.points import read_point
from shaftwise.results.diagnosis import Evidence
from shaftwise.rules.growth import NO_BASELINE, growth_grade
from shaftwise.rules.outcome import Outcome, found, skipped, suspected, together
from shaftwise.rules.rule import Rule

FAULTS = ("lubrication", "cavitation")
# Friction and bubbles show over the rotor's lines. An octave counts if it ends above this.
LOWEST_TOP_HZ = 1500.0
# Noise of friction and of flow grows with about the square of the speed.
SPEED_POWER = 2
TOO_SLOW = Reason(
    "rate_too_low", "The sample rate is too low to show friction or cavitation. Record at 4000 Hz or more."
)
RAISED = "The random floor from {low_hz:.0f} to {high_hz:.0f} Hz is at {growth:.1f} times the baseline's."
TESTS = {
    "lubrication": " Grease the bearing: a dry one falls quiet within minutes.",
    "cavitation": " Throttle the discharge a little: cavitation follows the flow, and is loudest on the casing.",
}
UNPLACED = " Name the point, or give `driven` in the machine file, to tell the two apart."


def _channels(analysis: Analysis) -> list[ChannelAnalysis]:
    return analysis.select("acceleration", None)


def _causes(channel: ChannelAnalysis) -> tuple[list[str], bool]:
    """What may raise the floor there, the likeliest first, and whether the sensor's place bears that out."""
    machine = channel.machine
    part = read_point(machine.sensor(channel.name).point or "").part
    if part == "pump" or (machine.driven == "pump" and not part):
        return ["cavitation", "lubrication"], True
    if machine.driven == "pump":
        return ["lubrication", "cavitation"], True
    return (["lubrication"], True) if part or machine.driven else (list(FAULTS), False)


def _check(analysis: Analysis, baseline: Reference | None) -> Outcome:
    channels = _channels(analysis)
    faults = list(dict.fromkeys(fault for each in channels for fault in _causes(each)[0]))
    if not baseline:
        return skipped(faults, NO_BASELINE)
    said = [outcome for each in channels if (outcome := _judged(each, baseline)) is not None]
    return together(said) + Outcome(checked=tuple(faults)) if said else skipped(faults, TOO_SLOW)


def _floors(channel: ChannelAnalysis, edges: Floats) -> Floats:
    """The RMS of the noise between the lines, in each band."""
    spectrum = channel.without_glitches().steady_spectrum()
    bands = (spectrum.power[slice(*np.searchsorted(spectrum.hz, band))] for band in pairwise(edges))
    # The median of noise is ln 2 of its mean.
    powers = [np.median(each) * len(each) / math.log(2) / NOISE_BINS if len(each) else 0 for each in bands]
    return np.asarray(np.sqrt(np.maximum(powers, 1e-12 * spectrum.power.max())))


def _judged(channel: ChannelAnalysis, baseline: Reference) -> Outcome | None:
    """None if the recordings do not reach so high."""
    tops = octave_tops(channel, *(each.channel(channel.name) for each in baseline.visits))
    if tops[-1] < LOWEST_TOP_HZ:
        return None
    edges = tops[max(int(np.searchsorted(tops, LOWEST_TOP_HZ)) - 1, 0) :]

    def floors(before: ChannelAnalysis) -> Floats:
        faster = channel.speed.hz / before.speed.hz if channel.speed and before.speed else 1
        return np.asarray(_floors(before, edges) * max(faster, 1) ** SPEED_POWER)

    now, (usual, allowed, _) = _floors(channel, edges), baseline.usual(channel.name, floors)
    general = general_growth(baseline, channel)
    over = now / usual / np.maximum(allowed.clip(MUCH_CHANGED), CHANGED * general)
    if over[at := int(over.argmax())] < 1:
        return Outcome()
    growth, (causes, placed) = float(now[at] / usual[at]), _causes(channel)
    facts = {"low_hz": edges[at], "high_hz": edges[at + 1], "growth": growth, "strength": float(now[at])}
    # Flow and load alone move the floor severalfold, so more is asked unless the load is known.
    weight = float(over[at]) / (CHANGED if baseline.like_load is None else 1)
    outcome = Outcome()
    for cause in causes:
        evidence = Evidence("raised_floor", RAISED + TESTS[cause] + UNPLACED * (not placed), **facts)
        if placed and weight >= 1 and cause == causes[0]:
            outcome += found(
                cause, None, channel.name, 2 * math.log2(weight), growth_grade(growth / CHANGED), evidence
            )
        else:
            outcome += suspected(cause, None, channel.name, 0.4 if cause == causes[0] else 0.3, evidence)
    return outcome


RULE = Rule(FAULTS, (_channels,), _check)
