"""A row of text cells, and what each cell holds."""

import unicodedata
from collections.abc import Sequence

from shaftwise.io.output import FORMULA_STARTS
from shaftwise.io.tables.dates import is_moment
from shaftwise.io.tables.numbers import is_missing, is_number

Row = Sequence[str]


def clean(cell: str) -> str:
    """A cell's text without stray spaces, or the apostrophe that keeps a spreadsheet from running it."""
    text = unicodedata.normalize("NFC", cell).replace("\0", "").strip()
    return text[1:].strip() if text[:1] == "'" and text[1:].startswith(FORMULA_STARTS) else text


def cell_at(row: Row, position: int) -> str:
    """The cell at `position` from 0, or "" if the row ends before it."""
    return row[position] if position < len(row) else ""


def filled(row: Row) -> int:
    """The number of cells that are not empty."""
    return sum(map(bool, row))


def extent(row: Row) -> int:
    """The length of the row without the empty cells at its end."""
    return max((position + 1 for position, cell in enumerate(row) if cell), default=0)


def is_value(cell: str) -> bool:
    """Whether the cell is a number, a date or a time."""
    return is_number(cell) or is_moment(cell)


def is_word(cell: str) -> bool:
    """Whether the cell is text: neither a value nor a mark for a missing one."""
    return not (is_missing(cell) or is_value(cell))
