"""Support vector machines with a Gaussian kernel as ONNX."""

from itertools import combinations

import numpy as np

from shaftwise.core.arrays import Floats
from shaftwise.learning.estimators import Estimator
from shaftwise.learning.estimators.svm import RankScale, pair_signs
from shaftwise.learning.graphs.builder import Builder, Value


def closeness(graph: Builder, rows: Value, points: Floats) -> Value:
    """Minus the squared distance from each row to each point."""
    products = graph.affine(rows, 2 * points.T, -np.square(points).sum(axis=1))
    return graph("Sub", products, graph("ReduceSumSquare", rows, [-1]))


def rank_scores(graph: Builder, rows: Value, ranks: RankScale) -> Value:
    """The lowest score, plus the share of each segment's rise that the value has passed."""
    shape = len(ranks.knots), max(map(len, ranks.knots))
    starts, widths, rises = np.zeros(shape), np.ones(shape), np.zeros(shape)
    for feature, (knots, scores) in enumerate(zip(ranks.knots, ranks.scores, strict=True)):
        used = feature, slice(len(knots) - 1)
        starts[used], widths[used], rises[used] = knots[:-1], np.diff(knots), np.diff(scores)
    beyond = graph("Sub", graph("Unsqueeze", rows, [-1]), starts)
    passed = graph("Clip", graph("Div", beyond, widths), 0.0, 1.0)
    risen = graph("ReduceSum", graph("Mul", passed, rises), [-1], keepdims=0)
    return graph("Add", risen, np.array([scores[0] for scores in ranks.scores]))


def kernel_sums(graph: Builder, rows: Value, machine: Estimator, weights: Floats) -> Value:
    """`[rows, sums]`: each row's kernel with the support vectors, weighted, plus the machine's intercepts.

    `weights` is `[support vectors, sums]`.
    """
    if machine.kernel != "rbf":
        raise ValueError(f"its kernel is {machine.kernel}, not rbf")
    if not len(machine.support_vectors_):
        return graph.affine(rows, np.zeros((machine.n_features_in_, 1)), machine.intercept_)
    exponents = graph("Mul", closeness(graph, rows, machine.support_vectors_), float(machine._gamma))
    return graph.affine(graph("Exp", exponents), weights, machine.intercept_)


def pair_margins(graph: Builder, rows: Value, machine: Estimator) -> Value:
    """`[rows, classes, classes]`: the margin of class i over class j."""
    classes = len(machine.classes_)
    owner = np.repeat(np.arange(classes), machine.n_support_)
    # A vector has one coefficient for each class but its own.
    weights = [
        machine.dual_coef_[second - 1] * (owner == first) + machine.dual_coef_[first] * (owner == second)
        for first, second in combinations(range(classes), 2)
    ]
    pairs = kernel_sums(graph, rows, machine, np.transpose(weights))
    margins = graph("MatMul", pairs, pair_signs(classes).reshape(-1, classes**2))
    return graph("Reshape", margins, [-1, classes, classes])
