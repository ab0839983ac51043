"""NumPy's NPY and NPZ. Arrays of Python objects are refused, since loading them would run code."""

import zipfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shaftwise.core.errors import ShaftwiseError
from shaftwise.io.contents import Contents
from shaftwise.io.limits import check_loaded
from shaftwise.io.variables import Stored, as_signal


def _mapped(path: Path) -> NDArray[Any]:
    return np.lib.format.open_memmap(path, mode="r")


def _take(path: Path, field: str | None, index: tuple[int | slice, ...]) -> NDArray[Any]:
    # The copy lets the mapping go, so that pages already read do not pile up.
    array = _mapped(path)
    return np.array((array[field] if field else array)[index])


def _variables(path: Path) -> dict[str, Any]:
    if path.suffix.casefold() == ".npz":
        with zipfile.ZipFile(path) as archive:
            check_loaded(path, sum(member.file_size for member in archive.infolist()))
        with np.load(path, allow_pickle=False) as arrays:
            return dict(arrays)
    array = np.atleast_1d(_mapped(path))
    fields = {name: array[name] for name in array.dtype.names or ()} or {"": array}
    return {name: Stored(part.shape, part.dtype, partial(_take, path, name)) for name, part in fields.items()}


def read(path: Path) -> Contents:
    """The signal in an NPY file, whose samples stay on disk, or in an NPZ file, which is loaded whole."""
    try:
        contents = as_signal(path, _variables(path))
    except ValueError as error:
        if "object" not in str(error).casefold():
            raise
        raise ShaftwiseError(
            f"{path} holds pickled Python objects, which are never loaded. Save plain arrays of numbers."
        ) from error
    return (
        contents
        if path.suffix.casefold() == ".npz"
        else replace(contents, no_rate="is a bare array", stamp_fault=None)
    )
