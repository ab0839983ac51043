"""Rows of features with what is to be learned of them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from shaftwise.core.arrays import Booleans, Floats, Integers


def codes(*columns: pd.Series) -> Integers:
    """A number for each combination of values. The numbers follow sorted order, and so not the rows'."""
    joined = np.zeros(len(columns[0]), dtype=np.int64)
    for column in columns:
        own, values = pd.factorize(column.astype(str).fillna(""), sort=True)
        joined = np.unique(joined * len(values) + own, return_inverse=True)[1]
    return joined


def pool(values: Floats, groups: Integers) -> Floats:
    """The mean of the rows of each group, in the order of the groups' numbers."""
    return pd.DataFrame(values).groupby(groups).mean().to_numpy(np.float64)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows of features, with the label or the number to learn.

    `about` describes each row of `features`, and has a column named `target`.

    `classes` lists the labels where the target is the label, and is empty where it is a number. `healthy` is the
    label of sound parts, if there is one.
    """

    features: pd.DataFrame
    about: pd.DataFrame
    target: str
    classes: tuple[str, ...] = ()
    healthy: str | None = None

    def __len__(self) -> int:
        return len(self.features)

    @cached_property
    def truth(self) -> Floats:
        """The target's value, or the position of the label in `classes` (-1 if it is not among them)."""
        column = self.about[self.target]
        values = pd.Index(self.classes).get_indexer(pd.Index(column)) if self.classes else column
        return np.asarray(values, np.float64)

    @cached_property
    def labels(self) -> pd.Series:
        """Each row's label, whatever the target. It is an empty string where the data have no labels."""
        return self.about["label"] if "label" in self.about else pd.Series("", index=self.about.index)

    @cached_property
    def recordings(self) -> Integers:
        """Rows with one number are scored as one. A row that names no recording stands alone."""
        alone = pd.Series(self.about.index, index=self.about.index).map("\0{:012}".format)
        named = self.about["recording"].fillna(alone) if "recording" in self.about else alone
        return codes(named, self.labels, self.about[self.target])

    def thinned(self, most: int) -> Self:
        """At most about that many rows, evenly from each recording."""
        turn = pd.Series(self.recordings).groupby(self.recordings).cumcount().to_numpy()
        step = -(-len(self) // most)
        return self.take((turn if turn.max(initial=0) >= step else np.arange(len(self))) % step == 0)

    def take(self, rows: Booleans | Integers) -> Self:
        """The data set of these rows, given as a mask or as positions."""
        return replace(self, features=self.features.iloc[rows], about=self.about.iloc[rows])
