"""Classifiers with one Gaussian for each class as ONNX."""

import numpy as np
from sklearn.naive_bayes import GaussianNB

from shaftwise.core.arrays import Floats
from shaftwise.learning.estimators import Estimator
from shaftwise.learning.estimators.quadratic import QuadraticDiscriminant
from shaftwise.learning.graphs.builder import Builder, Value
from shaftwise.learning.graphs.convert import convert


def _posterior(graph: Builder, whitened: Value, offsets: Floats) -> Value:
    """From `[classes, rows, features]`, each row's deviations from each class."""
    distances = graph("Transpose", graph("ReduceSumSquare", whitened, [-1]), perm=[2, 1, 0])
    return graph("Softmax", graph("Sub", offsets, graph("Mul", distances, 0.5)))


@convert.register
def _quadratic(model: QuadraticDiscriminant, graph: Builder, rows: Value) -> Value:
    whitened = graph("MatMul", graph("Sub", rows, model.means_[:, None]), model.whitening_)
    return _posterior(graph, whitened, model.offsets_)


@convert.register(GaussianNB)
def _naive_bayes(model: Estimator, graph: Builder, rows: Value) -> Value:
    means, variances = model.theta_.astype(np.float64), model.var_.astype(np.float64)
    whitened = graph("Div", graph("Sub", rows, means[:, None]), np.sqrt(variances)[:, None])
    return _posterior(graph, whitened, np.log(model.class_prior_) - np.log(variances).sum(axis=1) / 2)
