"""Choosing the bands of a spectrum in which the conditions differ most, as one would by eye."""

import re
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from shaftwise.core.schema import Schema
from shaftwise.learning.dataset import Dataset
from shaftwise.learning.selection.selected import Selected
from shaftwise.learning.splits import Splitter
from shaftwise.results.charts import Chart, Trace

# A band's columns differ only in their last word, which a trend's name may follow.
BAND = re.compile(r"(.*band.+)_(?:amplitude|frequency|bandwidth)(?::\w+)?")
# Of a chosen band, a column that tells less than this share of what its best one does is only noise.
LEAST_SHARE = 0.5
SHOWN_BANDS = 20


class BestBands(Schema):
    """Keeps the `keep` bands that explain most of the target, and every column that is no band's.

    What a column explains is the share of the variance of its ranks that lies between the classes or, for a number, its
    squared rank correlation.
    """

    method: Literal["bands"]
    keep: PositiveInt = 6

    def select(self, data: Dataset, splitter: Splitter) -> Selected:
        """The columns of the best bands, with a chart of their ranking. It does not need the `splitter`."""
        columns = data.features.columns
        bands = pd.Series(
            [found[1] if (found := BAND.fullmatch(name)) else None for name in columns], columns
        )
        explained = _explained(data)
        best = explained.groupby(bands).max().sort_values(ascending=False, kind="stable")
        chosen = bands.isin(best.index[: self.keep]) & (explained >= LEAST_SHARE * bands.map(best))
        parts = {"Kept": best[: self.keep], "Passed over": best[self.keep : SHOWN_BANDS]}
        bars = tuple(
            Trace(name, list(part.index), part.to_numpy(), "bars")
            for name, part in parts.items()
            if len(part)
        )
        chart = Chart("The bands that were chosen", "Band", "Share of the variance explained", bars)
        return Selected(list(columns[chosen | bands.isna()]), (chart,))


def _explained(data: Dataset) -> pd.Series:
    ranks = data.features.rank().fillna((len(data) + 1) / 2)
    ranks -= ranks.mean()
    if data.classes:
        told = (ranks.groupby(data.truth).transform("mean") ** 2).sum()
    else:
        target = pd.Series(data.truth).rank().to_numpy() - (len(data) + 1) / 2
        told = (ranks.T @ target) ** 2 / (np.square(target).sum() or 1)
    return (told / (ranks**2).sum()).fillna(0)
