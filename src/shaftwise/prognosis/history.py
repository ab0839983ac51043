"""One specimen's readings in time order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from shaftwise.core.arrays import Floats
from shaftwise.core.errors import ShaftwiseError
from shaftwise.core.units import conversion_factor
from shaftwise.prognosis.reading import Reading, is_level

SPANS = {"d": 86400.0, "h": 3600.0, "min": 60.0, "s": 1.0}


@dataclass(frozen=True, eq=False)
class History:
    """`times` rise strictly. If `dated` they are seconds since 1970, and else in the user's own unit."""

    specimen: str
    times: Floats
    readings: Sequence[Reading]
    failed_at: float | None = None
    dated: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "times", np.asarray(self.times, dtype=np.float64))
        if not 0 < len(self.times) == len(self.readings):
            raise ShaftwiseError(f"{self.specimen} needs one or more readings, and a time for each.")
        if not (np.isfinite(self.times).all() and (np.diff(self.times) > 0).all()):
            raise ShaftwiseError(f"The times of {self.specimen} must rise. Sort them, and give each once.")

    def __len__(self) -> int:
        return len(self.times)

    def first(self, count: int) -> Self:
        return replace(self, times=self.times[:count], readings=self.readings[:count])

    @property
    def ages(self) -> Floats:
        return self.times - self.times[0]

    @cached_property
    def unit(self) -> str | None:
        return next((reading.unit for reading in self.readings if reading.indicators), None)

    @cached_property
    def comparable(self) -> list[Reading]:
        """The readings with their levels in the unit of the first."""
        return [in_unit(reading, self.unit) for reading in self.readings]

    @cached_property
    def indicators(self) -> pd.DataFrame:
        """A row for each reading, with NaN for what it lacks."""
        rows = [{} if reading.unusable else dict(reading.indicators) for reading in self.comparable]
        frame = pd.DataFrame(rows, index=range(len(self)), dtype=np.float64)
        return frame.where(np.isfinite(frame))

    def moment(self, time: float) -> float | str:
        """A time as the user wrote it: a number, or ISO 8601."""
        if self.dated:
            return pd.Timestamp(round(time * 1e6), unit="us").isoformat()
        return int(time) if float(time).is_integer() else float(time)


def in_unit(reading: Reading, unit: str | None) -> Reading:
    if reading.unit == unit or not reading.indicators:
        return reading
    try:
        factor = conversion_factor(reading.unit, unit)
    except ShaftwiseError as error:
        return Reading(unusable=f"The unit has changed, and {error}. State the unit of each recording.")
    scaled = {name: value * factor if is_level(name) else value for name, value in reading.indicators.items()}
    return replace(reading, indicators=scaled, unit=unit)


def span_unit(seconds: float) -> str:
    return next((unit for unit, length in SPANS.items() if seconds >= 2 * length), "s")


def span_text(span: float, dated: bool) -> str:
    """
    >>> span_text(9000, dated=True), span_text(12345.6, dated=False)
    ('2.5 h', '12,300')
    """
    unit = span_unit(span) if dated else ""
    return f"{float(f'{span / SPANS.get(unit, 1):.3g}'):,.10g} {unit}".strip()
