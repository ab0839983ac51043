"""The members of a fitted estimator, whose disagreement is its epistemic uncertainty."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)

from shaftwise.core.arrays import Floats
from shaftwise.learning.estimators.base import Estimator, MemberEstimator

FORESTS = (RandomForestClassifier, RandomForestRegressor, ExtraTreesClassifier, ExtraTreesRegressor)


def outputs_of(estimator: Estimator, rows: Any) -> Floats:
    """`[rows, outputs]`. A classifier without probabilities gives a one to the class that it picks."""
    # In float32, one feature far from its training values rounds naive Bayes' other evidence away.
    rows = np.asarray(rows, dtype=np.float64)
    if not is_classifier(estimator):
        return np.asarray(estimator.predict(rows), dtype=np.float64).reshape(-1, 1)
    if hasattr(estimator, "predict_proba"):
        return np.asarray(estimator.predict_proba(rows), dtype=np.float64)
    return np.asarray(estimator.predict(rows)[:, None] == estimator.classes_, dtype=np.float64)


def members_of(estimator: Estimator, rows: Any) -> Floats:
    """`[members, rows, outputs]`, from float32 rows."""
    if isinstance(estimator, FORESTS):
        return np.stack([tree.tree_.predict(rows).reshape(len(rows), -1) for tree in estimator.estimators_])
    if isinstance(estimator, MemberEstimator):
        return estimator.predict_members(rows)
    return outputs_of(estimator, rows)[None]
