"""Quadratic discriminant analysis that also takes classes of few rows, which scikit-learn's refuses."""

import numpy as np
from scipy.special import softmax

from shaftwise.core.arrays import Floats, Integers
from shaftwise.learning.estimators.base import Classifier, MemberEstimator

# Of a standardised feature: keeps the density finite along directions in which a class never varied.
LEAST_VARIANCE = 1e-6


class QuadraticDiscriminant(Classifier, MemberEstimator):
    """Each class is Gaussian, with covariance (1 - reg_param) × its own + reg_param × identity."""

    def __init__(self, reg_param: float = 0.1) -> None:
        self.reg_param = reg_param

    def _fit(self, rows: Floats, target: Integers) -> None:
        if not 0 <= self.reg_param <= 1:
            raise ValueError(f"reg_param must lie between 0 and 1, but is {self.reg_param}.")
        counts = np.bincount(target)
        self.means_ = np.stack([rows[target == label].mean(axis=0) for label in range(len(counts))])
        centred = [rows[target == label] - mean for label, mean in enumerate(self.means_)]
        variances, axes = np.linalg.eigh([part.T @ part / len(part) for part in centred])
        variances = np.maximum((1 - self.reg_param) * variances + self.reg_param, LEAST_VARIANCE)
        self.whitening_ = axes / np.sqrt(variances)[:, None]
        self.offsets_ = np.log(counts) - np.log(variances).sum(axis=1) / 2

    def _members(self, rows: Floats) -> Floats:
        distances = np.square((rows - self.means_[:, None]) @ self.whitening_).sum(axis=-1)
        return softmax(self.offsets_ - distances.T / 2, axis=-1)[None]
