"""Multinomial logistic regression with N(0, 1) priors on its weights and biases."""

import numpy as np
from scipy.linalg import block_diag, solve_triangular
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.utils import check_random_state

from shaftwise.core.arrays import Floats, Integers
from shaftwise.core.errors import import_extra
from shaftwise.learning.estimators.base import SEEDS, Classifier, MemberEstimator, with_ones

MAP_ITERATIONS = 5000
MAP_TOLERANCE = 1e-7


class BayesianLogistic(Classifier, MemberEstimator):
    """The most probable weights or, with `sample`, draws from their posterior by NUTS, thinned to `members`.

    `weights_` is `[members, features + 1, classes]`, with the biases last.
    """

    has_members = True

    def __init__(
        self,
        sample: bool = False,
        chains: int = 4,
        draws: int = 1000,
        warmup: int = 500,
        members: int = 200,
        random_state: int | None = None,
    ) -> None:
        self.sample = sample
        self.chains = chains
        self.draws = draws
        self.warmup = warmup
        self.members = members
        self.random_state = random_state

    def require_extra(self) -> None:
        """Raise an error that says what to install, if `sample` is set and NumPyro is missing."""
        if self.sample:
            import_extra("numpyro", "deep", "Sampling the posterior (sample = true)")

    def _fit(self, rows: Floats, target: Integers) -> None:
        design = with_ones(rows)
        peak = _most_probable(design, target)
        self.weights_, self.diagnostics_ = peak[None], dict[str, float]()
        if self.sample:
            self.require_extra()
            from shaftwise.learning.estimators.nuts import sample_posterior

            seed = check_random_state(self.random_state).randint(SEEDS)
            draws, self.diagnostics_ = sample_posterior(
                design, target, peak, _spread(design, peak), self.chains, self.draws, self.warmup, seed
            )
            self.weights_ = draws[np.linspace(0, len(draws) - 1, min(self.members, len(draws)), dtype=int)]

    def _members(self, rows: Floats) -> Floats:
        return softmax(with_ones(rows) @ self.weights_, axis=-1)


def _most_probable(design: Floats, target: Integers) -> Floats:
    # For two classes scikit-learn fits the difference of the two weight vectors, whose prior variance is 2.
    # Counting each row twice has the same effect.
    binary = target.max() == 1
    model = LogisticRegression(fit_intercept=False, max_iter=MAP_ITERATIONS, tol=MAP_TOLERANCE)
    weights = model.fit(design, target, sample_weight=np.full(len(target), 1.0 + binary)).coef_.T
    return weights * [-0.5, 0.5] if binary else weights


def _spread(design: Floats, peak: Floats) -> Floats:
    """A square root of the covariance of the Gaussian that fits the posterior at its peak, class by class."""
    shares = softmax(design @ peak, axis=1)
    weighted = shares.T[:, :, None] * design
    joined = np.hstack(list(weighted))
    precision = np.eye(peak.size) + block_diag(*(design.T @ weighted)) - joined.T @ joined
    return solve_triangular(np.linalg.cholesky(precision), np.eye(peak.size), lower=True).T
