from dataclasses import replace

import pandas as pd
import pytest

import shaftwise
from shaftwise import Machine
from shaftwise.features import cache
from shaftwise.features import tabulation as workflow
from shaftwise.features.plan import make_plan
from shaftwise.recipes import Recipe
from shaftwise.simulate import vibration

RECORDING = vibration(seconds=1, sample_rate=4000)
RECIPE = Recipe(name="", features=[{"set": "time"}])


@pytest.fixture
def extractions(monkeypatch, tmp_path):
    """The names of the recordings that were really extracted, with a cache in tmp_path."""
    monkeypatch.setenv("SHAFTWISE_CACHE", str(tmp_path))
    names, extract = [], workflow.extract
    monkeypatch.setattr(
        workflow,
        "extract",
        lambda recording, *rest: (names.append(recording.name), extract(recording, *rest))[1],
    )
    return names


def table(recordings, recipe=RECIPE):
    return shaftwise.feature_table(recordings, recipe=recipe, jobs=1).frame


def with_channel(channel):
    return replace(RECORDING, channels=(channel,))


def test_a_second_run_extracts_only_what_the_first_did_not(extractions):
    other = replace(vibration(seconds=1, sample_rate=4000, seed=1), name="other")
    first = table(RECORDING)
    pd.testing.assert_frame_equal(table([RECORDING, other])[:1], first)
    assert extractions == [RECORDING.name, "other"]


@pytest.mark.parametrize(
    ("recording", "recipe"),
    [
        (with_channel(RECORDING.channels[0].scaled(1 + 1e-12)), RECIPE),
        (with_channel(replace(RECORDING.channels[0], sample_rate=4001.0)), RECIPE),
        (with_channel(replace(RECORDING.channels[0], name="axial")), RECIPE),
        (replace(RECORDING, rpm=1000), RECIPE),
        (replace(RECORDING, machine=Machine()), RECIPE),
        (RECORDING, Recipe(name="", features=[{"set": "time", "remove_mean": True}])),
    ],
    ids=["content", "rate", "channel", "speed", "machine", "recipe"],
)
def test_any_change_is_extracted_anew(extractions, recording, recipe):
    table(RECORDING)
    table(recording, recipe)
    assert len(extractions) == 2


def test_a_new_version_of_a_set_is_extracted_anew(extractions, monkeypatch):
    table(RECORDING)
    monkeypatch.setattr("shaftwise.features.statistics.TimeStatistics.version", 2)
    table(RECORDING)
    assert len(extractions) == 2


@pytest.mark.parametrize("damage", [lambda data: data[:300], lambda data: data[:200] + bytes(8) + data[208:]])
def test_a_damaged_entry_is_computed_again(extractions, tmp_path, damage):
    first = table(RECORDING)
    [entry] = tmp_path.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    pd.testing.assert_frame_equal(table(RECORDING), first)
    assert len(extractions) == 2


def test_the_cache_keeps_to_its_size_and_leaves_other_files(extractions, monkeypatch, tmp_path):
    monkeypatch.setenv("SHAFTWISE_CACHE_MB", "0.005")
    (tmp_path / "notes.txt").touch()
    table([vibration(seconds=0.1, seed=seed) for seed in range(12)])
    assert 0 < sum(path.stat().st_size for path in tmp_path.iterdir()) <= 5000
    assert (tmp_path / "notes.txt").exists()


def test_a_cache_that_cannot_be_written_costs_nothing_else(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SHAFTWISE_CACHE", str(tmp_path / "file/cache"))
    assert len(table(RECORDING)) == 1


def test_other_code_has_other_keys(monkeypatch):
    plan = make_plan(RECIPE, [RECORDING])[0]
    key = cache.cache_key(RECORDING, plan)
    monkeypatch.setattr(cache, "_code_digest", lambda: "of another checkout")
    assert cache.cache_key(RECORDING, plan) != key
