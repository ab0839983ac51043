"""From one specimen's readings to its forecast. Nothing here looks past the time that it answers for."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from shaftwise.core.arrays import Integers
from shaftwise.core.errors import listing
from shaftwise.features.pinned.indicators import VELOCITY
from shaftwise.model.life import INTERVAL, SHARES, LifeModel, interval
from shaftwise.prognosis.degradation import MIN_READINGS, POINTS, fit_paths, spread_rows
from shaftwise.prognosis.grading import Grading
from shaftwise.prognosis.history import History, limited_indicator
from shaftwise.prognosis.onset import AMPLITUDE, NONE, NORMAL_READINGS, settled_from, watch
from shaftwise.prognosis.results import Forecast, Life
from shaftwise.prognosis.transitions import Chain, Step
from shaftwise.prognosis.trends import model_inputs

# With an onset, the trend is fitted from this many times as far back, which leaves a run-in out.
LOOK_BACK = 3
# A trend says nothing of a time this many times further ahead than it has been watched.
REACH = 20
# An indicator that has moved this share away from a limit under it is not one that falls with wear.
AWAY = 0.05
NO_LIMIT = "No life is given, since there is no limit. Pass `limit=`, or give [iso20816] in the machine file."


@dataclass(frozen=True, eq=False)
class Settings:
    """What a forecast is asked for. With none of it, the life comes from the ISO limit or the severities, if any.

    Attributes
    ----------
    indicator
        The name of the one indicator to follow. By default the onset is sought in all, and a `limit` is a value
        of the level `rms`, or of the only indicator.
    limit
        The value of `indicator` at which life ends, in that indicator's unit. For the ISO velocity it is by
        default the readings' `zone_limit`, in mm/s.
    horizon
        The time within which the probability of failure is given, in the unit of the times: seconds for dates.
    model
        A life model. It gives the life in place of the trend to a limit.
    chain
        A given table of transitions. Without it they are learned from the model's counts and from `steps`.
    steps
        `(time, (from severity, to severity))`, in time order. Each counts only from its time on.
    """

    indicator: str | None = None
    limit: float | None = None
    horizon: float | None = None
    model: LifeModel | None = None
    chain: Chain | None = None
    steps: Sequence[tuple[float, Step]] = ()


def forecast_last(history: History, settings: Settings) -> Forecast:
    """The forecast at the history's last time.

    Parameters
    ----------
    history
        One specimen's readings so far.
    settings
        The indicator, limit, horizon and model. `Settings()` asks for the defaults.

    Returns
    -------
    Forecast
        The state, the onset of damage and, where one can be given, the remaining life in the unit of the times.

    Examples
    --------
    >>> from shaftwise.prognosis.reading import Reading
    >>> readings = [Reading({"rms": 1 + hour / 10}) for hour in range(11)]
    >>> found = forecast_last(History("pump", np.arange(11), readings), Settings(limit=3))
    >>> round(found.remaining_life.median), found.basis
    (10, 'trend')
    """
    return Forecaster(history, settings).at(len(history) - 1)


def forecast_each(history: History, settings: Settings) -> Iterator[Forecast]:
    """What `forecast_last` gives for each beginning of the history, in one pass."""
    return map(Forecaster(history, settings).at, range(len(history)))


class Forecaster:
    """The forecasts of one history. It must be asked for its rows in rising order."""

    def __init__(self, history: History, settings: Settings) -> None:
        self.history, self.settings = history, settings
        self.indicator = limited_indicator(history, settings.indicator, settings.limit)
        self.limit = settings.limit
        if self.limit is None and self.indicator == VELOCITY:
            self.limit = next((one.zone_limit for one in history.readings if one.zone_limit), None)
        self.values = history.indicators[self.indicator].to_numpy() if self.indicator else np.zeros(0)
        known = self.values[np.isfinite(self.values)]
        starts_above = self.limit is not None and bool((known[:1] > self.limit).any())
        self.falls = starts_above and not AMPLITUDE.search(self.indicator or "")
        self.watch = watch(history, self.indicator if settings.indicator else None, falls=self.falls)
        stored = settings.model.card.steps if settings.model else ()
        counts = Counter({(start, math.inf if end is None else end): n for start, end, n in stored})
        severities = pd.Series([reading.severity for reading in history.readings], dtype=np.float64)
        self._grades = severities.ffill().to_numpy()
        self._grading = Grading(history, settings.chain, counts, settings.steps, settings.horizon)

    def at(self, row: int) -> Forecast:
        """The forecast at the reading in position `row`, from it and those before it."""
        found = self._condition(row)
        reading = self.history.comparable[row]
        if reading.unusable or self.watch.stopped[row]:
            return self._by_model(found, row) if self.settings.model else found
        # Damage does not heal because a grade was left out.
        severity = None if math.isnan(self._grades[row]) else float(self._grades[row])
        if severity is not None:
            found = self._grading.state(found, row, severity)
        if self.settings.model:
            found = self._by_model(found, row)
        elif self.indicator and self.limit is not None:
            found = self._by_trend(found, row, self.indicator, self.limit)
        if severity is not None:
            found = found.adding("The severity is the last one given.") if reading.severity is None else found
            return self._grading.with_next_state(found, row, severity)
        return found.adding(NO_LIMIT) if found.remaining_life is None and self.limit is None else found

    def _condition(self, row: int) -> Forecast:
        history, seen, reading = self.history, self.watch, self.history.comparable[row]
        onset, health = int(seen.onset[row]), float(seen.health[row])
        found = Forecast(
            history.specimen,
            history.moment_of(row),
            "not_assessable",
            reading.unusable or "",
            onset=None if onset == NONE else history.moment_of(onset),
            fault=seen.faults[row],
            severity=reading.severity,
        )
        if reading.unusable:
            return found
        if seen.stopped[row]:
            reason = "The level is far under its normal: the machine is stopped, or the sensor is off."
            return replace(found, reason=reason)
        if not math.isnan(health):
            found = replace(found, health_index=health, rests_on=(seen.columns[seen.leader[row]],))
        if onset != NONE:
            risen = f"{found.rests_on[0]} has left its normal." if health > 1 else ""
            named = f"The checks name {found.fault}." if found.fault else ""
            reason = f"{risen} {named}".strip() or "It left its normal earlier, and damage does not heal."
            return replace(found, state="degrading", reason=reason)
        if math.isnan(health):
            reason = f"It has no normal yet: that takes {NORMAL_READINGS} earlier, non-zero readings at this speed."
            if not np.isfinite(history.indicators.iloc[row][list(seen.columns)]).any():
                reason = (
                    f"The reading has no value of {listing(seen.columns) or 'any indicator'}. Supply one."
                )
            return replace(found, reason=reason)
        if health > 1 or reading.fault:
            sign = f"shows {reading.fault}" if reading.fault else f"is unusual in {found.rests_on[0]}"
            reason = f"This reading {sign}, which has not lasted so far."
            return replace(found, state="healthy", reason=reason)
        return replace(found, state="healthy", reason="It is within its normal.")

    @cached_property
    def _running(self) -> dict[int, Integers]:
        """For each speed, the rows that have the indicator."""
        rows, speed_group = self._measured, self.watch.speed_group
        return {int(number): rows[speed_group[rows] == number] for number in np.unique(speed_group)}

    @cached_property
    def _measured(self) -> Integers:
        return np.flatnonzero(np.isfinite(self.values) & ~self.watch.stopped)

    @cached_property
    def _beyond_since(self) -> Integers:
        """For each of `_measured`, the place among them from which all have been at the limit or past it."""
        values, limit = self.values[self._measured], math.inf if self.limit is None else self.limit
        within = values > limit if self.falls else values < limit
        return np.maximum.accumulate(np.where(within, np.arange(len(values)) + 1, 0))

    def _by_trend(self, found: Forecast, row: int, indicator: str, limit: float) -> Forecast:
        rows = self._running[int(self.watch.speed_group[row])]
        rows = rows[: np.searchsorted(rows, row, side="right")]
        found = replace(found, limit=limit)
        if not len(rows) or rows[-1] != row:
            return found.adding(f"No life is given, since the reading has no {indicator}.")
        # Over the limit once may be a knock, unless the specimen is known to be degrading. A limit holds at any speed.
        measured = self._measured[: np.searchsorted(self._measured, row, side="right")]
        beyond = self._beyond_since[len(measured) - 1]
        if len(measured) - beyond >= (1 if found.state == "degrading" else min(2, len(measured))):
            reason = f"{indicator} has reached its limit of {limit:g}."
            kept = f"{found.reason} " if found.state == "degrading" else ""
            return replace(
                found,
                state="degrading",
                reason=kept + reason,
                onset=self.history.moment_of(measured[beyond]) if found.onset is None else found.onset,
                remaining_life=Life(0.0, 0.0, 0.0),
                failure_probability=None if self.settings.horizon is None else 1.0,
                basis="trend",
                rests_on=(indicator,),
            )
        if len(rows) < MIN_READINGS:
            return found.adding(
                f"No life is given, since a trend takes {MIN_READINGS} readings at one speed."
            )
        settled = 0 if self.falls else settled_from(self.values[rows[:POINTS]])
        if len(rows) - settled >= MIN_READINGS:
            rows = rows[settled:]
        if (onset := self.watch.onset[row]) != NONE:
            rows = rows[-max(LOOK_BACK * (len(rows) - int(np.searchsorted(rows, onset))), POINTS) :]
        rows = rows[spread_rows(len(rows))]
        times = self.history.times[rows]
        paths = fit_paths(times, self.values[rows], limit, falls=self.falls)
        lives = paths.lives(limit) if paths else np.full(1, np.inf)
        low, median, high = np.quantile(lives, INTERVAL, method="nearest").tolist()
        if median > REACH * (times[-1] - times[0]) or math.isinf(high):
            return self._without_trend(found, rows, indicator, limit)
        horizon = self.settings.horizon
        return replace(
            found.adding(f"The life is the time until {indicator} reaches {limit:g}, if the trend holds."),
            remaining_life=Life(median, low, high),
            failure_probability=None if horizon is None else float(np.mean(lives <= horizon)),
            basis="trend",
            rests_on=(indicator,),
            paths=paths,
        )

    def _without_trend(self, found: Forecast, rows: Integers, indicator: str, limit: float) -> Forecast:
        way = "down" if self.falls else "up"
        first, last = self.values[rows[0]], self.values[rows[-1]]
        if self.falls and found.state == "healthy" and last > first * (1 + AWAY * np.sign(first)):
            reason = (
                f"{indicator} began over its limit of {limit:g}, and is rising. If that is an upper limit, it"
                " has been passed."
            )
            return replace(found, state="degrading", reason=reason, onset=self.history.moment_of(rows[0]))
        reason = f"No life is given, since {indicator} shows no trend {way} to {limit:g}."
        if self.falls:
            reason += " It is over that limit, which is therefore taken for a lower one."
        if found.state == "degrading":
            reason += " A rise takes three readings to extrapolate: measure again soon."
        return found.adding(reason)

    def _by_model(self, found: Forecast, row: int) -> Forecast:
        """An unusable reading takes the answer of the last usable one: a stopped machine does not wear."""
        model, horizon = self.settings.model, self.settings.horizon
        assert model
        if not (earlier := int(np.searchsorted(self._inputs.index, row, side="right"))):
            return found.adding("No life is given, since no reading so far has the model's indicators.")
        lives = model.life.lives(self._inputs.iloc[earlier - 1 : earlier])[0]
        low, median, high = interval(lives).tolist()
        if self._inputs.index[earlier - 1] != row:
            found = found.adding("The life is that at the last usable reading.")
        return replace(
            found.adding(model.caveat(median)),
            remaining_life=Life(median, low, high),
            failure_probability=None if horizon is None else float(np.interp(horizon, lives, SHARES)),
            basis="model",
            rests_on=model.card.rests_on,
        )

    @cached_property
    def _inputs(self) -> pd.DataFrame:
        assert self.settings.model
        return model_inputs(self.history, self.settings.model.card, self.watch.stopped)
