"""Where two faults raise the same lines, which one explains them. No rule decides this for another."""

from dataclasses import replace

from shaftwise.core.reasons import Reason
from shaftwise.results.diagnosis import Finding
from shaftwise.rules.outcome import Outcome, skipped

HIDDEN_BY_TOOTH = Reason(
    "hidden_by_tooth",
    "The damaged tooth on the motor's shaft raises the same lines. Measure again after its repair.",
)


def settled(outcome: Outcome) -> Outcome:
    """The outcome without the findings that another of its findings explains."""
    findings = outcome.findings
    kept = [
        each
        for each in findings
        if not any(_explains(other, each) for other in findings if other is not each)
    ]
    if any(
        each.fault == "gear_tooth" and each.evidence.facts.get("sideband_order") == 1 for each in findings
    ):
        kept = [each for each in kept if each.fault != "eccentricity"]
        outcome = replace(outcome, checked=tuple(name for name in outcome.checked if name != "eccentricity"))
        outcome += skipped(["eccentricity"], HIDDEN_BY_TOOTH)
    return replace(outcome, findings=tuple(kept))


def _explains(cause: Finding, finding: Finding) -> bool:
    if finding.evidence.code == "uneven_mesh" and cause.evidence.code in ("uneven_mesh", "peak_each_turn"):
        # A bad gear shakes the whole box, and so also reads as wear in the averages of the other shafts.
        return cause.fault == "gear_tooth" or _wear(cause) > _wear(finding)
    # Bad teeth raise many harmonics of their shaft, just as looseness does.
    return finding.fault == "looseness" and cause.fault in ("gear_tooth", "gear_wear")


def _wear(finding: Finding) -> tuple[float, int]:
    return finding.confidence, -finding.evidence.facts["shaft_number"]
