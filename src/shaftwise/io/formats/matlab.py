"""MAT files. Version 7.3 is HDF5. Tables, timetables and dates are objects, which the mat-io package decodes."""

import struct
import threading
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.io

from shaftwise.core.errors import ShaftwiseError, import_extra
from shaftwise.io.contents import Contents
from shaftwise.io.limits import check_loaded
from shaftwise.io.tables.frames import frame_table
from shaftwise.io.tables.table import Table
from shaftwise.io.variables import Undecoded, as_signal

HEADER_BYTES = 128
# The header says here where the file keeps the contents of its objects, and has zeros or spaces if it has none.
OBJECTS_AT = slice(116, 124)
COMPRESSED = 15
# Enough of a compressed variable to unpack its tag, which states its size.
TAG_INPUT_BYTES = 1024
TABLES = ("table", "timetable")
_QUIET = threading.Lock()


@contextmanager
def _quietly() -> Iterator[None]:
    """The libraries warn of what is reported here as a notice. The filters are shared by all threads."""
    with _QUIET, warnings.catch_warnings(action="ignore"):
        yield


def _unpacked_size(path: Path) -> int:
    total = 0
    with path.open("rb") as file:
        order = "<II" if file.read(HEADER_BYTES).endswith(b"IM") else ">II"
        while len(tag := file.read(8)) == 8:
            kind, size = struct.unpack(order, tag)
            following = file.tell() + size
            if kind == COMPRESSED:
                _, size = struct.unpack(order, zlib.decompressobj().decompress(file.read(TAG_INPUT_BYTES), 8))
            total += size
            file.seek(following)
    return total


def _version(path: Path) -> int:
    return scipy.io.matlab.matfile_version(str(path), appendmat=False)[0]


def _with_undecoded(value: Any) -> Any:
    """SciPy's variables, with each object as `Undecoded`."""
    if isinstance(value, scipy.io.matlab.MatlabOpaque):
        texts = [text.decode() if isinstance(text, bytes) else text for text in value.flat[0].item()]
        # Before SciPy 1.18 the variable's name comes first, and the variable is filed under None.
        *name, _, kind = (text for text in texts if isinstance(text, str))
        return Undecoded(f"a MATLAB {kind}", "".join(name))
    if isinstance(value, dict):
        return {key: _with_undecoded(inner) for key, inner in value.items()}
    return [_with_undecoded(inner) for inner in value] if isinstance(value, list) else value


def _objects(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """The name of the variable that each undecoded object is in, and what it is."""
    if isinstance(value, Undecoded):
        yield name if name != "None" else value.name, value.kind
    elif isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _objects(inner, name or str(key))


def _table(path: Path, frame: pd.DataFrame) -> Table:
    units = frame.attrs.get("varUnits") or frame.attrs.get("VariableUnits") or []
    # A variable of several columns has one unit, and columns named after it.
    names = frame.columns
    if len(units) != len(names):
        names = names.str.replace(r"_\d+$", "", regex=True)
    variables = list(dict.fromkeys(names))
    known = dict(zip(variables, units, strict=True)) if len(units) == len(variables) else {}
    table = frame_table(frame, str(path))
    columns = (
        replace(column, unit=known.get(column.name) or known.get(column.name.rpartition("_")[0]) or None)
        for column in table.columns
    )
    return replace(table, columns=tuple(columns))


def _plain(path: Path, value: Any) -> Any:
    """What mat-io gives, as dicts, lists, arrays and tables."""
    if isinstance(value, pd.DataFrame):
        return Undecoded("an empty MATLAB table") if value.empty else _table(path, value)
    if not isinstance(value, np.ndarray):
        return Undecoded(f"a MATLAB {getattr(value, 'classname', 'object')}")
    if value.dtype.names:
        items = [{name: _plain(path, record[name]) for name in value.dtype.names} for record in value.flat]
    elif value.dtype == object:
        items = [_plain(path, inner) for inner in value.flat]
    else:
        return value
    return items[0] if len(items) == 1 else items


def _decoded(path: Path, names: list[str] | None, purpose: str) -> dict[str, Any]:
    with _quietly():
        matio = import_extra("matio", "matlab", purpose)
        loaded = matio.load_from_mat(str(path), variable_names=names, add_table_attrs=True)
    return {name: _plain(path, value) for name, value in loaded.items() if not name.startswith("__")}


def _has_objects(path: Path) -> bool:
    """Whether the file has the part in which objects keep their contents."""
    if _version(path) == 2:
        from shaftwise.io.formats import hdf5

        return hdf5.has_objects(path)
    with path.open("rb") as file:
        return _version(path) == 1 and bool(file.read(HEADER_BYTES)[OBJECTS_AT].strip(b" \0"))


def _variables(path: Path) -> dict[str, Any]:
    if (version := _version(path)) == 2:
        from shaftwise.io.formats import hdf5

        variables = hdf5.variables(path)
    else:
        check_loaded(path, _unpacked_size(path) if version == 1 else path.stat().st_size)
        with _quietly() if _has_objects(path) else nullcontext():
            loaded = scipy.io.loadmat(str(path), simplify_cells=True, appendmat=False)
        variables = {
            name: _with_undecoded(value) for name, value in loaded.items() if not name.startswith("__")
        }
    objects = list(_objects(variables))
    tables = [f"{kind} '{name}'" for name, kind in objects if kind.endswith(TABLES)]
    if tables and not _has_objects(path):
        raise ShaftwiseError(
            f"{path} names {tables[0]}, but holds none of its samples. Save it again in MATLAB, or export it as CSV."
        )
    if not objects or not _has_objects(path):
        return variables
    try:
        # Only version 7.3 tells all the variables that hold objects. Its others stay on disk.
        names = list(dict.fromkeys(name for name, _ in objects)) if version == 2 else None
        decoded = _decoded(path, names, f"{path} holds {tables[0] if tables else 'objects'}, which")
    except ShaftwiseError:
        if tables:
            raise
        return variables
    return variables | decoded if version == 2 else decoded


def open_table(path: Path, _: str | None) -> Table | None:
    """The file's table, if it holds nothing else."""
    values = list(_variables(path).values()) if _has_objects(path) else []
    return values[0] if len(values) == 1 and isinstance(values[0], Table) else None


def read(path: Path) -> Contents:
    """The signal among the file's variables, with the rate, speed and units that are stored beside it."""
    return as_signal(path, _variables(path))
