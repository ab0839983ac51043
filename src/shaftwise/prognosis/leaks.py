"""Columns that were worked out from the failure, and so would teach a life model nothing that it could use."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from shaftwise.core.arrays import Floats
from shaftwise.diagnosis.history import History
from shaftwise.diagnosis.roles import name_words

NAMES = (
    {"rul"},
    {"ttf"},
    {"remaining", "life"},
    {"life", "left"},
    {"to", "failure"},
    {"to", "fail"},
    {"lifetime"},
)
# No measurement follows the life this closely on every specimen.
EXACT = 0.9995


def leaking(histories: Sequence[History], values: Sequence[pd.DataFrame], names: Sequence[str]) -> list[str]:
    """Those of the named columns that give the life away, by their name or by following it exactly."""
    parts = []
    for history, own in zip(histories, values, strict=True):
        if history.failed_at is not None:
            ages, total = history.ages[own.index], history.failed_at - history.times[0]
            parts.append(
                (own[list(names)].to_numpy(np.float64), total - ages, np.full(len(ages), total), ages)
            )
    if not parts:
        return []
    columns, left, total, ages = map(np.concatenate, zip(*parts, strict=True))

    def leaks(column: Floats) -> bool:
        # A life that is capped follows it only under the cap. Where all lives are as long, the age does too.
        under = column < np.nanmax(column, initial=-np.inf)
        if (_follows(column[under], left[under]) and not _follows(column, ages)) or _follows(column, total):
            return True
        if len(parts) > 2 and _counts_with(column, left) and not _counts_with(column, ages):
            return True
        share = (
            np.nanmin(column, initial=np.inf) >= 0
            and np.isclose(np.nanmax(column, initial=0), (1, 100), rtol=0.05).any()
        )
        return bool(share and _follows(column, ages / total.clip(1e-12)) and not _follows(column, ages))

    named = (any(wanted <= name_words(name) for wanted in NAMES) for name in names)
    return [name for name, told, column in zip(names, named, columns.T, strict=True) if told or leaks(column)]


def _counts_with(column: Floats, other: Floats) -> bool:
    """Whether it is whole numbers that only ever rise or fall with the other, as a rounded life does."""
    known = np.isfinite(column)
    if (column[known] % 1).any() or len(np.unique(column[known])) < 3:
        return False
    steps = np.diff(column[known][np.argsort(other[known])])
    return bool((steps >= 0).all() or (steps <= 0).all())


def _follows(one: Floats, other: Floats) -> bool:
    known = np.isfinite(one)
    if len(np.unique(one[known])) < 3 or not np.ptp(other[known]):
        return False
    return bool(abs(np.corrcoef(one[known], other[known])[0, 1]) >= EXACT)
