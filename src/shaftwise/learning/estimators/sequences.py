"""Reads a row of named columns as a sequence."""

import re
from collections.abc import Sequence

import numpy as np

from shaftwise.core.arrays import Integers

# The last integer, where no dot follows it.
NUMBERED = re.compile(r"(.*?)(\d+)([^.\d]*)", re.DOTALL)


def sequence_layout(names: Sequence[str] | None, columns: int) -> Integers:
    """The column of each `[step, variable]`. `ch1.band3_peak_hz` is step 3 of `ch1.band_peak_hz`.

    Where the names form no full grid, each column is one step.
    """
    plain = np.arange(columns)[:, None]
    if names is None:
        return plain
    if len(names) != columns:
        raise ValueError(f"There are {columns} columns, but {len(names)} feature names.")
    cells = {}
    for column, name in enumerate(names):
        if not (parts := NUMBERED.fullmatch(name)):
            return plain
        cells[int(parts[2]), parts[1] + parts[3]] = column
    steps = sorted({step for step, _ in cells})
    variables = dict.fromkeys(variable for _, variable in cells)
    if not len(cells) == columns == len(steps) * len(variables):
        return plain
    return np.array([[cells[step, variable] for variable in variables] for step in steps])
