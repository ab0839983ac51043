"""What is normal for a specimen at each operating point, also between and beyond those that were seen.

The indicators follow the operating point as a Gaussian process: a slope that physics roughly foretells, and smooth
bumps for resonances. Its doubt, which is large far from what was seen, widens the threshold.
"""

import hashlib
import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from shaftwise.core.arrays import Booleans, Floats, Integers

# The fewest readings that give a level and a scatter, and those that show how far it wanders.
NORMAL_READINGS, SPREAD_READINGS = 3, 20
# So many readings, spread evenly, say all that more would.
MOST_READINGS = 1500
# Load and temperature move a sound machine's overall level by less than 2 dB, and one band by less than 3 dB.
RISE, BAND_RISE = 0.25, 0.41
# A new part runs in, and its level may settle upward. A rise must be twice as large until the first of these many
# readings, and less and less so until the second.
RUN_IN_READINGS = (10, 30)
# A rise stands this many standard deviations over the normal. Where few independent readings tell the scatter it
# takes more, so that chance lifts a reading that far on any of the indicators at this rate.
DEVIATIONS, CHANCE = 4.0, 0.005
# On a scale whose zero means nothing, this many times the normal's whole spread is a rise too.
SPREADS = 5.0
# A temperature drifts by some degrees within a day, and by more with the weather. On its first day it may still be
# warming up, and gains less than so many times its range.
DEGREES, WEATHER, WARMING = 5.0, 10.0, 3.0
# Readings that wander together count as no fewer than so many.
FEWEST_INDEPENDENT = 5
# A level that the machine holds for a twentieth of its time is one of its own.
MODE_SHARE = 0.95
MAD_TO_DEVIATION = 1.4826
# For the speed, and for any other operating column, in natural logarithms: the usual slope of a vibration and the doubt
# of it, the width of a resonance, and the step within which points count as one.
SLOPES, SLOPE_DOUBTS, WIDTHS, STEPS = (1.5, 0.3), (1.5, 0.6), (0.05, 0.4), (0.02, 0.1)
# The usual height of a resonance, the difference between two stays at one point, and the scatter of a reading.
BUMP, STAY, READING = 0.2, 0.03, 0.1
MOST_POINTS = 64
# The threshold is widened by so many standard deviations of the doubt.
DOUBTS = 2.5


class Columns(NamedTuple):
    """What is known of the indicators, and of the operating columns.

    A vibration is `logged`, and grows with the speed if it is an `amplitude`. `rises` is the least that counts, as a
    share. `warms` marks the temperatures, and `speeds` the operating columns that are a speed. `day` is in the unit of
    the times, and NaN if that is not known.
    """

    logged: Booleans
    amplitudes: Booleans
    warms: Booleans
    rises: Floats
    speeds: Booleans
    day: float


def column_medians(values: Floats) -> Floats:
    """Of each column's known values. NaN sorts last."""
    known, ordered, columns = (
        np.isfinite(values).sum(axis=0),
        np.sort(values, axis=0),
        np.arange(values.shape[1]),
    )
    return (ordered[(known - 1) // 2, columns] + ordered[known // 2, columns]) / 2


def scatter(times: Floats, values: Floats) -> Floats:
    """The standard deviation of each column about the line through a reading's neighbours: a trend adds nothing."""
    share = ((times[1:-1] - times[:-2]) / (times[2:] - times[:-2]))[:, None]
    off_line = values[1:-1] - (1 - share) * values[:-2] - share * values[2:]
    return MAD_TO_DEVIATION * column_medians(np.abs(off_line) / np.sqrt(1 + share**2 + (1 - share) ** 2))


@dataclass(frozen=True, eq=False)
class _Process:
    """A Gaussian process over the operating `points` that were seen, each with its mean of the indicators."""

    speeds: Integers
    sizes: Floats
    centre: Floats
    points: Floats
    widths: Floats
    inverse: Floats

    def place(self, operating: Floats) -> Floats:
        """Each column as a logarithm that also takes zero, about the usual. One that is not known is the usual."""
        return np.nan_to_num(np.arcsinh(operating / self.sizes) - self.centre).clip(-3, 3)

    def likeness(self, one: Floats, other: Floats) -> Floats:
        apart = (((one[:, None] - other) / self.widths) ** 2).sum(axis=2)
        sloped = one * np.take(SLOPE_DOUBTS, self.speeds) ** 2 @ other.T
        return np.asarray(1 + sloped + BUMP**2 * np.exp(-apart / 2))

    def weights(self, places: Floats) -> tuple[Floats, Floats]:
        """What each seen point tells of each place, and the standard deviation that is left."""
        like = self.likeness(places, self.points)
        weights = like @ self.inverse
        whole = 1 + places**2 @ np.take(SLOPE_DOUBTS, self.speeds) ** 2 + BUMP**2
        return weights, np.sqrt((whole - (weights * like).sum(axis=1)).clip(0))


class Normal:
    """Learned from three or more sound readings: their `times`, indicator `values` and `operating` columns.

    Each point's normal is that of the first half of its readings, which a slow rise has not yet moved.
    `least` is the least rise that counts for each indicator, and `wander` how long its readings hang together.
    """

    def __init__(self, times: Floats, values: Floats, operating: Floats, columns: Columns) -> None:
        count, self._columns = len(values), columns
        rows = np.unique(np.linspace(0, count - 1, min(count, MOST_READINGS)).astype(np.int64))
        times, values, operating = times[rows], values[rows], operating[rows]
        first = np.arange(len(rows)) < max(NORMAL_READINGS, len(rows) // 2)
        self._level = column_medians(values[first])
        self._level = np.where(np.isnan(self._level), column_medians(values), self._level)
        self._scale = np.where(columns.logged, 1, np.abs(self._level))
        self._process: _Process | None = None
        self._effects = np.zeros((0, len(self._level)))
        if operating.shape[1]:
            first = self._follow(times, values, operating)
        off = values - self._expected(operating)[0]
        noise, spread = scatter(times, off), _spread(times[first], off[first])
        spread = np.fmax(spread, noise) if first.sum() >= SPREAD_READINGS else noise
        # A first-order process has this correlation from one reading to the next, and so many to an independent one.
        linked = (1 - np.divide(noise, spread, out=np.ones_like(noise), where=spread > 0) ** 2).clip(0, 0.95)
        self.wander = np.nan_to_num((1 + linked) / (1 - linked), nan=1)
        independent = np.maximum(len(rows) / self.wander, min(len(rows), FEWEST_INDEPENDENT))
        chance = CHANCE / max(int(np.isfinite(self._level).sum()), 1)
        share = columns.rises * np.interp(count, RUN_IN_READINGS, (2, 1))
        self.least = np.where(columns.logged, np.log1p(share), share * self._scale)
        if first.sum() >= SPREAD_READINGS:
            # Only wander that stays within its own spread makes a small step stand out.
            small = ~columns.logged & (spread > 0)
            self.least[small] = np.minimum(self.least, SPREADS * spread)[small]
        self._threshold = np.maximum(
            self.least, np.maximum(DEVIATIONS, stdtrit(independent - 1, 1 - chance)) * spread
        )
        self._threshold = np.fmax(self._threshold, _reach(off) + self.least)
        self._warmest = np.full(len(self._level), -np.inf)
        if columns.warms.any():
            self._warm(values, off, operating, DEVIATIONS * noise, times[-1] - times[0] > columns.day)

    def _follow(self, times: Floats, values: Floats, operating: Floats) -> Booleans:
        """Fits the process, and gives the rows that make the normal."""
        kinds = (~self._columns.speeds).astype(np.int64)
        # A speed is never near zero, and a load often is.
        sizes = np.nan_to_num(np.fmax.reduce(np.abs(operating)), nan=1).clip(1e-9) * np.where(
            kinds, 0.25, 0.01
        )
        centre = np.nan_to_num(column_medians(np.arcsinh(operating / sizes)))
        places = np.nan_to_num(np.arcsinh(operating / sizes) - centre).clip(-3, 3)
        noise = scatter(times, places)
        steps = np.maximum(np.take(STEPS, kinds), np.minimum(2 * noise, np.where(kinds, 1, WIDTHS[0])))
        cells = np.rint(places / steps) @ np.random.default_rng(0).random(len(steps))
        _, met, cell, counts = np.unique(cells, return_index=True, return_inverse=True, return_counts=True)
        order = np.argsort(cell, kind="stable")
        rank = np.empty(len(cell))
        rank[order] = np.arange(len(cell)) - np.repeat(np.cumsum(counts) - counts, counts)
        first = rank < np.maximum(counts[cell] // 2, NORMAL_READINGS)
        members = first & (cell == np.lexsort((met, -counts))[:MOST_POINTS, None])
        points = members @ places / members.sum(axis=1)[:, None]
        widths = np.maximum(np.take(WIDTHS, kinds), 2 * noise * kinds)
        process = _Process(kinds, sizes, centre, points, widths, np.zeros(0))
        own = np.diag(STAY**2 + READING**2 / members.sum(axis=1))
        inverse = np.linalg.inv(process.likeness(points, points) + own)
        self._process = replace(process, inverse=inverse)
        off = values - self._level - self._sloped(places)
        known = np.isfinite(off)
        # One point has its median. Several have their means, which cost no loop; knocks were left out before.
        means = members @ np.where(known, off, 0) / (members @ known.astype(np.float64)).clip(1)
        self._effects = means if len(points) > 1 else np.nan_to_num(column_medians(off[first]))[None]
        # Wear may move the load a little, and must not pass for its effect. Another speed may meet any resonance.
        apart = np.abs(points - np.median(places[: len(places) // 2 + 1], axis=0))
        most = np.where(
            ((apart > steps) & (kinds == 0)).any(axis=1),
            np.inf,
            BUMP + DOUBTS * SLOPE_DOUBTS[1] * apart.sum(axis=1),
        )
        self._effects = np.where(
            self._columns.logged, np.minimum(self._effects, most[:, None]), self._effects
        )
        return np.asarray(first)

    def _sloped(self, places: Floats) -> Floats:
        return np.outer(places @ np.where(self._columns.speeds, *SLOPES), self._columns.amplitudes)

    def _warm(self, values: Floats, off: Floats, operating: Floats, noise: Floats, days: bool) -> None:
        """A temperature warms up, and lags behind the load. Its normal is at least the top of its middle readings."""
        warms = self._columns.warms
        middle = slice(len(values) // 4, max(3 * len(values) // 5, NORMAL_READINGS))
        (_, high), (under, over) = (_deciles(each[middle][:, warms]) for each in (values, off))
        steady = len(values) >= 2 * SPREAD_READINGS
        if self._process:
            places = self._process.place(operating[middle.start :])
            fifths = np.array([column_medians(each) for each in np.array_split(places, min(5, len(places)))])
            steady &= bool((np.ptp(fifths, axis=0) <= 2 * np.take(STEPS, self._process.speeds)).all())
        self.least[warms] = np.maximum(WEATHER if days else DEGREES, 0 if steady else RISE * np.abs(high))
        drift = (1 if days else WARMING) * (over - under)
        self._threshold[warms] = np.maximum(np.maximum(self.least[warms], drift), noise[warms])
        self._warmest[warms] = high

    def _expected(self, operating: Floats) -> tuple[Floats, Floats]:
        if self._process is None:
            return np.broadcast_to(self._level, (len(operating), len(self._level))), np.zeros(len(operating))
        places = self._process.place(operating)
        weights, doubt = self._process.weights(places)
        return self._level + self._sloped(places) + weights @ self._effects, doubt

    def at(self, operating: Floats) -> tuple[Floats, Floats]:
        """For each row of operating columns, each indicator's normal and how far over it a rise begins."""
        expected, doubt = self._expected(operating)
        # The doubt that is left at a point that was seen is part of the least rise.
        novel = np.sqrt((doubt**2 - STAY**2 - READING**2 / NORMAL_READINGS).clip(0))
        threshold = np.hypot(self._threshold, DOUBTS * np.outer(novel, self._scale))
        if self._process:
            # At no more duty than it has seen, only a resonance makes a machine shake more than it has.
            points = self._process.points
            lighter = (
                self._process.place(operating) <= points.max(axis=0) + np.take(STEPS, self._process.speeds)
            ).all(axis=1)
            loudest = self._level + (self._sloped(points) + self._effects).max(axis=0)
            ceiling = np.maximum(
                loudest + np.hypot(self._threshold, DOUBTS * BUMP) - expected, self._threshold
            )
            threshold = np.where(
                np.outer(lighter, self._columns.amplitudes), np.minimum(threshold, ceiling), threshold
            )
        # A column that has only ever been 0 has no scale to judge a rise by.
        return np.maximum(expected, self._warmest), np.where(threshold > 0, threshold, math.nan)


class Normals:
    """Those of one history's last reading, kept for its next: a history that has grown learns only what is new."""

    def __init__(self) -> None:
        self._before, self._now = dict[bytes, Normal](), dict[bytes, Normal]()

    def start(self) -> None:
        """Begin another pass over the history. What the last one did not need is forgotten."""
        self._before, self._now = self._now, {}

    def of(self, times: Floats, values: Floats, operating: Floats, columns: Columns) -> Normal:
        """The `Normal` of these readings."""
        digest = hashlib.blake2b(digest_size=16)
        for part in (times, values, operating, *columns):
            digest.update(np.ascontiguousarray(part, dtype=np.float64).tobytes() + b";")
        key = digest.digest()
        self._now[key] = self._before.get(key) or Normal(times, values, operating, columns)
        return self._now[key]


def _deciles(values: Floats) -> list[Floats]:
    """The first and the last of each column's known values."""
    ordered, known = np.sort(values, axis=0), np.isfinite(values).sum(axis=0)
    return [ordered[np.rint(share * (known - 1)).astype(int), range(len(known))] for share in (0.1, 0.9)]


def _reach(off: Floats) -> Floats:
    """How high each column has often been for two readings in a row, and come back from: another mode of running."""
    back = np.logical_or.accumulate((off <= 0)[::-1], axis=0)[::-1]
    held = np.where(back[1:], np.minimum(off[:-1], off[1:]), 0)
    return np.asarray(np.sort(np.nan_to_num(held), axis=0)[int(MODE_SHARE * (len(held) - 1))])


def _spread(times: Floats, values: Floats) -> Floats:
    """The standard deviation of each column about its straight line: its wander counts, and a trend does not."""
    half = len(times) // 2
    rise = column_medians(values[half:]) - column_medians(values[: max(half, 1)])
    slope = np.nan_to_num(rise) / (np.median(times[half:]) - np.median(times[: max(half, 1)]) or 1)
    off = values - np.outer(times - times[0], slope)
    return MAD_TO_DEVIATION * column_medians(np.abs(off - column_medians(off)))
