"""Vane pass: the pulse of each vane or blade at the casing. It is always there, and a fault once it is large."""

from shaftwise.analysis.lines.expected import rotors
from shaftwise.analysis.recording import Analysis
from shaftwise.analysis.reference import CHANGED, Reference
from shaftwise.core.reasons import Reason
from shaftwise.core.units import VIBRATION
from shaftwise.machine import Impeller
from shaftwise.machine.kinematics import blade_pass_orders, meshes
from shaftwise.rules.lines.raised import RaisedLines, coverage, raised_lines, rise
from shaftwise.rules.outcome import Outcome, skipped, together
from shaftwise.rules.rule import Rule, speed, vibration

FAULT = "vane_pass"
# A lone harmonic of the shaft is taken for an impeller's from this one on. Couplings and bearings make the lower ones.
FEWEST_VANES = 4
TEST = " It follows the flow: measure again at the usual duty."
UNSTATED = " That fits an impeller with {count:g} vanes. Give it under [[impellers]] in the machine file."
TOO_FAST = "The sample rate is too low for the vane pass. Record at {needed_hz:.0f} Hz or more."


def _check(analysis: Analysis, baseline: Reference | None) -> Outcome:
    machine, lines = analysis.machine, list(raised_lines(analysis, baseline))
    # The pulse changes severalfold over a pump's range of flow, so more is asked unless the load is known.
    margin = CHANGED if baseline and baseline.like_load is None else 1
    if not machine.impellers:
        return Outcome() if meshes(machine) else together(_unstated(each, margin) for each in lines)
    needed_hz = 2.2 * analysis.known_speed.hz * max(blade_pass_orders(machine))
    if all(each.steady.rate < needed_hz for each in analysis.select(*VIBRATION)):
        return skipped([FAULT], Reason("rate_too_low", TOO_FAST, needed_hz=needed_hz))
    said = (_stated(raised, impeller, margin) for raised in lines for impeller in machine.impellers)
    return coverage([FAULT], analysis, baseline) + together(said)


def _stated(raised: RaisedLines, impeller: Impeller, margin: float) -> Outcome:
    passing = raised.of("blade_pass", impeller.shaft)
    # One damaged vane modulates the pulse once a revolution.
    sidebands = [
        each
        for each in raised.of("shaft", impeller.shaft)
        if abs(each.tone.source.number - impeller.blades) == 1 and each.tone.source.number > 2
    ]
    tones = passing + sidebands * (rise(passing) >= rise(sidebands))
    # Among many raised harmonics of a shaft, one falls on the vanes' by chance.
    alone = rise(tones) >= rise(
        each for each in raised.of("shaft") if each.tone.source.number > 2 and each not in tones
    )
    weight = raised.weight(tones, margin)
    return raised.judged(FAULT, f"shaft {impeller.shaft}", tones, weight, TEST, sure=alone)


def _unstated(raised: RaisedLines, margin: float) -> Outcome:
    shaft = rotors(raised.channel.machine)[-1]
    tones = raised.of("shaft", shaft)
    main = max(tones, key=lambda each: each.rise, default=None)
    if not main or (count := main.tone.source.number) < FEWEST_VANES or count % 1 or main.tone.rival:
        return Outcome()
    own = [each for each in tones if not each.tone.source.number % count]
    if rise(own) < CHANGED * rise(each for each in tones if each not in own):
        return Outcome()
    weight, remark = raised.weight(own, margin), UNSTATED.format(count=count)
    return (
        raised.judged(FAULT, f"shaft {shaft}", own, weight, remark, sure=False) if weight >= 1 else Outcome()
    )


RULE = Rule(
    (FAULT,), (vibration, lambda analysis: analysis.machine.impellers or analysis.speed, speed), _check
)
