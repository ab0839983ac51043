"""A score for a subset of the columns that is quick enough to be asked for a thousand times."""

from collections.abc import Sequence

import numpy as np

from shaftwise.core.arrays import Floats, Integers
from shaftwise.learning.dataset import Dataset
from shaftwise.learning.splits import Fold
from shaftwise.model.predictor import Scaling, Standardised

# A fold keeps at most this many rows on each side, since the time grows with their product.
MAX_ROWS = 1200


class NeighbourFitness:
    """How well the nearest training row predicts each held-out one: balanced accuracy, or R² for a number.

    Distances are between ranks among the training rows. Like a tree, this ignores a column's scale and
    outliers and sees columns that only matter together, and it needs no fit.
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

    def __call__(self, columns: Integers) -> float:
        parts = []
        for train, test, truth in self._folds:
            # The nearest row has the largest dot product less half its own square.
            closeness = test[columns].T @ train[columns]
            closeness -= (train[columns] ** 2).sum(axis=0) / 2
            parts.append(truth[closeness.argmax(axis=1)])
        predicted = np.concatenate(parts)
        if self._classifies:
            return float(self._weights @ (predicted == self._truth))
        return float(1 - np.mean((predicted - self._truth) ** 2) / (self._truth.var() or 1))


def _ranks(values: Standardised, known: Standardised) -> Standardised:
    """`[columns, rows]`: the share of the sorted `known` rows that lie under each value, less a half."""
    under = [np.searchsorted(column, own) for column, own in zip(known.T, values.T, strict=True)]
    return np.asarray(np.array(under) / len(known) - 0.5, dtype=np.float32)
