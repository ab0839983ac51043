"""scikit-learn's linear classifiers as ONNX. skl2onnx gets a two-class discriminant wrong, and rounds near ties."""

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from shaftwise.learning.estimators import Estimator
from shaftwise.learning.graphs.builder import Builder, Value
from shaftwise.learning.graphs.convert import convert


def _by_class(graph: Builder, scores: Value, width: int) -> Value:
    """A single score is that of the second class over the first."""
    return graph("Mul", scores, np.array([0.0, 1.0])) if width == 1 else scores


def probabilities(graph: Builder, scores: Value, width: int) -> Value:
    """The softmax of `width` scores for each row. A single score gives the probabilities of two classes."""
    return graph("Softmax", _by_class(graph, scores, width))


def linear_scores(classifier: Estimator, graph: Builder, rows: Value) -> Value:
    """`[1, rows, scores]`, from the classifier's `coef_` and `intercept_`."""
    return graph.one_member(graph.affine(rows, classifier.coef_.T, classifier.intercept_))


@convert.register(LinearDiscriminantAnalysis)
@convert.register(LogisticRegression)
def _softmax(classifier: Estimator, graph: Builder, rows: Value) -> Value:
    return probabilities(graph, linear_scores(classifier, graph, rows), len(classifier.coef_))


@convert.register(LinearSVC)
def _highest(classifier: Estimator, graph: Builder, rows: Value) -> Value:
    scores = _by_class(graph, linear_scores(classifier, graph, rows), len(classifier.coef_))
    return graph.one_hot(graph("ArgMax", scores, axis=-1, keepdims=0), range(len(classifier.classes_)))
