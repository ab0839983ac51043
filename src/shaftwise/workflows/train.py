"""Validate a method on held-out groups, then fit it to all the data."""

from collections.abc import Sequence
from contextlib import suppress
from os import PathLike
from typing import Any, Unpack

from shaftwise.errors import ShaftwiseError
from shaftwise.features.context import FeatureFunction
from shaftwise.io import collect
from shaftwise.learning.estimators import Estimator, estimator_name
from shaftwise.recipes import Recipe, load_recipe
from shaftwise.workflows.features import chosen_recipe
from shaftwise.workflows.life import train_life
from shaftwise.workflows.life_results import LifeTraining
from shaftwise.workflows.material import Material, Rules, Source, StudyOptions
from shaftwise.workflows.options import settle
from shaftwise.workflows.preference import chosen, covers
from shaftwise.workflows.study import study, with_severity
from shaftwise.workflows.training import Training


def train(
    data: Any,
    *,
    recipe: str | PathLike[str] | Recipe | None = None,
    features: Sequence[FeatureFunction] = (),
    estimator: str | Estimator | None = None,
    test: Any = None,
    **options: Unpack[StudyOptions],
) -> Training | LifeTraining:
    """Train on manifests, label folders or feature tables, given as paths or DataFrames.

    `features` are functions `(windows, context) -> {name: values}`. They join the features of a `recipe`
    that is named, and else take the place of the default's. `estimator` is a name or any scikit-learn
    estimator. `test` is more data, which only the finished model sees. `target="life"` learns from histories.
    """
    rules = Rules.taken_from(options)
    if rules.target == "life":
        return train_life(data, recipe, features, estimator, test, rules, options)
    stated, batch = settle(options)
    wanted = chosen_recipe(recipe, features, options)
    if isinstance(estimator, str):
        estimator_name(estimator)
    source = Source(collect(data, stated), test, stated, batch, rules.healthy)
    return trained(source, source.material(wanted, features), estimator, rules)


def trained(
    source: Source, material: Material, estimator: str | Estimator | None, rules: Rules, *, whole: bool = True
) -> Training:
    name, batch = material.recipe.name, source.batch
    as_the_recipe_says = estimator is None and not material.functions and rules.target == "label"
    preferred = _preferred(source, material) if as_the_recipe_says else None
    if preferred is None:
        return Training(name, study(material, estimator, rules, batch, whole=whole))
    general = study(material, None, rules, batch, whole=whole)
    winner = chosen(study(preferred, None, rules, batch, whole=False), general)
    if winner.material is material:
        return Training(name, winner)
    return Training(name, with_severity(winner, rules, batch) if whole else winner, Training(name, general))


def _preferred(source: Source, general: Material) -> Material | None:
    """The preferred recipe's material, if every recording has what it needs."""
    if general.recipe.prefer is None or source.is_table:
        return None
    recipe = load_recipe(general.recipe.prefer).model_copy(update={"segments": general.recipe.segments})
    with suppress(ShaftwiseError):
        if covers(material := source.material(recipe), general):
            return material
    return None
