"""From a recipe's names to something that learns."""

from dataclasses import dataclass

from shaftwise.core.errors import ShaftwiseError
from shaftwise.learning.estimators import ESTIMATORS, Estimator, build_estimator, estimator_name
from shaftwise.learning.method import Choice, Learner, Method
from shaftwise.learning.tuning import Tuning
from shaftwise.recipes import Recipe


@dataclass(frozen=True, eq=False)
class OwnEstimator:
    """A user's estimator, with the name that results give it."""

    name: str
    estimator: Estimator


def learner_of(recipe: Recipe, estimator: str | tuple[str, ...] | Estimator, *, classifies: bool) -> Learner:
    """The recipe's method with the named estimator, a choice of several, or the user's own."""
    if isinstance(estimator, tuple):
        return Choice([_method(recipe, name, classifies) for name in estimator])
    if isinstance(estimator, str):
        return _method(recipe, estimator, classifies)
    if isinstance(estimator, OwnEstimator):
        return Method(estimator.name, estimator.estimator, recipe.selection)
    if not hasattr(estimator, "get_params"):
        raise ShaftwiseError(f"The estimator must be a name or a scikit-learn estimator, not {estimator!r}.")
    return Method(type(estimator).__name__, estimator, recipe.selection)


def _method(recipe: Recipe, typed: str, classifies: bool) -> Method:
    name = estimator_name(typed)
    settings = dict({estimator_name(key): own for key, own in recipe.estimators.items()}.get(name, {}))
    searched = {key: settings.pop(key) for key in Tuning.model_fields if key in settings}
    tuning = Tuning.parse(searched, f"Recipe {recipe.name}, estimator {name}")
    built = build_estimator(name, settings | tuning.example, classifies=classifies)
    known = set(built.get_params())
    final = {
        key: value for key, value in ESTIMATORS[name].final.items() if key in known and key not in settings
    }
    return Method(name, built, recipe.selection, tuning.only(known), final, recipe.bootstraps * classifies)
