"""From training rows to a predictor: selection, tuning, scaling and the fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Protocol

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier

from shaftwise.core.errors import ShaftwiseError, detail
from shaftwise.learning.dataset import Dataset, pool
from shaftwise.learning.estimators import Estimator, bootstrapped
from shaftwise.learning.estimators.members import FORESTS
from shaftwise.learning.estimators.svm import SvmClassifier
from shaftwise.learning.estimators.windows import OnWindows, channel_count, takes_windows
from shaftwise.learning.graphs import FittedGraph
from shaftwise.learning.selection import Selector
from shaftwise.learning.splits import INNER_FOLDS, Splitter
from shaftwise.learning.tuning import Tuning
from shaftwise.model.predictor import Predictor, Scaling
from shaftwise.results.charts import Chart

CHECKED_ROWS = 256
# Settings and estimators are compared on at most this many rows, which bounds the time that it takes.
TUNING_ROWS = 3000
# Among settings that are right equally often, the one with the better probabilities wins.
BRIER_WEIGHT = 0.01
# Beyond this many rows only the first of a choice is fitted: a kernel method would take hours.
CHOICE_ROWS = 20_000
TRIAL_TREES = 25


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted predictor, with the name of its estimator and what the fit reported.

    `settings` are those that tuning chose. `inner_loss` is known where a choice has measured it.
    """

    predictor: Predictor
    name: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    diagnostics: Mapping[str, float] = field(default_factory=dict)
    charts: tuple[Chart, ...] = ()
    inner_loss: float | None = None


class Learner(Protocol):
    """Anything that fits a predictor to a data set: a `Method`, or a `Choice` of several."""

    @property
    def name(self) -> str:
        """What results and messages call it."""

    def fit(self, data: Dataset, splitter: Splitter, *, final: bool = False) -> Fit:
        """Fit to all of `data`. `splitter` makes any inner folds. `final` marks the finished model's fit."""


@dataclass(frozen=True)
class Method:
    """An estimator, with the selection of features and the tuning that come before its fit.

    `final` settings hold for the finished model only. `bootstraps` gives members to an estimator without.
    """

    name: str
    estimator: Estimator
    selection: Sequence[Selector] = ()
    tuning: Tuning = field(default_factory=Tuning)
    final: Mapping[str, Any] = field(default_factory=dict)
    bootstraps: int = 0

    def fit(self, data: Dataset, splitter: Splitter, *, final: bool = False) -> Fit:
        """Select the features, tune on the `splitter`'s inner folds, and fit to all of `data`."""
        charts: tuple[Chart, ...] = ()
        for selector in self.selection:
            selected = selector.select(data, splitter)
            data, charts = replace(data, features=data.features[selected.columns]), charts + selected.charts

        def with_settings(settings: Mapping[str, Any]) -> Estimator:
            return clone(self.estimator).set_params(**settings)

        folds = cache(lambda: _InnerFolds(data, splitter.inner(self.tuning.tuning_folds)))

        def loss(tried: Mapping[str, Any]) -> float:
            return folds().loss(Method(self.name, with_settings(tried)))

        settings = self.tuning.best(loss, splitter.seed)
        estimator = with_settings(settings | dict(self.final if final else {}))
        if self.bootstraps:
            estimator = bootstrapped(estimator, self.bootstraps)
        predictor, fitted = self._fit_estimator(estimator, data, splitter)
        charts += getattr(fitted, "charts_", ())
        return Fit(predictor, self.name, settings, getattr(fitted, "diagnostics_", {}), charts)

    def _fit_estimator(
        self, prototype: Estimator, data: Dataset, splitter: Splitter
    ) -> tuple[Predictor, Estimator]:
        scaling = Scaling.of(data.features)
        rows = scaling(data.features)
        places = np.unique(data.truth).astype(np.int64) if data.classes else np.zeros(1, dtype=np.int64)
        target = np.searchsorted(places, data.truth) if data.classes else data.truth
        if data.classes and len(places) == 1:
            estimator = DummyClassifier()
        else:
            class_names = tuple(data.classes[place] for place in places if data.classes)
            estimator = _prepared(prototype, data, scaling, splitter, class_names)
        try:
            estimator.fit(rows, target)
        except (ValueError, TypeError, ArithmeticError, np.linalg.LinAlgError) as error:
            raise ShaftwiseError(
                f"The estimator '{self.name}' could not be fitted to {len(data)} rows{detail(error)}. Add data, or"
                " change the estimator or its settings."
            ) from error
        sample = rows[:: -(-len(rows) // CHECKED_ROWS)].copy()
        graph = FittedGraph(estimator, places, len(data.classes) or 1, sample)
        return Predictor(scaling, graph, data.classes), estimator


def _prepared(
    prototype: Estimator, data: Dataset, scaling: Scaling, splitter: Splitter, class_names: tuple[str, ...]
) -> Estimator:
    """A fresh, seeded copy, told what it asks to know of the data.

    Where it would split rows by itself, it gets folds that keep the groups whole.
    """
    if is_classifier(prototype) != bool(data.classes):
        wanted = "a classifier" if data.classes else "a regressor"
        raise ShaftwiseError(
            f"Predicting the {data.target} takes {wanted}, which {type(prototype).__name__} is not."
        )
    estimator = clone(prototype)
    if takes_windows(estimator) and not isinstance(estimator, OnWindows) and channel_count(scaling.columns):
        estimator = OnWindows(estimator)
    settings = estimator.get_params()
    splitting = [key for key in settings if key.rpartition("__")[2] == "cv"]
    for key, value in settings.items():
        match key.rpartition("__")[2]:
            case "random_state" if value is None:
                estimator.set_params(**{key: splitter.seed})
            case "feature_names":
                estimator.set_params(**{key: tuple(data.features.columns)})
            case "feature_scaling":
                estimator.set_params(**{key: np.stack([scaling.centre, scaling.scale])})
            case "class_names":
                names = ("healthy" if name == data.healthy else name for name in class_names)
                estimator.set_params(**{key: tuple(names)})
            case "groups":
                estimator.set_params(**{key: splitter.grouping(data).groups})
            # Row numbers hold only for the outermost splitter: one nested in it sees a part of the rows.
            case "cv" if value != [] and not any(
                key != outer and key.startswith(outer.removesuffix("cv")) for outer in splitting
            ):
                count = value if isinstance(value, int) else getattr(value, "n_splits", INNER_FOLDS)
                estimator.set_params(**{key: splitter.inner(count).split(data)})
    return estimator


class _InnerFolds:
    """The folds on which several learners are compared, each dealt and cut once."""

    def __init__(self, data: Dataset, splitter: Splitter) -> None:
        data, self._splitter = data.thinned(TUNING_ROWS), splitter
        folds = splitter.split(data)
        self._parts = [(data.take(train), data.features.iloc[test]) for train, test in folds]
        tested = np.concatenate([test for _, test in folds])
        self._cases = splitter.grouping(data).cases[tested]
        self._truth, self._of_labels = pool(data.truth[tested], self._cases)[:, 0], bool(data.classes)

    def loss(self, learner: Learner) -> float:
        """The balanced error rate, or the mean absolute error, of the recordings that are held out."""
        by_fold = [learner.fit(train, self._splitter).predictor.outputs(test) for train, test in self._parts]
        truth, outputs = self._truth, pool(np.concatenate(by_fold), self._cases)
        if not self._of_labels:
            return float(np.abs(outputs[:, 0] - truth).mean())
        wrong = outputs.argmax(axis=1) != truth
        brier = ((outputs - (np.arange(outputs.shape[1]) == truth[:, None])) ** 2).sum(axis=1)
        return float(pool(wrong + BRIER_WEIGHT * brier, truth.astype(np.int64)).mean())


@dataclass(frozen=True)
class Choice:
    """The method that does best on inner folds. The first has the benefit of the doubt."""

    methods: Sequence[Method]

    @property
    def name(self) -> str:
        """The names of the methods, joined by "or"."""
        return " or ".join(method.name for method in self.methods)

    def fit(self, data: Dataset, splitter: Splitter, *, final: bool = False) -> Fit:
        """Fit the best method to all of `data`. With too few rows to compare on, or too many, that is the first."""
        inner = splitter.inner()
        if data.labels.value_counts().nlargest(2).min() < 2:
            return self.methods[0].fit(data, splitter, final=final)
        methods = self.methods if len(data) <= CHOICE_ROWS else self.methods[:1]
        # One group more or less that is right is luck.
        doubt, trial = 1 / inner.grouping(data).count, _InnerFolds(data, inner)
        losses = [trial.loss(_for_trial(methods[0]))]
        losses += [trial.loss(_for_trial(method)) for method in methods[1:] if losses[0] > doubt]
        best = int(np.argmin([loss + doubt * bool(place) for place, loss in enumerate(losses)]))
        return replace(methods[best].fit(data, splitter, final=final), inner_loss=float(losses[best]))


def _for_trial(method: Method) -> Method:
    """A cheaper form that errs nearly as the method does: a smaller forest, or an SVM whose odds are not fitted."""
    estimator = method.estimator
    if isinstance(estimator, FORESTS):
        estimator = clone(estimator).set_params(n_estimators=min(estimator.n_estimators, TRIAL_TREES))
    elif isinstance(estimator, SvmClassifier):
        estimator = clone(estimator).set_params(cv=[])
    return replace(method, estimator=estimator)
