"""Fitted estimators as graphs that give `[members, rows, outputs]`, in memory and as ONNX."""

from dataclasses import dataclass

import numpy as np

from shaftwise.core.arrays import Floats, Integers
from shaftwise.core.errors import ShaftwiseError, detail
from shaftwise.learning.estimators import Estimator
from shaftwise.learning.estimators.members import members_of
from shaftwise.learning.graphs import boosting, gaussians, own, wrappers  # noqa: F401 (they register)
from shaftwise.learning.graphs.builder import INPUT, Builder
from shaftwise.learning.graphs.convert import convert
from shaftwise.model.predictor import OnnxGraph, Standardised

# float32 rounding stays well under this share of the largest output.
TOLERANCE = 1e-3


@dataclass(frozen=True, eq=False)
class FittedGraph:
    """A fitted estimator that runs as it is, and is converted to ONNX when the model is saved.

    The estimator's outputs go to the columns `places` of `width`: a fold may lack some classes.

    `sample` holds rows on which the ONNX form is checked.
    """

    estimator: Estimator
    places: Integers
    width: int
    sample: Standardised

    def run(self, rows: Standardised) -> Floats:
        """`[members, rows, width]`, with zeros for the classes that the estimator never saw."""
        members = members_of(self.estimator, rows)
        placed = np.zeros((len(members), len(rows), self.width))
        placed[..., self.places] = members
        return placed

    def to_onnx(self) -> bytes:
        """The serialised ONNX model. It is an error if there is none, or if it answers otherwise on `sample`."""
        name = type(self.estimator).__name__
        try:
            graph = OnnxGraph(self._serialised())
            stored = graph.run(self.sample)
        except Exception as error:  # The converters raise many kinds.
            raise ShaftwiseError(
                f"The model cannot be saved, since {name} does not convert to ONNX{detail(error)}. "
                "Use it without saving, or choose another estimator."
            ) from error
        fitted = self.run(self.sample)
        allowed = TOLERANCE * np.abs(fitted).max()
        if stored.shape != fitted.shape or not np.allclose(stored, fitted, rtol=0, atol=allowed):
            raise ShaftwiseError(
                f"The model cannot be saved, since the ONNX form of {name} predicts otherwise than the fitted"
                " one. Use it without saving, or choose another estimator."
            )
        return graph.to_onnx()

    def _serialised(self) -> bytes:
        graph = Builder()
        members = convert(self.estimator, graph, graph.double(INPUT))
        if len(self.places) < self.width:
            members = graph("MatMul", members, np.eye(self.width)[self.places])
        return graph.serialised(members, self.sample.shape[1])
