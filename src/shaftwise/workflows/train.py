"""Validate a method on held-out groups, then fit it to all the data."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from typing import Any, Unpack

from shaftwise.core.errors import ShaftwiseError
from shaftwise.features.context import FeatureFunction
from shaftwise.io import collect
from shaftwise.io.options import settle
from shaftwise.learning.estimators import Estimator, estimator_name
from shaftwise.learning.estimators.windows import channel_count, takes_windows
from shaftwise.parallel.batch import Batch
from shaftwise.recipes import RAW_RECIPE, Recipe, chosen_recipe, load_recipe
from shaftwise.recipes.learners import OwnEstimator
from shaftwise.training.data import StudyOptions, StudyProtocol, TrainingData, TrainingInputs
from shaftwise.training.life import train_life
from shaftwise.training.life_results import LifeTraining
from shaftwise.training.preference import chosen, covers
from shaftwise.training.results import Training
from shaftwise.training.study import study, with_severity
from shaftwise.training.transfer import transfer_matrix


def train(
    data: Any,
    *,
    recipe: str | PathLike[str] | Recipe | None = None,
    features: Sequence[FeatureFunction] = (),
    estimator: str | Estimator | None = None,
    test: Any = None,
    **options: Unpack[StudyOptions],
) -> Training | LifeTraining:
    """Score a method on specimens that it has not seen, then fit it to all the data.

    Parameters
    ----------
    data
        Manifests, label folders or feature tables, as paths or DataFrames.
    recipe
        A built-in one's name, a path or a `Recipe`. By default, `auto`.
    features
        Functions `(windows, context) -> {name: values}`, where `windows` is `[windows, samples]`. They join the
        features of a `recipe` that is named, and else take the place of the default's. `feature_function` declares
        more of them.
    estimator
        A name or any scikit-learn estimator, in place of the recipe's. One that takes `[windows, channels, samples]`,
        as aeon's and `OnWindows` do, gets the recipe `raw` by default.
    test
        More data, which only the finished model sees.
    target
        `label`, `severity`, or `life`, which is learned from histories and capped at `max_life`, in their unit of time.
    healthy
        The label of sound parts, if it is no usual word.
    hold_out, folds, repeats, seed
        The column whose values are held out in place of specimens, the number of folds, the splits to average, and
        what decides them. Of several columns, each combination of values is held out.
    transfer
        Also train on each value of `hold_out` alone, and try that model on each other value.
    reject
        The share of answers, the most uncertain, to call `inconclusive`.
    false_alarms
        The share of healthy recordings that a model of healthy data alone may fail.
    **options
        As for `diagnose`, to read the recordings.

    Returns
    -------
    Training or LifeTraining
        With the `model`, its `validation` and `warnings`, and `save(path)`.
    """
    protocol = StudyProtocol.taken_from(options)
    if protocol.target == "life":
        return train_life(data, recipe, features, estimator, test, protocol, options)
    stated, batch = settle(options)
    wanted = chosen_recipe(
        RAW_RECIPE if recipe is None and takes_windows(estimator) else recipe, features, options
    )
    if isinstance(estimator, str):
        estimator_name(estimator)
    source = TrainingInputs(collect(data, stated), test, stated, batch, protocol.healthy)
    return trained(source, source.for_recipe(wanted, features), estimator, protocol)


def trained(
    source: TrainingInputs,
    prepared: TrainingData,
    estimator: str | Estimator | None,
    protocol: StudyProtocol,
    *,
    whole: bool = True,
) -> Training:
    """One method on prepared data, or the recipe that it prefers if that wins. Without `whole`, only its scores."""
    own, columns = (
        estimator.estimator if isinstance(estimator, OwnEstimator) else estimator,
        prepared.rows.features.columns,
    )
    if prepared.tabulated.plan and takes_windows(own) and not channel_count(list(columns)):
        raise ShaftwiseError(
            "The estimator takes raw windows, so the recipe must have the feature set 'raw' alone."
        )
    as_the_recipe_says = estimator is None and not prepared.functions and protocol.target == "label"
    preferred = _preferred(source, prepared) if as_the_recipe_says else None
    recipes = [prepared, preferred] if preferred else [prepared]
    training = _studied(recipes, estimator, protocol, source.batch, whole=whole)
    if not protocol.transfer:
        return training
    within = replace(protocol, hold_out=(), repeats=1)
    matrix = transfer_matrix(
        recipes,
        protocol.splitter(prepared.rows).columns,
        lambda parts: _studied(parts, estimator, within, source.batch, whole=False).study,
    )
    return replace(training, transfer=matrix)


def _studied(
    recipes: Sequence[TrainingData],
    estimator: str | Estimator | None,
    protocol: StudyProtocol,
    batch: Batch,
    *,
    whole: bool,
) -> Training:
    """`recipes` has the data of the recipe, and then of the one that it prefers, if that suits them."""
    name, general = recipes[0].recipe.name, study(recipes[0], estimator, protocol, batch, whole=whole)
    if len(recipes) == 1 or general.label is None:
        return Training(name, general)
    winner = chosen(study(recipes[1], None, protocol, batch, whole=False), general)
    if winner.prepared is recipes[0]:
        return Training(name, winner)
    return Training(
        name, with_severity(winner, protocol, batch) if whole else winner, Training(name, general)
    )


def _preferred(source: TrainingInputs, general: TrainingData) -> TrainingData | None:
    """The preferred recipe's data, if every recording has what it needs."""
    if general.recipe.prefer is None or source.is_table:
        return None
    recipe = load_recipe(general.recipe.prefer).model_copy(update={"segments": general.recipe.segments})
    with suppress(ShaftwiseError):
        if covers(prepared := source.for_recipe(recipe), general):
            return prepared
    return None
