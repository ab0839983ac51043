"""AdaBoost over stumps, linear models and forests, and XGBoost, which is imported only when it is used."""

from typing import Any

import numpy as np
from sklearn.ensemble import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from shaftwise.learning.estimators.base import Estimator

STUMPS = 100
SMALL_DEPTH = 3
# Linear models have little to add to one another after this many rounds.
LINEAR_ROUNDS = 30
LINEAR_ITERATIONS = 5000
# A forest of full trees makes no training error, and AdaBoost then stops after one round.
LIMITED_FOREST = {"n_estimators": 15, "max_depth": 8, "min_samples_leaf": 2}
# Some 2,000 rows of 20 features then take about a second.
FOREST_ROUNDS = 30


class CountsRounds:
    """Makes AdaBoost report its rounds, which are fewer than were asked for if it stopped early."""

    estimators_: list[Estimator]

    @property
    def diagnostics_(self) -> dict[str, float]:
        """The number of rounds that were fitted, as `boosting_rounds`."""
        return {"boosting_rounds": len(self.estimators_)}


class BoostedClassifier(CountsRounds, AdaBoostClassifier):  # type: ignore[misc]
    """AdaBoost for labels (SAMME)."""


class BoostedRegressor(CountsRounds, AdaBoostRegressor):  # type: ignore[misc]
    """AdaBoost for a number (AdaBoost.R2)."""


class RescalesWeights:
    """AdaBoost's weights sum to one, which would multiply a linear model's penalty by the number of rows."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Estimator:
        """Fit with `sample_weight` scaled to a mean of one."""
        weights = None if sample_weight is None else sample_weight / np.mean(sample_weight)
        return super().fit(X, y, sample_weight=weights)  # type: ignore[misc]


class WeakLogistic(RescalesWeights, LogisticRegression):  # type: ignore[misc]
    """Logistic regression as one round of AdaBoost."""


class WeakSvm(RescalesWeights, LinearSVC):  # type: ignore[misc]
    """A linear support vector machine as one round of AdaBoost."""


class WeakForest(RandomForestClassifier):  # type: ignore[misc]
    """A random forest as one round of AdaBoost."""

    def predict(self, X: Any) -> Any:
        """Votes in float32, as the stored form does: in float64, rounding would decide between tied classes."""
        chosen = self.predict_proba(X).astype(np.float32).argmax(axis=1)
        return self.classes_[chosen]


def stump_classifier() -> Estimator:
    """AdaBoost for labels over stumps, which are trees of one split."""
    return BoostedClassifier(DecisionTreeClassifier(max_depth=1), n_estimators=STUMPS)


def stump_regressor() -> Estimator:
    """AdaBoost for a number over stumps, which are trees of one split."""
    return BoostedRegressor(DecisionTreeRegressor(max_depth=1), n_estimators=STUMPS)


def one_vs_rest_classifier() -> Estimator:
    """For each label, AdaBoost over stumps against all the others. One stump cannot tell more than two apart."""
    return OneVsRestClassifier(stump_classifier())


def tree_classifier() -> Estimator:
    """AdaBoost for labels over trees of three levels."""
    return BoostedClassifier(DecisionTreeClassifier(max_depth=SMALL_DEPTH), n_estimators=STUMPS)


def tree_regressor() -> Estimator:
    """AdaBoost for a number over trees of three levels. A median of stumps has little more than two values."""
    return BoostedRegressor(DecisionTreeRegressor(max_depth=SMALL_DEPTH), n_estimators=STUMPS)


def logistic_classifier() -> Estimator:
    """AdaBoost for labels over logistic regressions."""
    return BoostedClassifier(WeakLogistic(max_iter=LINEAR_ITERATIONS), n_estimators=LINEAR_ROUNDS)


def svm_classifier() -> Estimator:
    """AdaBoost for labels over linear support vector machines."""
    # The dual solver draws from a generator that all threads share.
    return BoostedClassifier(WeakSvm(dual=False, max_iter=LINEAR_ITERATIONS), n_estimators=LINEAR_ROUNDS)


def forest_classifier() -> Estimator:
    """AdaBoost for labels over small forests of limited depth."""
    return BoostedClassifier(WeakForest(**LIMITED_FOREST), n_estimators=FOREST_ROUNDS)


def forest_regressor() -> Estimator:
    """AdaBoost for a number over small forests of limited depth."""
    forest = RandomForestRegressor(max_features=1 / 3, **LIMITED_FOREST)
    return BoostedRegressor(forest, n_estimators=FOREST_ROUNDS)


def xgboost_classifier() -> Estimator:
    """XGBoost for labels, on one thread."""
    from xgboost import XGBClassifier

    return XGBClassifier(n_jobs=1)


def xgboost_regressor() -> Estimator:
    """XGBoost for a number, on one thread."""
    from xgboost import XGBRegressor

    return XGBRegressor(n_jobs=1)
