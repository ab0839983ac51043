"""A classifier with physics as its prior, so that a handful of specimens is enough."""

import re
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from shaftwise.core.arrays import Booleans, Floats
from shaftwise.learning.estimators.base import Classifier, MemberEstimator

# The words by which a label names a fault, and the part of a column's name that is its evidence.
FAULT_WORDS = {
    "outer_race": {"outer", "or", "bpfo"},
    "inner_race": {"inner", "ir", "bpfi"},
    "rolling_element": {"rolling", "ball", "roller", "element", "bsf"},
    "cage": {"cage", "ftf"},
}
HEALTHY_WORDS = {"healthy", "normal"}
# The priors count as much as this many rows, however many windows and channels the recordings have.
MOST_ROWS = 100
INTERCEPT_SPREAD = 10.0


class EvidenceClassifier(Classifier, MemberEstimator):
    """Multinomial logistic regression with equal class weights and Gaussian priors.

    A class that is named for a fault weighs that fault's columns. The weights are shared by all such classes,
    one for each kind of evidence; they start at `prior`, and can never count against the fault. Each class may
    depart from this by about `spread`. Healthy is what is left when there is no evidence. A class whose name
    says nothing is free, so that without names this is plain regularised regression.
    """

    def __init__(
        self,
        prior: float = 1.0,
        spread: float = 0.1,
        feature_names: tuple[str, ...] | None = None,
        class_names: tuple[str, ...] | None = None,
    ) -> None:
        self.prior = prior
        self.spread = spread
        self.feature_names = feature_names
        self.class_names = class_names

    def _fit(self, rows: Floats, target: Any) -> None:
        sizes = np.bincount(target)
        columns = self.feature_names or ("",) * rows.shape[1]
        own, free = self._roles(columns)
        kinds = [name.rpartition("_")[2] for name in columns]
        of_kind = np.array(kinds)[:, None] == np.unique(kinds)
        shared, spreads = of_kind.shape[1], np.broadcast_to(np.where(free, 1.0, self.spread), own.shape)
        # The parameters are the shared weights, then each class's departures, then the intercepts.
        mean = np.concatenate([np.full(shared, self.prior), np.zeros(own.size + len(sizes))])
        spread = np.concatenate([np.ones(shared), spreads.ravel(), np.full(len(sizes), INTERCEPT_SPREAD)])
        wanted = np.eye(len(sizes))[target]
        weights = (min(len(rows), MOST_ROWS) / len(sizes) / sizes[target])[:, None]

        def coefficients(flat: Floats) -> Floats:
            return (of_kind @ flat[:shared])[:, None] * own + flat[shared : -len(sizes)].reshape(own.shape)

        def loss(flat: Floats) -> tuple[float, Floats]:
            logs = log_softmax(rows @ coefficients(flat) + flat[-len(sizes) :], axis=1)
            pull, misses = (flat - mean) / spread, weights * (np.exp(logs) - wanted)
            slopes = rows.T @ misses
            by_kind = of_kind.T @ (slopes * own).sum(axis=1)
            gradient = np.concatenate([by_kind, slopes.ravel(), misses.sum(axis=0)])
            return float(pull @ pull / 2 - (weights * wanted * logs).sum()), gradient + pull / spread

        bounds = [(0 if number < shared else None, None) for number in range(len(mean))]
        best = minimize(loss, mean, jac=True, method="L-BFGS-B", bounds=bounds).x
        self.coef_, self.intercept_ = coefficients(best).T, best[-len(sizes) :]

    def _roles(self, columns: tuple[str, ...]) -> tuple[Booleans, Booleans]:
        """`[columns, classes]`: the evidence for each class's own faults. Then the classes that name no fault."""
        own = np.zeros((len(columns), len(self.classes_)), dtype=bool)
        free = np.ones(len(self.classes_), dtype=bool)
        for number, label in enumerate(self.class_names or ()):
            words = set(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label).casefold()))
            faults = [fault for fault, names in FAULT_WORDS.items() if words & names]
            own[:, number] = [any(fault in name for fault in faults) for name in columns]
            free[number] = not (own[:, number].any() or words & HEALTHY_WORDS)
        return own, free

    def _members(self, rows: Floats) -> Floats:
        return softmax(rows @ self.coef_.T + self.intercept_, axis=1)[None]
