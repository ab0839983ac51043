"""The table of estimators. Each has a form that classifies, one that predicts a number, or both."""

from collections.abc import Callable, Mapping
from functools import partial
from types import MappingProxyType
from typing import Any, NamedTuple

from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from shaftwise.core.errors import ShaftwiseError, listing, look_up, suggestion
from shaftwise.learning.estimators import boosting
from shaftwise.learning.estimators.base import Estimator
from shaftwise.learning.estimators.bayesian import BayesianLogistic
from shaftwise.learning.estimators.bootstrap import Bootstrap, bootstrapped
from shaftwise.learning.estimators.clusters import ClusterClassifier
from shaftwise.learning.estimators.evidence import EvidenceClassifier
from shaftwise.learning.estimators.lstm import LstmAutoencoder, LstmClassifier, LstmRegressor
from shaftwise.learning.estimators.networks import LmClassifier, LmRegressor, ScgClassifier, ScgRegressor
from shaftwise.learning.estimators.quadratic import QuadraticDiscriminant
from shaftwise.learning.estimators.svm import SvmClassifier, SvmRegressor

__all__ = [
    "ESTIMATORS",
    "Bootstrap",
    "Estimator",
    "Forms",
    "bootstrapped",
    "build_estimator",
    "estimator_name",
]


# An autoencoder's code has to be narrower than what it encodes.
CODE_UNITS = 32


class Forms(NamedTuple):
    """What makes an estimator's classifier and its regressor. A form that it lacks is None.

    `final` holds settings that are too slow for the folds, and apply to the final model alone.
    """

    classifier: Callable[[], Estimator] | None
    regressor: Callable[[], Estimator] | None
    final: Mapping[str, Any] = MappingProxyType({})


ESTIMATORS = {
    "forest": Forms(RandomForestClassifier, partial(RandomForestRegressor, max_features=1 / 3)),
    "extra-trees": Forms(ExtraTreesClassifier, partial(ExtraTreesRegressor, max_features=1 / 3)),
    "tree": Forms(DecisionTreeClassifier, DecisionTreeRegressor),
    "neighbours": Forms(KNeighborsClassifier, KNeighborsRegressor),
    "naive-bayes": Forms(GaussianNB, None),
    "lda": Forms(partial(LinearDiscriminantAnalysis, solver="lsqr", shrinkage="auto"), None),
    "logistic": Forms(partial(LogisticRegression, max_iter=5000), None),
    "evidence": Forms(EvidenceClassifier, None),
    "ridge": Forms(None, Ridge),
    "linear": Forms(None, LinearRegression),
    "qda": Forms(QuadraticDiscriminant, None),
    "kmeans": Forms(ClusterClassifier, None),
    "svm": Forms(SvmClassifier, SvmRegressor),
    "rank-svm": Forms(partial(SvmClassifier, ranks=True), partial(SvmRegressor, ranks=True)),
    "whitened-svm": Forms(partial(SvmClassifier, ranks=True, whiten=True), None),
    "adaboost": Forms(boosting.stump_classifier, boosting.stump_regressor),
    "adaboost-one-vs-rest": Forms(boosting.one_vs_rest_classifier, None),
    "adaboost-trees": Forms(boosting.tree_classifier, boosting.tree_regressor),
    "adaboost-logistic": Forms(boosting.logistic_classifier, None),
    "adaboost-svm": Forms(boosting.svm_classifier, None),
    "adaboost-forest": Forms(boosting.forest_classifier, boosting.forest_regressor),
    "gradient-boosting": Forms(GradientBoostingClassifier, GradientBoostingRegressor),
    "xgboost": Forms(boosting.xgboost_classifier, boosting.xgboost_regressor),
    "scg-network": Forms(ScgClassifier, ScgRegressor),
    "lm-network": Forms(LmClassifier, LmRegressor),
    "bayesian-logistic": Forms(BayesianLogistic, None, final={"sample": True}),
    "lstm": Forms(LstmClassifier, LstmRegressor),
    "lstm-autoencoder": Forms(None, partial(LstmAutoencoder, units=CODE_UNITS)),
}


def estimator_name(typed: str) -> str:
    """The key in `ESTIMATORS` of a name, whatever its case, and with `_` or `-`. An unknown name is an error."""
    name = typed.strip().casefold().replace("_", "-")
    look_up(ESTIMATORS, name, "estimator")
    return name


def build_estimator(name: str, settings: Mapping[str, Any], *, classifies: bool) -> Estimator:
    """The unfitted classifier, or else regressor, that has this name in `ESTIMATORS`.

    A setting that only the other form has, such as `class_weight`, is passed over.
    """
    forms = ESTIMATORS[name]
    make = forms.classifier if classifies else forms.regressor
    if make is None:
        able = [key for key, own in ESTIMATORS.items() if (own.classifier if classifies else own.regressor)]
        raise ShaftwiseError(
            f"The estimator '{name}' cannot predict {'a label' if classifies else 'a number'}. Choose from:"
            f" {listing(able)}."
        )
    known = {key for form in (forms.classifier, forms.regressor) if form for key in form().get_params()}
    for key in settings:
        if key not in known:
            raise ShaftwiseError(f"The estimator '{name}' has no setting '{key}'. {suggestion(key, known)}")
    estimator = make()
    estimator.set_params(**{key: value for key, value in settings.items() if key in estimator.get_params()})
    if hasattr(estimator, "require_extra"):
        estimator.require_extra()
    return estimator
