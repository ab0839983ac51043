"""What a rule gives back, and the verdict that follows."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from shaftwise.core.reasons import Reason
from shaftwise.results.curves import Curve
from shaftwise.results.diagnosis import (
    SEVERITIES,
    Diagnosis,
    Evidence,
    Finding,
    NotChecked,
    Severity,
    Verdict,
)
from shaftwise.results.levels import ChannelLevels

LEVEL = "high_vibration"
# Lines carry a level if they hold this share of its power.
CARRIES = 0.5
NO_CHECK = Reason(
    "no_check", "No check suits these channels. State their quantity with `quantity=` or in a machine file."
)
EARLY_SIGN = (
    "Suspected in channel '{channel}', but not established: {fault}. Measure again soon, and compare."
)


@dataclass(frozen=True)
class Outcome:
    """Outcomes add up. A check is named by the fault that it looks for, as in `outer_race`.

    `suspected` are early signs, and `suspicions` evidence that names no fault. Both make a verdict `inconclusive`.
    `checked` has only the checks that ran and could have found a fault.
    `obstacles` tell of bad data that kept a check from running, and rule out `no_fault_found`.
    `measures` are named numbers for the analyst, such as a slip or an indicator.
    """

    findings: tuple[Finding, ...] = ()
    suspected: tuple[Finding, ...] = ()
    suspicions: tuple[Reason, ...] = ()
    checked: tuple[str, ...] = ()
    not_checked: tuple[NotChecked, ...] = ()
    obstacles: tuple[Reason, ...] = ()
    measures: tuple[tuple[str, float | str], ...] = ()
    curves: tuple[Curve, ...] = ()
    notices: tuple[str, ...] = ()
    levels: tuple[ChannelLevels, ...] = ()

    def __add__(self, other: "Outcome") -> "Outcome":
        return Outcome(*map(tuple.__add__, vars(self).values(), vars(other).values()))

    def diagnosis(self, blank: Diagnosis) -> Diagnosis:
        """The verdict and all that goes with it, entered in a `blank` that names the recording."""
        verdict: Verdict = "fault" if self.findings else "no_fault_found"
        reasons: tuple[Reason, ...] = ()
        doubts = (
            *(
                Reason("early_sign", EARLY_SIGN, fault=each.fault, channel=each.channel)
                for each in self.suspected
            ),
            *self.suspicions,
        )
        if doubts and not self.findings:
            verdict, reasons = "inconclusive", doubts
        elif (self.obstacles or not self.checked) and not self.findings:
            needs = tuple(dict.fromkeys(check.reason for check in self.not_checked))
            verdict, reasons = "not_assessable", self.obstacles or needs or (NO_CHECK,)
        return replace(
            blank,
            verdict=verdict,
            findings=self.findings,
            suspected=self.suspected,
            reasons=reasons,
            checked=self.checked,
            not_checked=self.not_checked,
            notices=blank.notices + self.notices,
            measures=dict(self.measures),
            curves=self.curves,
            levels=self.levels,
            obstacles=doubts + self.obstacles,
        )


def together(outcomes: Iterable[Outcome]) -> Outcome:
    """The sum of the outcomes."""
    return sum(outcomes, Outcome())


def found(
    fault: str,
    component: str | None,
    channel: str | None,
    margin: float,
    severity: Severity,
    evidence: Evidence,
) -> Outcome:
    """A finding. `margin` is the excess over the rule's threshold, in steps that each halve the doubt.

    So the confidence is 0.5 at the threshold and rises toward 1. It ranks findings, and is no calibrated probability.
    """
    confidence = min(0.99, float(1 - 0.5 ** (1 + max(margin, 0))))
    return Outcome(
        (Finding(fault, component, channel, "physics", confidence, severity, evidence),), checked=(fault,)
    )


def suspected(
    fault: str, component: str | None, channel: str | None, confidence: float, evidence: Evidence
) -> Outcome:
    """An early sign of a fault, or a cause that fits and is not established."""
    return Outcome(suspected=(Finding(fault, component, channel, "physics", confidence, "slight", evidence),))


def suspicion(code: str, template: str, /, **facts: object) -> Outcome:
    """A suspicion, for the `Reason` with this code, sentence and facts."""
    return Outcome(suspicions=(Reason(code, template, **facts),))


def obstructed(code: str, template: str, /, **facts: object) -> Outcome:
    """An obstacle, for the `Reason` with this code, sentence and facts."""
    return Outcome(obstacles=(Reason(code, template, **facts),))


def skipped(checks: Iterable[str], reason: Reason, *, obstacle: bool = False) -> Outcome:
    """Checks that did not run. `reason` gives the cause and the remedy, and may be an `obstacle` too."""
    not_checked = tuple(NotChecked(check, reason) for check in checks)
    return Outcome(not_checked=not_checked, obstacles=(reason,) if obstacle else ())


def grade(value: float, moderate: float, severe: float) -> Severity:
    """The severity of a value, given those from which it is `moderate` and `severe`."""
    return SEVERITIES[int(value >= moderate) + int(value >= severe)]
