"""What Shaftwise says of one machine, over all its points."""

from dataclasses import dataclass
from typing import Any

from shaftwise.core.reasons import Reason
from shaftwise.machine.points import read_point
from shaftwise.results.change import Change, Time, time_json
from shaftwise.results.diagnosis import Action, Diagnosis, Failure, Finding, Verdict, action_for, urgency_of


def place_of(result: Diagnosis | Failure) -> str:
    """The point and direction of a recording, or else its file."""
    direction = None if read_point(result.point or "").direction else result.direction
    return ", ".join(filter(None, (result.point or result.file, direction)))


@dataclass(frozen=True)
class AssetDiagnosis:
    """What is said of a machine at its latest visit.

    Attributes
    ----------
    asset, time
        Its name, and the time of that visit if a manifest gives it.
    verdict
        The worst of its points'. A file that could not be read, or a faulty point that was left out, keeps it from
        being cleared.
    findings, suspected
        One for each defect, with the `point` at which it is strongest; and the early signs and rival causes.
    reasons
        Why it is `inconclusive` or `not_assessable` beyond those signs, and what is missing from the visit.
    points
        The `Diagnosis` or `Failure` of each recording of the visit. A bearing that only hears another has no finding.
    change
        What is different since the visit before. Its level is that of the `worst` point.
    """

    asset: str
    time: Time | None
    verdict: Verdict
    findings: tuple[Finding, ...]
    suspected: tuple[Finding, ...]
    reasons: tuple[Reason, ...]
    points: tuple[Diagnosis | Failure, ...]
    change: Change | None = None

    @property
    def action(self) -> Action:
        """What to do: `urgent`, `plan`, `watch`, `remeasure` or `none`."""
        return action_for(self.verdict, self.findings)

    @property
    def worst(self) -> Diagnosis | None:
        """The most urgent point that has a velocity, and of equally urgent ones the highest."""
        measured = (each for each in self.points if isinstance(each, Diagnosis) and each.velocity_mm_s)
        return max(measured, key=lambda each: each.urgency, default=None)

    @property
    def velocity_mm_s(self) -> float | None:
        """The RMS velocity of the `worst` point."""
        return self.worst.velocity_mm_s if self.worst else None

    @property
    def urgency(self) -> tuple[float, ...]:
        """Sorts from the least urgent to the most, as that of a `Diagnosis` does."""
        return urgency_of(self.verdict, self.findings, self.suspected, self.velocity_mm_s)

    def to_json(self) -> dict[str, Any]:
        """The diagnosis as values that `json.dumps` takes."""
        return {
            "asset": self.asset,
            "time": time_json(self.time),
            "verdict": self.verdict,
            "action": self.action,
            "findings": [each.to_json() for each in self.findings],
            "suspected": [each.to_json() for each in self.suspected],
            "reasons": list(self.reasons),
            "velocity_rms_mm_s": self.velocity_mm_s,
            "change": self.change and self.change.to_json(),
            "points": [
                {"point": each.point, "direction": each.direction} | each.to_json() for each in self.points
            ],
        }
