"""Which indicators are fit to forecast by. Each measure runs from 0 to 1."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

# A history's start and end are the medians of this many readings, so that no knock decides them.
END_READINGS = 3


@dataclass(frozen=True)
class Rank:
    """`monotonicity` is the mean absolute rank correlation with time.

    `trendability` is the least absolute correlation between two specimens' courses, each stretched to one
    length. `prognosability` is exp(-spread of the values at failure / mean change over a life). Those two
    need two specimens, and the last two that failed.
    """

    indicator: str
    monotonicity: float
    trendability: float | None
    prognosability: float | None

    @property
    def score(self) -> float:
        """The mean of the measures that are known, from 0 to 1."""
        measures = (self.monotonicity, self.trendability, self.prognosability)
        return float(np.mean([measure for measure in measures if measure is not None]))


def rank_indicators(courses: Sequence[pd.DataFrame], failed: Sequence[bool]) -> list[Rank]:
    """Best first. Each course is one specimen's indicators, indexed by time."""
    ranks = []
    for name in dict.fromkeys(name for course in courses for name in course):
        known = [
            (values, ended)
            for course, ended in zip(courses, failed, strict=True)
            if name in course and len(values := course[name].dropna()) >= END_READINGS
        ]
        if known:
            series = [values for values, _ in known]
            ended = [values.to_numpy() for values, ended in known if ended]
            rank = Rank(str(name), _monotonicity(series), _trendability(series), _prognosability(ended))
            ranks.append(rank)
    return sorted(ranks, key=lambda rank: -rank.score)


def _monotonicity(series: Sequence[pd.Series]) -> float:
    each = [
        abs(np.corrcoef(values.rank(), np.arange(len(values)))[0, 1]) if values.nunique() > 1 else 0.0
        for values in series
    ]
    return float(np.mean(each))


def _trendability(series: Sequence[pd.Series]) -> float | None:
    if len(series) < 2:
        return None
    points = int(np.median([len(values) for values in series]))
    stretched = [
        np.interp(np.linspace(one.index[0], one.index[-1], points), one.index, one) for one in series
    ]
    return float(np.abs(np.corrcoef(stretched)).min()) if np.ptp(stretched, axis=1).all() else 0.0


def _prognosability(series: Sequence[np.ndarray]) -> float | None:
    if len(series) < 2:
        return None
    starts = np.array([np.median(values[:END_READINGS]) for values in series])
    ends = np.array([np.median(values[-END_READINGS:]) for values in series])
    change = np.abs(ends - starts).mean()
    return float(np.exp(-ends.std(ddof=1) / change)) if change else 0.0
