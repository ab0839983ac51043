"""Histories as rows to learn a life from."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.stats import CensoredData, ecdf

from shaftwise.core.arrays import Booleans, Floats, Integers
from shaftwise.diagnosis.history import History
from shaftwise.prognosis.trends import AGE, trends

# A survivor has at most so many times the rows of a failure.
MOST_WEIGHT = 10
LEAST_SHARE = 0.01

Tail = Callable[[Floats, Floats], Floats]


@dataclass(frozen=True, eq=False)
class Lives:
    """The readings before each failure. `about` has `specimen`, `time`, `group`, `left` and `failed`.

    Where a specimen has not failed, `left` is the time to its last reading: its life is longer than that.
    """

    trends: pd.DataFrame
    about: pd.DataFrame

    @classmethod
    def of(
        cls,
        histories: Sequence[History],
        values: Sequence[pd.DataFrame],
        logged: Collection[str],
        groups: Sequence[str],
    ) -> Self:
        """The rows of these histories, each of which has one entry in `values` and in `groups`.

        `values` are its usable indicators, indexed by the position of the reading. `logged` names those that are
        followed as logarithms. Histories of one group are held out together.
        """
        parts, abouts = [], []
        for history, own, group in zip(histories, values, groups, strict=True):
            failed = history.failed_at is not None
            end = history.times[-1] if history.failed_at is None else history.failed_at
            times = history.times[own.index]
            kept = times < end if failed else times <= end
            parts.append(trends(history, own, logged)[kept])
            about = {"specimen": history.specimen, "time": list(map(history.moment, times[kept].tolist()))}
            abouts.append(pd.DataFrame(about | {"group": group, "left": end - times[kept], "failed": failed}))
        return cls(pd.concat(parts, ignore_index=True), pd.concat(abouts, ignore_index=True))

    def __len__(self) -> int:
        return len(self.about)

    def take(self, rows: Booleans | Integers) -> Self:
        """These rows, given as a mask or as positions."""
        return replace(self, trends=self.trends.iloc[rows], about=self.about.iloc[rows])

    @cached_property
    def specimens(self) -> Integers:
        """The number of each row's specimen, from 0 in the order of their names."""
        return np.asarray(pd.factorize(self.about["specimen"], sort=True)[0], dtype=np.int64)

    @property
    def left(self) -> Floats:
        """Each row's time to the failure, or else to the last reading, in the unit of the times."""
        return self.about["left"].to_numpy(np.float64)

    @property
    def failed(self) -> Booleans:
        """For each row, whether its specimen ran to failure."""
        return self.about["failed"].to_numpy(np.bool_)

    @property
    def failed_groups(self) -> int:
        """The number of groups in which a specimen has failed."""
        return self.about.loc[self.failed, "group"].nunique()

    @property
    def ages(self) -> Floats:
        """Each row's time since its specimen's first reading, in the unit of the times."""
        return self.trends[AGE].to_numpy(np.float64)

    def even_rows(self, each: int) -> Integers:
        """That many rows of every specimen, evenly through its history: a long life counts as a short one does.

        A survivor's rows lie no further apart than a usual failure's. Else at any age the failures would outweigh them.
        """
        spans, failed = (pd.Series(own).groupby(self.specimens).max() for own in (self.left, self.failed))
        usual = spans[failed].mean() if failed.any() else np.inf
        counts = np.where(
            failed | (each == 1), each, np.rint(each * (spans / usual).clip(upper=MOST_WEIGHT)).clip(1)
        )
        rows = pd.Series(np.arange(len(self))).groupby(self.specimens)
        return np.concatenate(
            [
                own.to_numpy()[((np.arange(count) + 0.5) / count * len(own)).astype(int)]
                for count, (_, own) in zip(counts.astype(int).tolist(), rows, strict=True)
            ]
        )

    def folds(self, count: int, seed: int) -> Integers:
        """Each row's fold. Groups stay whole, and those with a failure are dealt first, so that every fold has one."""
        has_failure = self.about.groupby("group")["failed"].any()
        shuffled = has_failure.iloc[np.random.default_rng(seed).permutation(len(has_failure))]
        order = shuffled.sort_values(ascending=False, kind="stable").index
        dealt = pd.Series(np.arange(len(order)) % min(count, int(has_failure.sum())), index=order)
        return self.about["group"].map(dealt).to_numpy(np.int64)


def censored_quantiles(values: Floats, exact: Booleans, shares: Floats, tail: Tail | None = None) -> Floats:
    """Kaplan-Meier quantiles, where a value that is not `exact` is a lower bound.

    Past the data it is the largest value or, with a `tail`, what that makes of it and of the hazard beyond it.
    """
    curve = ecdf(CensoredData(uncensored=values[exact], right=values[~exact])).cdf
    places = np.searchsorted(curve.probabilities, shares - 1e-9)
    found = curve.quantiles[places.clip(max=len(curve.quantiles) - 1)]
    if tail is None or (left := 1 - curve.probabilities[-1]) <= 0:
        return found
    return np.asarray(tail(found, np.log(left / (1 - shares).clip(LEAST_SHARE)).clip(0)))


def outliving(totals: Floats, failed: Booleans, ages: Floats) -> Floats:
    """The chance that a specimen of each age outlasts every failure among these `totals`, by Kaplan-Meier."""
    curve = ecdf(CensoredData(uncensored=totals[failed], right=totals[~failed])).sf
    return np.asarray(curve.probabilities[-1] / curve.evaluate(ages).clip(LEAST_SHARE)).clip(0, 1)


def mean_life(lives: Lives) -> float:
    """The time that was run for each failure. Beyond what was seen, failures are taken to come at that rate."""
    each = lives.take(lives.even_rows(1))
    return float((each.ages + each.left).sum() / max(each.failed.sum(), 1))
