"""Decision trees and forests as ONNX."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from onnx import numpy_helper
from sklearn.tree import BaseDecisionTree

from shaftwise.core.arrays import Floats, Integers
from shaftwise.learning.estimators import Estimator
from shaftwise.learning.estimators.members import FORESTS
from shaftwise.learning.graphs.builder import Builder, Value
from shaftwise.learning.graphs.convert import convert


class Tree(NamedTuple):
    """A decision tree as arrays with one entry for each node. `values` is `[nodes, outputs]`.

    A row goes `left` where its feature is at most the threshold. At a leaf, `left` is negative.
    """

    left: Integers
    right: Integers
    features: Integers
    thresholds: Floats
    values: Floats

    @classmethod
    def of(cls, estimator: Estimator, scale: float = 1.0) -> Self:
        """That of a fitted scikit-learn tree, with its values multiplied by `scale`."""
        tree = estimator.tree_
        values = tree.value[:, 0] * scale
        return cls(tree.children_left, tree.children_right, tree.feature, tree.threshold, values)

    def at_origin(self) -> Floats:
        """The values of the leaf that a row of zeros reaches."""
        node = 0
        while self.left[node] >= 0:
            node = self.left[node] if self.thresholds[node] >= 0 else self.right[node]
        return self.values[node]


def tree_sums(graph: Builder, rows: Value, trees: Sequence[Tree], places: Any) -> Value:
    """`[places, rows, outputs]` from one node: each tree adds its values to its place."""
    places = np.asarray(places)
    count, width = int(places.max()) + 1, trees[0].values.shape[1]
    tree_ids = np.concatenate([np.full(len(tree.left), number) for number, tree in enumerate(trees)])
    node_ids = np.concatenate([np.arange(len(tree.left)) for tree in trees])
    joined = Tree(*(np.concatenate(parts) for parts in zip(*trees, strict=True)))
    leaves = joined.left < 0
    leaf, output = np.nonzero(leaves[:, None] & ((joined.values != 0) | (np.arange(width) == 0)))
    flat = graph(
        "TreeEnsembleRegressor",
        rows,
        domain="ai.onnx.ml",
        n_targets=count * width,
        nodes_treeids=tree_ids.tolist(),
        nodes_nodeids=node_ids.tolist(),
        nodes_modes=np.where(leaves, "LEAF", "BRANCH_LEQ").tolist(),
        nodes_featureids=joined.features.clip(0).tolist(),
        nodes_values_as_tensor=numpy_helper.from_array(joined.thresholds),
        nodes_truenodeids=joined.left.clip(0).tolist(),
        nodes_falsenodeids=joined.right.clip(0).tolist(),
        target_treeids=tree_ids[leaf].tolist(),
        target_nodeids=node_ids[leaf].tolist(),
        target_ids=(places[tree_ids[leaf]] * width + output).tolist(),
        target_weights_as_tensor=numpy_helper.from_array(joined.values[leaf, output]),
    )
    return graph("Transpose", graph("Reshape", graph.double(flat), [-1, count, width]), perm=[1, 0, 2])


@convert.register(BaseDecisionTree)
def _tree(tree: Estimator, graph: Builder, rows: Value) -> Value:
    return tree_sums(graph, rows, [Tree.of(tree)], [0])


def _forest(forest: Estimator, graph: Builder, rows: Value) -> Value:
    trees = [Tree.of(tree) for tree in forest.estimators_]
    return tree_sums(graph, rows, trees, range(len(trees)))


for kind in FORESTS:
    convert.register(kind, _forest)
