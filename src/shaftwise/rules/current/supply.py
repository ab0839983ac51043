"""What the current shows of the supply and the slip, and where that contradicts what was stated."""

from contextlib import suppress

from shaftwise.analysis.recording import Analysis
from shaftwise.analysis.reference import Reference
from shaftwise.core.errors import NotAssessableError
from shaftwise.rules.current.needs import baseline_signature, induction_current
from shaftwise.rules.outcome import Outcome
from shaftwise.rules.rule import Rule

# The mains stays within 1 % of its nominal frequency; more than twice that is another supply.
NOMINAL_TOLERANCE = 0.02
UNUSED = "The baseline's current was not used for sidebands: it shows no steady supply that fits the motor."


def _check(analysis: Analysis, baseline: Reference | None) -> Outcome:
    hz, stated = analysis.current().supply().hz, analysis.machine.motor.supply_hz
    measures, notices = {"supply_hz": hz}, []
    if stated and abs(hz / stated - 1) > NOMINAL_TOLERANCE:
        notices.append(
            f"The current alternates at {hz:.2f} Hz, which was used, and not at the stated {stated:g} Hz. Unless a"
            " drive feeds the motor, check the sample rate."
        )
    with suppress(NotAssessableError):
        if (rotor := analysis.current().signature().rotor).from_current:
            measures |= {"rpm_from_current": 60 * rotor.hz, "slip": rotor.slip(rotor.hz)}
        notices += [UNUSED] if baseline and not baseline_signature(analysis, baseline) else []
    return Outcome(measures=tuple(measures.items()), notices=tuple(notices))


RULE = Rule((), (induction_current,), _check)
