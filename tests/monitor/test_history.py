import json
import sqlite3
from contextlib import closing

import numpy as np
import pytest

import shaftwise
from shaftwise.core.errors import ShaftwiseError
from shaftwise.monitor import inbox, records
from shaftwise.monitor.database import SCHEMA_VERSION, Database
from shaftwise.monitor.payload import MAX_PAYLOAD_BYTES, read_message
from shaftwise.monitor.retention import forget
from shaftwise.monitor.worker import MAX_ATTEMPTS


def test_a_recording_gets_what_diagnose_gives(bench, message, model_file, tmp_path):
    baseline = tmp_path / "baseline.parquet"
    shaftwise.io.write_signal(read_message("baseline", message(0))[0], baseline)
    plant = bench({"model": str(model_file), "baseline": "baseline.parquet"})
    plant.send(payload := message(1, "inner_race"))
    recording = read_message(plant.pump["diagnosis"]["file"], payload)[0]
    (batch,) = shaftwise.diagnose(
        recording, machine=tmp_path / "pump.toml", model=model_file, baseline=baseline
    )
    assert "imbalance" in batch.checked
    assert plant.pump["diagnosis"] == json.loads(json.dumps(batch.to_json())) | {"summary": batch.summary}


def test_repeats_count_once_and_a_clash_is_set_aside(bench, message):
    plant = bench()
    samples = np.random.default_rng(0).normal(size=12000).astype(np.float32)
    plant.send(message(0), message(0), message(1, time=None), message(1, time=None), message(2, time=None))
    plant.send(message(3, samples=samples), message(3, channels={"x": samples.tolist()}))
    assert (plant.pump["recordings"], plant.pump["set_aside"]) == (4, 0)
    plant.send(message(0, "outer_race"))
    assert plant.pump["recordings"] == 4
    assert "with other samples" in plant.fleet["set_aside"][0]["reason"]


def test_a_late_recording_joins_the_history_and_not_the_present(bench, message):
    plant = bench()
    plant.send(*map(message, (0, 1, 2, 4, 5, 6, 7)), message(3, "outer_race"))
    assert plant.pump["diagnosis"]["verdict"] == "no_fault_found"
    assert np.argmax(plant.pump["trend"]["values"]) == 3


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (b"\xff\xfe\x00", "not JSON"),
        (b"[" * 100_000, "not JSON"),
        (b"[1]", "valid dictionary"),
        (b" " * (MAX_PAYLOAD_BYTES + 1), "past the limit"),
        ({"samplerate": 1}, "Did you mean 'sample_rate'"),
        ({"sample_rate": None}, "sample rate is unknown"),
        ({"channels": {}}, "no signal"),
        ({"channels": {"\ud800": "not base64"}}, "holds no samples"),
        ({"channels": {"x": ["1"]}}, "holds no samples"),
        ({"channels": [0.5] * 9000}, "valid dictionary"),
        ({"time": "2999-01-01T00:00:00Z"}, "in the future"),
        ({"time": "yesterday"}, "valid datetime"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_message_is_set_aside_once_and_does_not_read_as_healthy(bench, message, change, reason):
    plant = bench()
    bad = change if isinstance(change, bytes) else message(4, **change)
    plant.send(*map(message, range(4)), bad, bad)
    (refused,) = plant.fleet["set_aside"]
    assert reason in refused["reason"]
    assert len(refused["reason"]) < 1000
    assert plant.pump["state"] == "not_assessable"
    plant.send(message(5))
    assert (plant.pump["state"], plant.pump["recordings"]) == ("healthy", 5)


@pytest.mark.parametrize("limit", [("KEPT_MESSAGES", 3), ("KEPT_BYTES", 3 * 70_000)])
def test_refused_messages_past_the_limit_lose_their_samples_and_leave_a_record(
    bench, message, monkeypatch, caplog, limit
):
    monkeypatch.setattr(inbox, *limit)
    plant = bench()
    plant.send(*(message(hour, sample_rate=None) for hour in range(5)))
    assert ["were dropped" in one["reason"] for one in plant.fleet["set_aside"]] == [False] * 3 + [True] * 2
    assert caplog.text.count("for want of room") == 2
    plant.database.close()
    plant = bench({"sample_rate": 12000})
    plant.work()
    assert (plant.pump["recordings"], plant.pump["set_aside"]) == (3, 2)


def test_the_write_ahead_log_is_cut_back_and_reaches_the_disk(bench, tmp_path):
    plant = bench()
    plant.send(bytes(12 << 20), b"small", b"smaller")
    assert (tmp_path / "plant.sqlite-wal").stat().st_size <= 4 << 20
    with plant.database.transaction() as db:
        assert db.execute("PRAGMA fullfsync").fetchone()[0] == 1


def test_what_was_set_aside_is_tried_again_once_the_plant_file_is_mended(bench, message):
    plant = bench()
    plant.send(message(0, sample_rate=None))
    plant.database.close()
    plant = bench({"sample_rate": 12000})
    plant.work()
    assert (plant.pump["recordings"], plant.pump["set_aside"]) == (1, 0)


def test_an_arrival_that_keeps_killing_the_process_is_set_aside(bench, message):
    plant = bench()
    plant.accept(message(0))
    for _ in range(MAX_ATTEMPTS):
        with plant.database.transaction() as db:
            inbox.take(db)
    plant.send(message(1))
    assert (plant.pump["recordings"], plant.pump["set_aside"]) == (1, 1)


def test_a_full_history_keeps_what_it_accepted(bench, message):
    plant = bench()
    for hour in range(3):
        plant.accept(message(hour))
    with plant.database.transaction() as db:
        db.execute("CREATE TEMP TRIGGER full BEFORE UPDATE ON assets BEGIN SELECT raise(FAIL, 'full'); END")
    for _ in range(MAX_ATTEMPTS + 1):
        with pytest.raises(sqlite3.Error):
            plant.work()
    with plant.database.transaction() as db:
        db.execute("DROP TRIGGER full")
    plant.work()
    assert (plant.pump["recordings"], len(plant.pump["trend"]["values"])) == (3, 3)


def test_a_long_history_is_thinned_and_expires_but_keeps_its_normal(bench, message, query, monkeypatch):
    for name, value in {"FOLLOWED": 30, "RECENT": 10, "START_READINGS": 3}.items():
        monkeypatch.setattr(records, name, value)
    plant = bench()
    plant.send(*map(message, range(60)))
    hours = [(time - 1_700_000_000) / 3600 for (time,) in query("SELECT time FROM recordings WHERE followed")]
    assert (len(hours), hours[:3], hours[-10:]) == (30, [0, 1, 2], list(range(50, 60)))
    assert np.diff(hours).max() <= 4

    forget(plant.database, before=plant.now - 1000)
    assert query("SELECT count(*) FROM recordings") == [(60,)]
    forget(plant.database, before=plant.now + 1)
    assert query("SELECT count(*) FROM recordings") == [(30,)]
    plant.send(*map(message, range(10)))
    assert plant.pump["recordings"] == 60
    plant.send(*(message(hour, "outer_race") for hour in range(60, 63)))
    assert plant.pump["forecast"]["state"] == "degrading"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (f"user_version = {SCHEMA_VERSION + 1}", "Upgrade Shaftwise"),
        ("application_id = 0", "another program"),
    ],
)
def test_a_file_that_is_not_ours_to_change_is_left_as_it_is(tmp_path, change, cause):
    path = tmp_path / "history.sqlite"
    Database(path).close()
    with closing(sqlite3.connect(path)) as db:
        db.execute(f"PRAGMA {change}")
    before = path.read_bytes()
    with pytest.raises(ShaftwiseError, match=cause):
        Database(path)
    assert path.read_bytes() == before


def test_one_history_has_one_monitor(bench):
    with pytest.raises(ShaftwiseError, match="in use by another monitor"):
        Database(bench().database.path)
