"""A table of features, from inputs of any kind."""

from collections.abc import Sequence
from os import PathLike
from typing import Any, Unpack

from shaftwise.features.context import FeatureFunction
from shaftwise.features.tabulation import Tabulated, tabulate
from shaftwise.io import collect
from shaftwise.io.options import Options, settle
from shaftwise.recipes import Recipe, chosen_recipe


def feature_table(
    inputs: Any,
    *,
    recipe: str | PathLike[str] | Recipe | None = None,
    features: Sequence[FeatureFunction] = (),
    **options: Unpack[Options],
) -> Tabulated:
    """A row of features for each window of the inputs.

    Parameters
    ----------
    inputs, **options
        As for `diagnose`.
    recipe, features
        As for `train`.

    Returns
    -------
    Tabulated
        Its `table` has the `features` and what is known `about` each row; `failures` are the inputs left out.
    """
    stated, batch = settle(options)
    return tabulate(collect(inputs, stated), chosen_recipe(recipe, features, options), features, batch)
