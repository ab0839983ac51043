"""Models and histories that a release wrote open whole, and keep that release's answers."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import shaftwise
from shaftwise.monitor.database import Database
from shaftwise.monitor.fleet import fleet
from shaftwise.monitor.plant import read_plant
from shaftwise.monitor.records import followed_history
from shaftwise.monitor.shown import NOT_KEPT, ShownHistory
from shaftwise.monitor.worker import Worker

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/answers.json"))
CASES = [
    pytest.param(folder, case, id=f"{folder.name}-{case['model']}-{case['input']}")
    for folder in RELEASES
    for case in json.loads((folder / "answers.json").read_text())
]


# Features that read the analysis keep their meaning and their accuracy, but not their digits.
CLOSED_FORM = ("feature-table", "helical-gearbox", "life-of-table")


@pytest.mark.parametrize(("folder", "case"), CASES)
def test_a_model_keeps_its_answers(folder, case, request, monkeypatch):
    listed = (request.getfixturevalue("data") if case["public"] else folder) / case["input"]
    rows, model = pd.read_csv(listed, dtype=str)[:: case["step"]], folder / f"{case['model']}.model"
    exact = case["model"] in CLOSED_FORM
    monkeypatch.chdir(listed.parent)
    if "lives" in case:
        lives = [one.remaining_life for one in shaftwise.forecast(rows, model=model, every=True)]
        found = [life and [life.low, life.median, life.high] for life in lives]
        assert found == [life and pytest.approx(life, rel=0.02 if exact else 0.1) for life in case["lives"]]
        return
    results = shaftwise.diagnose(rows, model=model, curves=False, **case["options"])
    now, then = [result.model.probabilities for result in results], case["probabilities"]
    if exact:
        assert now == [stored and pytest.approx(stored, abs=0.02) for stored in then]
    now, then = (
        np.array([chances and max(chances, key=chances.get) for chances in own]) for own in (now, then)
    )
    assert np.mean(now == then) >= 0.9
    if "label" in rows:
        assert np.mean(now == rows["label"].to_numpy()) >= np.mean(then == rows["label"].to_numpy()) - 0.02


def tables(path):
    with closing(sqlite3.connect(path)) as db:
        names = [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return {name: pd.read_sql(f"SELECT * FROM {name}", db) for name in names}


@pytest.mark.parametrize("folder", RELEASES, ids=lambda folder: folder.name)
def test_a_history_keeps_its_rows_and_its_open_alarm(folder, tmp_path):
    for name in ("plant.toml", "machine.toml", "plant.sqlite"):
        shutil.copy(folder / name, tmp_path)
    plant = read_plant(tmp_path / "plant.toml")
    before = tables(plant.history)
    assert [len(before[name]) for name in ("recordings", "alarms", "outbox", "inbox")] == [12, 1, 2, 1]

    with closing(Database(plant.history)) as database:
        after = tables(plant.history)
        for name, rows in before.items():
            pd.testing.assert_frame_equal(after[name][rows.columns], rows)
        worker = Worker.of(plant, database, ["log"], 2e9)
        with database.transaction() as db:
            (pump,), history = fleet(db, plant)["assets"], followed_history(db, "pump")
        shown = ShownHistory(worker)
        visits = shown.points("pump")[""]
        kept = [visit.id for visit in visits if visit.missing != NOT_KEPT]
        assert sorted(kept) == sorted(before["evidence"]["recording"] if "evidence" in before else [])
        assert all(shown.diagnosis(id).findings[0].fault == "outer_race" for id in kept[-1:])
    assert (pump["state"], pump["recordings"], len(history)) == ("alarm", 12, 12)
    assert [(alarm["fault"], alarm["ended_at"]) for alarm in pump["alarms"]] == [("outer_race", None)]
    assert (pump["forecast"]["state"], pump["forecast"]["fault"]) == ("degrading", "outer_race")
    assert pump["action"] in ("plan", "urgent")
