"""A fault of the stator, or an uneven air gap: the magnetic pull at twice the supply frequency."""

from shaftwise.analysis.recording import Analysis
from shaftwise.analysis.reference import CHANGED, Reference
from shaftwise.core.reasons import Reason
from shaftwise.core.units import VIBRATION
from shaftwise.machine.forcing import MAINS_DRIFT
from shaftwise.rules.lines.raised import RaisedLines, coverage, raised_lines, rise
from shaftwise.rules.outcome import Outcome, skipped, together
from shaftwise.rules.rule import Rule, speed, vibration

FAULT = "electrical"
TEST = (
    " That is twice the supply. To confirm it, cut the power: the line ends at once, and a shaft's runs down."
)
HUMS = " That is twice the supply, but the supply's own line is raised too, as by hum. Check the cable."
TOO_FAST = "The sample rate is too low for twice the supply. Record at {needed_hz:.0f} Hz or more."
# A motor that is fed from the mains turns at most this far under a synchronous speed, of up to so many pairs of poles.
MOST_SLIP, MOST_PAIRS = 0.07, 6


def _check(analysis: Analysis, baseline: Reference | None) -> Outcome:
    said = together(map(_judged, raised_lines(analysis, baseline)))
    if not (supply_hz := analysis.machine.motor.supply_hz):
        return said
    if all(each.steady.rate < 5 * supply_hz for each in analysis.select(*VIBRATION)):
        return skipped([FAULT], Reason("rate_too_low", TOO_FAST, needed_hz=5 * supply_hz))
    return said + coverage([FAULT], analysis, baseline)


def _judged(raised: RaisedLines) -> Outcome:
    lines = raised.of("twice_supply")
    first = max(
        (each for each in lines if each.tone.source.number == 1), key=lambda each: each.rise, default=None
    )
    if not first:
        return Outcome()
    supply_hz, stated = first.tone.source.hz / 2, bool(raised.channel.machine.motor.supply_hz)
    slips = (1 - raised.channel.known_speed.hz * pairs / supply_hz for pairs in range(1, MOST_PAIRS + 1))
    # Mains that nobody stated count only if they fit the speed, and no high harmonic of a shaft fits as well.
    rivalled = first.tone.rival and first.tone.rival.number > 2
    if not stated and (rivalled or not any(-MAINS_DRIFT <= slip <= MOST_SLIP for slip in slips)):
        return Outcome()
    tones = [each for each in lines if each.tone.source.hz / each.tone.source.number == 2 * supply_hz]
    hums, weight = rise(raised.of("hum")) >= rise(tones), raised.weight(tones, 1 if stated else CHANGED)
    return raised.judged(FAULT, "motor", tones, weight, HUMS if hums else TEST, sure=not hums)


RULE = Rule(
    (FAULT,), (vibration, lambda analysis: analysis.machine.motor.supply_hz or analysis.speed, speed), _check
)
