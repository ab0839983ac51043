"""One verdict from what the physical checks and a model say."""

from collections.abc import Collection
from dataclasses import replace

from shaftwise.core.errors import listing
from shaftwise.core.reasons import Reason
from shaftwise.io.conditions import condition
from shaftwise.model.model import Model
from shaftwise.results.diagnosis import Diagnosis, Evidence, Finding, NotChecked
from shaftwise.results.faults import ADVICE
from shaftwise.results.prediction import Prediction

UNFAMILIAR = (
    "The recording is unlike those that the model was trained on, so its answer is no more than a guess. "
    "Check the sensor and the operating point, or train with recordings like this one."
)
DISPUTED = "The physical checks name {fault}, but the model rules it out and says {candidates}."
UNTOLD = (
    "The model names the class '{label}', and was not told whether that is a fault. Pass `healthy=` with the label"
    " of sound parts."
)


def without_model(physics: Diagnosis, reason: Reason) -> Diagnosis:
    """The model was asked for and could not run, so the checks alone may find a fault but not clear the machine."""
    not_checked = (NotChecked("model", reason), *physics.not_checked)
    result = replace(physics, not_checked=not_checked, model=Prediction())
    if result.verdict in ("fault", "inconclusive"):
        return result
    return replace(result, verdict="not_assessable", reasons=(reason,))


def with_model(
    physics: Diagnosis, model: Model, answer: Prediction, unread: Collection[str] = ()
) -> Diagnosis:
    """Join the model's `answer` to the diagnosis of the physical checks.

    `unread` names the channels that the model did not look at.
    """
    result = replace(
        physics, checked=(*physics.checked, "model"), notices=physics.notices + model.caveats, model=answer
    )
    if unread:
        reason = Reason(
            "channel_unknown", "It was not trained on a channel like {channels}.", channels=listing(unread)
        )
        result = replace(result, not_checked=(*result.not_checked, NotChecked("model", reason)))
    candidates = " or ".join(answer.candidates)
    disputes = tuple(
        Reason("disputed", DISPUTED, fault=finding.fault, candidates=candidates)
        for finding in physics.findings
        if finding.channel not in unread and _rules_out(model, answer, finding)
    )
    said = _model_says(model, answer)
    own, doubt = ((said,) if isinstance(said, Finding) else ()), ((said,) if isinstance(said, Reason) else ())
    findings = tuple(sorted(physics.findings + own, key=lambda finding: -finding.confidence))
    if disputes and len(disputes) == len(physics.findings):
        return replace(result, verdict="inconclusive", findings=findings, reasons=disputes)
    if findings:
        notices = result.notices + disputes + doubt
        return replace(result, verdict="fault", findings=findings, reasons=(), notices=notices)
    if doubt or physics.obstacles:
        return replace(result, verdict="inconclusive", reasons=physics.obstacles + doubt)
    return replace(result, verdict="no_fault_found", reasons=())


def _rules_out(model: Model, answer: Prediction, finding: Finding) -> bool:
    """A model that names conditions as the checks do has no say on a fault that it was never shown."""
    if answer.unfamiliar or model.passes_or_fails or not answer.candidates:
        return False

    def parts(labels: tuple[str, ...]) -> set[str]:
        conditions = (condition(label, model.card.healthy) for label in labels)
        return {part.replace(" ", "_") for each in conditions for part in each.split("+")}

    if parts(model.labels) & ADVICE.keys():
        return finding.fault in parts(model.labels) - parts(answer.candidates)
    return all(map(model.is_healthy, answer.candidates))


def _model_says(model: Model, answer: Prediction) -> Finding | Reason | None:
    """The model's finding, or else its reason for doubt. Healthy has neither."""
    drivers, healthy = listing(answer.drivers), [model.is_healthy(label) for label in answer.candidates]
    if answer.unfamiliar and not model.passes_or_fails:
        return Reason("unfamiliar", UNFAMILIAR + " Most unusual: {drivers}." * bool(drivers), drivers=drivers)
    if answer.prediction is None or answer.probabilities is None:
        return Reason("no_labels", "The model predicts a severity, and does not name conditions.")
    if answer.rejected:
        return Reason(
            "rejected", "The model's answer is among its most uncertain, which it was trained to reject."
        )
    if healthy and all(healthy):
        return None
    if len(healthy) > 1 and (any(healthy) or not model.knows_healthy):
        labels = " and ".join(answer.candidates)
        return Reason("undecided", "The model cannot decide between {labels}.", labels=labels)
    if model.may_be_healthy(answer.prediction):
        return Reason("healthy_unknown", UNTOLD, label=answer.prediction)
    probability, record = answer.probabilities[answer.prediction], _track_record(model)
    text = "The model gives it a probability of {probability:.2f}."
    text = "The recording is unlike the healthy ones." if model.passes_or_fails else text
    text += " It could also be {others}." * (len(healthy) > 1)
    text += " It rests most on {drivers}." * bool(drivers)
    facts = {"probability": probability, "others": " or ".join(answer.candidates[1:]), "drivers": drivers}
    evidence = Evidence("model", text + " {record}" * bool(record), record=record, **facts)
    return Finding(answer.prediction, None, None, "model", probability, None, evidence)


def _track_record(model: Model) -> str:
    results = model.card.validation
    if results["target"] != "label":
        return ""
    scores = results["validation"]
    if model.passes_or_fails:
        rate = scores["false_alarm_rate"]
        return f"It failed {rate:.0%} of the healthy recordings of an unseen {scores['held_out']}."
    return f"Its balanced accuracy on an unseen {scores['held_out']} was {scores['balanced_accuracy']:.2f}."
