"""Cells to dates and times. Day and month are told apart by the column as a whole, or not at all."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from shaftwise.core.errors import ShaftwiseError
from shaftwise.io.tables.numbers import to_floats
from shaftwise.io.tables.table import Cells

Moments = NDArray[np.datetime64]

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)|"
    rf"\d\d?\.?[- /]?{_MONTH}[- /,]*(?:\d{{4}}|\d\d)|{_MONTH} \d\d?,? \d{{4}}|\d{{4}}-{_MONTH}-\d\d?"
)
_MOMENT = (
    rf"(?i)^(?P<date>{_DATE})?(?:(?:^|[T_, ]+)(?P<hour>\d\d?):(?P<minute>\d\d?)(?::(?P<second>\d\d?))?"
    r"(?:[.,:](?P<fraction>\d+))? ?(?P<half>[ap]m)? ?(?P<zone>z|utc|gmt|[+-]\d\d(?::?\d\d)?)?)?$"
)
_IS_MOMENT = re.compile(_MOMENT, re.ASCII)
# A spreadsheet's date is a midnight.
_MIDNIGHT = r"[T ]00:00:00(?:\.0+)?"
_IS_DAY = re.compile(f"(?i)(?:{_DATE})(?:{_MIDNIGHT})?", re.ASCII)
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)[-/.](\d+)")
_NO_DATE = np.datetime64("1970-01-01", "ns")
_NOT_A_TIME = np.datetime64("NaT", "ns")


def is_moment(text: str) -> bool:
    """Whether the text is a date, a time of day, or both."""
    return bool(text and _IS_MOMENT.match(text))


def joined_moments(cells: Mapping[int, Cells], dated: Sequence[int]) -> dict[int, Cells]:
    """The columns by position, with a column of dates merged into the column of clock times beside it."""
    joined = dict(cells)
    spelled = {
        at: pc.cast(cells[at], pa.string()) for at in dated if not pa.types.is_duration(cells[at].type)
    }
    firsts = {at: "".join(found.drop_null()[:1].to_pylist()) for at, found in spelled.items()}
    dates = [at for at, first in firsts.items() if _IS_DAY.fullmatch(first)]
    clocks = [at for at, first in firsts.items() if (found := _IS_MOMENT.match(first)) and not found["date"]]
    if dates and clocks:
        days = pc.replace_substring_regex(spelled[dates[0]], f"{_MIDNIGHT}$", "")
        joined[clocks[0]] = pc.binary_join_element_wise(days, spelled[clocks[0]], " ")
        del joined[dates[0]]
    return joined


def _days(dates: Sequence[str], day_first: bool) -> Moments:
    def day(text: str) -> np.datetime64:
        if found := _YEAR_LAST.fullmatch(text):
            first, _, second, year = found.groups()
            month, number = (second, first) if day_first else (first, second)
            pattern = "%Y %m %d" if len(year) == 4 else "%y %m %d"
            parsed = pd.to_datetime(f"{year} {month} {number}", format=pattern, errors="coerce")
        else:
            year_first = text[:4].isdigit() and not re.search("[a-zA-Z]", text)
            parsed = pd.to_datetime(text, format="ISO8601" if year_first else "mixed", errors="coerce")
        # Nanoseconds reach only from 1678 to 2261.
        return parsed.as_unit("ns").to_datetime64() if 1678 < parsed.year < 2261 else _NOT_A_TIME

    return np.array([day(text) if text else _NO_DATE for text in dates], dtype="datetime64[ns]")


def _calendar(dates: Sequence[str], place: str, only_steps: bool) -> Moments:
    numeric = [found for text in dates if (found := _YEAR_LAST.fullmatch(text))]
    day_first = any(int(found[1]) > 12 for found in numeric)
    month_first = any(int(found[3]) > 12 for found in numeric)
    remedy = "Write dates as 2024-01-31."
    if day_first and month_first:
        raise ShaftwiseError(f"{place}: some dates have the day first and some the month. {remedy}")
    short = next((found[0] for found in numeric if found[2] == "-" and len(found[4]) == 2), None)
    if short and not only_steps:
        raise ShaftwiseError(f"{place}: in '{short}' the year may be first or last. {remedy}")
    # No country writes the month first with dots.
    unsure = [found[0] for found in numeric if found[2] != "." and int(found[1]) != int(found[3])]
    if day_first or month_first or not unsure:
        return _days(dates, not month_first)
    if not only_steps:
        raise ShaftwiseError(f"{place}: in '{unsure[0]}' the day or the month may be first. {remedy}")
    # A recording that runs over midnight goes on to the next day, not to the next month.
    return min((_days(dates, True), _days(dates, False)), key=lambda days: np.ptp(days.astype(np.int64)))


def _zone_minutes(zone: str | None) -> int:
    digits = re.sub(r"\D", "", zone or "").ljust(4, "0")
    return (-1 if zone and zone[0] == "-" else 1) * (60 * int(digits[:2]) + int(digits[2:]))


def parse_moments(cells: Cells, place: str, *, only_steps: bool = False) -> Moments:
    """Moments in UTC where a zone is given, and NaT for what is no date. A bare time falls on 1970-01-01.

    With `only_steps` the caller wants nothing but differences, so the date need not be certain.
    """
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        return np.asarray(pc.cast(cells, pa.timestamp("ns")))
    cells = pc.cast(cells, pa.string())
    try:
        return np.asarray(pc.cast(cells, pa.timestamp("ns")))
    except pa.ArrowInvalid:
        parts = pc.extract_regex(cells, _MOMENT)
    matched = np.asarray(parts.is_valid())

    def text(name: str) -> Cells:
        return pc.fill_null(pc.struct_field(parts, name), "")

    def number(name: str) -> NDArray[np.int64]:
        return to_floats(pc.utf8_lpad(text(name), 1, "0")).astype(np.int64)

    def distinct(name: str) -> tuple[list[str], NDArray[np.int32]]:
        values = pc.unique(text(name))
        return values.to_pylist(), np.asarray(pc.index_in(text(name), values))

    hour, minute, second = number("hour"), number("minute"), number("second")
    halves, half = distinct("half")
    offsets = np.array([{"am": 0, "pm": 12}.get(name.lower(), -1) for name in halves])[half]
    hour = np.where(offsets < 0, hour, hour % 12 + offsets)
    zones, zone = distinct("zone")
    seconds = 3600 * hour + 60 * (minute - np.array([_zone_minutes(name) for name in zones])[zone]) + second
    # A spreadsheet shows fractions of a second as mm:ss.0.
    no_hours = np.asarray(pc.and_(pc.equal(text("second"), ""), pc.not_equal(text("fraction"), "")))
    seconds = np.where(no_hours, 60 * hour + minute, seconds)
    nanoseconds = to_floats(pc.utf8_rpad(pc.utf8_slice_codeunits(text("fraction"), 0, 9), 9, "0"))
    dates, date = distinct("date")
    used = [name for name in dates if name]
    days = dict(zip(used, _calendar(used, place, only_steps), strict=True))
    moments = np.array([days.get(name, _NO_DATE) for name in dates], dtype="datetime64[ns]")[date]
    moments += (seconds * 10**9 + nanoseconds.astype(np.int64)).astype("timedelta64[ns]")
    return np.where(matched & (minute < 60) & (second <= 60), moments, _NOT_A_TIME)
