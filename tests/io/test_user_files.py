"""The examples of users' layouts among the public data, against the values that come with them."""

import csv

import pytest

import shaftwise
from shaftwise.core.units import same_unit


def test_every_example(data):
    with (data / "user-files/expected.csv").open(encoding="utf-8") as file:
        expected = list(csv.DictReader(file))
    assert expected
    for row in expected:
        path = data / "user-files" / row["file"]
        if row["form"].startswith("For forecast"):
            states = [one.state for one in shaftwise.forecast(path)]
            others = (
                3 if "four" in row["file"] or "packet" in row["file"] else 2 * ("historian" in row["file"])
            )
            assert states == ["degrading", *["healthy"] * others], row["file"]
            continue
        (found,) = shaftwise.inspect(
            path, sample_rate=float(row["flags"].split()[1]) if row["flags"] else None
        )
        if not row["channels"]:
            assert "MATLAB timetable" in found.error
            continue
        first = found.channels[0]
        assert (len(found.channels), first.sample_rate, first.samples, first.rms) == pytest.approx(
            [float(row[key]) for key in ("channels", "sample_rate", "samples", "rms_first_channel")], rel=1e-6
        ), row["file"]
        assert same_unit(first.unit, row["unit"] or None), row["file"]
        assert not first.gaps, row["file"]
