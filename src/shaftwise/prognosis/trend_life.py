"""The remaining life from one indicator's trend toward its limit."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from shaftwise.core.arrays import Floats, Integers
from shaftwise.core.caching import cached_recent
from shaftwise.core.reasons import Reason
from shaftwise.diagnosis.episodes import NONE
from shaftwise.diagnosis.track import Track
from shaftwise.diagnosis.trend import settled_from
from shaftwise.diagnosis.validity import SOUND, faults_of
from shaftwise.model.life import INTERVAL
from shaftwise.prognosis.degradation import (
    JUMP_READINGS,
    MIN_READINGS,
    POINTS,
    READINGS_PAST_KNEE,
    fit_paths,
    spread_rows,
)
from shaftwise.prognosis.results import Life, Outlook
from shaftwise.results.signs import Standing

# With an onset, the trend is fitted from this many times as far back, which leaves a run-in out.
LOOK_BACK = 3
# A trend says nothing of a time this many times further ahead than it has been watched.
REACH = 20
# Within its normal, an indicator has a trend only once it has come this share of the way to its limit.
UNDER_WAY = 0.1
# One step that makes this share of the rise, as a new duty or mounting does, is no trend before half of the way.
MOSTLY_STEP = 0.6
HALF_WAY = 0.5
# A step lies between the medians of so many readings.
STEP_READINGS = 3


class TrendLife:
    """For the limited indicator of a `track`. `horizon` is as in `Settings`."""

    def __init__(self, track: Track, horizon: float | None) -> None:
        assert track.limits.indicator
        assert track.limits.limit is not None
        self._track, self._horizon, screened = track, horizon, track.screened
        self._name, self._limit, self._falls = track.limits.indicator, track.limits.limit, track.limits.falls
        self._values = track.history.indicators[self._name].to_numpy()
        self._column = screened.names.index(self._name) if self._name in screened.names else None
        faults = (
            faults_of(self._values, positive=False)
            if self._column is None
            else screened.faults[:, self._column]
        )
        self._measured = np.flatnonzero(np.isfinite(self._values) & (faults == SOUND) & ~screened.stopped)

    def at(self, row: int, standing: Standing) -> Outlook:
        """The life at that reading, or why it has none. A stop or a bad reading keeps that of the last good one."""
        name, count = self._name, int(np.searchsorted(self._measured, row, side="right"))
        if not count:
            return Outlook(remarks=(Reason("no_life.value", column=name),))
        last = self._values[self._measured[count - 1]]
        beyond = last <= self._limit if self._falls else last >= self._limit
        # A limit holds at any speed. Among dense readings, one that is past it may be a knock.
        if beyond and any(sign.established and sign.kind != "rise" for sign in standing.signs):
            return Outlook(Life(0.0, 0.0, 0.0), None if self._horizon is None else 1.0, "trend", (name,))
        damaged = any(sign.established and sign.group == "bearing" for sign in standing.signs)
        outlook = self._fitted(count, standing.lasting, damaged)
        if not outlook.life and count > 1 and standing.signs:
            # A leap can break a fit, and must not take away the life that the trend gave without it.
            step = last - self._values[self._measured[count - 2]]
            before = (
                self._fitted(count - 1, standing.lasting, damaged) if (step < 0) == self._falls else outlook
            )
            outlook = before if before.life else outlook
        stale = outlook.life and self._measured[count - 1] != row
        return outlook.adding(Reason("last_life")) if stale else outlook

    @cached_recent
    def _fitted(self, count: int, lasting: bool, damaged: bool) -> Outlook:
        """From the first `count` measured readings. A `damaged` bearing grows in steps."""
        trend, rows = self._track.trend, self._measured[:count]
        row, limit = rows[-1], self._limit
        rows = rows[np.searchsorted(rows, trend.since[row]) :]
        if len(rows) < MIN_READINGS:
            return Outlook(remarks=(Reason("no_life.readings", count=MIN_READINGS),))
        settled = 0 if self._falls else settled_from(self._values[rows[:POINTS]])
        if len(rows) - settled >= MIN_READINGS:
            rows = rows[settled:]
        if (onset := trend.onset[row]) != NONE:
            rows = rows[-max(LOOK_BACK * (len(rows) - int(np.searchsorted(rows, onset))), POINTS) :]
        rows = rows[spread_rows(len(rows))]
        # Of readings at one time, the last stands for all.
        rows = rows[np.diff(self._track.history.times[rows], append=np.inf) > 0]
        times, values = self._track.history.times[rows], self._at_present_duty(rows)
        trending = len(rows) >= MIN_READINGS and (damaged or _is_under_way(values, limit, lasting=lasting))
        paths = fit_paths(times, values, limit, falls=self._falls) if trending else None
        lives = paths.lives(limit) if paths else np.full(1, np.inf)
        low, median, high = np.quantile(lives, INTERVAL, method="nearest").tolist()
        if median > REACH * (times[-1] - times[0]) or math.isinf(high):
            why = Reason("no_life.trend", column=self._name, way="down" if self._falls else "up", limit=limit)
            return Outlook(
                remarks=(why, Reason("no_life.rise"))
                if onset != NONE and row - onset < READINGS_PAST_KNEE
                else (why,)
            )
        # The curve may have passed the limit where the readings have not, and then the next reading may.
        soon = float(np.diff(times[-2:])[0]) / 2
        return Outlook(
            Life(median or soon, low, high if median else max(high, 2 * soon)),
            None if self._horizon is None else float(np.mean(lives <= self._horizon)),
            "trend",
            (self._name,),
            (Reason("trend_life", column=self._name, limit=limit),),
            paths,
        )

    def _at_present_duty(self, rows: Integers) -> Floats:
        """The values as they would have been at the last one's operating point."""
        screened, values = self._track.screened, self._values[rows]
        normal = self._track.trend.normal_at(int(rows[-1]))
        if normal is None or self._column is None or not screened.operating.shape[1]:
            return values
        expected = normal.at(screened.operating[rows]).level[:, self._column]
        shift = np.nan_to_num(expected[-1] - expected)
        if screened.columns.logged[self._column]:
            return np.asarray(values * np.exp(shift))
        return np.asarray(values + (-shift if self._falls else shift))


def _is_under_way(values: Floats, limit: float, *, lasting: bool) -> bool:
    """Whether the values have moved so that a curve through them says something of the limit."""
    start, end = (
        float(np.median(values[: len(values) // 4 + 1])),
        float(np.median(values[-1 - len(values) // 8 :])),
    )
    moved, way = abs(end - start), abs(limit - start)
    if len(values) >= JUMP_READINGS and moved < HALF_WAY * way:
        medians = np.median(sliding_window_view(values, STEP_READINGS), axis=1)
        if np.abs(medians[STEP_READINGS:] - medians[:-STEP_READINGS]).max() >= MOSTLY_STEP * moved:
            return False
    return lasting or moved >= UNDER_WAY * way
