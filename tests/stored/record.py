"""Writes what users may have stored with a release, from simulated data, and that release's answers.

    SHAFTWISE_DATA=DATA python tests/stored/record.py tests/stored/COMMIT

Run it once for a release, with that release's code. Its folder never changes afterwards.
"""

import base64
import json
import os
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

import shaftwise
from shaftwise.monitor import inbox
from shaftwise.monitor.database import Database
from shaftwise.monitor.plant import read_plant
from shaftwise.monitor.worker import Worker
from shaftwise.parallel.batch import Batch
from shaftwise.simulate import vibration, wear
from shaftwise.workflows.simulate import write_simulated_histories, write_simulated_set

RATE, RPM, START, HOUR = 12000, 1780, 1_700_000_000, 3600
FAULTS = ("healthy", "outer_race", "inner_race", "rolling_element")
MACHINE = f'rpm = {RPM}\n[[bearings]]\ndesignation = "6205"\n'
PLANT = """[[assets]]
name = "pump"
topic = "plant/pump"
machine = "machine.toml"
limit = 5

[mqtt]
"""
OF_RECORDINGS = ("auto", "bearing-evidence", "helical-gearbox", "pass-or-fail")
# Every this many rows of a public manifest are answered, and the unit that its files lack is stated.
PUBLIC = {"cwru": 3, "mfpt": 2, "paderborn": 7, "adi": 25}


def save_signal(path, fault, severity, seconds, seed):
    recording = vibration(fault, severity=severity, seconds=seconds, sample_rate=RATE, specimen=99, seed=seed)
    np.savez_compressed(path, x=recording.channels[0].read().astype(np.float16), fs=RATE, unit="m/s2")
    return path.name


def dates(days):
    return pd.to_datetime(days, unit="D", origin="2024-01-01")


def write_inputs(folder):
    (folder / "machine.toml").write_text(MACHINE)
    files = [save_signal(folder / f"simulated-{fault}.npz", fault, 0.5, 1.5, 0) for fault in FAULTS]
    pd.DataFrame({"file": files}).to_csv(folder / "no-geometry.csv", index=False)
    pd.DataFrame({"file": files, "machine": "machine.toml"}).to_csv(folder / "recordings.csv", index=False)
    days = [
        save_signal(folder / f"simulated-day{day}.npz", stage.condition, stage.severity, 0.5, day)
        for day, stage in enumerate(wear("outer_race", recordings=8, specimen=99))
    ]
    history = pd.DataFrame({"file": days, "time": dates(range(len(days))), "machine": "machine.toml"})
    history.to_csv(folder / "history.csv", index=False)
    feature_rows(1, seed=1).drop(columns=["label", "specimen"]).to_csv(folder / "features.csv", index=False)
    indicator_rows(1, seed=1).drop(columns="failed_at").to_csv(folder / "indicators.csv", index=False)


def feature_rows(specimens, seed):
    random, rows = np.random.default_rng(seed), []
    for kind, label in enumerate(("healthy", "worn", "cracked")):
        for specimen in range(specimens):
            for values in random.normal(size=(4, 4)) + 2 * np.eye(4)[kind]:
                known = {"label": label, "specimen": f"simulated-{label}-{specimen}"}
                rows.append(dict(zip("abcd", values.round(3), strict=True)) | known)
    return pd.DataFrame(rows)


def indicator_rows(specimens, seed):
    random, frames = np.random.default_rng(seed), []
    for specimen in range(specimens):
        time = np.arange(life := random.integers(25, 50))
        level = (1 + 3 * (time / life) ** 3 + random.normal(0, 0.05, life)).round(3)
        columns = {"time": time, "failed_at": life, "rms": level, "packet": (time + 7 * specimen) % 32}
        frames.append(pd.DataFrame({"specimen": f"simulated-{specimen}", **columns}))
    return pd.concat(frames)


def write_models(folder, scratch):
    settings = {"recordings": 1, "seconds": 2, "sample_rate": RATE, "batch": Batch()}
    faulty = write_simulated_set(scratch / "faulty", FAULTS, specimens=4, **settings)
    plain = write_simulated_set(scratch / "plain", FAULTS[:2], specimens=8, severity=0.6, **settings)
    sound = write_simulated_set(scratch / "sound", FAULTS[:1], specimens=12, **settings)
    worn = write_simulated_histories(
        scratch / "worn", specimens=5, **settings | {"recordings": 12, "seconds": 0.5}
    )
    lives = pd.read_csv(worn)
    lives.assign(time=dates(lives["time"]), failed_at=dates(lives["failed_at"])).to_csv(worn, index=False)
    trainings = {
        "auto": shaftwise.train(faulty),
        "bearing-evidence": shaftwise.train(faulty, recipe="bearing"),
        "helical-gearbox": shaftwise.train(plain, recipe="helical-gearbox"),
        "pass-or-fail": shaftwise.train(sound),
        "feature-table": shaftwise.train(feature_rows(5, seed=0)),
        "life": shaftwise.train(worn, target="life"),
        "life-of-table": shaftwise.train(indicator_rows(5, seed=0), target="life"),
    }
    assert trainings["auto"].model.fallback
    for name, training in trainings.items():
        training.save(folder / f"{name}.model")


def write_history(folder):
    """An alarm that was raised, acknowledged and is still open, with its events unsent and a message set aside."""
    (folder / "plant.toml").write_text(PLANT)
    plant, now = read_plant(folder / "plant.toml"), START + 100 * HOUR
    with closing(Database(plant.history)) as database:
        worker = Worker.of(plant, database, ["log"], now)
        for hour, fault in enumerate(["healthy"] * 8 + ["outer_race"] * 4):
            recording = vibration(fault, severity=0.8, seconds=1, sample_rate=RATE, seed=hour)
            samples = base64.b64encode(recording.channels[0].read().astype("<f4")).decode()
            fields = {"time": START + hour * HOUR, "sample_rate": RATE, "unit": "m/s2"}
            payloads = [json.dumps(fields | {"channels": {"x": samples}}).encode(), *[b"noise"] * (hour == 3)]
            with database.transaction() as db:
                for payload in payloads:
                    inbox.accept_message(db, "pump", "plant/pump", payload, now + hour)
            while worker.step(now + hour):
                pass
        with database.transaction() as db:
            assert worker.alarms.acknowledge(db, 1, now + HOUR)
    Path(f"{plant.history}.lock").unlink()


def answer(folder, root, model, manifest, step=1, **options):
    case = {"model": model, "input": manifest, "public": root != folder, "step": step, "options": options}
    path, rows = folder / f"{model}.model", pd.read_csv(root / manifest, dtype=str)[::step]
    os.chdir((root / manifest).parent)
    if model.startswith("life"):
        found = [one.remaining_life for one in shaftwise.forecast(rows, model=path, every=True, **options)]
        return case | {"lives": [life and [life.low, life.median, life.high] for life in found]}
    found = shaftwise.diagnose(rows, model=path, curves=False, **options)
    return case | {"probabilities": [one.model.probabilities for one in found]}


def main(folder):
    folder.mkdir()
    write_inputs(folder)
    with tempfile.TemporaryDirectory() as scratch:
        write_models(folder, Path(scratch))
    write_history(folder)
    data = Path(os.environ["SHAFTWISE_DATA"]).resolve()
    cases = [
        *(answer(folder, folder, model, "recordings.csv") for model in OF_RECORDINGS),
        answer(folder, folder, "auto", "no-geometry.csv"),
        answer(folder, folder, "feature-table", "features.csv"),
        answer(folder, folder, "life", "history.csv"),
        answer(folder, folder, "life-of-table", "indicators.csv"),
        answer(folder, data, "life", "ims/manifest.csv", 11),
        *(
            answer(folder, data, model, f"{name}/manifest.csv", step, unit="g")
            for name, step in PUBLIC.items()
            for model in (OF_RECORDINGS if name == "cwru" else OF_RECORDINGS[:2])
        ),
    ]
    lines = ",\n".join(map(json.dumps, cases))
    (folder / "answers.json").write_text(f"[\n{lines}\n]\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
