"""Arrays as the compiled kernels take them, and quick percentiles."""

from collections.abc import Sequence

import numpy as np

from shaftwise.core.arrays import Floats

# Rows up to this length are sorted sooner than they are partitioned.
SORTED_LENGTH = 2048


def as_rows(values: Floats) -> Floats:
    """Two contiguous, read-only dimensions. Each other kind of array would be compiled for anew."""
    rows = np.ascontiguousarray(values, dtype=np.float64).reshape(-1, values.shape[-1])
    rows.flags.writeable = False
    return rows


def percentiles(values: Floats, percents: Sequence[float]) -> list[Floats]:
    """As `np.percentile` along the last axis. A sort, or one partition at a time, takes NumPy's vectorised path."""
    work, last = np.array(values, order="C"), values.shape[-1] - 1
    places = [percent / 100 * last for percent in percents]
    if last < SORTED_LENGTH:
        work.sort()
        return [
            (low := work[..., int(place)]) + place % 1 * (work[..., min(int(place) + 1, last)] - low)
            for place in places
        ]
    ranks = sorted({int(place) for place in places})

    def settle(ranks: list[int], start: int, stop: int) -> None:
        if ranks:
            middle = len(ranks) // 2
            work[..., start:stop].partition(ranks[middle] - start)
            settle(ranks[:middle], start, ranks[middle])
            settle(ranks[middle + 1 :], ranks[middle] + 1, stop)

    settle(ranks, 0, last + 1)
    found = []
    for place in places:
        rank = int(place)
        following = min((other for other in ranks if other > rank), default=last)
        above = work[..., min(rank + 1, last) : following + 1].min(axis=-1)
        found.append(work[..., rank] + (place - rank) * (above - work[..., rank]))
    return found
