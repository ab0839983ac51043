"""A chart as data. Any layer may make one, and only the report draws it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from shaftwise.core.arrays import Floats


@dataclass(frozen=True, eq=False)
class Trace:
    """For `bars`, `x` names each bar and `y` is its length. For a `box`, `x` names the group of each value."""

    name: str
    x: Floats | Sequence[str]
    y: Floats
    kind: Literal["line", "dotted", "points", "bars", "box"] = "line"


@dataclass(frozen=True, eq=False)
class Chart:
    """Traces on common axes. A label holds its axis's unit."""

    title: str
    x_label: str
    y_label: str
    series: tuple[Trace, ...]
    log_y: bool = False
    y_range: tuple[float, float] | None = None
