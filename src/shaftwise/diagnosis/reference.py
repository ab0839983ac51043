"""The readings that a recording is compared with: a baseline that the user gave, or sound earlier visits."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from shaftwise.core.arrays import Floats
from shaftwise.diagnosis.normal import Columns, Normal, column_medians
from shaftwise.diagnosis.reading import ChannelReading, Reading, operating_numbers
from shaftwise.diagnosis.roles import is_weather
from shaftwise.results.faults import CHANGED

# Speeds, and loads, within these shares of one another are alike.
SPEED_MATCH = 0.1
LOAD_MATCH = 0.15
LOAD = "load"
# The first so many sound visits at an operating point are its reference, so that slow growth cannot move it.
REFERENCE_READINGS = 10
# Of all operating points together.
MOST_KEPT = 80


def like_speeds(one: Reading, other: Reading) -> bool:
    """Whether nothing says that they ran at different speeds."""
    return not (one.rpm and other.rpm) or math.isclose(one.rpm, other.rpm, rel_tol=SPEED_MATCH)


def like_loads(one: Reading, other: Reading) -> bool | None:
    """Whether their loads are alike, or None if either is not known."""
    first, second = one.operating.get(LOAD), other.operating.get(LOAD)
    if first is None or second is None:
        return None
    if isinstance(first, str) or isinstance(second, str):
        return first == second
    return math.isclose(first, second, rel_tol=LOAD_MATCH)


def ran_alike(one: Reading, other: Reading) -> bool:
    """Whether nothing says that they ran at different speeds or loads."""
    return like_speeds(one, other) and like_loads(one, other) is not False


class Growth(NamedTuple):
    """Of one value, which is `usual` in the reference. All are NaN where that lacks it.

    Attributes
    ----------
    ratio, allowed
        The value over the usual one, and the ratio that a sound machine may reach at this operating point.
    allowance
        The factor of `allowed` that is there for another speed or load.
    clear
        Whether it stands clear of the highest that any of the readings had.
    """

    usual: float = math.nan
    ratio: float = math.nan
    allowed: float = math.nan
    allowance: float = math.nan
    clear: bool = False


@dataclass(frozen=True, eq=False)
class Reference:
    """The `earlier` readings, oldest first, that the `present` one is compared with.

    `vouched` says that the user gave them as healthy. They are not `sound` if the point has never been without a fault.
    """

    present: Reading
    earlier: Sequence[Reading]
    vouched: bool = False
    sound: bool = True

    @property
    def alike(self) -> bool:
        """Whether any of them ran at the present speed and load."""
        return any(ran_alike(reading, self.present) for reading in self.earlier)

    @property
    def like_load(self) -> bool | None:
        """Whether they ran at the present load, or None if that is not known."""
        return like_loads(self.earlier[0], self.present)

    @cached_property
    def _operating(self) -> Floats:
        """The speed and the other operating columns of each, and last of the present reading."""
        readings = [*self.earlier, self.present]
        names = [name for name in self.present.operating if not is_weather(name)]
        columns = [operating_numbers([reading.operating.get(name) for reading in readings]) for name in names]
        table = np.array([[reading.rpm or math.nan for reading in readings], *columns]).T
        return np.where(np.isnan(table), table[-1], table)

    def channel(self, earlier: Reading, name: str | None) -> ChannelReading | None:
        """An earlier reading's channel of that name or, if the collector has renamed them, in that position."""
        now, then = (
            reading.measured.channels if reading.measured else () for reading in (self.present, earlier)
        )
        if not (own := next((channel for channel in now if channel.name == name), None)):
            return None
        found = next((channel for channel in then if channel.name == name), None)
        if not found and len(then) == len(now) and not {ch.name for ch in then} & {ch.name for ch in now}:
            found = then[now.index(own)]
        return found if found and (found.quantity, found.unit) == (own.quantity, own.unit) else None

    def growths(
        self,
        values: ArrayLike,
        measure: Callable[[Reading], ArrayLike],
        *,
        amplitudes: ArrayLike = True,
        least: ArrayLike = CHANGED,
    ) -> list[Growth]:
        """Of positive `values`, whose like `measure` takes from an earlier reading, with NaN for what that lacks.

        `amplitudes` marks those that grow with the speed, and `least` is the least ratio that counts for each.
        """
        now, before = np.asarray(values, dtype=np.float64), np.array([measure(one) for one in self.earlier])
        if not len(now):
            return []
        logs, never = np.log(before.clip(1e-30)), np.zeros(len(now), dtype=np.bool_)
        speeds = np.arange(self._operating.shape[1]) == 0
        rises = np.broadcast_to(least, len(now)) - 1.0
        columns = Columns(~never, never | np.asarray(amplitudes), never, never, rises, speeds, math.nan)
        normal = Normal(
            np.arange(len(logs), dtype=np.float64), logs, self._operating[:-1], columns, run_in=False
        )
        (level,), (threshold,), _ = normal.at(self._operating[-1:])
        usual = column_medians(logs[: max(3, len(logs) // 2)])
        allowed = np.maximum(level + threshold - usual, normal.least)
        allowance = (allowed - normal.threshold).clip(0)
        clear = now >= math.sqrt(CHANGED) * np.fmax.reduce(before, axis=0)
        table = zip(np.exp(usual), now / np.exp(usual), np.exp(allowed), np.exp(allowance), strict=True)
        return [Growth(*map(float, row), bool(high)) for row, high in zip(table, clear, strict=True)]  # type: ignore[call-arg, arg-type]


class SoundVisits:
    """Which of a point's `readings` may serve as its reference. Offer each in turn to `add`."""

    def __init__(self, readings: Sequence[Reading]) -> None:
        self._readings = readings
        self._kept, self._doubted = list[int](), list[int]()
        # Those that serve only for want of a better one, and those of them that had a fault.
        self._provisional, self._faulty = set[int](), set[int]()
        # The speeds and loads that have all the readings that they need. Most of a long history is at these.
        self._full = set[tuple[object, ...]]()

    def rows_for(self, row: int, before: int) -> tuple[list[int], bool]:
        """The rows under `before` that it is compared with, and whether they are sound."""
        present, rows = self._readings[row], [kept for kept in self._kept if kept < before]
        chosen = [kept for kept in rows if ran_alike(self._readings[kept], present)]
        if not chosen:
            rows.sort(key=lambda kept: abs((self._readings[kept].rpm or 0) - (present.rpm or 0)))
            chosen = sorted(rows[:REFERENCE_READINGS])
        return chosen[:REFERENCE_READINGS], self._faulty.isdisjoint(chosen)

    def add(self, row: int, *, faulty: bool, doubted: bool, risen: bool) -> None:
        """A usable reading, at which a fault is open, or which has any other sign, or a sign of growth."""

        def alike(rows: list[int]) -> list[int]:
            return [other for other in rows if ran_alike(self._readings[other], self._readings[row])]

        duty = self._readings[row].rpm, self._readings[row].operating.get(LOAD)
        if duty in self._full:
            return
        kept, joining = alike(self._kept), [row]
        if len(kept) >= REFERENCE_READINGS and not self._provisional.issuperset(kept):
            self._full.add(duty)
            return
        # With nothing at its speed and load to go by, a rise may be that of the operating point.
        if faulty or (risen and kept):
            if not self._kept:
                self._kept, self._provisional, self._faulty = [row], {row}, {row}
            elif not faulty:
                self._doubted = [*self._doubted, row][:REFERENCE_READINGS]
            return
        if kept and self._provisional.issuperset(kept) and (not doubted or self._faulty.intersection(kept)):
            self._kept, kept = [other for other in self._kept if other not in kept], []
        elif kept:
            # A rise belongs to the point's scatter once a later visit has come back from it.
            joining = [*alike(self._doubted), row]
        self._doubted = [other for other in self._doubted if other not in alike(self._doubted)]
        self._provisional |= {row} if doubted else set()
        self._kept = sorted([*self._kept, *joining[: max(REFERENCE_READINGS - len(kept), 0)]])[:MOST_KEPT]
