"""A trained model: its card, and its answer for the rows of features of one recording."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from shaftwise.core.errors import listing, refusal
from shaftwise.core.schema import Schema
from shaftwise.features.context import FeatureFunction
from shaftwise.features.levels import SPEED_COLUMN
from shaftwise.features.plan import Plan
from shaftwise.io.conditions import is_code, is_healthy
from shaftwise.model.calibration import Calibration
from shaftwise.model.familiarity import Familiarity
from shaftwise.model.predictor import Predictor, uncertainties
from shaftwise.results.prediction import Prediction, Uncertainty, beats_constant

# The key in `Model.severity` of a predictor that serves every label.
ANY_LABEL = ""
ANOMALY = "anomaly"
DRIVERS = 3


class Card(Schema):
    """What a model reads, and how it was trained and scored.

    `plan` is None for a model of a table whose features Shaftwise did not compute.

    `may_be_missing` lists the columns that were often empty in training, and `grades` the severities
    that training had. `healthy` has the labels that the user said are those of sound parts.
    """

    recipe: dict[str, Any]
    estimator: str
    labels: tuple[str, ...]
    plan: Plan | None
    columns: tuple[str, ...]
    may_be_missing: tuple[str, ...]
    validation: dict[str, Any]
    libraries: dict[str, str]
    grades: tuple[float, ...] = ()
    healthy: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Model:
    """A trained model of labels or severity, as `load_model` or `Training.model` gives it.

    Pass it to `diagnose` or `forecast` as `model`.

    Attributes
    ----------
    card
        The features that it reads, its recipe and estimator, and its scores in `card.validation`.
    label
        The predictor that names the condition. A model of severity alone has none. Nor has one of healthy data
        alone: what its `familiarity` does not know is an anomaly.
    calibration
        Turns the outputs of `label` into probabilities and candidates. None where `label` is.
    severity
        A predictor for each label that has grades, or one under `""` for all labels. They answer in the unit of
        the training data's severity.
    familiarity
        Tells whether a recording resembles those of the training data.
    fallback
        The model that answers for a recording that lacks what this one's features need, if there is one.
    functions
        The user's own feature functions, if it was trained with any.
    """

    card: Card
    label: Predictor | None
    calibration: Calibration | None
    severity: Mapping[str, Predictor]
    familiarity: Familiarity
    fallback: "Model | None" = None
    functions: tuple[FeatureFunction, ...] = ()

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels that the model can name."""
        return self.card.labels

    def is_healthy(self, label: str) -> bool:
        """Whether the label is that of sound parts, by a usual word or because the user said so."""
        return is_healthy(label, self.card.healthy)

    def may_be_healthy(self, label: str) -> bool:
        """Whether the label is a bare number or the like, in a model that was not told which of them is healthy."""
        return not self.knows_healthy and is_code(label)

    def with_healthy(self, labels: tuple[str, ...]) -> "Model":
        """The model, with these of its labels taken for those of sound parts."""
        card = self.card.model_copy(update={"healthy": labels})
        return replace(self, card=card, fallback=self.fallback and self.fallback.with_healthy(labels))

    @property
    def knows_healthy(self) -> bool:
        """Whether one of its labels is that of sound parts."""
        return any(map(self.is_healthy, self.labels))

    @property
    def passes_or_fails(self) -> bool:
        """Whether it was trained on healthy data alone, and so only tells healthy from an anomaly."""
        return self.label is None and self.knows_healthy

    @property
    def caveats(self) -> tuple[str, ...]:
        """What goes with each of its answers."""
        if any(map(self.may_be_healthy, self.labels)):
            return (
                f"The model does not know which of its labels ({listing(self.labels)}) is healthy, so it names a class"
                " without calling it a fault. Pass `healthy='LABEL'` or, if all are faults, train with their names.",
            )
        if self.labels and not self.knows_healthy:
            return (
                "The model was trained without healthy data: it only tells faults apart. If one of its labels is that"
                " of sound parts, pass `healthy='LABEL'`.",
            )
        return ()

    def predict(self, features: pd.DataFrame) -> Prediction:
        """One answer for the rows of one recording. Their probabilities are averaged.

        Parameters
        ----------
        features
            A row for each window, with the columns in `card.columns`.

        Returns
        -------
        Prediction
            The label, its rivals and the severity, as far as the model learned them, and whether it is unfamiliar.

        Raises
        ------
        NotAssessableError
            If a feature lacks a finite value that training seldom lacked, or if every feature lacks one.
        """
        features = features.reindex(columns=list(self.card.columns))
        self._require_values(features)
        excess = self.familiarity.distance(features) / self.familiarity.limit
        if self.passes_or_fails:
            return self._pass_or_fail(features, excess)
        if self.label is None or self.calibration is None:
            return Prediction(unfamiliar=excess > 1, **self._severity(ANY_LABEL, features))
        answers = self.label.answers(features)
        probabilities = self.calibration.probabilities(answers.outputs.mean(axis=0))
        ranked = np.argsort(-probabilities, kind="stable")
        possible = self.calibration.candidates(probabilities)
        best, doubts = self.labels[ranked[0]], answers.doubts.mean(axis=0)
        most = self.calibration.most_uncertainty
        unexplained = self.familiarity.unexplained(features, best)
        if unexplained or excess > 1:
            drivers = unexplained[:DRIVERS] or self.familiarity.most_unusual(features, DRIVERS)
        else:
            drivers = self.label.drivers(features, int(ranked[0]), DRIVERS)
        return Prediction(
            prediction=best,
            probabilities=dict(zip(self.labels, probabilities.tolist(), strict=True)),
            candidates=tuple(self.labels[column] for column in ranked if possible[column]),
            unfamiliar=bool(unexplained) or excess > 1,
            uncertainty=Uncertainty(*doubts.tolist()),
            rejected=most is not None and bool(doubts.sum() > most),
            drivers=drivers,
            **self._severity(best, features),
        )

    def _pass_or_fail(self, features: pd.DataFrame, excess: float) -> Prediction:
        """The probabilities are a score that is 0.5 at the limit: with no faults seen, nothing can calibrate it."""
        healthy = next(filter(self.is_healthy, self.labels))
        share = 1 / (1 + min(excess, 1e6) ** 4)
        best = ANOMALY if excess > 1 else healthy
        return Prediction(
            prediction=best,
            probabilities={ANOMALY: 1 - share, healthy: share},
            candidates=(best,),
            unfamiliar=excess > 1,
            uncertainty=Uncertainty(*map(float, uncertainties(np.array([[1 - share, share]])))),
            rejected=False,
            drivers=self.familiarity.most_unusual(features, DRIVERS) if excess > 1 else (),
        )

    def _severity(self, label: str, features: pd.DataFrame) -> dict[str, Any]:
        if not (predictor := self.severity.get(label) or self.severity.get(ANY_LABEL)):
            return {}
        scores = self.card.validation.get("severity")
        known = beats_constant(scores["mae"], scores["constant_mae"]) if scores else False
        return {"predicted_severity": float(np.median(predictor.values(features))), "severity_known": known}

    def _require_values(self, features: pd.DataFrame) -> None:
        empty = set(features.columns[~np.isfinite(features.to_numpy(np.float64)).all(axis=0)])
        missing = [name for name in self.card.columns if name in empty]
        if len(missing) == len(self.card.columns) or set(missing) - set(self.card.may_be_missing):
            key = "features_missing.speed" if SPEED_COLUMN in missing else "features_missing"
            raise refusal(key, features=listing(missing))
