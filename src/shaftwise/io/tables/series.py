"""A table's columns, loaded as samples. Titles and footers among the rows are left out, with a notice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from shaftwise.core.arrays import Booleans, Floats
from shaftwise.core.errors import ShaftwiseError, listing
from shaftwise.io.contents import Lazy
from shaftwise.io.tables.dates import joined_moments, parse_moments
from shaftwise.io.tables.numbers import is_ambiguous, number_fault, parse_numbers, to_floats, with_exponents
from shaftwise.io.tables.table import Cells, Column, Table
from shaftwise.io.timebase import BLOCK, elapsed
from shaftwise.recording import Samples

# A few cells of text are slips or overloads. More are numbers in a spelling that is not understood.
FEW_CELLS = 3
MAX_TEXT_SHARE = 0.05
DAY_SECONDS = 86_400


@dataclass(frozen=True, eq=False)
class Series:
    """One column's values: numbers, seconds for dates, or for text the places of its cells in `labels`.

    `position` counts the table's columns from 0. `length` leaves out the empty cells at the end.
    """

    position: int
    column: Column
    values: Samples
    labels: tuple[str, ...] = ()
    length: int | None = None

    @property
    def title(self) -> str:
        """What a message calls the column: its name, or else its position from 1."""
        return self.column.name or str(self.position + 1)

    def holding(self, values: Samples) -> Self:
        """The same column with other values."""
        return replace(self, values=values, length=None)

    def named(self, name: str) -> Self:
        """The same column under another name."""
        return replace(self, column=replace(self.column, name=name))

    def in_unit(self, unit: str | None) -> Self:
        """The column labelled with `unit`, unless it has one. No value is converted."""
        return replace(self, column=replace(self.column, unit=self.column.unit or unit))

    def rows(self, kept: NDArray[Any]) -> Self:
        """The column with only the rows `kept`: a mask, or indices in the order wanted."""
        return self.holding(self.values[:][kept])


def _clock(table: Table, cells: Cells) -> Floats:
    if pa.types.is_duration(cells.type):
        return elapsed(table.name, np.asarray(cells))[:]
    seconds = elapsed(table.name, parse_moments(cells, table.name, only_steps=True))[:]
    # A time of day without a date starts again at midnight.
    midnight = np.abs(np.diff(seconds, prepend=seconds[:1]) + DAY_SECONDS) < 60
    return np.asarray(seconds + DAY_SECONDS * np.cumsum(midnight), dtype=np.float64)


def _text(position: int, column: Column, cells: Cells) -> Series:
    if pa.types.is_nested(cells.type):
        return Series(position, column, np.zeros(len(cells), dtype=np.int32), ("",))
    cells = pc.fill_null(pc.cast(cells, pa.large_string(), safe=False), "")
    labels = pc.unique(cells)
    return Series(position, column, np.asarray(pc.index_in(cells, labels)), tuple(labels.to_pylist()))


def _parsed(table: Table, position: int, cells: Cells) -> tuple[Series, Booleans | None]:
    """The column, and which of its cells are unreadable, if any are."""
    column = table.columns[position]
    if column.kind == "text":
        return _text(position, column, cells), None
    if column.kind == "moment":
        return Series(position, column, _clock(table, cells)), None
    if pa.types.is_floating(cells.type):
        samples = Lazy(table.name, len(cells), lambda start, stop: to_floats(cells[start:stop]))
        return Series(position, column, samples), None
    values, bad = parse_numbers(cells, table.marks)
    if bad.any():
        values, bad = parse_numbers(with_exponents(cells), table.marks)
    return Series(position, column, values), bad if bad.any() else None


def _stray_rows(series: Sequence[Series], bad: dict[int, Booleans], times: Sequence[int]) -> Booleans:
    """Rows that are no samples: those with no time that are not whole either, and text under the last sample."""
    missing = {one.position: np.isnan(one.values[:]) for one in series if one.column.kind != "text"}
    broken = np.logical_or.reduce([rows for at, rows in missing.items() if at not in times])
    worded = bad.get(next(iter(missing)), np.zeros_like(broken))
    if stamped := [rows for at, rows in missing.items() if at in times]:
        # A title may have a number in it, which falls under another pair's time.
        return (np.logical_and.reduce(stamped) | (worded & stamped[0])) & broken
    return np.arange(len(worded)) >= len(np.trim_zeros(~worded, "b"))


def _report_text(table: Table, one: Series, cells: Cells, bad: Booleans, notices: list[str]) -> None:
    row = int(bad.argmax())
    text = cells[row].as_py()
    if is_ambiguous(text) or bad.sum() > max(FEW_CELLS, MAX_TEXT_SHARE * len(bad)):
        raise ShaftwiseError(f"{table.name}, column '{one.title}', row {row + 1}: {number_fault(text)}")
    notices.append(
        f"Column '{one.title}' has text in {bad.sum()} of its rows, first '{text[:40]}' in row {row + 1}. "
        "Those samples are missing."
    )


def _on_disk(table: Table) -> list[Series] | None:
    """The columns where they lie, unless one of text changes, and so may tell sensors apart."""
    assert table.lazy
    found = []
    for position, column in enumerate(table.columns):
        values = table.lazy(position)
        if column.kind != "text":
            samples = elapsed(table.name, values) if column.kind == "moment" else values
            found.append(Series(position, column, samples))
        elif len(set(map(str, [*values[:BLOCK], *values[-1:]]))) > 1:
            return None
        else:
            found.append(Series(position, column, np.zeros(0), tuple(map(str, values[:1]))))
    return found


def load_series(table: Table, times: Sequence[int], notices: list[str]) -> list[Series]:
    """Every column that is not empty. `times` are the positions of those that are named as time."""
    if table.lazy and (found := _on_disk(table)):
        return found
    body = table.load([at for at, column in enumerate(table.columns) if column.kind == "number"])
    notices += body.notices
    filled = {at: cells for at, cells in enumerate(body.cells) if cells.null_count < len(cells)}
    empty = [one.name for at, one in enumerate(table.columns) if one.name and at not in filled]
    if filled and empty:
        notices.append(f"Empty columns were left out: {listing(empty)}.")
    cells = joined_moments(filled, [at for at in filled if table.columns[at].kind == "moment"])
    parsed = [_parsed(table, at, found) for at, found in cells.items()]
    series = [one for one, _ in parsed]
    bad = {one.position: rows for one, rows in parsed if rows is not None}
    written = {at: np.asarray(found.is_valid()) for at, found in cells.items() if found.null_count}
    numeric = [one.position for one in series if one.column.kind != "text"]
    stamped = [at for at in times if at in numeric]
    doubtful = bad or any(at in written or cells[at].type == pa.string() for at in stamped)
    stray = np.zeros(0, dtype=np.bool_)
    if doubtful and len(numeric) > len(stamped):
        stray = _stray_rows(series, bad, stamped)
    if stray.any() and not stray.all():
        notices.append(f"Rows that hold no sample were left out: {listing(np.flatnonzero(stray) + 1)}.")
        series = [one.rows(~stray) for one in series]
        bad = {at: rows & ~stray for at, rows in bad.items()}
        written = {at: rows[~stray] for at, rows in written.items()}
    for one in series:
        if one.position in bad and bad[one.position].any():
            _report_text(table, one, cells[one.position], bad[one.position], notices)
    lengths = {at: len(np.trim_zeros(rows, "b")) for at, rows in written.items()}
    return [replace(one, length=lengths.get(one.position)) for one in series]
