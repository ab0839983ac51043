"""Typed columns, from a DataFrame or a Parquet schema, as a table."""

from typing import Any

import pandas as pd
import pyarrow as pa

from shaftwise.core.errors import ShaftwiseError
from shaftwise.io.tables.body import spell, tidy
from shaftwise.io.tables.layout import HEAD_ROWS, kind_of
from shaftwise.io.tables.numbers import decimal_marks
from shaftwise.io.tables.rows import clean
from shaftwise.io.tables.table import Cells, Column, Kind, Table


def typed_kind(arrow_type: Any) -> Kind:
    """The kind of column that a PyArrow type makes: number, moment (a date, time or duration) or text."""
    if pa.types.is_integer(arrow_type) or pa.types.is_floating(arrow_type) or pa.types.is_decimal(arrow_type):
        return "number"
    return "moment" if pa.types.is_temporal(arrow_type) else "text"


def _cells(column: pd.Series) -> Cells:
    if column.dtype.kind in "iufMm":
        return pa.chunked_array([pa.array(column, from_pandas=column.dtype.kind != "f")])
    values = column.astype(object).where(column.notna(), None)
    return pa.chunked_array([pa.array(map(spell, values), pa.string())])


def frame_table(frame: pd.DataFrame, name: str) -> Table:
    """The DataFrame as a table, called `name` in messages. An index that has a name or holds times is a column."""
    if frame.empty:
        raise ShaftwiseError(f"The {name} is empty. Give it a row for each sample or recording.")
    if any(frame.index.names) or frame.index.dtype.kind in "Mm":
        names = [level or "time" for level in frame.index.names]
        frame = frame.reset_index(names=names, drop=any(level in frame for level in names))
    unnamed = isinstance(frame.columns, pd.RangeIndex)
    titles = ["" if unnamed else clean(str(title)) for title in frame.columns]
    cells = [_cells(column) for _, column in frame.items()]
    heads = [
        [clean(cell or "") for cell in found[:HEAD_ROWS].to_pylist()] if found.type == pa.string() else None
        for found in cells
    ]
    columns = tuple(
        Column(title, typed_kind(found.type) if head is None else kind_of(head))
        for title, found, head in zip(titles, cells, heads, strict=True)
    )
    marks = decimal_marks(cell for head in heads for cell in head or ())
    return Table(name, columns, lambda _: tidy(cells, columns), marks=marks)
