"""What Shaftwise says of one recording. The terminal table, the JSON and the report are views of this."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from shaftwise.core.reasons import Reason
from shaftwise.results.change import Change, Time, time_json
from shaftwise.results.curves import Curve
from shaftwise.results.levels import ChannelLevels
from shaftwise.results.prediction import Prediction

Verdict = Literal["no_fault_found", "not_assessable", "inconclusive", "fault"]
Severity = Literal["slight", "moderate", "severe"]
Action = Literal["none", "remeasure", "watch", "plan", "urgent"]

# Each from best to worst.
ACTIONS: tuple[Action, ...] = ("none", "remeasure", "watch", "plan", "urgent")
VERDICTS: tuple[Verdict, ...] = ("no_fault_found", "not_assessable", "inconclusive", "fault")
SEVERITIES: tuple[Severity, ...] = ("slight", "moderate", "severe")
# A model's finding has no grade.
FAULT_ACTIONS: dict[Severity | None, Action] = {
    "slight": "watch",
    "moderate": "plan",
    "severe": "urgent",
    None: "plan",
}


@dataclass(frozen=True)
class Line:
    """A spectral line at `hz`, which is `order` × the speed of shaft 1, with its `amplitude` in `unit`."""

    hz: float
    order: float
    amplitude: float
    unit: str | None


class Evidence(Reason):
    """The sizes behind a finding as `facts`, and the sentence that is made from them, as its value."""

    @property
    def lines(self) -> tuple[Line, ...]:
        """The spectral lines that it rests on. Pictures mark these."""
        return tuple(self.facts.get("lines", ()))


@dataclass(frozen=True)
class Finding:
    """A fault that was found.

    Attributes
    ----------
    fault
        Such as `outer_race`, or a model's label.
    component, channel
        The part that has it, and the channel that shows it best, where they are known.
    source
        `physics` for the rules, and `model` for a trained model.
    confidence
        Of a bearing's lines, or from a model, the probability that it is right. Other rules give 0.5 at their
        threshold and more beyond it, which only ranks findings.
    severity
        `slight`, `moderate` or `severe`. A model gives none.
    evidence
        Why, as a sentence that also holds its `facts` and `lines`.
    point
        The measuring point at which it is strongest, if points are named.
    """

    fault: str
    component: str | None
    channel: str | None
    source: Literal["physics", "model"]
    confidence: float
    severity: Severity | None
    evidence: Evidence
    point: str | None = None

    @property
    def lines(self) -> tuple[Line, ...]:
        """The spectral lines that it rests on."""
        return self.evidence.lines

    @property
    def summary(self) -> str:
        """The fault, its part, its grade and its confidence."""
        details = (self.component, self.severity, f"confidence {self.confidence:.2f}")
        return f"{self.fault} ({', '.join(filter(None, details))})"

    @property
    def action(self) -> Action:
        """What a fault of this grade calls for."""
        return FAULT_ACTIONS[self.severity]

    def to_json(self) -> dict[str, Any]:
        """The finding as values that `json.dumps` takes."""
        return vars(self) | {"lines": list(map(asdict, self.lines))}


@dataclass(frozen=True)
class NotChecked:
    """A fault that was not looked for, or a channel or model that was not used, with the cause and the remedy."""

    check: str
    reason: Reason


@dataclass(frozen=True)
class Diagnosis:
    """What is said of one recording, or of one row of a feature table.

    Attributes
    ----------
    file, row, asset, point, direction, time, load
        Where, when and at what operating point it came from. `row` counts a manifest's or table's data rows from 1.
    verdict
        `fault`, `no_fault_found`, `inconclusive` or `not_assessable`.
    findings
        The faults, surest first.
    suspected
        Early signs, and what may have another cause, in the same form. With no finding, they make it `inconclusive`.
    reasons, obstacles
        Why it is `inconclusive` or `not_assessable`, each a sentence with a `code` and `facts`; and those of the
        reasons that no model can overrule.
    checked, not_checked
        The faults that could have been found, and the others with their reasons.
    notices
        What was overridden, assumed or left out.
    levels
        The overall velocity, acceleration and so on of each vibration channel.
    change
        What is different since the point's last visit, if a manifest lists one.
    baseline_rows
        The manifest's rows of the earlier visits that served as its baseline.
    measures
        Named numbers, such as `rpm` and `velocity_mm_s`.
    model
        The model's answer, or None without a model.
    curves
        The pictures for a report.
    """

    file: str
    row: int | None
    verdict: Verdict
    findings: tuple[Finding, ...] = ()
    reasons: tuple[Reason, ...] = ()
    checked: tuple[str, ...] = ()
    not_checked: tuple[NotChecked, ...] = ()
    notices: tuple[str, ...] = ()
    measures: Mapping[str, float | str] = field(default_factory=dict)
    model: Prediction | None = None
    asset: str | None = None
    obstacles: tuple[Reason, ...] = field(default=(), repr=False)
    point: str | None = None
    curves: tuple[Curve, ...] = field(default=(), repr=False, compare=False)
    suspected: tuple[Finding, ...] = ()
    levels: tuple[ChannelLevels, ...] = ()
    direction: str | None = None
    time: Time | None = None
    change: Change | None = None
    load: float | str | None = None
    baseline_rows: tuple[int, ...] = field(default=(), repr=False)

    @property
    def action(self) -> Action:
        """What to do: `urgent`, `plan`, `watch`, `remeasure` or `none`."""
        return action_for(self.verdict, self.findings)

    @property
    def velocity_mm_s(self) -> float | None:
        """The highest RMS velocity among the channels, if any has one."""
        return max(filter(None, (each.velocity_rms_mm_s for each in self.levels)), default=None)

    @property
    def summary(self) -> str:
        """The findings, or else why there are none."""
        if self.findings:
            return "; ".join(finding.summary for finding in self.findings)
        return " ".join(self.reasons) or f"Checked: {', '.join(self.checked)}."

    @property
    def measures_text(self) -> str:
        """The measures on one line."""
        shown = {
            name: value if isinstance(value, str) else f"{value:.4g}" for name, value in self.measures.items()
        }
        return "; ".join(f"{name} {value}" for name, value in shown.items())

    @property
    def skipped_by_reason(self) -> dict[str, list[str]]:
        """The checks that did not run, under their reasons."""
        skipped: dict[str, list[str]] = {}
        for check in self.not_checked:
            skipped.setdefault(check.reason, []).append(check.check)
        return skipped

    @property
    def urgency(self) -> tuple[float, ...]:
        """Sorts from the least urgent to the most: by action, then verdict, then level, then confidence."""
        return urgency_of(self.verdict, self.findings, self.suspected, self.velocity_mm_s)

    def to_json(self) -> dict[str, Any]:
        """The diagnosis as values that `json.dumps` takes."""
        return {
            "file": self.file,
            "row": self.row,
            "asset": self.asset,
            "point": self.point,
            "direction": self.direction,
            "time": time_json(self.time),
            "verdict": self.verdict,
            "action": self.action,
            "findings": [each.to_json() for each in self.findings],
            "suspected": [each.to_json() for each in self.suspected],
            "levels": list(map(asdict, self.levels)),
            "change": self.change and self.change.to_json(),
            "reasons": list(self.reasons),
            "checked": list(self.checked),
            "not_checked": [vars(each) | {"code": each.reason.code} for each in self.not_checked],
            "notices": list(self.notices),
            "measures": {
                name: None if isinstance(value, float) and not math.isfinite(value) else value
                for name, value in self.measures.items()
            },
            **(asdict(self.model) if self.model else {}),
        }


def action_for(verdict: Verdict, findings: Sequence[Finding]) -> Action:
    """What a verdict with these findings calls for."""
    if verdict == "fault":
        return max((each.action for each in findings), key=ACTIONS.index, default="plan")
    return "watch" if verdict == "inconclusive" else "remeasure" if verdict == "not_assessable" else "none"


def urgency_of(
    verdict: Verdict, findings: Sequence[Finding], signs: Sequence[Finding], mm_s: float | None
) -> tuple[float, ...]:
    """The key by which results are ordered."""
    confidence = max((finding.confidence for finding in findings or signs), default=0.0)
    return ACTIONS.index(action_for(verdict, findings)), VERDICTS.index(verdict), mm_s or 0, confidence


@dataclass(frozen=True)
class Failure:
    """An input that could not be read or used, with where and when it is from if a manifest says so."""

    file: str
    row: int | None
    error: str
    asset: str | None = None
    point: str | None = None
    direction: str | None = None
    time: Time | None = None

    def to_json(self) -> dict[str, Any]:
        """The failure as values that `json.dumps` takes."""
        return {"file": self.file, "error": self.error} | ({} if self.row is None else {"row": self.row})
