"""The remaining life from one indicator's trend toward its limit."""

import math
from dataclasses import replace

import numpy as np

from shaftwise.core.arrays import Floats, Integers
from shaftwise.model.life import INTERVAL
from shaftwise.prognosis.degradation import MIN_READINGS, POINTS, fit_paths, spread_rows
from shaftwise.prognosis.history import History
from shaftwise.prognosis.onset import NONE, settled_from
from shaftwise.prognosis.results import Forecast, Life
from shaftwise.prognosis.roles import named_role
from shaftwise.prognosis.validity import SOUND, faults_of
from shaftwise.prognosis.watch import Watch

# With an onset, the trend is fitted from this many times as far back, which leaves a run-in out.
LOOK_BACK = 3
# A trend says nothing of a time this many times further ahead than it has been watched.
REACH = 20
# An indicator that has moved this share away from a limit under it is not one that falls with wear.
AWAY = 0.05


class TrendLife:
    """For the `indicator` of a watched history, which `falls` or rises to its `limit`."""

    def __init__(
        self, history: History, watch: Watch, indicator: str, limit: float, horizon: float | None, falls: bool
    ) -> None:
        self._history, self._watch, self._name = history, watch, indicator
        self._limit, self._horizon, self._falls = limit, horizon, falls
        followed, self._values = watch.followed, history.indicators[indicator].to_numpy()
        self._column = followed.names.index(indicator) if indicator in followed.names else None
        faults = (
            faults_of(self._values, positive=False)
            if self._column is None
            else followed.faults[:, self._column]
        )
        self._measured = np.flatnonzero(np.isfinite(self._values) & (faults == SOUND) & ~followed.stopped)
        values = self._values[self._measured]
        within = values > limit if falls else values < limit
        # For each of those readings, the place among them from which all have been at the limit or past it.
        self._beyond_since = np.maximum.accumulate(np.where(within, np.arange(len(values)) + 1, 0))

    def added(self, found: Forecast, row: int) -> Forecast:
        """The forecast at that reading with its life, or with the reason why it has none."""
        name, limit, found = self._name, self._limit, replace(found, limit=self._limit)
        rows = self._measured[: np.searchsorted(self._measured, row, side="right")]
        if not len(rows) or rows[-1] != row:
            return found.adding(f"No life is given, since the reading has no {name}.")
        # Over the limit once may be a knock, unless the specimen is known to be degrading. A limit holds at any speed.
        beyond = self._beyond_since[len(rows) - 1]
        if len(rows) - beyond >= (1 if found.state == "degrading" else min(2, len(rows))):
            return self._past_limit(found, int(rows[beyond]))
        rows = rows[np.searchsorted(rows, self._watch.rises.since[row]) :]
        if len(rows) < MIN_READINGS:
            return found.adding(f"No life is given, since a trend takes {MIN_READINGS} readings.")
        settled = 0 if self._falls else settled_from(self._values[rows[:POINTS]])
        if len(rows) - settled >= MIN_READINGS:
            rows = rows[settled:]
        if (onset := self._watch.onset[row]) != NONE:
            rows = rows[-max(LOOK_BACK * (len(rows) - int(np.searchsorted(rows, onset))), POINTS) :]
        rows = rows[spread_rows(len(rows))]
        times = self._history.times[rows]
        paths = fit_paths(times, self._at_present_duty(rows), limit, falls=self._falls)
        lives = paths.lives(limit) if paths else np.full(1, np.inf)
        low, median, high = np.quantile(lives, INTERVAL, method="nearest").tolist()
        if median > REACH * (times[-1] - times[0]) or math.isinf(high):
            return self._without_trend(found, rows)
        # The curve may have passed the limit where the readings have not, and then the next reading may.
        soon = float(np.diff(times[-2:])[0]) / 2
        return replace(
            found.adding(f"The life is the time until {name} reaches {limit:g}, if the trend holds."),
            remaining_life=Life(median or soon, low, high if median else max(high, 2 * soon)),
            failure_probability=None if self._horizon is None else float(np.mean(lives <= self._horizon)),
            basis="trend",
            rests_on=(name,),
            paths=paths,
        )

    def _at_present_duty(self, rows: Integers) -> Floats:
        """The values as they would have been at the last one's operating point."""
        followed, values = self._watch.followed, self._values[rows]
        normal = self._watch.rises.normal_at(int(rows[-1]))
        if normal is None or self._column is None or not followed.operating.shape[1]:
            return values
        expected = normal.at(followed.operating[rows])[0][:, self._column]
        shift = np.nan_to_num(expected[-1] - expected)
        if followed.columns.logged[self._column]:
            return np.asarray(values * np.exp(shift))
        return np.asarray(values + (-shift if self._falls else shift))

    def _past_limit(self, found: Forecast, since: int) -> Forecast:
        kept = f"{found.reason} " if found.state == "degrading" else ""
        return replace(
            found,
            state="degrading",
            reason=f"{kept}{self._name} has reached its limit of {self._limit:g}.",
            onset=self._history.moment_of(since) if found.onset is None else found.onset,
            remaining_life=Life(0.0, 0.0, 0.0),
            past_limit=True,
            failure_probability=None if self._horizon is None else 1.0,
            basis="trend",
            rests_on=(self._name,),
        )

    def _without_trend(self, found: Forecast, rows: Integers) -> Forecast:
        name, limit, (first, last) = self._name, self._limit, self._values[rows[[0, -1]]]
        guessed = self._falls and named_role(name) != "falls"
        if guessed and found.state == "healthy" and last > first * (1 + AWAY * np.sign(first)):
            reason = f"{name} began over its limit of {limit:g}, and is rising."
            reason += " If that is an upper limit, it has been passed."
            return replace(found, state="degrading", reason=reason, onset=self._history.moment_of(rows[0]))
        reason = (
            f"No life is given, since {name} shows no trend {'down' if self._falls else 'up'} to {limit:g}."
        )
        if guessed:
            reason += " It is over that limit, which is therefore taken for a lower one."
        if found.state == "degrading":
            reason += " A rise takes three readings to extrapolate: measure again soon."
        return found.adding(reason)
