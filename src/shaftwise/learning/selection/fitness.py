"""Scores for a subset of the columns that are quick enough to be asked for hundreds of times."""

from collections.abc import Sequence

import numpy as np

from shaftwise.core.arrays import Floats, Integers
from shaftwise.learning.dataset import Dataset
from shaftwise.learning.estimators.boosting import forest_classifier, forest_regressor
from shaftwise.learning.splits import Fold
from shaftwise.model.predictor import Scaling, Standardised

# A fold keeps at most this many rows on each side, since the time grows with their product.
MAX_ROWS = 1200
# The model itself has 30 rounds of 15 trees, which would take hours for a search.
SMALL_BOOSTING = {"n_estimators": 3, "estimator__n_estimators": 4}


class Fitness:
    """How well the training rows predict the held-out ones: balanced accuracy, or R² for a number.

    Values are ranks among the training rows, so that neither a column's scale nor its outliers count.
    """

    def __init__(self, data: Dataset, folds: Sequence[Fold], random: np.random.Generator) -> None:
        values = Scaling.of(data.features)(data.features)
        self._classifies = bool(data.classes)
        self._folds: list[tuple[Standardised, Standardised, Floats]] = []
        tested = []
        for fold in folds:
            train, test = (random.permutation(rows)[:MAX_ROWS] for rows in fold)
            known = np.sort(values[train], axis=0)
            self._folds.append((_ranks(values[train], known), _ranks(values[test], known), data.truth[train]))
            tested.append(data.truth[test])
        self._truth = np.concatenate(tested)
        _, classes, counts = np.unique(self._truth, return_inverse=True, return_counts=True)
        self._weights = 1 / (counts[classes] * len(counts))

    def _predicted(self, train: Standardised, test: Standardised, truth: Floats) -> Floats:
        """For `test`, from `train` and its `truth`. The first two are `[columns, rows]`."""
        raise NotImplementedError

    def __call__(self, columns: Integers) -> float:
        predicted = np.concatenate(
            [self._predicted(train[columns], test[columns], truth) for train, test, truth in self._folds]
        )
        if self._classifies:
            return float(self._weights @ (predicted == self._truth))
        return float(1 - np.mean((predicted - self._truth) ** 2) / (self._truth.var() or 1))


class NeighbourFitness(Fitness):
    """By the nearest training row. Like a tree, it sees columns that only matter together, and it needs no fit."""

    def _predicted(self, train: Standardised, test: Standardised, truth: Floats) -> Floats:
        # The nearest row has the largest dot product less half its own square.
        closeness = test.T @ train
        closeness -= (train**2).sum(axis=0) / 2
        return np.asarray(truth[closeness.argmax(axis=1)])


class BoostedFitness(Fitness):
    """By a small AdaBoost over forests."""

    def _predicted(self, train: Standardised, test: Standardised, truth: Floats) -> Floats:
        boosted = (forest_classifier if self._classifies else forest_regressor)()
        try:
            boosted.set_params(**SMALL_BOOSTING, random_state=0).fit(train.T, truth)
        except ValueError:  # AdaBoost refuses a first round that is no better than chance.
            return np.full(test.shape[1], truth[0])
        return np.asarray(boosted.predict(test.T))


FITNESSES = {"neighbour": NeighbourFitness, "boosted-trees": BoostedFitness}


def _ranks(values: Standardised, known: Standardised) -> Standardised:
    """`[columns, rows]`: the share of the sorted `known` rows that lie under each value, less a half."""
    under = [np.searchsorted(column, own) for column, own in zip(known.T, values.T, strict=True)]
    return np.asarray(np.array(under) / len(known) - 0.5, dtype=np.float32)
