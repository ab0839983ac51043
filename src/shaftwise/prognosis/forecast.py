"""From one specimen's readings to its forecast. Nothing here looks past the time that it answers for."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from shaftwise.core.arrays import Floats
from shaftwise.core.caching import cached_recent
from shaftwise.core.errors import listing
from shaftwise.features.pinned.indicators import VELOCITY
from shaftwise.model.life import SHARES, LifeModel, interval
from shaftwise.prognosis.followed import NO_SPEED
from shaftwise.prognosis.grading import Grading
from shaftwise.prognosis.history import History, limited_indicator
from shaftwise.prognosis.normal import NORMAL_READINGS, Normals
from shaftwise.prognosis.onset import NONE
from shaftwise.prognosis.reading import Reading
from shaftwise.prognosis.results import TIME_UNITS, Forecast, Life
from shaftwise.prognosis.roles import Role, roles_of
from shaftwise.prognosis.transitions import Chain, Step
from shaftwise.prognosis.trend_life import TrendLife
from shaftwise.prognosis.trends import model_inputs
from shaftwise.prognosis.validity import SOUND, faults_of
from shaftwise.prognosis.watch import watch
from shaftwise.results.diagnosis import Action

# A rise of so many times the least that counts is one class of vibration, 2.5 times the level; and then two.
PLAN_GROWTH, URGENT_GROWTH = 4.1, 8.2
# No date is given this many seconds ahead, which is a century.
FARTHEST = 3.2e9
NO_LIMIT = "No life is given, since there is no limit. Pass `limit=`, or give [iso20816] in the machine file."
STANDS = "The level is far under its normal: the machine is stopped, or the sensor is off."
LOOSE = (
    "The level has fallen well under its normal while an alarm stands. Check that the sensor is fixed or,"
    " after a repair, begin the history anew."
)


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
    roles
        The role of any column whose name does not tell it rightly.
    """

    indicator: str | None = None
    limit: float | None = None
    horizon: float | None = None
    model: LifeModel | None = None
    chain: Chain | None = None
    steps: Sequence[tuple[float, Step]] = ()
    roles: Mapping[str, Role] = field(default_factory=dict)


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
    """The forecasts of one history. It must be asked for its rows in rising order. `normals` is as for `watch`."""

    def __init__(self, history: History, settings: Settings, normals: Normals | None = None) -> None:
        self.history, self.settings = history, settings
        self.indicator = limited_indicator(history, settings.indicator, settings.limit, settings.roles)
        self.limit, roles = settings.limit, dict(settings.roles)
        if self.limit is None and self.indicator == VELOCITY:
            self.limit = next((one.zone_limit for one in history.readings if one.zone_limit), None)
        falls = False
        if self.indicator and self.limit is not None:
            role = roles_of(history.indicators[[self.indicator]], roles)[self.indicator]
            values = history.indicators[self.indicator].to_numpy()
            first = values[np.isfinite(values) & (faults_of(values, positive=False) == SOUND)][:1]
            falls = role == "falls" or (role != "vibration" and bool((first > self.limit).any()))
            roles[self.indicator] = "falls" if falls else role
        self.watch = watch(history, roles, self.indicator if settings.indicator else None, normals)
        self._trend = None
        if self.indicator and self.limit is not None:
            self._trend = TrendLife(history, self.watch, self.indicator, self.limit, settings.horizon, falls)
        stored = settings.model.card.steps if settings.model else ()
        counts = Counter({(start, math.inf if end is None else end): n for start, end, n in stored})
        severities = pd.Series([reading.severity for reading in history.readings], dtype=np.float64)
        self._grades = severities.ffill().to_numpy()
        self._grading = Grading(history, settings.chain, counts, settings.steps, settings.horizon)

    def at(self, row: int) -> Forecast:
        """The forecast at the reading in position `row`, from it and those before it."""
        found = self._with_life(self._condition(row), row)
        life, history = found.remaining_life, self.history
        if life:
            ends = {name: history.times[row] + left for name, left in vars(life).items()}
            moments = (
                {name: history.moment(round(end, 0 if history.dated else 6)) for name, end in ends.items()}
                if life.high < FARTHEST or not history.dated
                else None
            )
            unit = "s" if history.dated else history.time_unit or TIME_UNITS
            found = replace(found, life_unit=unit, end_of_life=moments)
        return replace(found, action=self._action(found, row))

    def _action(self, found: Forecast, row: int) -> Action:
        if found.state != "degrading" and found.onset is None:
            unknown = found.state == "not_assessable" and found.running and bool(self._trouble(row))
            return "remeasure" if unknown else "none"
        if found.past_limit or self._growth[row] >= URGENT_GROWTH:
            return "urgent"
        return "plan" if self._growth[row] >= PLAN_GROWTH or found.remaining_life else "watch"

    @cached_property
    def _growth(self) -> Floats:
        """A standstill or a bad reading keeps the growth of the last good one."""
        rises, followed = self.watch.rises, self.watch.followed
        return pd.Series(rises.growth).mask(followed.stopped | rises.loose).ffill().to_numpy()

    def _with_life(self, found: Forecast, row: int) -> Forecast:
        reading = self.history.comparable[row]
        if not found.running or (found.state == "not_assessable" and self._trouble(row)):
            return self._by_model(found, row) if self.settings.model else found
        # Damage does not heal because a grade was left out.
        severity = None if math.isnan(self._grades[row]) else float(self._grades[row])
        if severity is not None:
            found = self._grading.state(found, row, severity)
        if self.settings.model:
            found = self._by_model(found, row)
        elif self._trend:
            found = self._trend.added(found, row)
        if severity is not None:
            found = found.adding("The severity is the last one given.") if reading.severity is None else found
            return self._grading.with_next_state(found, row, severity)
        return found.adding(NO_LIMIT) if found.remaining_life is None and self.limit is None else found

    def _trouble(self, row: int) -> str:
        """Why the reading does not tell the condition, if it does not."""
        reading, seen = self.history.comparable[row], self.watch
        # A signal that has always been mere noise is followed for what it is worth.
        doubt = reading.doubt if not self._first_usable.doubt and not reading.fault else None
        if seen.followed.shakes[row]:
            return NO_SPEED
        return reading.unusable or seen.followed.trouble(row) or doubt or LOOSE * bool(seen.rises.loose[row])

    @cached_property
    def _first_usable(self) -> Reading:
        return next((each for each in self.history.comparable if not each.unusable), Reading())

    def _condition(self, row: int) -> Forecast:
        history, seen, reading = self.history, self.watch, self.history.comparable[row]
        onset, repaired, health = (
            int(seen.onset[row]),
            int(seen.rises.repaired[row]),
            float(seen.rises.health[row]),
        )
        found = Forecast(
            history.specimen,
            history.moment_of(row),
            "not_assessable",
            self._trouble(row),
            onset=None if onset == NONE else history.moment_of(onset),
            fault=seen.faults[row],
            severity=reading.severity,
            running=reading.rpm != 0 or bool(seen.followed.shakes[row]),
            repaired_at=None if repaired == NONE else history.moment_of(repaired),
            roles=seen.followed.roles,
        )
        if seen.followed.stopped[row] and not reading.unusable:
            return replace(found, reason=STANDS, running=False)
        # One indicator that is no measurement hides no rise of another.
        if found.reason and not (onset != NONE and health > 1 and not reading.unusable):
            return found
        if not math.isnan(health):
            found = replace(
                found, health_index=health, rests_on=(seen.followed.names[seen.rises.leader[row]],)
            )
        if onset != NONE:
            risen = f"{found.rests_on[0]} has left its normal." if health > 1 else ""
            named = f"The checks name {found.fault}." if found.fault else ""
            reason = (
                f"{risen} {named} {found.reason}".strip()
                or "It left its normal earlier, and has not been back for long."
            )
            return replace(found, state="degrading", reason=" ".join(reason.split()))
        if math.isnan(health):
            reason = (
                f"It has no normal yet: that takes {NORMAL_READINGS} earlier readings of the running machine."
            )
            if not np.isfinite(seen.followed.raw[row]).any():
                reason = f"The reading has no value of {listing(seen.followed.names) or 'any indicator'}. Supply one."
            return replace(found, reason=reason)
        reason = "It is within its normal."
        if health > 1 or reading.fault:
            sign = f"shows {reading.fault}" if reading.fault else f"is unusual in {found.rests_on[0]}"
            reason = f"This reading {sign}, which has not lasted so far."
        mended = f" It fell back to that at {found.repaired_at}, as after a repair." * (repaired != NONE)
        return replace(found, state="healthy", reason=reason + mended)

    def _by_model(self, found: Forecast, row: int) -> Forecast:
        """An unusable reading takes the answer of the last usable one: a stopped machine does not wear."""
        model, horizon = self.settings.model, self.settings.horizon
        assert model
        inputs = self._inputs(max(int(self.watch.rises.repaired[row]), 0))
        if not (earlier := int(np.searchsorted(inputs.index, row, side="right"))):
            return found.adding("No life is given, since no reading so far has the model's indicators.")
        lives = model.life.lives(inputs.iloc[earlier - 1 : earlier])[0]
        low, median, high = interval(lives).tolist()
        if inputs.index[earlier - 1] != row:
            found = found.adding("The life is that at the last usable reading.")
        return replace(
            found.adding(model.caveat(median)),
            remaining_life=Life(median, low, high),
            failure_probability=None if horizon is None else float(np.interp(horizon, lives, SHARES)),
            basis="model",
            rests_on=model.card.rests_on,
        )

    @cached_recent
    def _inputs(self, first: int) -> pd.DataFrame:
        """Of the part that was fitted at the reading in position `first`."""
        assert self.settings.model
        left_out = self.watch.followed.left_out
        inputs = model_inputs(self.history.after(first), self.settings.model.card, left_out[first:])
        return inputs.set_axis(inputs.index + first)
