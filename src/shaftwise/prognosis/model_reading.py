"""What a model adds to a reading: the severity that it predicts, or the features that a life model needs."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from shaftwise.analysis.recording import Analysis, analysed
from shaftwise.core.errors import NotAssessableError, ShaftwiseError
from shaftwise.features.context import FeatureFunction
from shaftwise.features.extract import extract
from shaftwise.features.plan import Plan
from shaftwise.features.stored_tables import features_for
from shaftwise.io.entry import FeatureTable
from shaftwise.model.life import LifeModel
from shaftwise.model.model import Model
from shaftwise.prognosis.reading import Reading, take_reading
from shaftwise.recording import Recording
from shaftwise.results.diagnosis import Diagnosis


def reads_recordings(model: Model | LifeModel) -> bool:
    """False for a model that was trained on a user's table."""
    return model.card.plan is not None or (isinstance(model, LifeModel) and model.card.version is not None)


def model_reading(
    recording: Recording | Analysis,
    model: Model | LifeModel | None = None,
    *,
    segments: bool = False,
    diagnosis: Diagnosis | None = None,
) -> Reading:
    """`take_reading`, with the severity that a model predicts or the features that a life model needs."""
    analysis = analysed(recording)
    if model is None:
        return take_reading(analysis, segments=segments, diagnosis=diagnosis)
    plan = model.card.plan
    if not reads_recordings(model):
        raise ShaftwiseError(
            f"{analysis.recording.name} is a recording, and the model was trained on a table. Pass a table with its"
            " columns."
        )
    if isinstance(model, LifeModel):
        return planned_reading(analysis, plan, model.functions, segments=segments, diagnosis=diagnosis)
    reading = take_reading(analysis, segments=segments or bool(plan and plan.segments), diagnosis=diagnosis)
    return reading if reading.unusable else replace(reading, severity=_severity(model, analysis))


def planned_reading(
    recording: Recording | Analysis,
    plan: Plan | None,
    functions: Sequence[FeatureFunction],
    *,
    segments: bool,
    diagnosis: Diagnosis | None = None,
) -> Reading:
    """A reading with the median of each of the plan's features over the recording's windows."""
    analysis = analysed(recording)
    reading = take_reading(analysis, segments=segments or bool(plan and plan.segments), diagnosis=diagnosis)
    if plan is None or reading.unusable:
        return reading
    medians = extract(analysis, plan, functions).features.median()
    features = {str(name): value for name, value in medians.items() if math.isfinite(value)}
    return replace(reading, features=features)


def _severity(model: Model, analysis: Analysis) -> float | None:
    assert model.card.plan
    try:
        return _grade(model, extract(analysis, model.card.plan, model.functions).features)
    except NotAssessableError:
        if model.fallback is None:
            raise
        return _severity(model.fallback, analysis)


def _grade(model: Model, features: pd.DataFrame) -> float | None:
    """The grade, of those in training, that is nearest to the predicted severity."""
    predicted = model.predict(features).predicted_severity
    if predicted is None or not model.card.grades:
        return predicted
    return min(model.card.grades, key=lambda grade: abs(grade - predicted))


def graded_table(model: Model, table: FeatureTable) -> FeatureTable:
    """The table with the model's severity in each row that states none and that the model can assess."""
    model = model.fallback or model
    features = features_for(table, model.card.columns, model.card.plan)
    predicted = pd.Series(np.nan, index=range(len(table)))
    for row in range(len(table)):
        with suppress(NotAssessableError):
            predicted[row] = _grade(model, features.iloc[row : row + 1])
    severity = table.about["severity"].fillna(predicted) if "severity" in table.about else predicted
    return replace(table, about=table.about.assign(severity=severity))
