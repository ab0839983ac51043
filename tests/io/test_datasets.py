"""A small data set in the layout that bearing-datasets builds, loaded through its own types."""

import json

import bearing_datasets
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from shaftwise.core.errors import ShaftwiseError
from shaftwise.io import Stated, collect

SIGNALS = np.random.default_rng(0).normal(size=(6, 200))
RECORDINGS = [("r1", "normal", "K1", 0), ("r2", "inner", "K2", 1), ("r3", "inner+outer", "K2", 2)]
CHANNELS = [("vibration", "acceleration", "g", 1000.0), ("force", "force", "unknown", 100.0)]


@pytest.fixture
def dataset(tmp_path, monkeypatch):
    rows = [
        {
            "dataset": "rig",
            "signal_id": f"{recording}/{channel}",
            "recording_id": recording,
            "channel": channel,
            "fs": rate,
            "n_samples": 200,
            "fault_type": fault,
            "quantity": quantity,
            "unit": unit,
            "bearing_id": bearing,
            "fault_severity_level": level,
            "speed_rpm": 900.0,
            "load": 0.7,
            "bpfo": 3.05,
            "bpfi": 4.95,
            "signal_file": "part-0.parquet",
            "signal_row_group": 0,
        }
        for recording, fault, bearing, level in RECORDINGS
        for channel, quantity, unit, rate in CHANNELS
    ]
    (tmp_path / "rig/signals").mkdir(parents=True)
    pd.DataFrame(rows).assign(signal_row=range(6)).to_parquet(tmp_path / "rig/metadata.parquet")
    pq.write_table(pa.table({"signal": list(SIGNALS)}), tmp_path / "rig/signals/part-0.parquet")
    (tmp_path / "rig/manifest.json").write_text(json.dumps({"dataset": "rig", "schema_version": 2}))
    monkeypatch.setenv("BEARING_DATASETS_ROOT", str(tmp_path))
    return bearing_datasets.open("rig")


@pytest.mark.parametrize("load", [lambda d: d, lambda d: d.metadata(), lambda d: d.with_signals()])
def test_each_thing_that_it_loads(dataset, load):
    entries = collect(load(dataset), Stated())
    assert [(entry.label, entry.specimen, entry.severity, entry.meta["load"]) for entry in entries] == [
        ("healthy", "rig/K1", 0, "0.7"),
        ("inner_race", "rig/K2", 1, "0.7"),
        ("inner_race+outer_race", "rig/K2", 2, "0.7"),
    ]
    recording = entries[1].open()
    (channel,) = recording.channels
    assert (channel.unit, channel.sample_rate, recording.rpm) == ("g", 1000, 900)
    assert recording.machine.bearings[0].orders.outer == 3.05
    np.testing.assert_array_equal(channel.read(), SIGNALS[2])


def test_another_channel_can_be_asked_for(dataset):
    (channel,) = collect(dataset, Stated(channels=("force",)))[0].open().channels
    assert (channel.unit, channel.sample_rate) == (None, 100)


def test_metadata_without_its_signals_says_what_to_pass(dataset):
    with pytest.raises(ShaftwiseError, match="with_signals"):
        collect(dataset.metadata().assign(dataset="other"), Stated())[0].open()
