"""Learn the remaining life from histories that ran to failure, and score it on specimens held out."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from shaftwise.core.errors import ShaftwiseError
from shaftwise.features.context import FeatureFunction
from shaftwise.io.options import Options, settle
from shaftwise.learning.estimators import Estimator, estimator_name
from shaftwise.model.life import LifeModel
from shaftwise.parallel.batch import Batch
from shaftwise.prognosis.life_fit import Candidate, LifeLearner, default_candidates, reliance
from shaftwise.prognosis.life_scores import answers, cross_validate, score, shuffled_errors
from shaftwise.prognosis.trends import LATEST, SEQUENCE, TRENDS
from shaftwise.recipes import Recipe, chosen_recipe
from shaftwise.recipes.learners import learner_of
from shaftwise.training.data import StudyProtocol
from shaftwise.training.entrants import Entrant, RecipeGiven
from shaftwise.training.life_data import LifeData, life_data
from shaftwise.training.life_results import LifeComparison, LifeTraining
from shaftwise.training.skipped import Skipped

NAMED_INDICATORS = 3


def train_life(
    data: Any,
    recipe: RecipeGiven | None,
    functions: Sequence[FeatureFunction],
    estimator: str | Estimator | None,
    test: Any,
    protocol: StudyProtocol,
    options: Options,
) -> LifeTraining:
    """What `train` does for `target="life"`: validate on held-out specimens, then fit to all the histories."""
    stated, batch = settle(options)
    if isinstance(estimator, str):
        estimator_name(estimator)
    recipe = chosen_recipe(recipe, functions, options)
    prepared = life_data(data, test, recipe, functions, protocol, stated, batch)
    return _trained(prepared, estimator, protocol, batch)


def compare_life(
    data: Any, rivals: Sequence[Entrant], test: Any, protocol: StudyProtocol, options: Options
) -> LifeComparison:
    """A named recipe runs the regressors that it lists. Else the default runs beside AdaBoost and a line."""
    stated, batch = settle(options)
    results, skipped = [], []
    for rival in rivals:
        recipe = rival.recipe
        prepared = life_data(data, test, recipe, rival.functions, protocol, stated, batch)
        listed = [None, "adaboost", "linear"] if recipe.is_default else recipe.severity.compare
        estimators: Sequence[str | Estimator | None] = rival.estimators or listed or [None]
        for estimator in estimators:
            try:
                results.append(_trained(prepared, estimator, protocol, batch))
            except ShaftwiseError as error:
                name = getattr(estimator, "name", estimator) or "the default"
                skipped.append(Skipped(recipe.name, name, str(error)))
    if not results:
        raise ShaftwiseError(skipped[0].reason)
    return LifeComparison(tuple(results), tuple(skipped))


def _candidates(recipe: Recipe, estimator: str | Estimator | None) -> list[Candidate]:
    """A published recipe reads its features as they are. An LSTM reads the latest few readings."""
    usual = recipe.is_default
    if estimator is None and usual:
        return default_candidates()
    wanted = (recipe.severity.life_estimator or recipe.severity.estimator) if estimator is None else estimator
    learner = learner_of(recipe, wanted, classifies=False)
    return [Candidate(learner, SEQUENCE if learner.name.startswith("lstm") else TRENDS if usual else LATEST)]


def _trained(
    prepared: LifeData, estimator: str | Estimator | None, protocol: StudyProtocol, batch: Batch
) -> LifeTraining:
    lives, candidates = prepared.lives, _candidates(prepared.recipe, estimator)
    learner = LifeLearner(candidates, protocol.max_life, protocol.seed)
    table = cross_validate(learner, lives, protocol.folds, batch)
    groups = lives.about["group"].nunique()
    held_out = score(table, protocol.held_out, groups, protocol.max_life)
    life, chosen = learner.fit(lives)
    tested = None
    if prepared.tested:
        tried = answers(life, lives, prepared.tested).assign(fold="test")
        table = pd.concat([table, tried], ignore_index=True)
        if prepared.tested.failed.any():
            tested = score(tried, "test", tried["specimen"].nunique(), protocol.max_life)
    shares = reliance(life, lives)
    names = {"estimator": chosen.learner.name, "rests_on": tuple(shares)[:NAMED_INDICATORS]}
    training = LifeTraining(
        LifeModel(prepared.card.model_copy(update=names), life, prepared.functions),
        held_out,
        shuffled_errors(learner, chosen, lives),
        tested,
        table,
        shares,
        prepared.ranking,
        tuple(prepared.gathered.failures),
        tuple(prepared.gathered.notices),
        tuple(prepared.gathered.files),
    )
    card = training.model.card.model_copy(update={"validation": training.results()})
    return replace(training, model=replace(training.model, card=card))
