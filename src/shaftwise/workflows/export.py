"""A model as one ONNX file, from a table's own values to calibrated probabilities."""

import json
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import pandas as pd
from onnx import TensorProto

from shaftwise.core.errors import ShaftwiseError
from shaftwise.io.output import atomic, check_outputs
from shaftwise.learning.graphs.builder import INPUT, Builder, Value
from shaftwise.model.archive import load_model
from shaftwise.model.calibration import FLOOR, Calibration
from shaftwise.model.life import LifeModel
from shaftwise.model.model import Model
from shaftwise.model.predictor import MAX_DEVIATIONS, Predictor, Scaling
from shaftwise.workflows.diagnoser import Diagnoser

OUTPUT = "probabilities"
POOLING = (
    "For one answer from a recording's windows: raise each row to the power `temperature` and divide it by"
    " its sum; take the mean of the rows; raise that to the power 1 / `temperature` and divide it by its sum."
)
# The two run the same graph, so they differ by float32 rounding at most.
TOLERANCE = 1e-5
CHECKED_ROWS = 64


def export(model: Model | LifeModel | str | PathLike[str], path: str | PathLike[str]) -> dict[str, Any]:
    """Write a model of labels as one ONNX file.

    Its input is float64 `[rows, features]`, since float32 would round away a column with a large offset. Its output
    is float64 `[rows, labels]`, and NaN for a row that `diagnose` would not assess.

    Parameters
    ----------
    model
        A `Model`, or its path.
    path
        The file to write.

    Returns
    -------
    dict
        The file's metadata, with the order of the `features` and the `labels`.
    """
    name = "The model" if isinstance(model, Model | LifeModel) else str(model)
    check_outputs([Path(path)], [] if isinstance(model, Model | LifeModel) else [Path(model)])
    whole = model if isinstance(model, Model | LifeModel) else load_model(model)
    used = Diagnoser(whole).table_model if isinstance(whole, Model) else None
    if used is None or used.label is None or used.calibration is None:
        raise ShaftwiseError(
            f"{name} has no predictor of labels, which is what export writes. Train on two or more labels."
        )
    about = _metadata(used, used.calibration, fell_back=used is not whole)
    graph = _graph(used, used.label, used.calibration)
    onnx.helper.set_model_props(graph, {key: json.dumps(value) for key, value in about.items()})
    serialised = graph.SerializeToString()
    if not _agrees(serialised, used, used.label, used.calibration):
        raise ShaftwiseError(f"{name} predicts otherwise once exported. Train with another estimator.")
    with atomic(Path(path)) as scratch:
        scratch.write_bytes(serialised)
    return about


def _metadata(model: Model, calibration: Calibration, fell_back: bool) -> dict[str, Any]:
    fallback = ("This is the model's fallback on general features, which is what answers for a table.",)
    return {
        "features": list(model.card.columns),
        "may_be_missing": list(model.card.may_be_missing),
        "labels": sorted(model.labels),
        "pooling": POOLING,
        "temperature": calibration.temperature,
        "cutoff": calibration.cutoff,
        "plan": model.card.plan and model.card.plan.model_dump(mode="json"),
        "notices": [*model.caveats, *fallback * fell_back],
        "shaftwise": version("shaftwise"),
    }


def _graph(model: Model, predictor: Predictor, calibration: Calibration) -> onnx.ModelProto:
    graph, columns = Builder(), model.card.columns
    rows = _standardised(graph, predictor.scaling, columns)
    members = graph.include(onnx.load_from_string(predictor.graph.to_onnx()), rows)[0]
    raw = graph("Max", graph("ReduceMean", graph.double(members), [0], keepdims=0), 0.0)
    tempered = graph("Softmax", graph("Div", graph("Log", graph("Add", raw, FLOOR)), calibration.temperature))
    ordered = graph("Gather", tempered, _order(model), axis=1)
    return graph.model(
        graph("Where", _unassessable(graph, model), np.nan, ordered),
        TensorProto.DOUBLE,
        len(columns),
        OUTPUT,
        ["rows", len(model.labels)],
    )


def _order(model: Model) -> list[int]:
    return [model.labels.index(label) for label in sorted(model.labels)]


def _standardised(graph: Builder, scaling: Scaling, columns: tuple[str, ...]) -> Value:
    picked = graph("Gather", INPUT, pd.Index(columns).get_indexer(pd.Index(scaling.columns)), axis=1)
    deviations = graph("Div", graph("Sub", picked, scaling.centre), scaling.scale)
    filled = graph("Where", graph("IsNaN", deviations), 0.0, deviations)
    return graph("Clip", filled, -MAX_DEVIATIONS, MAX_DEVIATIONS)


def _unassessable(graph: Builder, model: Model) -> Value:
    """`[rows, 1]`: a row lacks a value that training always had, or has no value at all."""
    card = model.card
    lacking = graph.double(graph("Not", graph("Less", graph("Abs", INPUT), np.inf)))
    weights = [[1.0 if name in card.may_be_missing else len(card.columns)] for name in card.columns]
    return graph("Greater", graph("MatMul", lacking, np.array(weights, dtype=np.float64)), len(weights) - 0.5)


def _agrees(serialised: bytes, model: Model, predictor: Predictor, calibration: Calibration) -> bool:
    """Whether the file gives the model's answers, on rows spread as those of the training were."""
    scaling = predictor.scaling
    spread = np.random.default_rng(0).normal(size=(CHECKED_ROWS, len(scaling.columns)))
    rows = pd.DataFrame(scaling.centre + scaling.scale * spread, columns=list(scaling.columns))
    rows = rows.reindex(columns=list(model.card.columns), fill_value=0.0)
    session = onnxruntime.InferenceSession(serialised, providers=["CPUExecutionProvider"])
    exported = session.run(None, {INPUT: np.ascontiguousarray(rows, dtype=np.float64)})[0]
    expected = calibration.probabilities(predictor.outputs(rows))[:, _order(model)]
    return bool(np.allclose(exported, expected, rtol=0, atol=TOLERANCE))
