"""Our own estimators as ONNX. Each converter mirrors the estimator's `_members`."""

import numpy as np
from sklearn.base import is_classifier

from shaftwise.learning.estimators import Bootstrap, Estimator
from shaftwise.learning.estimators.bayesian import BayesianLogistic
from shaftwise.learning.estimators.clusters import ClusterClassifier
from shaftwise.learning.estimators.evidence import EvidenceClassifier
from shaftwise.learning.estimators.lstm import Lstm
from shaftwise.learning.estimators.lstm_cell import Singles
from shaftwise.learning.estimators.networks import Network
from shaftwise.learning.estimators.svm import GaussianSvm
from shaftwise.learning.graphs.builder import Builder, Value
from shaftwise.learning.graphs.convert import as_one_member, convert
from shaftwise.learning.graphs.kernels import closeness, kernel_sums, pair_margins, rank_scores

# ONNX orders the gates as input, output, forget, candidate.
GATE_ORDER = [0, 3, 1, 2]


def _answers(model: Estimator, graph: Builder, scores: Value) -> Value:
    if is_classifier(model):
        return graph("Softmax", scores)
    return graph("Add", graph("Mul", scores, model.scale_), model.centre_)


@convert.register
def _svm(model: GaussianSvm, graph: Builder, rows: Value) -> Value:
    scaled = rank_scores(graph, rows, model.ranks_) if model.ranks_ else rows
    if model.whitening_ is not None:
        scaled = graph("MatMul", scaled, model.whitening_)
    if is_classifier(model):
        against = graph("Mul", pair_margins(graph, scaled, model.machine_), -model.slope_)
        scores = graph("Neg", graph("ReduceLogSumExp", against, [-1], keepdims=0))
    else:
        scores = kernel_sums(graph, scaled, model.machine_, model.machine_.dual_coef_.T)
    return _answers(model, graph, graph.one_member(scores))


@convert.register
def _clusters(model: ClusterClassifier, graph: Builder, rows: Value) -> Value:
    nearest = graph("ArgMax", closeness(graph, rows, model.centres_), axis=-1, keepdims=0)
    return graph.one_member(graph("Gather", model.shares_, nearest))


@convert.register
def _evidence(model: EvidenceClassifier, graph: Builder, rows: Value) -> Value:
    scores = graph.affine(rows, model.coef_.T, model.intercept_)
    if len(model.landmarks_):
        likeness = graph("Exp", closeness(graph, graph("Mul", rows, model.metric_), model.landmarks_))
        scores = graph("Add", scores, graph("MatMul", likeness, model.pulls_))
    return graph("Softmax", graph.one_member(scores))


@convert.register
def _network(model: Network, graph: Builder, rows: Value) -> Value:
    inner, outer = model.perceptron_.layers(model.weights_)
    return _answers(model, graph, graph.layer(graph("Sigmoid", graph.layer(rows, inner)), outer[None]))


@convert.register
def _bayesian(model: BayesianLogistic, graph: Builder, rows: Value) -> Value:
    return graph("Softmax", graph.layer(rows, model.weights_))


@convert.register
def _lstm(model: Lstm, graph: Builder, rows: Value) -> Value:
    def reordered(weights: Singles) -> Singles:
        return np.concatenate(np.stack(np.split(weights.T, 4))[GATE_ORDER])[None]

    inputs, recurrent, biases = map(reordered, model.cell_)
    sequences = graph("Transpose", graph("Gather", graph.single(rows), model.layout_, axis=1), perm=[1, 0, 2])
    both_biases = np.hstack([biases, np.zeros_like(biases)])
    _, state = graph.several(2, "LSTM", sequences, inputs, recurrent, both_biases, hidden_size=model.units)
    return _answers(model, graph, graph.layer(graph.double(state), model.heads_))


@convert.register
def _bootstrap(model: Bootstrap, graph: Builder, rows: Value) -> Value:
    members = [
        graph("MatMul", as_one_member(member, graph, rows), np.eye(model.width_)[places])
        for member, places in zip(model.estimators_, model.places_, strict=True)
    ]
    joined = graph("Concat", *members, axis=0)
    shift = graph("Sub", as_one_member(model.whole_, graph, rows), graph("ReduceMean", joined, [0]))
    return graph("Add", joined, shift)
