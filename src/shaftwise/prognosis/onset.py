"""When a specimen left its own normal, and when it came back. Each reading is judged by those before it alone."""

import math
from bisect import bisect_right

import numpy as np

from shaftwise.core.arrays import Floats
from shaftwise.prognosis.followed import Followed
from shaftwise.prognosis.normal import NORMAL_READINGS, RISE, RUN_IN_READINGS, Normal, Normals

# Until a part has run in, no band counts, and any indicator but the overall level must rise this many times as far.
RUN_IN_CAUTION = 3.0
# A level that falls from the first reading on, by this factor in all, was running in.
RUN_IN_FALL = 1.5
# Damage does not heal, though it may run smoother for a while. An alarm ends only after this many times
# the readings that raise one have been back within this share of the threshold.
RELEASE, CALM = 4, 0.7
# It ends sooner if it falls within two readings to this share of its height, as after a repair or an upset.
SUDDEN_FALL = 0.5
# That was a repair if the rise had lasted so many times the readings that raise an alarm, and come to so many times
# both the threshold and the normal level.
REPAIR_LENGTH, REPAIR_HEIGHT = 2, 1.6
# A new part may run louder than the old, up to that height, if it is at most this share of the level that it ended.
RENEWED = 0.5
# A level that has fallen back suddenly so many times is switched, and does not wear.
MODE_RETURNS = 2
# A new part has its own normal once it has given so many sound readings. Until then the old part's serves.
OWN_NORMAL = 20
# While an alarm stands, a level under this share of its normal is a sensor that has come loose, and no recovery.
LOOSE = 0.55
# Readings that wander together must stay high up to so many times as long, unless they are this far out.
LONGEST_WANDER, PLAINLY_HIGH = 4.0, 2.0
# Readings over the threshold are knocks while they are under this share of all.
KNOCK_SHARE = 0.2
# The normal is learned again whenever the history has grown by this share, which keeps the cost linear.
RELEARN = 0.2
NONE = -1


def persistence(count: int) -> int:
    """The readings in a row that make an alarm. If a third of all readings are knocks, chance runs get this long."""
    return max(2, math.ceil(math.log(max(count, 1), 3)))


def settled_from(levels: Floats) -> int:
    """The first reading after a run-in that fell, or 0."""
    lowest = int(np.argmax(np.append(~(np.diff(levels) < 0), True)))
    if not len(levels) or not levels[0] >= RUN_IN_FALL * levels[lowest] > 0:
        return 0
    return int(np.argmax(levels <= (1 + RISE) * levels[lowest]))


class Rises:
    """How each reading stands against the normal, which is not learned from while an alarm stands.

    Attributes
    ----------
    health, growth
        Of the indicator that is the `leader`: 0 at the normal and 1 at the threshold; and its rise in units of the
        least that counts. NaN while there is no normal.
    onset
        The reading at which the standing alarm began, or NONE.
    loose
        Whether the level has collapsed while an alarm stands.
    since, repaired
        The first reading after the last start or sudden recovery; and that after the last repair, or NONE.
    """

    def __init__(self, times: Floats, followed: Followed, normals: Normals) -> None:
        normals.start()
        self._learned = normals
        count, self._times, self._followed = len(times), times, followed
        self.health, self.growth = np.full(count, np.nan), np.full(count, np.nan)
        self.leader, self.onset, self.repaired = (np.full(count, NONE) for _ in range(3))
        self.since, self.loose = np.zeros(count, dtype=np.int64), np.zeros(count, dtype=np.bool_)
        self._running = np.isfinite(followed.values).any(axis=1) & ~followed.stopped
        self._normals, self._learned_at = list[Normal | None](), list[int]()
        self._first = self._since = self._high = self._calm = self._seen = self._taught = self._length = (
            self._back
        ) = 0
        self._began = self._repaired = self._rising_since = self._fell_at = NONE
        self._recent, self._peak, self._louder, self._returns = [0.0, 0.0], 0.0, 0.0, 0
        self._levels: list[tuple[int, float]] = []
        self._modes = np.zeros(count, dtype=np.bool_)
        starts, row = np.flatnonzero(followed.started), 0
        while row < count:
            if followed.started[row]:
                self._first = self._since = row
                self._began, self._high, self._seen = NONE, 0, 0
            following = starts[starts > row][:1].tolist() or [count]
            # Readings of a standstill teach nothing, and so do not count toward the next lesson.
            ahead = np.flatnonzero(self._running[row : following[0]])
            step = max(1, int(RELEARN * self._seen))
            end = row + int(ahead[step]) if len(ahead) > step else following[0]
            row = self._judge(slice(row, end))

    def normal_at(self, row: int) -> Normal | None:
        """The normal that this reading was judged by."""
        return self._normals[bisect_right(self._learned_at, row) - 1]

    def _learn(self, row: int) -> tuple[Normal | None, int]:
        followed, before = self._followed, slice(self._first, row)
        past = self._first + np.flatnonzero(
            self._running[before] & ((self.onset[before] == NONE) | self._modes[before])
        )
        # A knock is no part of the normal, but a machine that is often so high has that much scatter.
        high = (self.health[past] > 1) & ~self._modes[past]
        past = past[~high] if high.sum() < max(KNOCK_SHARE * len(past), persistence(len(past))) else past
        past = (
            own if self._repaired != NONE and len(own := past[past >= self._repaired]) >= OWN_NORMAL else past
        )
        if followed.overall.any() and len(past):
            level = followed.values[past[: RUN_IN_READINGS[1]], followed.overall.argmax()]
            settled = past[settled_from(np.exp(level)) :]
            past = settled if len(settled) >= NORMAL_READINGS else past
        if len(past) < NORMAL_READINGS:
            return None, len(past)
        return self._learned.of(
            self._times[past], followed.values[past], followed.operating[past], followed.columns
        ), len(past)

    def _judge(self, block: slice) -> int:
        """Gives the first reading that is left to judge."""
        followed = self._followed
        if self._began == NONE:
            normal, self._taught = self._learn(block.start) if self._seen else (None, 0)
            self._normals.append(normal)
            self._learned_at.append(block.start)
        wander, low = np.ones(block.stop - block.start), np.zeros(block.stop - block.start, dtype=np.bool_)
        louder = np.full(len(low), np.inf)
        if normal := self._normals[-1]:
            expected, threshold = normal.at(followed.operating[block])
            if self._taught < RUN_IN_READINGS[0] and followed.overall.any():
                minor = ~followed.overall & followed.columns.logged
                threshold[:, minor] = np.log1p(RUN_IN_CAUTION * np.expm1(threshold[:, minor]))
                threshold[:, [name.endswith("_hz") for name in followed.names]] = np.nan
            change = followed.values[block] - expected
            # The last digits of a product of matrices depend on how many readings it is of.
            excess = np.nan_to_num((change / threshold).round(9), nan=-np.inf, neginf=-np.inf)
            self.leader[block] = leader = excess.argmax(axis=1)
            self.health[block] = np.where((top := excess.max(axis=1)) == -np.inf, np.nan, top.clip(0))
            with np.errstate(divide="ignore", invalid="ignore"):
                self.growth[block] = change[np.arange(len(leader)), leader] / normal.least[leader]
            wander = normal.wander[leader].clip(1, LONGEST_WANDER)
            if followed.overall.any():
                louder = np.exp(np.fmax.reduce(change[:, followed.overall], axis=1))
            under = change + threshold - normal.least
            low = np.fmax.reduce(under[:, followed.overall], axis=1, initial=np.nan) < math.log(LOOSE)
        spoiled = np.count_nonzero(followed.faults[block], axis=1)
        for at, row in enumerate(range(block.start, block.stop)):
            renewed = False
            if self._running[row]:
                self._seen += 1
                self.loose[row] = self._began != NONE and low[at]
                health = float(self.health[row])
                # What a dead indicator would have shown is not known, so the others can raise an alarm and end none.
                blind = spoiled[at] or (self._began != NONE and followed.warming[row])
                if health > 1 or not (self.loose[row] or blind or math.isnan(health)):
                    self._step(row, health, float(wander[at]))
                    self._louder = max(self._louder, louder[at]) if self._began != NONE else 0
                    renewed = self._renew(row, float(louder[at]))
            self.onset[row], self.since[row], self.repaired[row] = self._began, self._since, self._repaired
            if renewed:
                return row + 1
        return block.stop

    def _renew(self, row: int, louder: float) -> bool:
        """Begin anew if a high level has dropped at once to one that holds, though that is over the old normal."""
        if self._began == NONE:
            self._levels = []
            return False
        count = REPAIR_LENGTH * persistence(self._seen)
        self._levels = [*self._levels[1 - 2 * count :], (row, louder)]
        rows, levels = zip(*self._levels, strict=True)
        if len(rows) < 2 * count or max(levels[count:]) > min(REPAIR_HEIGHT, RENEWED * min(levels[:count])):
            return False
        self._modes[rows[count] : row + 1] = True
        self._first = self._since = self._repaired = rows[count]
        self._began, self._high, self._seen, self.health[row] = NONE, 0, count, 0
        return True

    def _step(self, row: int, health: float, wander: float) -> None:
        needed = persistence(self._seen)
        self._high = self._high + 1 if health > 1 else 0
        self._calm = (
            0 if self._high >= needed else self._calm + 1 if health < CALM else max(self._calm - 2, 0)
        )
        if self._high == 1:
            self._rising_since = row
        if self._began == NONE:
            if self._high >= needed * (wander if health < PLAINLY_HIGH else 1):
                self._began, self._fell_at, self._returns = self._rising_since, NONE, 0
                self._length, self._peak = self._high, health
        elif health > 1:
            self._fell_at, self._length, self._peak = NONE, self._length + 1, max(self._peak, health)
        elif self._fell_at != NONE:
            self._back += 1
        elif health <= SUDDEN_FALL * max(self._recent) > SUDDEN_FALL:
            self._fell_at, self._back, self._returns = row, 1, self._returns + 1
        if self._began != NONE and self._fell_at != NONE:
            self._after_fall(row, needed)
        if self._began != NONE and self._calm >= RELEASE * needed:
            self._began = NONE
        self._recent = [self._recent[1], health]

    def _after_fall(self, row: int, needed: int) -> None:
        """A level that keeps coming back is another mode of running, if the normal was too young to have seen it."""
        if self._returns >= MODE_RETURNS and self._taught < RUN_IN_READINGS[1]:
            self._modes[self._began : row], self._began = True, NONE
        elif self._back > needed:
            if self._length >= REPAIR_LENGTH * needed and min(self._peak, self._louder) >= REPAIR_HEIGHT:
                self._repaired = self._fell_at
            self._began, self._since = NONE, self._fell_at
