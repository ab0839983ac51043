"""Current unbalance: the negative sequence of three phases."""

from contextlib import suppress

from shaftwise.analysis.current.sequences import TOLERANCE, three_phasors
from shaftwise.analysis.recording import Analysis
from shaftwise.analysis.reference import Reference
from shaftwise.core.errors import NotAssessableError
from shaftwise.results.diagnosis import Evidence
from shaftwise.rules.current.needs import motor
from shaftwise.rules.outcome import Outcome, found, grade, skipped, suspicion
from shaftwise.rules.rule import Rule

FAULT = "current_unbalance"
# A motor meets the negative sequence with its locked-rotor impedance, so each 1 % of voltage unbalance gives
# up to about 10 % in the current. An ordinary supply has up to 1 %, and that sets the limit.
CURRENT_PER_VOLTAGE = 10.0
LIMIT = 0.10
DOUBTFUL = 0.08
MODERATE = 0.15
SEVERE = 0.25
# Whatever their timing, phases whose amplitudes differ by this factor have a cause worth finding.
UNEVEN = 1.5
WEAK_PHASE = "One phase carries far less current than another. Check its clamp, its fuse and its joints."


def _cause(negative: float, voltage: float | None) -> str:
    if voltage is None:
        return (
            "The cause is shorted stator turns or an unbalanced supply; the three voltages would tell which."
        )
    if negative > CURRENT_PER_VOLTAGE * voltage + TOLERANCE:
        return (
            "The supply's unbalance of {voltage:.1%} is too small to cause that, which points to shorted stator"
            " turns or a bad joint."
        )
    return (
        "The supply's unbalance of {voltage:.1%} is enough to cause that. Correct it, and measure again to rule"
        " out shorted stator turns."
    )


def _check(analysis: Analysis, baseline: Reference | None) -> Outcome:
    current, supply, before = analysis.current(), analysis.current().supply(), None
    try:
        negative, zero = current.sequences()
    except NotAssessableError as error:
        levels = list(map(abs, three_phasors(current.currents, supply, analysis.machine)))
        uneven = levels and max(levels) >= UNEVEN * min(levels)
        return skipped([FAULT], error.reason) + (suspicion("weak_phase", WEAK_PHASE) if uneven else Outcome())
    outcome = Outcome(checked=(FAULT,), measures=(("negative_sequence", negative), ("zero_sequence", zero)))
    text = "The negative-sequence current is {negative:.1%} of the positive (zero sequence {zero:.1%})"
    limit, doubtful = LIMIT, DOUBTFUL
    if (voltage := current.voltage_unbalance()) is not None:
        limit = min(limit, CURRENT_PER_VOLTAGE * voltage + TOLERANCE)
        outcome += Outcome(measures=(("voltage_unbalance", voltage),))
    with suppress(NotAssessableError):
        if baseline:
            before = baseline.current().sequences().negative
            text = text + ", against {baseline:.1%} in the baseline"
            limit, doubtful = max(limit, before + TOLERANCE), max(doubtful, before + TOLERANCE)
    text += "; the limit is {limit:.1%}. " + _cause(negative, voltage)
    facts = {"negative": negative, "zero": zero, "baseline": before, "limit": limit, "voltage": voltage}
    evidence, margin = Evidence("negative_sequence", text, **facts), (negative - limit) / TOLERANCE
    if margin >= 0:
        return outcome + found(FAULT, "motor", None, margin, grade(negative, MODERATE, SEVERE), evidence)
    return outcome + Outcome(suspicions=(evidence,) if negative >= doubtful else ())


RULE = Rule((FAULT,), (motor,), _check)
