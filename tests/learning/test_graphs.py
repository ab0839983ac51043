import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin, clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC, LinearSVC
from xgboost import XGBClassifier

from shaftwise import ShaftwiseError
from shaftwise.learning.estimators import ESTIMATORS, bootstrapped, build_estimator
from shaftwise.learning.graphs import FittedGraph
from shaftwise.model.predictor import OnnxGraph

ROWS = 90
SMALL_LSTM = {"units": 8, "updates": 30, "feature_names": ("a.t1", "a.t2", "a.t3", "b.t1", "b.t2", "b.t3")}
QUICK = {
    "lstm": SMALL_LSTM,
    "lstm-autoencoder": SMALL_LSTM,
    "adaboost-forest": {"n_estimators": 4, "estimator__n_estimators": 5, "estimator__max_depth": 2},
    **{name: {"n_estimators": 20} for name in ("adaboost", "gradient-boosting", "forest", "extra-trees")},
}


def fit(estimator, classes=3):
    """Overlapping classes. One feature is constant and one has few values."""
    labels = np.arange(ROWS) % classes
    rows = np.random.default_rng(0).normal(size=(ROWS, 6)) + 1.5 * np.eye(6)[labels]
    rows[:, 4], rows[:, 5] = 0, rows[:, 5].round()
    rows = rows.astype(np.float32)
    fitted = clone(estimator)
    fitted.set_params(**{key: 0 for key in fitted.get_params() if key.endswith("random_state")})
    if not is_classifier(fitted):
        return FittedGraph(fitted.fit(rows, 5.0 + rows[:, 0] - rows[:, 1]), np.arange(1), 1, rows)
    return FittedGraph(fitted.fit(rows, labels), np.arange(classes), classes, rows)


def assert_stored_as_fitted(graph):
    rows = np.random.default_rng(1).normal(size=(50, 6)).astype(np.float32)
    stored, fitted = OnnxGraph(graph.to_onnx()), graph.run(rows)
    np.testing.assert_allclose(stored.run(rows), fitted, atol=1e-4)
    np.testing.assert_allclose(stored.run(rows[:1]), fitted[:, :1], atol=1e-4)
    return fitted


def quick(name, classifies=True, **settings):
    return build_estimator(name, QUICK.get(name, {}) | settings, classifies=classifies)


@pytest.mark.parametrize("name", [name for name, forms in ESTIMATORS.items() if forms.classifier])
@pytest.mark.parametrize("classes", [2, 4])
def test_every_classifier_is_stored_as_it_was_fitted(name, classes):
    np.testing.assert_allclose(assert_stored_as_fitted(fit(quick(name), classes)).sum(axis=-1), 1, atol=1e-5)


@pytest.mark.parametrize("name", [name for name, forms in ESTIMATORS.items() if forms.regressor])
def test_every_regressor_is_stored_as_it_was_fitted(name):
    assert_stored_as_fitted(fit(quick(name, classifies=False)))


@pytest.mark.parametrize("name", ["adaboost", "adaboost-logistic", "adaboost-svm", "adaboost-forest"])
def test_squeezed_probabilities_keep_their_winner(name):
    graph = fit(quick(name), 4)
    stored = OnnxGraph(graph.to_onnx()).run(graph.sample)[0]
    assert stored.argmax(axis=1).tolist() == graph.estimator.predict(graph.sample).tolist()


@pytest.mark.parametrize("seed", range(8))
def test_stumps_whose_leaves_hold_tied_classes_are_stored(seed):
    labels = np.arange(10) % 5
    rows = np.random.default_rng(seed).normal(0.7 * labels[:, None], size=(10, 6)).astype(np.float32)
    boosted = quick("adaboost", n_estimators=100, random_state=0).fit(rows, labels)
    assert_stored_as_fitted(FittedGraph(boosted, np.arange(5), 5, rows))


@pytest.mark.parametrize(
    ("estimator", "members"),
    [
        (quick("forest"), 20),
        (quick("lstm", units=32, members=7), 7),
        (quick("bayesian-logistic", sample=True, chains=1, warmup=20, draws=20, members=9), 9),
        *[(bootstrapped(quick(name), 3), 3) for name in ("naive-bayes", "qda", "xgboost", "svm")],
        (bootstrapped(quick("ridge", classifies=False), 3), 3),
    ],
)
def test_members_differ_and_each_is_stored(estimator, members):
    outputs = assert_stored_as_fitted(fit(estimator))
    assert len(np.unique(outputs, axis=0)) == members


@pytest.mark.parametrize("name", ["xgboost", "svm", "scg-network"])
def test_resamples_that_lack_classes_are_stored(name):
    graph = fit(bootstrapped(quick(name), 40).set_params(groups=np.arange(ROWS) % 3))
    assert {len(places) for places in graph.estimator.places_} == {1, 2, 3}
    assert_stored_as_fitted(graph)


def test_a_class_that_the_fit_lacked_keeps_its_empty_column():
    graph = fit(quick("qda"), 2)
    outputs = assert_stored_as_fitted(FittedGraph(graph.estimator, np.array([0, 2]), 3, graph.sample))
    assert outputs.any(axis=(0, 1)).tolist() == [True, False, True]


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "estimator",
    [
        LinearSVC(),
        RidgeClassifier(),
        make_pipeline(MinMaxScaler(), LogisticRegression()),
        make_pipeline(MinMaxScaler(), quick("qda")),
        XGBClassifier(n_estimators=10, n_jobs=1),
        HistGradientBoostingClassifier(max_iter=5),
        HistGradientBoostingRegressor(max_iter=5),
        GridSearchCV(quick("qda"), {"reg_param": [0.1, 0.5]}),
        CalibratedClassifierCV(SVC(), ensemble=False),
        CalibratedClassifierCV(LinearSVC()),
        CalibratedClassifierCV(GaussianNB(), cv=2),
        CalibratedClassifierCV(LogisticRegression(), cv=2),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_a_users_estimator_is_stored_too(estimator, classes):
    assert_stored_as_fitted(fit(estimator, classes))


class Homemade(ClassifierMixin, BaseEstimator):
    def fit(self, x, y):
        self.classes_, self.n_features_in_ = np.unique(y), x.shape[1]
        return self

    def predict(self, x):
        return x[:, :3].argmax(axis=1)


def test_an_estimator_without_a_converter_predicts_but_does_not_save():
    graph = fit(Homemade())
    assert graph.run(np.eye(6, dtype=np.float32)[:3])[0].tolist() == np.eye(3).tolist()
    with pytest.raises(ShaftwiseError, match="Homemade does not convert"):
        graph.to_onnx()


def test_a_conversion_that_predicts_otherwise_is_refused():
    graph = fit(LogisticRegression())
    graph.estimator.predict_proba = lambda rows: np.full((len(rows), 3), 1 / 3)
    with pytest.raises(ShaftwiseError, match="predicts otherwise"):
        graph.to_onnx()
