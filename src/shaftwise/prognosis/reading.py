"""The reading of a recording for a history, with the severity that a model predicts or the features that one needs."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from shaftwise.analysis.recording import Analysis, analysed
from shaftwise.core.errors import NotAssessableError, ShaftwiseError
from shaftwise.diagnosis.measure import measure
from shaftwise.diagnosis.reading import Reading
from shaftwise.features.context import FeatureFunction
from shaftwise.features.extract import extract
from shaftwise.features.plan import Plan
from shaftwise.features.stored_tables import features_for
from shaftwise.io.entry import FeatureTable
from shaftwise.model.life import LifeModel
from shaftwise.model.model import Model
from shaftwise.recording import Recording


def take_reading(recording: Recording | Analysis, *, segments: bool = False) -> Reading:
    """Reduce a recording to the few kB that a history keeps of it.

    Each of its `indicators` is the largest of the channels; `<channel>.rms` is one channel's. One unusable channel
    leaves it with none, since the largest of the rest would pass for a recovery.

    Parameters
    ----------
    recording
        The recording, or its analysis.
    segments
        Measure only the stretches in which the machine runs.

    Returns
    -------
    Reading
        With levels in the unit of the first channel of acceleration, or else of the first signal.
    """
    return measure(analysed(recording), segments=segments)


def reads_recordings(model: Model | LifeModel) -> bool:
    """False for a model that was trained on a user's table."""
    return model.card.plan is not None or (isinstance(model, LifeModel) and model.card.version is not None)


def cuts_segments(model: Model | LifeModel | None) -> bool:
    """Whether it was trained on the stretches in which the machine runs."""
    return bool(model and model.card.plan and model.card.plan.segments)


def with_model(reading: Reading, analysis: Analysis, model: Model | LifeModel | None) -> Reading:
    """The reading with the severity that a model predicts, or the features that a life model needs."""
    if model and not reads_recordings(model):
        raise ShaftwiseError(
            f"{analysis.recording.name} is a recording, and the model was trained on a table. Pass a table with its"
            " columns."
        )
    if isinstance(model, LifeModel):
        return with_features(reading, analysis, model.card.plan, model.functions)
    try:
        return (
            replace(reading, severity=_severity(model, analysis))
            if model and not reading.unusable
            else reading
        )
    except NotAssessableError as error:
        return _refused(reading, error)


def with_features(
    reading: Reading, analysis: Analysis, plan: Plan | None, functions: Sequence[FeatureFunction]
) -> Reading:
    """The reading with the median of each of the plan's features over the recording's windows."""
    if plan is None or reading.unusable:
        return reading
    try:
        medians = extract(analysis, plan, functions).features.median()
    except NotAssessableError as error:
        return _refused(reading, error)
    return replace(
        reading, features={str(name): value for name, value in medians.items() if math.isfinite(value)}
    )


def _refused(reading: Reading, error: NotAssessableError) -> Reading:
    """A model that was asked for and cannot read the recording keeps it from clearing the machine."""
    assert reading.measured
    return replace(
        reading, measured=replace(reading.measured, obstacles=(*reading.measured.obstacles, error.reason))
    )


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
