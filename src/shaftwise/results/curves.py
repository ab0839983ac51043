"""A waveform or a spectrum as data. Any layer may make one."""

from dataclasses import dataclass

from shaftwise.core.arrays import Floats


@dataclass(frozen=True)
class Marks:
    """A family of lines to draw over a curve, such as the harmonics of a fault frequency."""

    name: str
    positions: tuple[float, ...]
    found: bool = False


@dataclass(frozen=True, eq=False)
class Curve:
    """A waveform or a spectrum to draw, with `marks` at places on its x axis. A label holds its axis's unit."""

    title: str
    x_label: str
    y_label: str
    x: Floats
    y: Floats
    marks: tuple[Marks, ...] = ()
