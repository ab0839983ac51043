"""Which rows are held out together, and how they are dealt into folds."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from shaftwise.core.arrays import Integers
from shaftwise.core.errors import ShaftwiseError
from shaftwise.io.entry import META
from shaftwise.learning.dataset import Dataset, codes

DEFAULT_FOLDS = 5
INNER_FOLDS = 3
# A chosen column with at most this many values has them held out one at a time.
ONE_AT_A_TIME = 10
# Where a class has one recording, it is cut into this many stretches: neighbouring windows stay together.
STRETCHES = 5
# The group, and the fold, of rows that are always trained on and never scored.
NEVER = -1

Fold = tuple[Integers, Integers]


@dataclass(frozen=True, eq=False)
class Grouping:
    """Rows of one `groups` number are held out together, and those of one `cases` number scored as one.

    `columns` are those whose values the user chose to hold out.
    """

    held_out: str
    groups: Integers
    cases: Integers
    split_by_recording: tuple[str, ...] = ()
    unscored: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()

    @property
    def count(self) -> int:
        """The number of groups that can be held out."""
        return len(np.unique(self.groups[self.groups != NEVER]))


@dataclass(frozen=True)
class Splitter:
    """Holds out the values of `columns`, or else the strongest groups that the data allow.

    `shuffled` ignores all groups, as the papers do. `repeats` is by default more than 1 on small data.
    One splitter serves the outer and the inner folds.
    """

    columns: tuple[str, ...] = ()
    shuffled: bool = False
    folds: int | None = None
    seed: int = 0
    repeats: int | None = None

    def grouping(self, data: Dataset) -> Grouping:
        """Which rows of `data` are held out together, and which are scored as one."""
        if self.shuffled:
            return Grouping("shuffled", np.arange(len(data)), np.arange(len(data)))
        if self.columns and (groups := codes(*(data.about[name] for name in self.columns))).any():
            cases = codes(pd.Series(data.recordings), pd.Series(groups))
            held_out = " and ".join(name.removeprefix(META) for name in self.columns)
            return Grouping(held_out, groups, cases, columns=self.columns)
        return _strongest_grouping(data)

    def deal(self, data: Dataset, grouping: Grouping, repeat: int = 0) -> Integers:
        """Each row's fold. Every class is spread over the folds as evenly as its groups allow."""
        scored = grouping.groups != NEVER
        groups = np.unique(grouping.groups[scored], return_inverse=True)[1]
        labels = codes(data.labels)
        has = np.zeros((grouping.count, labels.max() + 1))
        has[groups, labels[scored]] = 1
        groups_of_class = np.maximum(has.sum(axis=0), 1)
        count = self._fold_count(grouping, int(groups_of_class.max()))

        # The rarest classes go first, while every fold is still open to them.
        order = np.random.default_rng([self.seed, repeat]).permutation(len(has))
        order = order[np.argsort(-(has / groups_of_class).max(axis=1)[order], kind="stable")]
        dealt, sizes = np.zeros((count, has.shape[1])), np.zeros(count)
        fold_of_group = np.empty(len(has), dtype=np.int64)
        for group in order:
            fold = fold_of_group[group] = np.lexsort((sizes, dealt @ has[group]))[0]
            dealt[fold] += has[group] / groups_of_class
            sizes[fold] += 1
        folds = np.full(len(data), NEVER, dtype=np.int64)
        folds[scored] = fold_of_group[groups]
        return folds

    def _fold_count(self, grouping: Grouping, most_in_a_class: int) -> int:
        if self.folds:
            return min(self.folds, grouping.count)
        if self.columns and grouping.count <= ONE_AT_A_TIME:
            return grouping.count
        return max(2, min(DEFAULT_FOLDS, most_in_a_class))

    def inner(self, folds: int = INNER_FOLDS) -> Self:
        """The same splitter with that many folds, for use inside a training fold."""
        return replace(self, folds=folds)

    def split(self, data: Dataset) -> list[Fold]:
        """(training rows, test rows) of each fold, as scikit-learn's `cv` takes them."""
        return fold_rows(self.deal(data, self.grouping(data)))


def fold_rows(folds: Integers) -> list[Fold]:
    """(training rows, test rows) of each fold, from each row's fold number. Rows of `NEVER` always train."""
    numbers = np.unique(folds[folds != NEVER])
    return [(np.flatnonzero(folds != number), np.flatnonzero(folds == number)) for number in numbers]


def _strongest_grouping(data: Dataset) -> Grouping:
    about = data.about.reset_index(drop=True)
    labels = data.labels.reset_index(drop=True)
    recordings = pd.Series(data.recordings)

    def column_over(name: str, fallback: pd.Series) -> pd.Series:
        return about[name].fillna("\0" + fallback.astype(str)) if name in about else fallback

    def divisible(groups: pd.Series) -> pd.Series:
        """For each row, whether its class has several groups."""
        return groups.groupby(labels).transform("nunique") > 1

    def classes(rows: pd.Series) -> tuple[str, ...]:
        return tuple(sorted(labels[rows].unique()))

    # Parts that a manifest cuts from one file are one recording here.
    files = column_over(f"{META}file", column_over("recording", recordings))
    specimens = column_over("specimen", files)
    named = "recording" in about or "specimen" in about
    whole = divisible(specimens) & ("specimen" in about)
    by_file = ~whole & divisible(files)
    if named and len(classes(whole | by_file)) >= min(2, labels.nunique()):
        groups = codes(whole, specimens.astype(str).where(whole, files.astype(str)))
        groups = np.where(whole | by_file, groups, NEVER)
        cases = codes(recordings, pd.Series(groups))
        unscored = classes(~(whole | by_file))
        if whole.any():
            return Grouping("specimen", groups, cases, classes(by_file), unscored)
        return Grouping("recording" if "recording" in about else "row", groups, cases, (), unscored)

    in_recording = recordings.groupby(recordings)
    stretch = in_recording.cumcount() * STRETCHES // in_recording.transform("size")
    cases = codes(recordings, stretch.where(~divisible(recordings), 0))
    scored = divisible(pd.Series(cases))
    if len(classes(scored)) < min(2, labels.nunique()):
        raise ShaftwiseError(
            "There is too little data to hold any out, in the folds or in those inside them. Add recordings."
        )
    return Grouping("row", np.where(scored, cases, NEVER), cases, (), classes(~scored))
