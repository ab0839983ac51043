"""A waveform or a spectrum as data. Any layer may make one."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from shaftwise.core.arrays import Floats
from shaftwise.dsp.resampling import extremes


@dataclass(frozen=True)
class Marks:
    """A family of lines to draw over a curve. Its `kind`, a fault or a kind of forcing frequency, gives its colour."""

    name: str
    positions: tuple[float, ...]
    found: bool = False
    kind: str = ""


@dataclass(frozen=True, eq=False)
class Curve:
    """A waveform or a spectrum to draw, with `marks` at places on its x axis. A label holds its axis's unit.

    A curve with `low` is an outline: each point stands for several, of which `y` is the highest and `low` the lowest.
    """

    title: str
    x_label: str
    y_label: str
    x: Floats
    y: Floats
    marks: tuple[Marks, ...] = ()
    low: Floats | None = None

    def between(self, start: float, end: float) -> Self:
        """The points from `start` to `end` on the x axis, and one more on each side."""
        first, last = np.searchsorted(self.x, [start, end])
        part = slice(max(first - 1, 0), last + 1)
        return replace(self, x=self.x[part], y=self.y[part], low=None if self.low is None else self.low[part])

    def within(self, points: int) -> Self:
        """The curve if it has at most that many points, and else its outline, with each top in its true place."""
        if len(self.x) <= points:
            return self
        lowest, highest = extremes(self.y, parts=points // 2)
        low = self.y[lowest] if self.low is None else self.low[extremes(self.low, parts=points // 2)[0]]
        return replace(self, x=self.x[highest], y=self.y[highest], low=low)

    def scaled(self, factor: float) -> Self:
        """The curve with its values times a positive `factor`."""
        return replace(self, y=factor * self.y, low=None if self.low is None else factor * self.low)
