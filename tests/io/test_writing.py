import numpy as np
import pandas as pd
import pytest

from shaftwise.core.errors import ShaftwiseError
from shaftwise.io import FeatureTable, Stated, collect, read, write_signal, write_table
from shaftwise.recording import Recording

VALUES = np.random.default_rng(0).normal(0, 5, size=(2, 500))
TABLE = FeatureTable(
    "features",
    pd.DataFrame({"x.rms": [1e-9, 1.234, 3.0], "-y": [np.nan, 2.0, 1e12]}),
    pd.DataFrame(
        {
            "label": ["=1+1", '<b>, "NA"', "NA"],
            "severity": [0.5, np.nan, 2],
            "specimen": ["007", "7", None],
            "time": pd.to_datetime(["2024-01-02", "2024-02-01", "2024-03-01"]).as_unit("ns"),
            "meta.file": ["a.wav", "b.wav", "c.wav"],
            "meta.Load": ["-1", "0.50", "2"],
        }
    ),
    '{"recipe": "default"}',
)


@pytest.mark.parametrize(("name", "origin"), [("t.parquet", TABLE.origin), ("t.csv", None)])
def test_a_table_reads_back(tmp_path, name, origin):
    write_table(TABLE, tmp_path / name)
    (table,) = collect(tmp_path / name, Stated())
    pd.testing.assert_frame_equal(table.features, TABLE.features, check_exact=True)
    pd.testing.assert_frame_equal(table.about, TABLE.about)
    assert table.origin == origin


@pytest.mark.parametrize(
    ("name", "kept"),
    [("a.parquet", ("V", "current", 1480)), ("a.csv", ("V", "voltage", None)), ("a.wav", (None, None, None))],
)
def test_a_signal_reads_back(tmp_path, name, kept):
    write_signal(Recording.from_array(VALUES, 12000, unit="V", quantity="current", rpm=1480), tmp_path / name)
    recording = read(tmp_path / name)
    for channel, values in zip(recording.channels, VALUES, strict=True):
        assert (channel.sample_rate, (channel.unit, channel.quantity, recording.rpm)) == (12000, kept)
        np.testing.assert_allclose(channel.read(), values, rtol=1e-6)


@pytest.mark.parametrize(("name", "message"), [("a.wav", "whole number of Hz"), ("a.mp3", "extension")])
def test_what_cannot_be_written_leaves_no_file(tmp_path, name, message):
    with pytest.raises(ShaftwiseError, match=message):
        write_signal(Recording.from_array(VALUES, 100.5), tmp_path / name)
    assert not list(tmp_path.iterdir())
