"""One measuring point through time: which faults are open, which doubts are left, and how it stands at each reading.

A file, a route, a table of levels and the monitor all go through this, as histories of different lengths.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace

import numpy as np

from shaftwise.core.reasons import Reason
from shaftwise.diagnosis.column_limits import ColumnLimits
from shaftwise.diagnosis.compare import compare
from shaftwise.diagnosis.episodes import NONE, PERSISTENCE, RELEASE, Episode, Visits
from shaftwise.diagnosis.history import History
from shaftwise.diagnosis.normal import Normals
from shaftwise.diagnosis.reading import HIGH_FREQUENCY, LEVEL, VELOCITY, Comparison, Reading
from shaftwise.diagnosis.reference import SoundVisits, ran_alike
from shaftwise.diagnosis.roles import Role
from shaftwise.diagnosis.screening import Screened
from shaftwise.diagnosis.trend import LOW_DAYS, LOW_READINGS, Trend
from shaftwise.machine import Machine
from shaftwise.results.faults import CHANGED, MUCH_CHANGED, SCALES, SEVERITIES
from shaftwise.results.signs import Sign, Standing

# A needed check counts if it ran at one of so many visits.
CHECK_VISITS = 3
# An early sign that has not grown since the first visit needs nothing after so many visits and days.
SETTLED_VISITS = 3
SETTLED_DAYS = 60
# Nothing heals overnight, so a later visit ends a fault only after this share of a day.
HEALING_DAYS = 0.5
# A standstill that nobody announced may be a sensor's once it lasts so many times as long as the longest before it.
LONG_STOP = 2
# The kinds of sign that the overall velocity shows.
OF_VELOCITY = ("lines", "velocity")


@dataclass(frozen=True, eq=False)
class Rules:
    """How a history is judged.

    Attributes
    ----------
    indicator
        The name of the one indicator to follow. By default a rise is sought in all, and a `limit` is a value of the
        level `rms`, or of the only indicator.
    limit
        The value of `indicator` at which life ends, in that indicator's unit. For a velocity it is by default the
        machine's danger limit.
    roles
        The role of any column whose name does not tell it rightly.
    machine, unit
        For a table: the machine whose limits apply, and the unit of the vibrations whose names give none.
    persistence, release
        Where a visit has many readings, so many open a fault, and so many end it.
    running_level
        The overall level at which the machine ran before the history began, by which its first readings can be told
        for a standstill's.
    """

    indicator: str | None = None
    limit: float | None = None
    _: KW_ONLY
    roles: Mapping[str, Role] = field(default_factory=dict)
    machine: Machine | None = None
    unit: str | None = None
    persistence: int = PERSISTENCE
    release: int = RELEASE
    running_level: float | None = None


@dataclass
class _Fault:
    """The `signs` under one name as they were last seen, and how often it has `returned` soon after its end."""

    episode: Episode = field(default_factory=Episode)
    signs: Sequence[Sign] = ()
    returned: int = 0
    ended: int | None = None


def standing_alone(comparison: Comparison, reading: Reading) -> Standing:
    """How a point stands that has only this one reading."""
    lasting = any(sign.established for sign in comparison.signs)
    return Standing(
        comparison.signs,
        comparison.obstacles,
        comparison.ran,
        comparison.missing,
        lasting=lasting,
        velocity_mm_s=reading.indicators.get(VELOCITY),
    )


class Track:
    """Follows a history. It must be asked for its rows in rising order.

    `normals` are kept by a caller who will come again with more of the history. `whole` gives the whole reading of a
    row, where the history holds only what was `compared` before.

    Attributes
    ----------
    screened, limits, trend
        The values as they are followed, the limits that apply to them, and their rises.
    comparison, reference_rows, settled
        Of the latest row: its comparison, the rows that it was compared with, and notices of signs that need nothing.
    """

    def __init__(
        self,
        history: History,
        rules: Rules,
        normals: Normals | None = None,
        whole: Callable[[int], Reading] | None = None,
    ) -> None:
        self.history, self._rules, self._whole = history, rules, whole or history.readings.__getitem__
        self.limits = ColumnLimits(
            history, rules.indicator, rules.limit, rules.roles, rules.machine, rules.unit
        )
        followed = self.limits.indicator if rules.indicator else None
        self.screened = Screened.of(
            history, self.limits.roles, followed, rules.machine, rules.unit, rules.running_level
        )
        self.visits = Visits.of(history)
        self.trend = Trend(
            history,
            self.screened,
            self.visits,
            normals or Normals(),
            persistence=rules.persistence,
            release=rules.release,
        )
        self.comparison: Comparison | None = None
        self.reference_rows, self.settled = list[int](), list[Reason]()
        self._row, self._sound = NONE, SoundVisits(history.readings)
        self._faults, self._doubts = dict[str, _Fault](), dict[str, list[Sign]]()
        self._first_visit, self._first_sizes, self._ran = NONE, dict[str, float](), dict[str, int]()
        self._stop, self._longest_stop, self._running_row, self._leap = 0, 0, NONE, NONE
        self._doubts_visit, self._checked = NONE, Comparison()
        # A level that passes a limit belies a speed of 0.
        self._shakes = self.screened.shakes | (self.screened.stopped & self.limits.high)
        self._stopped = (self.screened.stopped & ~self.limits.high).tolist()
        self._fallen = list[int]()

    @property
    def onset(self) -> int:
        """The row at which the oldest of what lasts began, or NONE."""
        rows = [fault.episode.onset for fault in self._faults.values() if fault.episode.lasting]
        return min((row for row in (*rows, int(self.trend.onset[self._row])) if row != NONE), default=NONE)

    def at(self, row: int) -> Standing:
        """How the point stands after the reading in that position."""
        while self._row < row:
            self._row += 1
            self._take(self._row)
        history, visit = self.history, self.visits.number[max(self._running_row, 0)]
        ran = tuple(check for check, last in self._ran.items() if visit - last < CHECK_VISITS)
        doubts = (sign for signs in self._doubts.values() for sign in signs)
        return Standing(
            (*self._open_signs(row), *self._rise(row), *doubts),
            tuple(dict.fromkeys(self._obstacles(row))),
            ran,
            tuple(need for need in self._checked.missing if need.check not in ran),
            time=float(history.times[row]),
            day=history.day,
            when=history.moment_text(row),
            lasting=self.onset != NONE,
            running=not self._stopped[row] or bool(self._shakes[row]),
            dense=bool(self.visits.dense[row]),
            velocity_mm_s=history.readings[row].indicators.get(VELOCITY),
        )

    def _take(self, row: int) -> None:
        reading = self.history.readings[row]
        self.comparison = self._compared(row, reading) if reading.compared or reading.measured else None
        if self._stopped[row]:
            self._stop, self._leap = self._stop + 1, NONE
            return
        self._longest_stop, self._stop, self._running_row = max(self._longest_stop, self._stop), 0, row
        self._leap = row if self.screened.leapt[row] else self._leap
        signs = [*(self.comparison.signs if self.comparison else ()), *self.limits.signs(row)]
        if not (signs or self._faults or self._doubts or self.comparison):
            return
        comparison, named = self.comparison or Comparison(), dict[str, list[Sign]]()
        for sign in signs:
            named.setdefault(sign.fault or sign.evidence.code, []).append(sign)
        usable = not (comparison.obstacles or reading.unusable or self.screened.future[row])
        usable = usable and not self.screened.faults[row].any()
        self._count_faults(row, named, usable=usable)
        self._keep_doubts(row, named, usable=usable)
        if usable and self.comparison:
            self._checked = comparison
            self._ran |= dict.fromkeys(comparison.ran, int(self.visits.number[row]))
        if self.comparison and not (reading.unusable or reading.spoiled):
            self._offer(row, signs, fell=any(reason.code == "level_fell" for reason in comparison.obstacles))

    def _offer(self, row: int, signs: Sequence[Sign], *, fell: bool) -> None:
        """Offer a recording as a reference. A level that has fallen for long, with no fault open, is the new normal."""
        history, onset = self.history, self.onset
        self._fallen = [*self._fallen[: LOW_READINGS - 1], row] if fell and onset == NONE else []
        if (
            len(self._fallen) >= LOW_READINGS
            and history.times[row] - history.times[self._fallen[0]] >= LOW_DAYS * history.day
        ):
            self._sound, fell = SoundVisits(history.readings), False
        # Where readings are dense, a fault that has not lasted is still no part of the normal.
        faulty = onset != NONE or any(sign.established for sign in signs)
        if not fell:
            self._sound.add(
                row, faulty=faulty, doubted=bool(signs), risen=any(sign.by_growth for sign in signs)
            )

    def _compared(self, row: int, reading: Reading) -> Comparison:
        # Unnamed recordings of one visit may be of different bearings.
        before = row if self.visits.dense[row] else int(self.visits.first[row])
        if reading.compared:
            return reading.compared
        rows, sound = ([], True) if reading.baseline else self._sound.rows_for(row, before)
        self.reference_rows = rows
        earlier = [whole for whole in map(self._whole, rows) if whole.measured]
        return compare(reading, earlier, sound=sound)

    def _count_faults(self, row: int, named: Mapping[str, Sequence[Sign]], *, usable: bool) -> None:
        dense, visit = self.visits.dense[row], int(self.visits.number[row])
        needed = self._rules.persistence if dense else 1
        for name, signs in named.items():
            if established := [sign for sign in signs if sign.established]:
                fault = self._faults.setdefault(name, _Fault())
                if fault.ended is not None:
                    fault.returned, fault.ended = fault.returned + 1, None
                fault.signs = established
                fault.episode.show(row, max(sign.grade for sign in established), needed, needed)
        for name, fault in list(self._faults.items()):
            episode = fault.episode
            if fault.ended is not None and visit - fault.ended > CHECK_VISITS:
                del self._faults[name]
            elif fault.ended is None and episode.last != row and usable and not episode.lasting:
                episode.miss(calm=True)
                # What showed twice is no knock, and stays in doubt for a day.
                recent = self.history.times[row] - self.history.times[episode.last] < self.history.day
                if not (episode.shown or (episode.repeated and recent)):
                    del self._faults[name]
            elif episode.lasting and episode.last != row and usable and self._could_show(fault, row):
                episode.miss(calm=name not in named and self._near_normal(fault, row, named))
                # What has come back before must stay away for longer.
                if episode.calm >= (
                    self._rules.release if dense else min(1 + 2 * fault.returned, self._rules.release)
                ):
                    episode.end()
                    fault.ended = visit

    def _could_show(self, fault: _Fault, row: int) -> bool:
        """Whether this reading is later, of the same duty, and measured what showed the fault."""
        history, last, comparison = self.history, fault.episode.last, self.comparison or Comparison()
        later = self.visits.number[row] > self.visits.number[last]
        later = later and (
            math.isnan(history.tick) or history.times[row] - history.times[last] >= HEALING_DAYS * history.day
        )
        offers = {*comparison.offers, *self.limits.offers(row)}
        return bool(
            (later or self.visits.dense[row])
            and ran_alike(history.readings[last], history.readings[row])
            and all(offers.issuperset(sign.needs) for sign in fault.signs)
            and all(sign.needs_hz <= (comparison.top_hz or math.inf) for sign in fault.signs)
            and not self._collapsed(row, fault.episode.onset)
        )

    def _collapsed(self, row: int, onset: int) -> bool:
        """A history that began with the fault has no normal that the level could have fallen under."""
        if self.comparison:
            return self.comparison.collapsed
        return bool(self.trend.low[row] and not math.isnan(self.trend.health[onset]))

    def _near_normal(self, fault: _Fault, row: int, named: Mapping[str, Sequence[Sign]]) -> bool:
        """Whether the level that the fault would raise is under its threshold, and shows no like sign."""
        sign, names = fault.signs[0], self.screened.names
        others = (other for signs in named.values() for other in signs)
        if sign.kind in OF_VELOCITY and any(
            other.kind in OF_VELOCITY and not other.established for other in others
        ):
            return False
        wanted = (sign.channel, VELOCITY if sign.kind in OF_VELOCITY else HIGH_FREQUENCY, LEVEL)
        name = next((name for name in wanted if name in names), None)
        if name is None:
            return True
        at = row, names.index(name)
        return not (self.trend.excess[at] > 1 and self.trend.change[at] >= math.log(CHANGED))

    def _keep_doubts(self, row: int, named: Mapping[str, Sequence[Sign]], *, usable: bool) -> None:
        """A doubt stands for the rest of its visit, and until a reading is usable again."""
        visit, history = int(self.visits.number[row]), self.history
        if usable and (visit != self._doubts_visit or self.visits.dense[row]):
            self._doubts, self._doubts_visit = {}, visit
        self._doubts = {
            name: [replace(sign, fresh=False) for sign in own] for name, own in self._doubts.items()
        }
        if self._first_visit == NONE and usable:
            self._first_visit = visit if self.comparison else 0
        days = (
            history.times[row] - history.times[np.searchsorted(self.visits.number, self._first_visit)]
        ) / history.day
        old = visit - self._first_visit + 1 >= SETTLED_VISITS and days >= SETTLED_DAYS
        self.settled = []
        for name, signs in named.items():
            if not (doubts := [sign for sign in signs if not sign.established]):
                continue
            size = max(sign.size for sign in doubts)
            if visit == self._first_visit:
                self._first_sizes[name] = max(size, self._first_sizes.get(name, 0))
            permanent = any(not _is_early(sign) for sign in doubts)
            if old and not permanent and size < CHANGED * self._first_sizes.get(name, 0):
                self.settled.append(Reason("settled", cause=doubts[0].evidence))
            else:
                self._doubts[name] = doubts

    def _open_signs(self, row: int) -> Iterator[Sign]:
        for fault in self._faults.values():
            episode, fresh = fault.episode, fault.episode.last == row
            worst = max(fault.signs, key=lambda sign: sign.grade)
            for sign in fault.signs:
                if episode.lasting:
                    grade = episode.grade if sign is worst else min(sign.grade, episode.grade)
                    stale = (
                        []
                        if fresh
                        else [Reason("not_rechecked", time=self.history.moment_text(episode.last))]
                    )
                    yield replace(
                        sign, evidence=sign.evidence.adding(*stale), severity=SEVERITIES[grade], fresh=fresh
                    )
                elif fresh or (episode.repeated and fault.ended is None):
                    yield replace(
                        sign.doubted(), evidence=sign.evidence.adding(Reason("not_lasted")), fresh=fresh
                    )

    def _rise(self, row: int) -> Iterator[Sign]:
        """A rise that lasts. Where visits are far apart, one reading that is a whole class higher is a doubt."""
        trend, lasting = self.trend, bool(self.trend.onset[row] != NONE)
        high = int(trend.latest[row]) if lasting else self._running_row
        if self._leap != NONE:
            yield Sign(None, "leap", Reason("start_or_damage", time=self.history.moment_text(self._leap)))
        if high == NONE or not (lasting or (trend.health[high] > 1 and not self.visits.dense[row])):
            return
        screened, column = self.screened, int(trend.leader[high])
        if not lasting:
            large = (trend.excess[high] > 1) & (trend.change[high] >= math.log(MUCH_CHANGED))
            if not (columns := np.flatnonzero(large & screened.overall)).size:
                return
            column = int(columns[0])
        name, logged = screened.names[column], screened.columns.logged[column]
        ratio = math.exp(min(trend.change[high, column], 50)) if logged else None
        evidence = Reason("risen" if logged else "risen.linear", column=name, ratio=ratio)
        if not lasting:
            evidence = evidence.adding(Reason("not_lasted"))
        elif high != row:
            evidence = evidence.adding(Reason("not_rechecked", time=self.history.moment_text(high)))
        yield Sign(
            None, "rise", evidence, lasting, SEVERITIES[trend.grade[row]], by_growth=True, fresh=high == row
        )

    def _obstacles(self, row: int) -> Iterator[Reason]:
        reading, screened = self.history.comparable[row], self.screened
        if screened.future[row]:
            yield Reason("future_time", time=self.history.moment_text(row))
        if self._shakes[row]:
            yield Reason("dead_tachometer")
        elif self._stopped[row]:
            yield from self._standstill(row, reading)
        elif reading.unusable and not (self.comparison and self.comparison.obstacles):
            yield _as_reason(reading.unusable)
        elif self.comparison:
            yield from self.comparison.obstacles
        elif trouble := screened.trouble(row):
            yield trouble
        elif reading.severity is None and not np.isfinite(screened.raw[row]).any():
            yield Reason("no_values", columns=", ".join(screened.names) or "any indicator")
        elif reading.severity is None and math.isnan(self.trend.health[row]) and not self.limits.offers(row):
            yield Reason("no_normal")
        onset = self.onset
        if onset != NONE and not self._stopped[row] and self._collapsed(row, onset):
            yield Reason("loose_sensor")

    def _standstill(self, row: int, reading: Reading) -> Iterator[Reason]:
        """A machine that is watched all the time may stand, as it has before. A visit that finds it so is in vain."""
        announced, rules = reading.rpm == 0, self._rules
        first = not self._longest_stop
        usual = max(rules.release, LONG_STOP * self._longest_stop)
        if not announced and self._stop >= (rules.persistence if first and self.onset != NONE else usual):
            yield Reason("long_standstill", count=self._stop)
        elif (
            self._running_row == NONE
            or (first and not announced)
            or (reading.recorded and not self.visits.dense[row])
        ):
            yield _as_reason(reading.unusable) if reading.unusable else Reason("standstill")


def _is_early(sign: Sign) -> bool:
    """Whether it is a faint one of a kind that many sound machines have."""
    return sign.kind in SCALES and not (SCALES[sign.kind].permanent or sign.by_growth or sign.grade)


def _as_reason(text: str) -> Reason:
    return text if isinstance(text, Reason) else Reason("unusable", cause=text)
