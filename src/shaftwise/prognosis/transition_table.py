"""A user's table of transition probabilities."""

import csv
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from shaftwise.core.errors import ShaftwiseError
from shaftwise.io.contents import reading
from shaftwise.prognosis.transitions import Chain

# Probabilities that were rounded to two places may miss 1 by this much.
ROUNDING = 0.011


def read_transitions(source: pd.DataFrame | str | PathLike[str]) -> Chain:
    """The chain of a square table of probabilities per recording, with failure last. A file is CSV.

    A header row and a first column may name the states. Unless the names are numbers, severity 0 is the first.
    """
    name = "The table of transitions" if isinstance(source, pd.DataFrame) else str(source)
    with reading(name):
        text = (
            source.to_csv(index=False)
            if isinstance(source, pd.DataFrame)
            else Path(source).read_text("utf-8-sig")
        )
    delimiter = next((mark for mark in ";\t" if mark in text), ",")
    lines = csv.reader(text.splitlines(), delimiter=delimiter)
    rows = [[cell.strip() for cell in row] for row in lines if any(map(str.strip, row))]

    def refusal(cause: str) -> ShaftwiseError:
        return ShaftwiseError(
            f"{name} {cause}. Give a square table of probabilities per recording, with the states in order of"
            " damage and failure last."
        )

    if len(rows) < 2 or len({len(row) for row in rows[1:]}) > 1:
        raise refusal("is not square")
    cells = pd.DataFrame(rows)
    parsed = cells.apply(lambda column: pd.to_numeric(column.str.replace(",", "."), errors="coerce"))
    numbers = parsed.to_numpy(float)
    height, width = numbers.shape
    both_named = height == width and not abs(numbers[0].sum() - 1) <= ROUNDING and np.isnan(numbers[0, 0])
    top, left = int(height > width or both_named), int(width > height or both_named)
    table = numbers[top:, left:]
    if table.shape[0] != table.shape[1] or len(table) < 2:
        raise refusal("is not square")
    if not (table >= 0).all():
        raise refusal("has a cell that is no probability")
    sums = table.sum(axis=1)
    if (wrong := np.abs(sums - 1) > ROUNDING).any():
        raise refusal(f"has a row that sums to {sums[wrong][0]:g}, not to 1")
    table = table / sums[:, None]
    # Whatever happens after a failure, it has happened.
    table[-1] = np.eye(len(table))[-1]

    places = np.arange(len(table), dtype=np.float64)
    if not (top or left):
        return Chain(places, tuple(places.tolist()), table)
    names, grades = (rows[0][left:], numbers[0, left:]) if top else (list(cells[0]), numbers[:, 0])
    if np.isnan(grades[:-1]).any():
        return Chain(places, tuple(names), table)
    if not (np.diff(grades := np.nan_to_num(grades, nan=np.inf, posinf=np.inf)) > 0).all():
        raise refusal("has states that do not rise")
    failure = float(grades[-1]) if grades[-1] < np.inf else names[-1]
    return Chain(grades, (*grades[:-1].tolist(), failure), table)
