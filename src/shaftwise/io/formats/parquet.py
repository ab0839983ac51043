"""Parquet. A signal stays on disk and is read a row group at a time."""

import json
from bisect import bisect_right
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
from numpy.typing import NDArray

from shaftwise.core.units import QUANTITIES
from shaftwise.io.contents import Decoded, Lazy
from shaftwise.io.limits import check_columns, check_loaded, check_unpacked
from shaftwise.io.tables.frames import typed_kind
from shaftwise.io.tables.numbers import to_floats
from shaftwise.io.tables.rows import clean
from shaftwise.io.tables.table import Body, Column, Table

# Keys of the file's metadata: how features were computed, and a signal's rate and speed.
ORIGIN_KEY = b"shaftwise.origin"
SIGNAL_KEY = b"shaftwise.signal"
_PANDAS_INDEX = "__index_level_"


def _samples(path: Path, metadata: Any, name: str) -> Lazy:
    sizes = (metadata.row_group(group).num_rows for group in range(metadata.num_row_groups))
    starts = list(accumulate(sizes, initial=0))

    # Blocks that follow each other in one row group decode it once.
    @Decoded
    def row_group(group: int) -> NDArray[Any]:
        with pq.ParquetFile(path, metadata=metadata) as file:
            cells = file.read_row_group(group, columns=[name], use_threads=False).column(0)
        return to_floats(cells) if typed_kind(cells.type) == "number" else np.asarray(cells)

    def fetch(start: int, stop: int) -> NDArray[Any]:
        groups = range(bisect_right(starts, start) - 1, bisect_right(starts, stop - 1))
        parts = [row_group(group)[max(start - starts[group], 0) : stop - starts[group]] for group in groups]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    return Lazy(path, starts[-1], fetch)


def open_table(path: Path, _: str | None) -> Table:
    """The file as a table, from its schema and metadata alone."""
    with pq.ParquetFile(path) as file:
        metadata, schema = file.metadata, file.schema_arrow
    check_columns(path, len(schema))
    size = metadata.num_rows * len(schema) * np.dtype(np.float32).itemsize
    check_unpacked(path, size)
    fields = [
        field
        for field in schema
        if not field.name.startswith(_PANDAS_INDEX) or typed_kind(field.type) == "moment"
    ]
    columns = []
    for field in fields:
        about = {key: value.decode() for key, value in (field.metadata or {}).items()}
        quantity = QUANTITIES.get(about.get(b"quantity", ""))
        columns.append(Column(clean(field.name), typed_kind(field.type), about.get(b"unit"), quantity))
    stored = schema.metadata or {}
    facts = json.loads(stored.get(SIGNAL_KEY, "{}"))

    def load(_: object) -> Body:
        check_loaded(path, size)
        with pq.ParquetFile(path) as file:
            return Body(tuple(file.read([field.name for field in fields]).columns))

    return Table(
        str(path),
        tuple(columns),
        load,
        {key: (str(value),) for key, value in facts.items()},
        origin=stored[ORIGIN_KEY].decode() if ORIGIN_KEY in stored else None,
        lazy=lambda position: _samples(path, metadata, fields[position].name),
    )
