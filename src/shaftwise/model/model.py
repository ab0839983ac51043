"""A trained model: its card, and its answer for the rows of features of one recording."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from shaftwise.core.errors import NotAssessableError, listing
from shaftwise.core.schema import Schema
from shaftwise.features.context import FeatureFunction
from shaftwise.features.plan import Plan
from shaftwise.io.conditions import is_code, is_healthy
from shaftwise.model.calibration import Calibration
from shaftwise.model.familiarity import Familiarity
from shaftwise.model.predictor import Predictor, uncertainties
from shaftwise.results.diagnosis import Prediction, Uncertainty

# The key in `Model.severity` of a predictor that serves every label.
ANY_LABEL = ""
ANOMALY = "anomaly"
DRIVERS = 3


class Card(Schema):
    """`plan` is None for a model of a table whose features Shaftwise did not compute.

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
    """`label` names the condition, and `severity` holds a predictor for each label that has grades.

    A model of healthy data alone has no `label`: what its `familiarity` does not know is an anomaly.
    `fallback` answers for a recording that lacks what this model's features need.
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
        return self.card.labels

    def is_healthy(self, label: str) -> bool:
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
        return any(map(self.is_healthy, self.labels))

    @property
    def passes_or_fails(self) -> bool:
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
        """One answer for all the rows, which hold the card's columns. Their probabilities are averaged."""
        self._require_values(features)
        excess = self.familiarity.distance(features) / self.familiarity.limit
        if self.passes_or_fails:
            return self._pass_or_fail(features, excess)
        if self.label is None or self.calibration is None:
            return Prediction(unfamiliar=excess > 1, predicted_severity=self._severity(ANY_LABEL, features))
        answers = self.label.answers(features)
        probabilities = self.calibration.probabilities(answers.outputs.mean(axis=0))
        ranked = np.argsort(-probabilities, kind="stable")
        possible = self.calibration.candidates(probabilities)
        best, doubts = self.labels[ranked[0]], answers.doubts.mean(axis=0)
        most = self.calibration.most_uncertainty
        return Prediction(
            prediction=best,
            probabilities=dict(zip(self.labels, probabilities.tolist(), strict=True)),
            candidates=tuple(self.labels[column] for column in ranked if possible[column]),
            unfamiliar=excess > 1,
            uncertainty=Uncertainty(*doubts.tolist()),
            rejected=most is not None and bool(doubts.sum() > most),
            drivers=(
                self.familiarity.strangest(features, DRIVERS)
                if excess > 1
                else self.label.drivers(features, int(ranked[0]), DRIVERS)
            ),
            predicted_severity=self._severity(best, features),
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
            drivers=self.familiarity.strangest(features, DRIVERS) if excess > 1 else (),
        )

    def _severity(self, label: str, features: pd.DataFrame) -> float | None:
        predictor = self.severity.get(label) or self.severity.get(ANY_LABEL)
        return float(np.median(predictor.values(features))) if predictor else None

    def _require_values(self, features: pd.DataFrame) -> None:
        empty = set(features.columns[~np.isfinite(features.to_numpy(np.float64)).all(axis=0)])
        missing = [name for name in self.card.columns if name in empty]
        if len(missing) == len(self.card.columns) or set(missing) - set(self.card.may_be_missing):
            raise NotAssessableError(f"These features have no finite value: {listing(missing)}. Supply them.")
