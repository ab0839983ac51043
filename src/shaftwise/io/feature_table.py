"""A table of features that were computed before, by Shaftwise or by anything else."""

from collections import Counter
from collections.abc import Collection

import numpy as np
import pandas as pd

from shaftwise.core.arrays import Floats
from shaftwise.core.errors import ShaftwiseError
from shaftwise.io.entry import META, FeatureTable
from shaftwise.io.manifest import NUMBER_KEYS
from shaftwise.io.names import RESERVED, column_key, fold
from shaftwise.io.tables.body import texts
from shaftwise.io.tables.history import TIME_KEYS, parse_times, time_fault, time_unit
from shaftwise.io.tables.numbers import is_missing, number_fault, parse_numbers
from shaftwise.io.tables.table import Cells, Table

FILE_SPELLINGS = ("filename", "file_name", "filepath", "file_path", "path")
# A history's severities are an indicator if they take more values than this, and fall at over this share of its steps.
MOST_GRADES = 12
FALLING_SHARE = 0.25


def is_feature_table(table: Table, feature_names: Collection[str]) -> bool:
    """Whether the table holds features and not samples.

    It does if Shaftwise computed it, or it has a column such as `label` or `meta.*`, or most of `feature_names`.
    """
    keys = [column.key for column in table.columns]
    if table.origin or any(key.startswith(META) or (key in RESERVED and key != "time") for key in keys):
        return True
    names = {fold(column.name) for column in table.columns}
    return 2 * sum(fold(name) in names for name in feature_names) > len(feature_names)


def _numbers(table: Table, name: str, cells: Cells, *, history: bool = False) -> Floats:
    """A historian writes words such as `Bad` for a missing reading. What has a digit may be a mistyped number."""
    values, bad = parse_numbers(cells, table.marks)
    if history:
        worded = [
            row for row in np.flatnonzero(bad).tolist() if not any(map(str.isdigit, cells[row].as_py()))
        ]
        values, bad = values.copy(), bad.copy()
        values[worded], bad[worded] = np.nan, False
    if bad.any():
        row = int(bad.argmax())
        raise ShaftwiseError(f"{table.name}, row {row + 1}: {name} {number_fault(cells[row].as_py())}")
    return values


def _scatters(severities: Floats) -> bool:
    """Whether they are a vendor's index and no grades: those take few values, or seldom fall."""
    known = severities[np.isfinite(severities)]
    return len(np.unique(known)) > MOST_GRADES and bool(np.mean(np.diff(known) < 0) > FALLING_SHARE)


def _text(cells: Cells) -> pd.Series:
    return pd.Series([text or None for text in texts(cells)], dtype="str")


def read_feature_table(
    table: Table, feature_names: Collection[str] = (), *, history: bool = False
) -> FeatureTable:
    """Load the table, and part its columns into features and what is known of each row.

    A column that matches one of `feature_names` but for letter case or spaces takes that spelling.
    """
    reserved = {key: at for key in RESERVED if (at := table.position(key)) is not None}
    # A column without a name, in a table that has names, is the index that pandas writes.
    others = {
        at: column
        for at, column in enumerate(table.columns)
        if at not in reserved.values() and column.name and not column.key.startswith("unnamed:")
    }
    numeric = [
        at for at, column in others.items() if column.kind == "number" and not column.key.startswith(META)
    ]
    uses = Counter(column.name for column in others.values())
    if twice := [name for name, count in uses.items() if count > 1]:
        raise ShaftwiseError(f"{table.name} has two columns named '{twice[0]}'. Remove or rename one.")
    body = table.load(numeric)
    if not len(body.cells[0]):
        raise ShaftwiseError(f"{table.name} has no rows under its header. Export it again.")
    notices = [*table.notices, *body.notices]

    spelled = {fold(name): name for name in feature_names}
    exact = {*feature_names}
    features = {}
    for at in numeric:
        name = others[at].name
        empty = body.cells[at].null_count == len(body.cells[at])
        if empty and fold(name) not in spelled and not table.origin:
            notices.append(f"Column '{name}' is empty, and was left out.")
        else:
            wanted = name if name in exact else spelled.get(fold(name), name)
            features[name if wanted in features else wanted] = _numbers(
                table, name, body.cells[at], history=history
            )
    if (
        history
        and "severity" in reserved
        and _scatters(index := _numbers(table, "severity", body.cells[reserved["severity"]], history=True))
    ):
        features[table.columns[reserved.pop("severity")].name] = index
    # Numbers that only a manifest has are no features: its column of files has another name.
    graded_history = not features and {"time", "severity"} <= reserved.keys()
    names_files = any(column.key in FILE_SPELLINGS for column in others.values())
    stated = [column_key(name) in NUMBER_KEYS and column_key(name) != "severity" for name in features]
    if not graded_history and (all(stated) or (names_files and any(stated))):
        raise ShaftwiseError(
            f"{table.name} has neither a 'file' column nor columns of features. "
            "For a manifest, name the column of recordings 'file'; for a feature table, 'recording'."
        )

    written = {key: texts(body.cells[reserved[key]]) for key in TIME_KEYS if key in reserved}
    times = parse_times(table, written)
    for key, values in times.items():
        for row in np.flatnonzero(pd.isna(values)):
            if not is_missing(written[key][row]):
                raise ShaftwiseError(f"{table.name}, row {row + 1}: {key} {time_fault(written[key][row])}")
    about: dict[str, object] = {}
    for key, at in reserved.items():
        cells = body.cells[at]
        about[key] = (
            times[key] if key in times else _numbers(table, key, cells) if key == "severity" else _text(cells)
        )
    for at, column in others.items():
        if column.key.startswith(META):
            about[META + column.name[len(META) :]] = _text(body.cells[at])
        elif column.kind != "number":
            about[META + column.name] = _text(body.cells[at])
    frame = pd.DataFrame(features, index=pd.RangeIndex(len(body.cells[0])))
    known = pd.DataFrame(about, index=frame.index).dropna(axis="columns", how="all")
    return FeatureTable(table.name, frame, known, table.origin, tuple(notices), time_unit=time_unit(table))
