"""The choice of a converter by the estimator's type, with skl2onnx for the types that have none of ours."""

from collections.abc import Callable
from functools import cache, singledispatch
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np
from sklearn import linear_model
from sklearn.base import is_classifier

from shaftwise.learning.estimators import Estimator
from shaftwise.learning.graphs.builder import OPSETS, Builder, Value

# scikit-learn 1.10 dropped these, and skl2onnx 1.20 cannot be imported without them.
DROPPED_MODELS = ("PassiveAggressiveClassifier", "PassiveAggressiveRegressor")
# Converters for all the estimators of a package. To register its types would import it for every model.
BY_PACKAGE: dict[str, Callable[[Estimator, Builder, Value], Value]] = {}


@singledispatch
def convert(estimator: Estimator, graph: Builder, rows: Value) -> Value:
    """Adds the nodes that give `[members, rows, outputs]`."""
    packages = {kind.__module__.partition(".")[0] for kind in type(estimator).__mro__}
    converter = next((BY_PACKAGE[name] for name in packages & BY_PACKAGE.keys()), by_skl2onnx)
    return converter(estimator, graph, rows)


def as_one_member(estimator: Estimator, graph: Builder, rows: Value) -> Value:
    """Add the nodes that give `[1, rows, outputs]`, the mean of the estimator's members."""
    return graph.mean(convert(estimator, graph, rows))


def by_skl2onnx(estimator: Estimator, graph: Builder, rows: Value) -> Value:
    """`convert` through skl2onnx, as one member. A classifier without probabilities gives a one to its class."""
    has_probabilities = is_classifier(estimator) and hasattr(estimator, "predict_proba")
    # Without this option, skl2onnx gives probabilities as a list of dictionaries.
    outputs = skl2onnx_outputs(estimator, graph, rows, {"zipmap": False} if has_probabilities else None)
    if is_classifier(estimator) and not has_probabilities:
        return graph.one_member(graph.one_hot(outputs[0], estimator.classes_))
    return graph("Reshape", graph.double(outputs[-1]), [1, -1, len(getattr(estimator, "classes_", [0]))])


def skl2onnx_outputs(
    estimator: Estimator, graph: Builder, rows: Value, options: dict[str, Any] | None = None
) -> list[Value]:
    """Add skl2onnx's graph of an estimator or a transformer, and give its outputs. `options` are skl2onnx's."""
    example = np.zeros((1, estimator.n_features_in_), dtype=np.float32)
    return graph.include(_skl2onnx().to_onnx(estimator, example, target_opset=OPSETS, options=options), rows)


@cache
def _skl2onnx() -> ModuleType:
    """The library. Empty classes stand in for `DROPPED_MODELS` while it is imported."""
    absent = [name for name in DROPPED_MODELS if not hasattr(linear_model, name)]
    vars(linear_model).update({name: type(name, (), {}) for name in absent})
    try:
        return import_module("skl2onnx")
    finally:
        for name in absent:
            delattr(linear_model, name)
