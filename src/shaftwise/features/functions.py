"""The user's own feature functions: what they declare, their names, and the forms of their results."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from shaftwise.core.arrays import Floats
from shaftwise.core.errors import ShaftwiseError
from shaftwise.features.context import Columns, Context, FeatureFunction


@dataclass(frozen=True)
class Declared:
    """A feature function, with what `feature_function` says of it."""

    function: FeatureFunction
    name: str
    all_channels: bool
    depends_on_gain: bool

    def __call__(self, windows: Floats, context: Context) -> Columns:
        return self.function(windows, context)


def feature_function(
    function: FeatureFunction | None = None,
    *,
    name: str | None = None,
    all_channels: bool = False,
    depends_on_gain: bool = True,
) -> Declared | Callable[[FeatureFunction], Declared]:
    """Say more of a feature function than that it takes `(windows, context)`. It also works as a decorator.

    Parameters
    ----------
    function
        Gives a value for each window, as a dict of columns, a DataFrame or an array.
    name
        What results and model files call it. By default, the function's own.
    all_channels
        The windows are `[windows, channels, samples]`, with the channels of `context.channels`, and not one channel's.
    depends_on_gain
        False promises that the values do not change with the signal's scale, so that recordings may differ in unit.

    Examples
    --------
    >>> @feature_function(all_channels=True, depends_on_gain=False)
    ... def imbalance(windows, context):
    ...     levels = windows.std(axis=-1)
    ...     return levels.max(axis=1) / levels.min(axis=1)
    >>> imbalance(np.array([[[1.0, -1.0], [3.0, -3.0]]]), Context(1000))
    array([3.])
    """

    def declare(given: FeatureFunction) -> Declared:
        if not callable(given):
            raise ShaftwiseError(f"A feature must be a function of (windows, context), not {given!r}.")
        return Declared(given, name or _own_name(given), all_channels, depends_on_gain)

    return declare if function is None else declare(function)


def declared(function: FeatureFunction) -> Declared:
    """The function with what was declared of it, or with the defaults."""
    made = function if isinstance(function, Declared) else feature_function(function)
    assert isinstance(made, Declared)
    return made


def _own_name(function: Any) -> str:
    return str(getattr(function, "__name__", type(function).__name__)).strip("<>")


def numbered(names: Iterable[str]) -> list[str]:
    """The names, with a number after each that occurs more than once.

    >>> numbered(["svm", "tree", "svm"])
    ['svm 1', 'tree', 'svm 2']
    """
    listed, seen = list(names), Counter[str]()
    made = []
    for name in listed:
        seen[name] += 1
        made.append(f"{name} {seen[name]}" if listed.count(name) > 1 else name)
    return made


def as_named(result: Columns | pd.DataFrame | Floats, name: str) -> Columns:
    """A function may also return a DataFrame, or an array, whose columns take its `name`."""
    if isinstance(result, pd.DataFrame):
        return {str(column): result[column].to_numpy() for column in result}
    if not isinstance(result, np.ndarray | np.generic):
        return result
    if result.ndim == 2:
        return {f"{name}{number}": column for number, column in enumerate(result.T, 1)}
    return {name: result}
