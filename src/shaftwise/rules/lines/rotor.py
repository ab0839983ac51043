"""Imbalance, misalignment, looseness and rub, from the pattern in which a shaft's harmonics are raised."""

import math
from collections.abc import Iterator

import numpy as np

from shaftwise.analysis.lines.expected import READING_BINS, rotors
from shaftwise.analysis.lines.growth import GrownTone
from shaftwise.analysis.lines.sources import WANDER
from shaftwise.analysis.lines.velocity import HIGHEST_ORDER
from shaftwise.analysis.recording import Analysis
from shaftwise.analysis.reference import CHANGED, Reference
from shaftwise.core.reasons import Reason
from shaftwise.core.units import VIBRATION
from shaftwise.machine.kinematics import Shaft, shafts
from shaftwise.rules.lines.raised import LARGE, RaisedLines, coverage, raised_lines, rise
from shaftwise.rules.outcome import Outcome, skipped, together
from shaftwise.rules.rule import Rule, speed, vibration

FAULTS = ("imbalance", "misalignment", "looseness", "rub")
# Half orders lie four lines from their neighbours after this many revolutions.
FEWEST_TURNS = 8
LOOSE_HARMONICS, LOOSE_FRACTIONS = 4, 2
# Lines that add this share of what 1× adds take the lead from it. From half of that, both causes fit.
LEADS = 0.75
# What tells each fault from those that raise like lines.
TESTS = {
    "imbalance": " To confirm it, compare the phase of 1× in the horizontal and the vertical: 90° apart is imbalance.",
    "misalignment": " To confirm it, compare the axial phase across the coupling: 180° apart is misalignment.",
    "looseness": " To confirm it, compare the level across each foot and joint.",
    "rub": " To confirm it, listen during a run-down, and look for a waveform that is flattened on one side.",
}
IRREGULAR = " They are no exact harmonics, so the motion does not repeat from turn to turn."
GEARED = " A damaged tooth on this shaft raises the same lines. Inspect the teeth."


def _check(analysis: Analysis, baseline: Reference | None) -> Outcome:
    outcome = Outcome()
    for shaft in (each for each in shafts(analysis.machine) if each.number in rotors(analysis.machine)):
        shaft_hz = shaft.order * analysis.known_speed.hz
        seconds, rate = FEWEST_TURNS / shaft_hz, math.ceil(HIGHEST_ORDER * shaft_hz)
        fit = [
            c for c in analysis.select(*VIBRATION) if c.steady.seconds >= seconds and c.steady.rate >= rate
        ]
        checked = coverage(FAULTS, analysis, baseline)
        if not fit and checked.checked:
            text = "Shaft {shaft} needs {needed_seconds:.2g} s or more, at {needed_hz} Hz or more. Record so."
            reason = Reason("too_short", text, shaft=shaft.number, needed_seconds=seconds, needed_hz=rate)
            checked = skipped(FAULTS, reason, obstacle=shaft.number == 1)
        raised = (each for each in raised_lines(analysis, baseline) if each.channel in fit)
        outcome += checked + together(said for each in raised for said in _patterns(each, shaft))
    return outcome


def _patterns(raised: RaisedLines, shaft: Shaft) -> Iterator[Outcome]:
    """The fault that the raised lines fit best, and then any other that fits."""
    tones = raised.of("shaft", shaft.number)
    whole = {each.tone.source.number: each for each in tones if not each.tone.source.number % 1}
    first, second, third = (rise([whole[number]]) if number in whole else 0.0 for number in (1, 2, 3))
    higher = [each for number, each in whole.items() if number >= 3]

    def said(fault: str, lines: list[GrownTone], *, sure: bool = True, remark: str = "") -> Outcome:
        # A fraction of the speed has no place in a sound machine, and so counts from a smaller size.
        weight = raised.weight(lines, least=LARGE / 2 if fault == "rub" and sure else LARGE)
        return raised.judged(fault, f"shaft {shaft.number}", lines, weight, remark + TESTS[fault], sure=sure)

    rest = [each for each in tones if each.tone.source.number != 1]
    fractions = [each for each in rest if each.tone.source.number % 1]
    slow = [each for each in fractions if each.tone.source.number < 1]
    # A rub bounces the rotor at a half or a third of its speed. Looseness has weaker fractions than harmonics.
    bounces = bool(slow) and rise(slow) >= max(LEADS * first / 3, *(each.rise for each in rest))
    split = len(fractions) >= LOOSE_FRACTIONS and min(each.tone.source.number for each in fractions) < 2
    many = len(higher) >= LOOSE_HARMONICS and rise(rest) >= LEADS * first
    if bounces or (split and rise(rest) >= LEADS * first / 2):
        rubs = bounces or sum(bool(each.tone.source.number % 0.5) for each in fractions) >= LOOSE_FRACTIONS
        # One slow line alone may be a belt's, a whirl or the next machine's.
        yield said("rub" if rubs else "looseness", tones, sure=len(rest) > 1)
        yield said("looseness" if rubs else "rub", tones, sure=False) if len(rest) > 1 else Outcome()
        return
    second_leads = second >= CHANGED * max(first, third)
    if many:
        # Only the gears' own check tells a loose gear shaft from a damaged tooth.
        steady, remark = _in_step(higher, raised), GEARED * bool(shaft.teeth)
        yield Outcome() if steady or second_leads else said("rub", tones, sure=False, remark=IRREGULAR)
        yield said("looseness", tones, sure=steady and not (second_leads or remark), remark=remark)
        if not second_leads:
            return
    axial = raised.channel.machine.sensor(raised.channel.name).direction == "axial"
    misaligned = (axial and first > 0) or (second > 0 and second >= LEADS * first)
    if misaligned or (second > 0 and second >= LEADS * first / 2):
        lines = [each for k, each in whole.items() if k <= 2 or (k <= 4 and each.rise <= second)]
        yield said("misalignment", lines if misaligned else [whole[2]], sure=misaligned)
    if first >= LEADS * second and first > 0:
        # Imbalance alone is nearly all 1×. An overhung rotor shows it along the shaft too.
        yield said("imbalance", [whole[1]], sure=not misaligned and first >= rise(higher))


def _in_step(tones: list[GrownTone], raised: RaisedLines) -> bool:
    """Whether they are exact harmonics of one speed, as the lines of a motion that repeats each turn are."""
    numbers, hz = np.array([(each.tone.source.number, each.tone.hz) for each in tones]).T
    misses = hz - numbers * (numbers @ hz) / (numbers @ numbers)
    return bool(
        np.sqrt(np.mean(misses**2)) <= 2 * READING_BINS / raised.channel.steady.seconds + WANDER * hz.mean()
    )


RULE = Rule(FAULTS, (vibration, speed), _check)
