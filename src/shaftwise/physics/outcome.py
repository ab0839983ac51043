"""What a check gives back."""

from collections.abc import Iterable
from dataclasses import dataclass, fields

from shaftwise.results.diagnosis import SEVERITIES, Curve, Finding, NotChecked, Severity


@dataclass(frozen=True)
class Outcome:
    """Outcomes add up. A check is named by the fault that it looks for, as in `outer_race`.

    `suspicions` are sentences on evidence that names no fault, and make a verdict `inconclusive`.
    `checked` has only the checks that ran and could have found a fault.
    `obstacles` are sentences on bad data that kept a check from running, and rule out `no_fault_found`.
    `measures` are named numbers for the analyst, such as a slip or an indicator.
    """

    findings: tuple[Finding, ...] = ()
    suspicions: tuple[str, ...] = ()
    checked: tuple[str, ...] = ()
    not_checked: tuple[NotChecked, ...] = ()
    obstacles: tuple[str, ...] = ()
    measures: tuple[tuple[str, float | str], ...] = ()
    curves: tuple[Curve, ...] = ()
    notices: tuple[str, ...] = ()

    def __add__(self, other: "Outcome") -> "Outcome":
        return Outcome(*(getattr(self, field.name) + getattr(other, field.name) for field in fields(self)))


def together(outcomes: Iterable[Outcome]) -> Outcome:
    return sum(outcomes, Outcome())


def skipped(checks: Iterable[str], reason: str, *, obstacle: bool = False) -> Outcome:
    """`reason` gives the cause and the remedy."""
    not_checked = tuple(NotChecked(check, reason) for check in checks)
    return Outcome(not_checked=not_checked, obstacles=(reason,) if obstacle else ())


def grade(value: float, moderate: float, severe: float) -> Severity:
    return SEVERITIES[int(value >= moderate) + int(value >= severe)]


def confidence(margin: float) -> float:
    """0.5 at the threshold, rising toward 1. `margin` is the excess over it, in steps that each halve the doubt.

    This ranks findings. It is no calibrated probability.
    """
    return min(0.99, float(1 - 0.5 ** (1 + max(margin, 0))))
