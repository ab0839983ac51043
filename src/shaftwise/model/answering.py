"""A model's answer for a recording, or for the rows of a feature table."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from shaftwise.analysis.recording import Analysis
from shaftwise.core.errors import NotAssessableError, ShaftwiseError
from shaftwise.features.extract import Extracted, extract
from shaftwise.features.needs import unmet
from shaftwise.features.stored_tables import features_for
from shaftwise.io.entry import FeatureTable
from shaftwise.model.model import DRIVERS, Model
from shaftwise.model.verdict import with_model, without_model
from shaftwise.recording.quality import STEADY_QUANTITIES
from shaftwise.results.diagnosis import Diagnosis, Failure
from shaftwise.results.prediction import Prediction


def of_rows(model: Model, table: FeatureTable) -> Iterator[Diagnosis | Failure]:
    """The result for each row of a feature table, or one failure for all."""
    try:
        features = features_for(table, model.card.columns, model.card.plan)
    except ShaftwiseError as error:
        yield Failure(table.name, None, str(error))
        return
    for row in range(len(table)):
        blank = Diagnosis(table.name, row + 1, "not_assessable", notices=table.notices)
        try:
            yield with_model(blank, model, model.predict(features.iloc[row : row + 1]))
        except NotAssessableError as error:
            yield without_model(blank, error.reason)


def with_answer(physics: Diagnosis, model: Model, analysis: Analysis, segments: bool) -> Diagnosis:
    """The model's answer or, where the recording lacks what that needs, its fallback's."""
    try:
        used, extracted = model, _extracted(model, analysis, segments)
        answer, notices = model.predict(extracted.features), extracted.notices
    except NotAssessableError as error:
        if model.fallback is None:
            return without_model(physics, error.reason)
        try:
            used, extracted = model.fallback, _extracted(model.fallback, analysis, segments)
            answer = _doubted(used.predict(extracted.features), model, analysis, segments)
        except NotAssessableError as second:
            return without_model(physics, second.reason)
        except ShaftwiseError:
            # The channels suit the first model and not its fallback, so the first one's reason is the true one.
            return without_model(physics, error.reason)
        notices = (*extracted.notices, f"The model fell back on general features. {error}")
    read = {channel.name for channel in extracted.channels}
    unread = [
        each.name
        for each in analysis.recording.channels
        if each.name not in read and each.quantity not in STEADY_QUANTITIES
    ]
    return with_model(replace(physics, notices=physics.notices + notices), used, answer, unread)


def _extracted(model: Model, analysis: Analysis, segments: bool, **changes: object) -> Extracted:
    assert model.card.plan
    plan = model.card.plan.model_copy(update={"segments": segments, **changes})
    return extract(analysis, plan, model.functions)


def _doubted(answer: Prediction, model: Model, analysis: Analysis, segments: bool) -> Prediction:
    """A fallback's answer, as unfamiliar if those of the model's own features that can be had show another fault."""
    assert model.card.plan
    choices = tuple(
        each for each in model.card.plan.features if not unmet(each.build().needs, analysis.recording)
    )
    if choices and model.familiarity.ceilings and answer.prediction:
        with suppress(NotAssessableError):
            features = _extracted(model, analysis, segments, features=choices).features
            if unexplained := model.familiarity.unexplained(features, answer.prediction):
                return replace(answer, unfamiliar=True, drivers=unexplained[:DRIVERS])
    return answer
