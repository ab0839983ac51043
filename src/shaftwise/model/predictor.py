"""One fitted map from named features to outputs."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

import numpy as np
import onnxruntime
import pandas as pd
from numpy.typing import NDArray
from scipy.special import entr

from shaftwise.core.arrays import Floats

Standardised = NDArray[np.float32]

# Far beyond any real deviation, and small enough that its square fits in float32.
MAX_DEVIATIONS = 1e9
# A column whose spread is this share of its level holds only rounding.
CONSTANT_SPREAD = 1e-12
# A graph may have thousands of members, each with an output for every row.
ROWS_AT_ONCE = 1024


@dataclass(frozen=True, eq=False)
class Scaling:
    """Picks columns and standardises them, in float64. A missing value becomes the training mean."""

    columns: tuple[str, ...]
    centre: Floats
    scale: Floats

    @classmethod
    def of(cls, features: pd.DataFrame) -> Self:
        """The mean and the standard deviation of each column. A constant one is scaled by its level, or by 1."""
        centre = np.nan_to_num(features.mean().to_numpy(np.float64))
        spread = features.std(ddof=0).to_numpy(np.float64)
        varies = spread > CONSTANT_SPREAD * np.abs(centre)
        scale = np.where(varies, spread, np.where(centre, np.abs(centre), 1))
        return cls(tuple(features.columns), centre, scale)

    def __call__(self, features: pd.DataFrame) -> Standardised:
        places = features.columns.get_indexer(pd.Index(self.columns))
        values = np.take(features.to_numpy(np.float64), places, axis=1)
        deviations = np.nan_to_num((values - self.centre) / self.scale)
        return np.ascontiguousarray(deviations.clip(-MAX_DEVIATIONS, MAX_DEVIATIONS), dtype=np.float32)


class Graph(Protocol):
    """Maps `[rows, columns]` to `[members, rows, outputs]`. The answer is the mean over the members."""

    def run(self, rows: Standardised) -> Floats:
        """`[members, rows, outputs]` for standardised `[rows, columns]`."""

    def to_onnx(self) -> bytes:
        """The graph as a serialised ONNX model."""


class OnnxGraph:
    """A `Graph` from a serialised ONNX model, which ONNX Runtime runs on one thread."""

    def __init__(self, serialised: bytes) -> None:
        options = onnxruntime.SessionOptions()
        # Threads are spent on recordings, and errors are ours to report.
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        self._serialised = serialised
        self._session = onnxruntime.InferenceSession(serialised, options, providers=["CPUExecutionProvider"])
        self._input = self._session.get_inputs()[0].name

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        """A session cannot be sent to a worker, but its graph can."""
        return OnnxGraph, (self._serialised,)

    def run(self, rows: Standardised) -> Floats:
        """`[members, rows, outputs]` for standardised `[rows, columns]`."""
        return np.asarray(self._session.run(None, {self._input: rows})[0], dtype=np.float64)

    def to_onnx(self) -> bytes:
        """The bytes that it was made from."""
        return self._serialised


class Answers(NamedTuple):
    """`outputs` is `[rows, outputs]`, and `doubts` is `[rows, 2]`: epistemic, then aleatoric."""

    outputs: Floats
    doubts: Floats


@dataclass(frozen=True, eq=False)
class Predictor:
    """The outputs are the probabilities of `classes`, or one number where there are none."""

    scaling: Scaling
    graph: Graph
    classes: tuple[str, ...] = ()

    def _means(self, rows: Standardised) -> Floats:
        return np.concatenate([self.graph.run(block).mean(axis=0) for block in in_blocks(rows)])

    def outputs(self, features: pd.DataFrame) -> Floats:
        """`[rows, outputs]`: the mean of the members' answers."""
        return self._means(self.scaling(features))

    def answers(self, features: pd.DataFrame) -> Answers:
        """Probabilities, with their uncertainties."""
        blocks = map(self.graph.run, in_blocks(self.scaling(features)))
        parts = [(members.mean(axis=0), np.stack(uncertainties(members), axis=-1)) for members in blocks]
        return Answers(*map(np.concatenate, zip(*parts, strict=True)))

    def values(self, features: pd.DataFrame) -> Floats:
        """A number for each row. Classes, if there are any, are grades."""
        outputs = self.outputs(features)
        grades = np.array(self.classes, dtype=np.float64)
        return grades[outputs.argmax(axis=1)] if self.classes else outputs[:, 0]

    def drivers(self, features: pd.DataFrame, output: int, count: int) -> tuple[str, ...]:
        """The columns that cost the output most when each alone is set to its training mean, in the median row."""
        typical = np.median(self.scaling(features), axis=0)
        rows = np.vstack([typical, typical * (1 - np.eye(len(typical), dtype=np.float32))])
        outputs = self._means(rows)[:, output]
        losses = outputs[0] - outputs[1:]
        costliest = np.argsort(-losses, kind="stable")[:count]
        return tuple(self.scaling.columns[column] for column in costliest if losses[column] > 0)


def in_blocks(rows: Standardised) -> Iterator[Standardised]:
    """The rows, `ROWS_AT_ONCE` at a time, which bounds the memory that a step takes."""
    return (rows[start : start + ROWS_AT_ONCE] for start in range(0, len(rows), ROWS_AT_ONCE))


def uncertainties(members: Floats) -> tuple[Floats, Floats]:
    """Epistemic and aleatoric uncertainty in nats, from probabilities `[members, ..., classes]`.

    Aleatoric is the members' mean entropy. Epistemic is what the entropy of their mean adds to it.
    """
    # Shifted bootstrap members can stray a little outside the probabilities.
    members = members.clip(0) / members.clip(0).sum(axis=-1, keepdims=True)
    aleatoric = entr(members).sum(axis=-1).mean(axis=0)
    total = entr(members.mean(axis=0)).sum(axis=-1)
    return np.maximum(total - aleatoric, 0), aleatoric
