"""When a specimen left its own normal. Each reading is judged by those before it alone."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from shaftwise.core.arrays import Booleans, Floats, Integers
from shaftwise.features.pinned.indicators import LEVEL, VELOCITY
from shaftwise.prognosis.history import History

# The fewest readings that give a level and a scatter.
NORMAL_READINGS = 3
# Speeds this close share a normal: even a level that follows the speed's square moves far less than RISE.
SAME_SPEED = 0.04
# Load and temperature move a sound machine's overall level by less than 2 dB, and one band by less than 3 dB.
RISE, BAND_RISE = 0.25, 0.41
# A new part runs in, and its level may settle upward. A rise must be twice as large until the first of
# these many readings, and less and less so until the second. Until the first, no band counts, and any other
# indicator but the overall level must rise this many times as far again.
RUN_IN_READINGS = (10, 30)
RUN_IN_CAUTION = 3.0
# A level that falls from the first reading on, by this factor in all, was running in.
RUN_IN_FALL = 1.5
# A rise stands this many standard deviations of the scatter over the normal. Where few readings tell the
# scatter it takes more, so that chance lifts a reading that far on any indicator at this rate.
DEVIATIONS, CHANCE = 4.0, 0.005
# On a scale whose zero means nothing, such as a temperature, this many times the normal's whole spread is a
# rise too, once enough readings tell that spread.
SPREADS, SPREAD_READINGS = 5.0, 20
# Under this share of its normal level, a machine is not running.
STOPPED_SHARE = 0.2
# Damage does not heal, though it may run smoother for a while. An alarm ends only after this many times
# the readings that raise one have been back within this share of the threshold.
RELEASE, CALM = 4, 0.7
# The normal is learned again whenever the history has grown by this share, which keeps the cost linear.
RELEARN = 0.1
MAD_TO_DEVIATION = 1.4826
# Indicators of vibration: their zero is real, and damage raises them.
AMPLITUDE = re.compile(r"rms|peak|kurt|crest|vel|vib|acc|overall|mm.?s", re.IGNORECASE)
BAND = re.compile(r"_hz$|kurt|crest|peak", re.IGNORECASE)
# These rise by themselves.
COUNTER = re.compile(r"hours|count|cycles|odometer|runtime|^(id|index|row)$", re.IGNORECASE)
NONE = -1


@dataclass(frozen=True, eq=False)
class Watch:
    """How a history's readings stand against the specimen's own normal.

    For each reading: `health` is 0 at the normal, 1 at the alarm threshold and NaN while there is no normal.

    `onset` is the reading at which the standing alarm began, and `leader` the column that is furthest from
    its normal; both may be NONE. `speed_group` numbers the speeds.
    """

    columns: tuple[str, ...]
    health: Floats
    leader: Integers
    stopped: Booleans
    speed_group: Integers
    onset: Integers
    faults: list[str | None]


def persistence(count: int) -> int:
    """The readings in a row that make an alarm. If a third of all readings are knocks, chance runs get this long."""
    return max(2, math.ceil(math.log(max(count, 1), 3)))


def scatter(times: Floats, values: Floats) -> Floats:
    """The standard deviation of each column about the line through a reading's neighbours: a trend adds nothing."""
    share = ((times[1:-1] - times[:-2]) / (times[2:] - times[:-2]))[:, None]
    off_line = values[1:-1] - (1 - share) * values[:-2] - share * values[2:]
    return MAD_TO_DEVIATION * _median(np.abs(off_line) / np.sqrt(1 + share**2 + (1 - share) ** 2))


def _median(values: Floats) -> Floats:
    """Of each column's known values. NaN sorts last."""
    known, ordered, columns = np.isfinite(values).sum(axis=0), np.sort(values, axis=0), range(values.shape[1])
    return (ordered[(known - 1) // 2, columns] + ordered[known // 2, columns]) / 2


def settled_from(levels: Floats) -> int:
    """The first reading after a run-in that fell, or 0."""
    lowest = int(np.argmax(np.append(~(np.diff(levels) < 0), True)))
    if not len(levels) or not levels[0] >= RUN_IN_FALL * levels[lowest] > 0:
        return 0
    return int(np.argmax(levels <= (1 + RISE) * levels[lowest]))


def _representative(rows: Integers, levels: Floats) -> Integers:
    """The rows that show the normal: no stop among the first few, which had no normal to tell it by, and no run-in."""
    running = ~(levels < STOPPED_SHARE * _median(levels[:, None])[0])
    rows, levels = rows[running], levels[running]
    start = settled_from(levels)
    return rows[start:] if len(rows) - start >= NORMAL_READINGS else rows


def watch(history: History, indicator: str | None = None, *, falls: bool = False) -> Watch:
    """Follow one indicator, or else all. With `falls`, a fall counts as a rise does."""
    names = [indicator] if indicator else [str(name) for name in history.indicators]
    # A peak follows single knocks, and the kurtosis already tells of impacts.
    columns = [name for name in names if name != "peak" and not COUNTER.search(name)] or names
    levels = [name for name in columns if name.casefold() == LEVEL] or columns * (len(columns) == 1)
    level = levels[0] if levels and not falls else None
    count, values = len(history), history.indicators[columns].to_numpy(np.float64)
    speed_group = _speed_groups([reading.rpm for reading in history.comparable])
    health, leader = np.full(count, np.nan), np.full(count, NONE)
    stopped, onset = np.zeros(count, dtype=np.bool_), np.full(count, NONE)
    usable = np.isfinite(values).any(axis=1)
    for number in np.unique(speed_group[usable]):
        rows = np.flatnonzero(usable & (speed_group == number))
        alarm = _Alarm(history.times[rows], values[rows], columns, level, falls)
        health[rows], leader[rows], stopped[rows] = alarm.health, alarm.leader, alarm.stopped
        # An alarm at one speed stands while the machine runs at another, or not at all.
        held = np.repeat(np.where(alarm.onset == NONE, NONE, rows[alarm.onset]), np.diff(rows, append=count))
        onset[rows[0] :] = _earlier(onset[rows[0] :], held)
    onset, faults = _with_faults(history, usable & ~stopped, onset)
    return Watch(tuple(columns), health, leader, stopped, speed_group, onset, faults)


def _earlier(one: Integers, other: Integers) -> Integers:
    return np.where((one == NONE) | (other == NONE), np.maximum(one, other), np.minimum(one, other))


def _speed_groups(speeds: Sequence[float | None]) -> Integers:
    """Each reading joins the first speed met that is near its own. One without a speed runs as the last did."""
    anchors: list[float] = []
    groups, group, last = [], 0, None
    for rpm in speeds:
        if rpm and rpm != last:
            near = (at for at, anchor in enumerate(anchors) if abs(rpm / anchor - 1) <= SAME_SPEED)
            group, last = next(near, len(anchors)), rpm
            anchors += [rpm] * (group == len(anchors))
        groups.append(group)
    return np.array(groups, dtype=np.int64)


class _Alarm:
    """Runs over the readings of one speed. The normal is not learned while an alarm stands.

    A collapse of the column `level` is a stopped machine.
    """

    def __init__(
        self, times: Floats, values: Floats, columns: Sequence[str], level: str | None, falls: bool
    ) -> None:
        count = len(values)
        self._rises = np.array([BAND_RISE if BAND.search(name) else RISE for name in columns])
        self._overall = np.array([name in (level, VELOCITY) for name in columns]) & (level in columns)
        self._bands = np.array([name.endswith("_hz") for name in columns])
        self._amplitudes = np.array([bool(AMPLITUDE.search(name)) for name in columns])
        self.health, self.leader = np.full(count, np.nan), np.full(count, NONE)
        self.stopped, self.onset = np.zeros(count, dtype=np.bool_), np.full(count, NONE)
        self._began, self._high, self._calm, self._rising_since = NONE, 0, 0, NONE
        at = columns.index(level) if level in columns else None
        start = NORMAL_READINGS
        while start < count:
            block = slice(start, min(start + max(1, int(RELEARN * start)), count))
            if self._began == NONE:
                past = np.flatnonzero(~self.stopped[:start] & (self.onset[:start] == NONE))
                if at is not None and self._amplitudes[at]:
                    past = _representative(past, values[past, at])
                normal, threshold = self._normal(times[past], values[past])
            change = (values[block] - normal) / threshold
            excess = np.nan_to_num(np.abs(change) if falls else change, nan=-np.inf)
            top = excess.max(axis=1)
            self.health[block] = np.where(top == -np.inf, np.nan, top.clip(0))
            self.leader[block] = excess.argmax(axis=1)
            if at is not None and (self._amplitudes[at] or normal[at] > threshold[at]):
                self.stopped[block] = values[block, at] < STOPPED_SHARE * normal[at]
            for row in range(block.start, block.stop):
                if not self.stopped[row]:
                    self._step(row, float(self.health[row]))
                self.onset[row] = self._began
            start = block.stop

    def _normal(self, times: Floats, values: Floats) -> tuple[Floats, Floats]:
        """The level of the first half, which a slow rise has not yet moved, and how far over it a rise begins."""
        early = values[: max(NORMAL_READINGS, len(values) // 2)]
        if len(values) < NORMAL_READINGS:
            return _median(early), np.full(values.shape[1], np.nan)
        normal, noise = _median(early), scatter(times, values)
        least = self._rises * np.abs(normal) * np.interp(len(values), RUN_IN_READINGS, (2, 1))
        if len(early) >= SPREAD_READINGS:
            spread = SPREADS * np.fmax(MAD_TO_DEVIATION * _median(np.abs(early - normal)), noise)
            least = np.where(self._amplitudes | (spread == 0), least, np.minimum(least, spread))
        followed = max(int(np.isfinite(normal).sum()), 1)
        deviations = max(DEVIATIONS, float(stdtrit(len(values) - 1, 1 - CHANCE / followed)))
        threshold = np.maximum(least, deviations * noise)
        if len(values) < RUN_IN_READINGS[0] and np.isfinite(normal[self._overall]).any():
            threshold[~self._overall] *= RUN_IN_CAUTION
            threshold[self._bands] = np.nan
        # A column that has only ever been 0 has no scale to judge a rise by.
        return normal, np.where(threshold > 0, threshold, np.nan)

    def _step(self, row: int, health: float) -> None:
        self._high = self._high + 1 if health > 1 else 0
        self._calm = self._calm + 1 if health < CALM else max(self._calm - 2, 0)
        if self._high >= persistence(row):
            self._calm = 0
        if self._high == 1:
            self._rising_since = row
        if self._began == NONE and self._high >= persistence(row):
            self._began = self._rising_since
        elif self._began != NONE and self._calm >= RELEASE * persistence(row):
            self._began = NONE


def _with_faults(history: History, running: Booleans, risen: Integers) -> tuple[Integers, list[str | None]]:
    """A fault that the checks name again and again is an alarm too. An alarm names its most frequent fault."""
    onsets, faults = [], []
    named: list[tuple[int, str | None]] = []
    tally: Counter[str] = Counter()
    began, silent, onset = NONE, RELEASE, NONE
    rows = zip(history.comparable, running, risen.tolist(), strict=True)
    for row, (reading, runs, rose) in enumerate(rows):
        if runs:
            named.append((row, reading.fault))
            silent = 0 if reading.fault else silent + 1
            if reading.fault and began == NONE:
                window = persistence(len(named)) + 1
                alike = [at for at, fault in named[-window:] if fault == reading.fault]
                began = alike[0] if len(alike) >= max(2, window // 2) else NONE
            elif began != NONE and silent >= RELEASE * persistence(len(named)):
                began = NONE
        standing = [at for at in (began, rose) if at != NONE]
        if not standing:
            onset = NONE
        elif onset == NONE:
            onset = min(standing)
            tally = Counter(fault for past in history.comparable[onset:row] if (fault := past.fault))
        if onset != NONE and runs and reading.fault:
            tally[reading.fault] += 1
        onsets.append(onset)
        faults.append(tally.most_common(1)[0][0] if onset != NONE and tally else None)
    return np.array(onsets, dtype=np.int64), faults
