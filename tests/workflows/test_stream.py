import gc
import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import shaftwise
from shaftwise import FeatureStream, Recording, ShaftwiseError, Stream
from shaftwise.features.extract import extract
from shaftwise.simulate import vibration

RATE = 12000
SIMULATED = vibration("outer_race", seconds=3.3, sample_rate=RATE, axial=True)
VALUES = np.column_stack([channel.read() for channel in SIMULATED.channels])
STATED = {"channels": ["radial", "axial"], "unit": "m/s²", "rpm": 1780, "machine": SIMULATED.machine}


def chunks(values, kind):
    if kind == "whole":
        return [values]
    # Empty chunks, single samples and chunks of several windows.
    cuts = [0, 0, 1, 2, *np.sort(np.random.default_rng(0).integers(2, len(values) // 3, 40)), len(values) - 1]
    return np.split(values, cuts)


def streamed(stream, parts):
    return pd.concat([*map(stream.push, parts), stream.finish()])


@pytest.mark.parametrize("kind", ["whole", "ragged"])
def test_each_stretch_gets_the_diagnosis_of_its_recording(kind, training):
    stream = Stream(RATE, seconds=1.1, model=training.model, **STATED)
    results = [result for chunk in chunks(VALUES, kind) for result in stream.push(chunk)]
    parts = [Recording.from_array(part, RATE, name="stream", **STATED) for part in np.split(VALUES, 3)]
    assert [replace(result, row=None) for result in results] == shaftwise.diagnose(
        parts, model=training.model
    )
    assert results[0].findings


@pytest.mark.parametrize("kind", ["whole", "ragged"])
@pytest.mark.parametrize(
    ("window", "sets"),
    [
        ("seconds = 0.30004\noverlap = 0.37", ("time", "envelope", "spectrum-level")),
        # The signal ends a few samples short of the last window.
        ("seconds = 1.1005", ("time", "wavelet", "spectral")),
        ("seconds = 1", ("bearing",)),
        ("seconds = 5", ("bearing",)),
    ],
)
def test_the_rows_are_exactly_those_of_the_whole_signal(kind, window, sets, tmp_path):
    recipe = tmp_path / "recipe.toml"
    recipe.write_text(f"[window]\n{window}\n" + "".join(f'[[features]]\nset = "{name}"\n' for name in sets))
    whole = shaftwise.feature_table(Recording.from_array(VALUES, RATE, **STATED), recipe=recipe).table
    rows = streamed(FeatureStream(RATE, recipe=recipe, **STATED), chunks(VALUES, kind))
    assert list(rows) == list(whole.features)
    np.testing.assert_array_equal(rows, whole.features)


def test_a_faster_signal_gets_the_rows_that_the_model_needs(training):
    faster = vibration(seconds=2.5, sample_rate=25600)
    stream = FeatureStream(25600, model=training.model, unit="m/s2", rpm=1780, machine=faster.machine)
    rows = streamed(stream, chunks(faster.channels[0].read(), "ragged"))
    np.testing.assert_array_equal(rows, extract(faster, training.model.card.plan).features)


def test_lost_samples_spoil_their_own_window_only(quick_recipe):
    values = VALUES.copy()
    values[RATE + 5] = np.nan
    rows = FeatureStream(RATE, recipe=quick_recipe, **STATED).push(values)
    assert rows.isna().all(axis=1).to_dict() == {0: False, 1: True, 2: False}
    verdicts = [result.verdict for result in Stream(RATE, seconds=1, **STATED).push(values)]
    assert verdicts == ["fault"] * 3
    sound = vibration(sample_rate=RATE, seconds=3, axial=True).channels
    values = np.column_stack([channel.read() for channel in sound])
    values[RATE + 5] = np.nan
    verdicts = [result.verdict for result in Stream(RATE, seconds=1, **STATED).push(values)]
    assert verdicts == ["no_fault_found", "not_assessable", "no_fault_found"]


def test_memory_does_not_grow_and_a_reused_buffer_is_safe():
    stream, buffer = Stream(RATE, seconds=0.5, **STATED), np.empty((4000, 2))
    stream.push(VALUES[: 3 * RATE])
    tracemalloc.start()
    try:
        for turn in range(30):
            buffer[:] = (1 + turn / 1000) * VALUES[:4000]
            assert all(result.verdict != "not_assessable" for result in stream.push(buffer))
            buffer[:] = np.nan
        gc.collect()
        held = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert held < 15 * buffer.nbytes


def test_wrong_requests_are_refused():
    with pytest.raises(ShaftwiseError, match="transpose"):
        Stream(RATE, seconds=1, **STATED).push(VALUES.T)
    for seconds in (0, np.inf, 1e6):
        with pytest.raises(ShaftwiseError, match="window must hold"):
            Stream(RATE, seconds=seconds)
