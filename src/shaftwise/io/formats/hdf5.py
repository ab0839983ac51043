"""HDF5, and MAT 7.3, which is HDF5 with MATLAB's types written in attributes."""

import math
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from shaftwise.io.contents import Contents
from shaftwise.io.limits import MAX_NESTING, MAX_VARIABLES, check_count, check_loaded, check_unpacked
from shaftwise.io.variables import Stored, Undecoded, as_signal

# Longer text is a comment or a log, not a name or a unit.
MAX_TEXT = 4096
# MATLAB's mark on a variable that holds only the number of an object, and the group in which the objects are.
OBJECT, OBJECTS = 3, "#subsystem#"


def _take(path: Path, name: str, field: str | None, index: tuple[int | slice, ...]) -> NDArray[Any]:
    with h5py.File(path, "r") as file:
        return np.asarray((file[name].fields(field) if field else file[name])[index])


def _attributes(node: Any) -> dict[str, Any]:
    return {
        name: node.attrs[name]
        for name in node.attrs
        if not name.startswith(("MATLAB_", "H5", "DIMENSION", "REFERENCE"))
    }


@dataclass
class _Tree:
    path: Path
    file: Any
    visited: int = 0

    def value(self, node: Any, depth: int) -> Any:
        """A group as a dict or a list, and a data set as a value or a `Stored`. `depth` is its level of nesting."""
        self.visited += 1
        check_count(self.path, self.visited, MAX_VARIABLES, "variables")
        check_count(self.path, depth, MAX_NESTING, "levels of nesting")
        if node.attrs.get("MATLAB_object_decode") == OBJECT:
            return Undecoded(f"a MATLAB {np.asarray(node.attrs.get('MATLAB_class', 'object'), dtype=str)}")
        if isinstance(node, h5py.Group):
            return self._group(node, depth)
        return self._dataset(node, depth) if isinstance(node, h5py.Dataset) else None

    def _group(self, group: Any, depth: int) -> Any:
        # A soft link repeats a variable, and an external one leads out of the file.
        links = {name: group.get(name, getlink=True) for name in group}
        hard = [name for name, link in links.items() if isinstance(link, h5py.HardLink)]
        members = {name: self.value(group[name], depth + 1) for name in hard if not name.startswith("#")}
        # MATLAB stores an array of structs as one list of references for each field.
        lists = all(isinstance(member, list) for member in members.values())
        if members and lists and not any("MATLAB_class" in group[name].attrs for name in members):
            records = zip(*members.values(), strict=False)
            return [dict(zip(members, record, strict=True)) for record in records]
        outside = [name for name, link in links.items() if isinstance(link, h5py.ExternalLink)]
        return _attributes(group) | members | dict.fromkeys(outside, Undecoded("in another file"))

    def _dataset(self, dataset: Any, depth: int) -> Any:
        if dataset.shape is None or dataset.attrs.get("MATLAB_empty"):
            return None
        if dataset.external or dataset.is_virtual:
            return Undecoded("in another file")
        size = math.prod(dataset.shape)
        check_unpacked(self.path, size * dataset.dtype.itemsize)
        if h5py.check_ref_dtype(dataset.dtype):
            check_count(self.path, size, MAX_VARIABLES, "variables")
            return [self.value(self.file[reference], depth + 1) for reference in np.ravel(dataset[()])]
        if dataset.attrs.get("MATLAB_class") in (b"char", "char"):
            return "".join(map(chr, np.ravel(dataset[()]))) if size <= MAX_TEXT else None
        if size == 1:
            return np.asarray(dataset[()])
        take, attributes = partial(_take, self.path, dataset.name), _attributes(dataset)
        fields = dataset.dtype.names
        if fields == ("real", "imag"):
            return Stored(dataset.shape, np.dtype(complex), partial(take, None))
        if fields:
            return attributes | {
                name: Stored(dataset.shape, dataset.dtype[name], partial(take, name)) for name in fields
            }
        return Stored(dataset.shape, dataset.dtype, partial(take, None), attributes)


def has_objects(path: Path) -> bool:
    """Whether it is a MAT file with objects. They are loaded whole, so their size is checked here."""
    with h5py.File(path, "r") as file:
        if OBJECTS not in file:
            return False
        check_count(path, len(file.get("#refs#", ())), MAX_VARIABLES, "variables")
        check_loaded(path, sum(getattr(node, "nbytes", 0) for node in file.get("#refs#", {}).values()))
    return True


def variables(path: Path) -> dict[str, Any]:
    """The file's groups, data sets and attributes as nested dicts. Arrays of samples stay on disk."""
    with h5py.File(path, "r") as file:
        return _Tree(path, file).value(file, 0)


def read(path: Path) -> Contents:
    """The signal among the file's data sets, with the rate, speed and units that are stored beside it."""
    return as_signal(path, variables(path))
