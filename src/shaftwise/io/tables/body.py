"""Rows of text to columns of cells."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shaftwise.core.errors import ShaftwiseError
from shaftwise.io.tables.rows import Row, clean, is_word
from shaftwise.io.tables.table import Body, Cells, Column

# Cells are Python strings only one batch at a time.
BATCH_CELLS = 1 << 16
_SUMMARY = re.compile(r"(grand )?(totals?|sum|summe|gesamt|average|mean):?|```", re.IGNORECASE)


def gather(name: str, rows: Iterable[Row], columns: Sequence[Column]) -> Body:
    """Rows of text as tidy columns of cells. Short rows are padded, and a row of data that is too wide is refused."""
    width = len(columns)
    chunks: list[list[Cells]] = [[] for _ in columns]
    remaining, done = iter(rows), 0
    while batch := list(islice(remaining, max(1, BATCH_CELLS // width))):
        if max(map(len, batch)) > width:
            _check_width(name, batch, done, columns)
        by_column = zip_longest(*batch, [""] * width, fillvalue="")
        for chunk, cells in zip(chunks, by_column, strict=False):
            chunk.append(pa.array(cells[:-1], pa.string()))
        done += len(batch)
    return tidy([pa.chunked_array(chunk, pa.string()) for chunk in chunks], columns)


def _check_width(name: str, batch: Sequence[Row], done: int, columns: Sequence[Column]) -> None:
    width = len(columns)
    for number, row in enumerate(batch, done + 1):
        # The title of a further page may be wider than the numbers.
        titled = columns[0].kind != "text" and bool(row) and is_word(clean(row[0]))
        if not titled and (extra := next((cell for cell in row[width:] if cell.strip(" \t\0\x1a")), None)):
            raise ShaftwiseError(
                f"{name}: row {number} of the data has more than {width} cells ('{extra[:40]}' is left "
                "over). Name its column, or put quotes around a cell that holds the separator."
            )


def _trimmed(cells: Cells) -> Cells:
    if not pa.types.is_string(cells.type):
        return cells
    cells = pc.utf8_trim(cells, " \t\r\n\0\x1a\u00a0")
    return pc.if_else(pc.equal(cells, ""), None, cells)


def tidy(cells: Sequence[Cells], columns: Sequence[Column]) -> Body:
    """The cells without stray spaces, empty rows, repeats of the header, or a closing row of totals."""
    cells = [_trimmed(column) for column in cells]
    if all(column.null_count for column in cells):
        filled = np.logical_or.reduce([np.asarray(column.is_valid()) for column in cells])
        cells = [column.filter(filled) for column in cells]
    if all(pa.types.is_string(column.type) for column in cells) and any(column.name for column in columns):
        repeat = np.ones(len(cells[0]), dtype=bool)
        for found, column in zip(cells, columns, strict=True):
            if repeat.any():
                repeat &= np.asarray(pc.equal(pc.fill_null(found, ""), column.name))
        if repeat.any():
            cells = [column.filter(~repeat) for column in cells]
    if len(cells[0]) > 1:
        words = (column[-1].as_py() for column in cells if pa.types.is_string(column.type))
        if _SUMMARY.fullmatch(word := next(filter(None, words), "")):
            return Body(tuple(column[:-1] for column in cells), (f"The last row, '{word}', was left out.",))
    return Body(tuple(cells))


def spell(value: object) -> str:
    """A typed cell as text. A whole number has no point, so that specimen 7 is not 7.0."""
    if isinstance(value, float):
        return "" if np.isnan(value) else repr(float(value)).removesuffix(".0")
    return "" if value is None else str(value)


def texts(cells: Cells) -> list[str]:
    """Each cell as text; an empty one is ""."""
    return [clean(spell(value)) for value in cells.to_pylist()]
