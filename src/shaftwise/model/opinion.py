"""What a model's answer means: its finding or its doubt, and the faults that it rules out."""

from collections.abc import Sequence

from shaftwise.core.errors import listing
from shaftwise.core.reasons import Reason
from shaftwise.diagnosis.reading import Opinion
from shaftwise.io.conditions import condition
from shaftwise.model.model import Model
from shaftwise.results.faults import FAULTS
from shaftwise.results.prediction import Prediction
from shaftwise.results.signs import Sign


def opinion(
    model: Model, answer: Prediction, unread: Sequence[str] = (), notices: Sequence[str] = ()
) -> Opinion:
    """`unread` names the channels that the model did not look at."""
    doubt = _doubt(model, answer)
    sign = Sign(None, "model", doubt) if doubt else _finding(model, answer)
    return Opinion(answer, sign, _ruled_out(model, answer), tuple(unread), notices=(*notices, *model.caveats))


def _ruled_out(model: Model, answer: Prediction) -> tuple[str, ...]:
    """A model that names conditions as the checks do has no say on a fault that it was never shown."""
    if answer.unfamiliar or model.passes_or_fails or not answer.candidates:
        return ()

    def parts(labels: tuple[str, ...]) -> set[str]:
        conditions = (condition(label, model.card.healthy) for label in labels)
        return {part.replace(" ", "_") for named in conditions for part in named.split("+")}

    if parts(model.labels) & FAULTS.keys():
        return tuple(sorted(parts(model.labels) - parts(answer.candidates)))
    return tuple(FAULTS) if all(map(model.is_healthy, answer.candidates)) else ()


def _doubt(model: Model, answer: Prediction) -> Reason | None:
    healthy = [model.is_healthy(label) for label in answer.candidates]
    if answer.unfamiliar and not model.passes_or_fails:
        unusual = [Reason("most_unusual", drivers=listing(answer.drivers))] if answer.drivers else []
        return Reason("unfamiliar", remarks=tuple(unusual))
    if answer.prediction is None or answer.probabilities is None:
        return Reason("no_labels")
    if answer.rejected:
        return Reason("rejected")
    if healthy and all(healthy):
        return None
    if len(healthy) > 1 and (any(healthy) or not model.knows_healthy):
        return Reason("undecided", labels=" and ".join(answer.candidates))
    return (
        Reason("healthy_unknown", label=answer.prediction)
        if model.may_be_healthy(answer.prediction)
        else None
    )


def _finding(model: Model, answer: Prediction) -> Sign | None:
    """It has no grade, and is acted on as a moderate one."""
    assert answer.prediction is not None
    assert answer.probabilities
    if answer.candidates and all(map(model.is_healthy, answer.candidates)):
        return None
    probability, remarks = answer.probabilities[answer.prediction], []
    if len(answer.candidates) > 1:
        remarks.append(Reason("model_others", others=" or ".join(answer.candidates[1:])))
    if answer.drivers:
        remarks.append(Reason("model_drivers", drivers=listing(answer.drivers)))
    key = "model.pass_or_fail" if model.passes_or_fails else "model"
    evidence = Reason(key, probability=probability, remarks=(*remarks, *filter(None, [_track_record(model)])))
    return Sign(answer.prediction, "model", evidence, True, "moderate", probability)


def _track_record(model: Model) -> Reason | None:
    results = model.card.validation
    if results["target"] != "label":
        return None
    scores = results["validation"]
    if model.passes_or_fails:
        return Reason(
            "model_record.pass_or_fail", rate=scores["false_alarm_rate"], held_out=scores["held_out"]
        )
    return Reason("model_record", held_out=scores["held_out"], accuracy=scores["balanced_accuracy"])
