"""A worn, slack or mismatched belt: lines at the rate at which it goes round, and at twice that above all."""

from shaftwise.analysis.recording import Analysis
from shaftwise.analysis.reference import Reference
from shaftwise.core.reasons import Reason
from shaftwise.core.units import VIBRATION
from shaftwise.machine.forcing import forcing_frequencies
from shaftwise.machine.kinematics import shaft_orders
from shaftwise.rules.lines.raised import RaisedLines, coverage, raised_lines
from shaftwise.rules.outcome import Outcome, skipped, together
from shaftwise.rules.rule import Rule, speed, vibration

FAULT = "belt"
# Its harmonics stand apart after so many laps. One of unknown length laps at about this share of the slowest shaft.
FEWEST_LAPS, USUAL_LAPS = 6, 0.4
TEST = " To confirm it, watch the belt under a strobe at that rate."
UNSTATED = (
    " They fit a belt that goes round at {hz:.1f} Hz, or a slower shaft. Give the pulleys and the belt's length under"
    " [[stages]] in the machine file."
)
TOO_SHORT = "The recording is too short for the belt's lines. Record for {needed_seconds:.2g} s or more."


def _belted(analysis: Analysis) -> list[int]:
    return [number for number, stage in enumerate(analysis.machine.stages, 1) if stage.pulleys_mm]


def _check(analysis: Analysis, baseline: Reference | None) -> Outcome:
    machine, stages = analysis.machine, _belted(analysis)
    said = together(
        _judged(each, stage) for each in raised_lines(analysis, baseline) for stage in stages or [0]
    )
    if not stages:
        return said
    orders = [each.order for each in forcing_frequencies(machine, "belt")] or [
        USUAL_LAPS * min(shaft_orders(machine))
    ]
    seconds = FEWEST_LAPS / (min(orders) * analysis.known_speed.hz)
    if all(each.steady.seconds < seconds for each in analysis.select(*VIBRATION)):
        return said + skipped([FAULT], Reason("too_short", TOO_SHORT, needed_seconds=seconds))
    return said + coverage([FAULT], analysis, baseline)


def _judged(raised: RaisedLines, stage: int) -> Outcome:
    if not (tones := raised.of("belt", stage)):
        return Outcome()
    remark = TEST if stage else UNSTATED.format(hz=tones[0].tone.hz / tones[0].tone.source.number)
    component = f"stage {stage}" if stage else "belt"
    return raised.judged(FAULT, component, tones, raised.weight(tones), remark, sure=bool(stage))


RULE = Rule((FAULT,), (vibration, lambda analysis: _belted(analysis) or analysis.speed, speed), _check)
