"""LabVIEW measurement files: segments of delimited text, each of which may have a block of settings above it.

The lvm_read package is not used, since by default it unpickles a file that lies beside the data.
"""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from shaftwise.core.arrays import Floats
from shaftwise.core.errors import ShaftwiseError
from shaftwise.io.contents import Contents, not_a_waveform
from shaftwise.io.formats.delimited import lines_of
from shaftwise.io.limits import check_channels
from shaftwise.io.names import fold, plain_unit, split_unit
from shaftwise.io.tables.body import gather
from shaftwise.io.tables.numbers import is_number, parse_number, parse_numbers
from shaftwise.io.tables.table import Column
from shaftwise.io.text import all_bytes, decode
from shaftwise.io.timebase import Timebase, find_timebase, rate_of, segment_gaps
from shaftwise.recording import Channel

SIGNATURE = "LabVIEW Measurement"
X_VALUE = "X_Value"
# X values, and Delta_X where it has no exponent, are rounded to six decimals.
ROUNDING = 0.5e-6
_MOMENT = re.compile(r"(\d{4})/(\d\d)/(\d\d) (\d\d?):(\d\d):(\d\d(?:[.,]\d+)?)")


@dataclass
class _Segment:
    """`start` counts the rows of data before it. Its settings have a cell for each column."""

    start: int
    settings: dict[str, list[str]] = field(default_factory=dict)

    def cell(self, key: str, position: int) -> str:
        """The text of the setting `key` in the column at `position`, or ""."""
        return "".join(self.settings.get(key, [])[position : position + 1]).strip()

    def setting(self, key: str, position: int) -> str:
        """That of the column or, where it has none, of the nearest before it."""
        return next(filter(None, (self.cell(key, at) for at in range(position, 0, -1))), "")

    def number(self, key: str, position: int) -> float:
        """The setting as a number, or NaN."""
        value = parse_number(self.setting(key, position).replace(",", "."), ".")
        return np.nan if value is None else value

    def clock(self, position: int) -> float:
        """Its date and time, in seconds since 2000, which a float holds to a tenth of a microsecond."""
        if not (found := _MOMENT.match(f"{self.setting('Date', position)} {self.setting('Time', position)}")):
            return np.nan
        days = np.datetime64("-".join(found.groups()[:3])) - np.datetime64("2000-01-01")
        hours = 24 * int(days.astype(np.int64)) + int(found[4])
        return 3600 * hours + 60 * int(found[5]) + float(found[6].replace(",", "."))


def _data(
    path: Path, rows: Iterator[list[str]], names: Sequence[str], segments: list[_Segment]
) -> Iterator[Sequence[str]]:
    """The rows of every segment. The settings between them go to `segments`."""
    count = 0
    for row in rows:
        first = row[0].strip() if row else ""
        if first == X_VALUE and row[: len(names)] != names:
            raise ShaftwiseError(
                f"{path} has segments with different channels. Save each to a file of its own."
            )
        if first and not is_number(first):
            if segments[-1].start < count:
                segments.append(_Segment(count))
            segments[-1].settings[first] = row
        elif any(cell.strip() for cell in row[: len(names)]):
            count += 1
            yield row[: len(names)]


def _timebase(
    path: Path, segments: Sequence[_Segment], position: int, stamps: Floats, starts: Sequence[int]
) -> Timebase:
    """A channel's rate and gaps. Its segments begin at the samples `starts`, and `stamps` are its X values, if any."""
    steps = np.array([segment.number("Delta_X", position) for segment in segments])
    if np.any(np.abs(steps - steps[0]) > 2 * ROUNDING):
        raise ShaftwiseError(
            f"{path} has segments at different sample rates. Save each to a file of its own."
        )
    timebase = find_timebase(stamps, 1.0) if len(stamps) > 1 else Timebase()
    # The X column is more exact than Delta_X, which is 1 where LabVIEW was not told.
    rounded = not (timebase.rate or timebase.fault or steps[0] == 1)
    timebase = replace(timebase, rate=rate_of(steps[0])) if rounded else timebase
    if len(segments) == 1 or not timebase.rate:
        return timebase
    six_decimals = rounded and "e" not in fold(segments[0].setting("Delta_X", position))
    doubt = 2 * ROUNDING * timebase.rate if six_decimals else 0.0
    coarse = not any(re.search("[.,]", segment.setting("Time", position)) for segment in segments)
    clocks = np.array([segment.clock(position) for segment in segments])
    offsets = (
        stamps[starts] if len(stamps) else np.array([segment.number("X0", position) for segment in segments])
    )
    # Either may stand still, or begin anew in each segment, while the other tells the time.
    moving = [
        (times, slack) for times, slack in ((clocks, float(coarse)), (offsets, 0.0)) if np.ptp(times) > 0
    ]
    found = [
        gap
        for times, slack in moving or [(offsets, 0.0)]
        for gap in segment_gaps(starts, times, timebase.rate, slack, doubt)
    ]
    joints = set(starts)
    within = [gap for gap in timebase.gaps if gap.index not in joints]
    gaps = {gap.index: gap for gap in (*found[::-1], *within)}
    return replace(timebase, gaps=tuple(gaps[index] for index in sorted(gaps)))


def read(path: Path) -> Contents:
    """The file's channels with their segments joined. Time that is lost between two segments is a gap."""
    text = decode(all_bytes(path), path)[0]
    if not text.startswith(SIGNATURE):
        raise ShaftwiseError(
            f"{path} has no LabVIEW header. If it is a plain table, give it the extension .txt."
        )
    separator = "," if "Separator,Comma" in text[:1000] else "\t"
    rows = csv.reader(lines_of(path, text), delimiter=separator, quoting=csv.QUOTE_NONE)
    segments = [first := _Segment(0)]
    for names in rows:
        if names[:1] == [X_VALUE]:
            break
        first.settings[names[0] if names else ""] = names
    else:
        raise ShaftwiseError(f"{path} ends before its row of channel names. Copy or export it again.")
    while fold(names[-1]) in ("", "comment"):
        names.pop()
    check_channels(path, len(names))
    if fold(first.setting("X_Dimension", 1)) == "frequency":
        raise not_a_waveform(path, "a spectrum")
    body = gather(str(path), _data(path, rows, names, segments), [Column(name, "number") for name in names])
    segments = [segment for segment in segments if segment.start < len(body.cells[0])] or [first]
    # Old writers name no decimal mark; LabVIEW never groups thousands.
    comma = any("," in (cell or "") for cells in body.cells for cell in cells[:100].to_pylist())
    channels, stamps, fault = [], np.zeros(0), None
    for position, (name, cells) in enumerate(zip(names, body.cells, strict=True)):
        values, filled = parse_numbers(cells, "," if comma else ".")[0], np.asarray(cells.is_valid())
        if name == X_VALUE:
            stamps = values if filled.any() else np.zeros(0)
            continue
        # A channel that is slower than the others ends early in each segment.
        parts = np.split(filled, [segment.start for segment in segments[1:]])
        lengths = [len(np.trim_zeros(part, "b")) for part in parts]
        kept = np.concatenate(
            [np.arange(len(part)) < length for part, length in zip(parts, lengths, strict=True)]
        )
        own = [segment for segment, length in zip(segments, lengths, strict=True) if length] or [first]
        starts = np.cumsum([0, *filter(None, lengths)])[:-1].tolist()
        timebase = _timebase(path, own, position, stamps[kept] if len(stamps) else stamps, starts)
        fault = fault or timebase.fault
        unit = plain_unit(first.cell("Y_Unit_Label", position)) or split_unit(name)[1]
        channels.append(Channel(name.strip(), values[kept], timebase.rate, unit, gaps=timebase.gaps))
    return Contents(
        tuple(channels), notices=body.notices, no_rate="has no X values or time step", stamp_fault=fault
    )
