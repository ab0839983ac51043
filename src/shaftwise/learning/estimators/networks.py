"""Networks with one layer of sigmoid units, trained on all rows at once by a second-order method."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from scipy.special import expit, log_softmax, softmax
from sklearn.base import is_classifier
from sklearn.utils import check_random_state

from shaftwise.core.arrays import Floats
from shaftwise.learning.estimators.base import (
    Classifier,
    Folds,
    MemberEstimator,
    Regressor,
    stopping_split,
    target_matrix,
    with_ones,
)
from shaftwise.learning.estimators.optimisers import Step, levenberg_marquardt, scaled_conjugate_gradient
from shaftwise.learning.estimators.stopping import train_until_stopped

# The Jacobian is built in blocks of about this many numbers (32 MB).
JACOBIAN_BLOCK = 4_000_000
# First weights of this size spread the units' inputs over the bend of the sigmoid.
FIRST_SPREAD = 1.5


@dataclass(frozen=True)
class Perceptron:
    """The losses of a network, as functions of one flat vector of weights. Each is a mean over the rows."""

    inputs: int
    hidden: int
    outputs: int
    classifies: bool

    def first_weights(self, random: np.random.RandomState) -> Floats:
        """Random weights to start from, as one flat vector."""
        inner = random.normal(0, FIRST_SPREAD / np.sqrt(self.inputs + 1), (self.inputs + 1) * self.hidden)
        outer = random.normal(0, 1 / (self.hidden + 1), (self.hidden + 1) * self.outputs)
        return np.concatenate([inner, outer])

    def layers(self, weights: Floats) -> tuple[Floats, Floats]:
        """The matrices of the hidden and the output layer. The last row of each holds its biases."""
        cut = (self.inputs + 1) * self.hidden
        return weights[:cut].reshape(-1, self.hidden), weights[cut:].reshape(-1, self.outputs)

    def _forward(self, weights: Floats, rows: Floats) -> tuple[Floats, Floats]:
        inner, outer = self.layers(weights)
        units = expit(rows @ inner[:-1] + inner[-1])
        return units, units @ outer[:-1] + outer[-1]

    def _answers(self, scores: Floats) -> Floats:
        return softmax(scores, axis=1) if self.classifies else scores

    def predict(self, weights: Floats, rows: Floats) -> Floats:
        """`[rows, outputs]`: the probabilities of the classes, or the number."""
        return self._answers(self._forward(weights, rows)[1])

    def squared_error(self, weights: Floats, rows: Floats, wanted: Floats) -> float:
        """Half the squared distance of the outputs from `wanted`, which is `[rows, outputs]`."""
        return float(np.square(self.predict(weights, rows) - wanted).sum() / 2 / len(rows))

    def loss_and_gradient(self, weights: Floats, rows: Floats, wanted: Floats) -> tuple[float, Floats]:
        """Cross-entropy for classes, and half the squared error for a number."""
        units, scores = self._forward(weights, rows)
        errors = self._answers(scores) - wanted
        losses = -wanted * log_softmax(scores, axis=1) if self.classifies else errors**2 / 2
        back = errors @ self.layers(weights)[1][:-1].T * units * (1 - units)
        parts = [rows.T @ back, back.sum(axis=0), units.T @ errors, errors.sum(axis=0)]
        return float(losses.sum() / len(rows)), np.concatenate(parts, axis=None) / len(rows)

    def linearised(self, weights: Floats, rows: Floats, wanted: Floats) -> tuple[Floats, Floats]:
        """JᵀJ and Jᵀr of `squared_error`."""
        curvature, gradient = np.zeros((len(weights), len(weights))), np.zeros(len(weights))
        block = max(1, JACOBIAN_BLOCK // (len(weights) * self.outputs))
        for start in range(0, len(rows), block):
            answers, jacobian = self._jacobian(weights, rows[start : start + block])
            curvature += jacobian.T @ jacobian
            gradient += jacobian.T @ (answers - wanted[start : start + block]).ravel()
        return curvature / len(rows), gradient / len(rows)

    def _jacobian(self, weights: Floats, rows: Floats) -> tuple[Floats, Floats]:
        units, scores = self._forward(weights, rows)
        answers = self._answers(scores)
        by_score = np.ones((len(rows), 1, 1))
        if self.classifies:
            by_score = answers[:, :, None] * (np.eye(self.outputs) - answers[:, None])
        by_unit = by_score @ self.layers(weights)[1][:-1].T * (units * (1 - units))[:, None]
        parts = [
            np.einsum("ri,roj->roij", with_ones(inputs), slopes).reshape(answers.size, -1)
            for inputs, slopes in ((rows, by_unit), (units, by_score))
        ]
        return answers, np.hstack(parts)


class Network(MemberEstimator):
    """A network with one layer of `hidden` sigmoid units.

    The first fold of `cv` is held out. Training ends after `patience` epochs that do no better on it.
    """

    def __init__(
        self,
        hidden: int = 10,
        max_epochs: int = 1000,
        patience: int = 6,
        cv: Folds = 7,
        random_state: int | None = None,
    ) -> None:
        self.hidden = hidden
        self.max_epochs = max_epochs
        self.patience = patience
        self.cv = cv
        self.random_state = random_state

    def _fit(self, rows: Floats, target: Any) -> None:
        wanted = target_matrix(self, target)
        train, test = stopping_split(self, target)
        self.perceptron_ = Perceptron(rows.shape[1], self.hidden, wanted.shape[1], is_classifier(self))
        start = self.perceptron_.first_weights(check_random_state(self.random_state))
        training = train_until_stopped(
            islice(self._steps(start, rows[train], wanted[train]), self.max_epochs + 1),
            partial(self._loss, rows=rows[test], wanted=wanted[test]) if len(test) else None,
            self.patience,
        )
        self.weights_ = training.weights
        self.charts_, self.diagnostics_ = training.charts, training.diagnostics

    def _members(self, rows: Floats) -> Floats:
        return self.perceptron_.predict(self.weights_, rows)[None]


class ScgNetwork(Network):
    """A network that is trained by scaled conjugate gradient."""

    def _loss(self, weights: Floats, rows: Floats, wanted: Floats) -> float:
        return self.perceptron_.loss_and_gradient(weights, rows, wanted)[0]

    def _steps(self, start: Floats, rows: Floats, wanted: Floats) -> Iterator[Step]:
        objective = partial(self.perceptron_.loss_and_gradient, rows=rows, wanted=wanted)
        return scaled_conjugate_gradient(objective, start)


class LmNetwork(Network):
    """A network that is trained by Levenberg-Marquardt, on the squared error also where it classifies."""

    def _loss(self, weights: Floats, rows: Floats, wanted: Floats) -> float:
        return self.perceptron_.squared_error(weights, rows, wanted)

    def _steps(self, start: Floats, rows: Floats, wanted: Floats) -> Iterator[Step]:
        linearised = partial(self.perceptron_.linearised, rows=rows, wanted=wanted)
        return levenberg_marquardt(partial(self._loss, rows=rows, wanted=wanted), linearised, start)


class ScgClassifier(Classifier, ScgNetwork):
    """The `scg-network` that names a label."""


class ScgRegressor(Regressor, ScgNetwork):
    """The `scg-network` that predicts a number."""


class LmClassifier(Classifier, LmNetwork):
    """The `lm-network` that names a label."""


class LmRegressor(Regressor, LmNetwork):
    """The `lm-network` that predicts a number."""
