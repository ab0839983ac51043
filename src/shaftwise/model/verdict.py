"""One verdict from what the physical checks and a model say."""

from collections.abc import Collection
from dataclasses import replace

from shaftwise.core.errors import listing
from shaftwise.io.conditions import condition
from shaftwise.model.model import Model
from shaftwise.physics.outcome import Outcome
from shaftwise.results.diagnosis import Diagnosis, Finding, NotChecked, Prediction, Verdict
from shaftwise.results.faults import ADVICE

NO_CHECK = "No check suits these channels. State their quantity with `quantity=` or in a machine file."
UNFAMILIAR = (
    "The recording is unlike those that the model was trained on, so its answer is no more than a guess. "
    "Check the sensor and the operating point, or train with recordings like this one."
)


def from_physics(blank: Diagnosis, outcome: Outcome) -> Diagnosis:
    verdict: Verdict
    reasons: tuple[str, ...]
    if outcome.findings:
        verdict, reasons = "fault", ()
    elif outcome.suspicions:
        verdict, reasons = "inconclusive", outcome.suspicions
    elif outcome.obstacles or not outcome.checked:
        needs = tuple(dict.fromkeys(check.reason for check in outcome.not_checked))
        verdict, reasons = "not_assessable", outcome.obstacles or needs or (NO_CHECK,)
    else:
        verdict, reasons = "no_fault_found", ()
    return replace(
        blank,
        verdict=verdict,
        findings=outcome.findings,
        reasons=reasons,
        checked=outcome.checked,
        not_checked=outcome.not_checked,
        notices=blank.notices + outcome.notices,
        measures=dict(outcome.measures),
        curves=outcome.curves,
        obstacles=outcome.suspicions + outcome.obstacles,
    )


def without_model(physics: Diagnosis, reason: str) -> Diagnosis:
    """The model was asked for and could not run, so the checks alone may find a fault but not clear the machine."""
    result = replace(
        physics, not_checked=(NotChecked("model", reason), *physics.not_checked), model=Prediction()
    )
    if result.verdict in ("fault", "inconclusive"):
        return result
    return replace(result, verdict="not_assessable", reasons=(reason,))


def with_model(
    physics: Diagnosis, model: Model, answer: Prediction, unread: Collection[str] = ()
) -> Diagnosis:
    """`unread` names the channels that the model did not look at."""
    result = replace(
        physics, checked=(*physics.checked, "model"), notices=physics.notices + model.caveats, model=answer
    )
    if unread:
        result = replace(
            result,
            not_checked=(
                *result.not_checked,
                NotChecked("model", f"It was not trained on a channel like {listing(unread)}."),
            ),
        )
    ruled_out = [
        finding
        for finding in physics.findings
        if finding.channel not in unread and _rules_out(model, answer, finding)
    ]
    disputes = tuple(
        f"The physical checks name {finding.fault}, but the model rules it out and says"
        f" {' or '.join(answer.candidates)}."
        for finding in ruled_out
    )
    own, doubt = _model_findings(model, answer)
    findings = tuple(sorted(physics.findings + own, key=lambda finding: -finding.confidence))
    if ruled_out and len(ruled_out) == len(physics.findings):
        return replace(result, verdict="inconclusive", findings=findings, reasons=disputes)
    if findings:
        return replace(
            result, verdict="fault", findings=findings, reasons=(), notices=result.notices + disputes + doubt
        )
    if doubt or physics.obstacles:
        return replace(result, verdict="inconclusive", reasons=physics.obstacles + doubt)
    return replace(result, verdict="no_fault_found", reasons=())


def _rules_out(model: Model, answer: Prediction, finding: Finding) -> bool:
    """A model that names conditions as the checks do has no say on a fault that it was never shown."""
    if answer.unfamiliar or model.passes_or_fails or not answer.candidates:
        return False

    def parts(labels: tuple[str, ...]) -> set[str]:
        return {
            part.replace(" ", "_")
            for label in labels
            for part in condition(label, model.card.healthy).split("+")
        }

    if parts(model.labels) & ADVICE.keys():
        return finding.fault in parts(model.labels) - parts(answer.candidates)
    return all(map(model.is_healthy, answer.candidates))


def _model_findings(model: Model, answer: Prediction) -> tuple[tuple[Finding, ...], tuple[str, ...]]:
    """The model's finding, or else its reason for doubt. Healthy has neither."""
    if answer.unfamiliar and not model.passes_or_fails:
        return (), (
            f"{UNFAMILIAR} Most unusual: {listing(answer.drivers)}." if answer.drivers else UNFAMILIAR,
        )
    if answer.prediction is None or answer.probabilities is None:
        return (), ("The model predicts a severity, and does not name conditions.",)
    if answer.rejected:
        return (), ("The model's answer is among its most uncertain, which it was trained to reject.",)
    healthy = [model.is_healthy(label) for label in answer.candidates]
    if healthy and all(healthy):
        return (), ()
    if len(healthy) > 1 and (any(healthy) or not model.knows_healthy):
        return (), (f"The model cannot decide between {' and '.join(answer.candidates)}.",)
    if model.may_be_healthy(answer.prediction):
        return (), (
            f"The model names the class '{answer.prediction}', and was not told whether that is a fault. Pass"
            " `healthy=` with the label of sound parts.",
        )
    probability = answer.probabilities[answer.prediction]
    sentences = (
        (
            "The recording is unlike the healthy ones."
            if model.passes_or_fails
            else f"The model gives it a probability of {probability:.2f}."
        ),
        f"It could also be {' or '.join(answer.candidates[1:])}." if len(healthy) > 1 else "",
        f"It rests most on {listing(answer.drivers)}." if answer.drivers else "",
        _track_record(model),
    )
    return (
        Finding(answer.prediction, None, None, "model", probability, None, " ".join(filter(None, sentences))),
    ), ()


def _track_record(model: Model) -> str:
    results = model.card.validation
    if results["target"] != "label":
        return ""
    scores = results["validation"]
    if model.passes_or_fails:
        return (
            f"It failed {scores['false_alarm_rate']:.0%} of the healthy recordings of an unseen"
            f" {scores['held_out']}."
        )
    return f"Its balanced accuracy on an unseen {scores['held_out']} was {scores['balanced_accuracy']:.2f}."
