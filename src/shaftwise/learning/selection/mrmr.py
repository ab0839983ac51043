"""Maximum relevance, minimum redundancy: features that tell of the target and not of each other."""

from typing import Literal

import numpy as np
from pydantic import PositiveInt
from scipy.special import entr
from scipy.stats import rankdata

from shaftwise.core.arrays import Floats, Integers
from shaftwise.core.schema import Schema
from shaftwise.learning.dataset import Dataset
from shaftwise.learning.selection.selected import Selected
from shaftwise.learning.splits import Splitter
from shaftwise.model.predictor import Scaling
from shaftwise.results.charts import Chart, Trace

# Finer bins mostly add to the redundancy, which then outweighs a relevance that the classes cap.
MAX_BINS = 10
# The ranking goes on past the kept features, to show what was passed over.
RANKED = 20


class Mrmr(Schema):
    """Adds, `keep` times, the column with the most relevance minus mean redundancy to those already kept.

    Both are mutual information in nats, between values sorted into equally full bins.
    """

    method: Literal["mrmr"]
    keep: PositiveInt = 6

    def select(self, data: Dataset, splitter: Splitter) -> Selected:
        """The `keep` best columns, with a chart of their ranking. It does not need the `splitter`."""
        columns = _binned(Scaling.of(data.features)(data.features).astype(np.float64)).T
        target = np.unique(data.truth, return_inverse=True)[1] if data.classes else _binned(data.truth)
        relevance = mutual_information(columns, target)
        redundancy = np.zeros(len(columns))
        # A constant column repeats nothing, and would score 0 where useful ones score less.
        constant = np.ptp(columns, axis=1) == 0
        order: list[int] = []
        scores = []
        for _ in range(min(len(columns), max(self.keep, RANKED))):
            score = relevance - redundancy / max(len(order), 1)
            left = np.setdiff1d(np.arange(len(columns)), order)
            best = int(left[np.lexsort((-score[left], constant[left]))[0]])
            order.append(best)
            scores.append(score[best])
            redundancy += mutual_information(columns, columns[best])

        names = [str(name) for name in data.features.columns[order]]
        parts = {"Kept": slice(self.keep), "Passed over": slice(self.keep, None)}
        bars = tuple(
            Trace(title, names[part], np.array(scores[part]), "bars")
            for title, part in parts.items()
            if names[part]
        )
        chart = Chart("Feature ranking by mRMR", "Feature", "Relevance minus mean redundancy (nats)", bars)
        return Selected(list(data.features.columns[sorted(order[: self.keep])]), (chart,))


def _binned(values: Floats) -> Integers:
    """The cube root of the rows, as the count of bins, leaves several rows for each pair of bins."""
    bins = int(np.clip(np.cbrt(len(values)), 2, MAX_BINS))
    return np.asarray((rankdata(values, axis=0) - 0.5) * bins / len(values), dtype=np.int64)


def mutual_information(columns: Integers, other: Integers) -> Floats:
    """In nats, between each of `[columns, rows]` and `other`, all of them codes from 0.

    scikit-learn's takes one pair a call, which is too slow inside nested folds.
    """
    shape = (len(columns), int(columns.max()) + 1, int(other.max()) + 1)
    cells = (np.arange(shape[0])[:, None] * shape[1] + columns) * shape[2] + other
    joint = np.bincount(cells.ravel(), minlength=np.prod(shape)).reshape(shape) / len(other)
    apart = entr(joint.sum(axis=1)).sum(axis=1) + entr(joint.sum(axis=2)).sum(axis=1)
    return np.asarray(apart - entr(joint).sum(axis=(1, 2)))
