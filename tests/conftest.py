import json
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright
from scipy import signal

import shaftwise
from shaftwise import Machine, Recording
from shaftwise.cli import main
from shaftwise.parallel.batch import Batch
from shaftwise.workflows.simulate import write_simulated_set


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["SHAFTWISE_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def data():
    """The folder of public recordings. A test that asks for it is skipped where there is none."""
    folder = os.environ.get("SHAFTWISE_DATA")
    if not folder:
        pytest.skip("SHAFTWISE_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def bearings(tmp_path_factory):
    """The manifest of a small simulated set: four specimens each of two faults and of none."""
    return write_simulated_set(
        tmp_path_factory.mktemp("bearings"),
        ("healthy", "outer_race", "inner_race"),
        recordings=1,
        seconds=3,
        sample_rate=12000,
        batch=Batch(1),
    )


@pytest.fixture(scope="session")
def quick_recipe(tmp_path_factory):
    path = tmp_path_factory.mktemp("recipe") / "quick.toml"
    path.write_text(
        "[window]\nseconds = 1\n"
        '[[features]]\nset = "time"\n[[features]]\nset = "envelope"\n'
        "[estimators.forest]\nn_estimators = 25\n"
    )
    return path


@pytest.fixture(scope="session")
def training(bearings, quick_recipe):
    return shaftwise.train(bearings, recipe=quick_recipe)


@pytest.fixture(scope="session")
def model_file(training, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "bearings.model"
    training.save(path)
    return path


@pytest.fixture(scope="session")
def make_table():
    """Rows of three classes. `signal` separates the classes; `fingerprint` only tells specimens apart."""

    def make(signal=3.0, fingerprint=0.0, specimens=5, rows=6, labels=("healthy", "worn", "cracked"), seed=0):
        random = np.random.default_rng(seed)
        frames = []
        for kind, label in enumerate(labels):
            for specimen in range(specimens):
                values = random.normal(size=(rows, 6)) + fingerprint * random.normal(size=6)
                values[:, kind] += signal
                name = f"{label}-{specimen}-{seed}"
                recordings = [f"{name}-{row % 2}" for row in range(rows)]
                frame = pd.DataFrame(values, columns=list("abcdef"))
                frames.append(frame.assign(label=label, specimen=name, recording=recordings))
        return pd.concat(frames, ignore_index=True)

    return make


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def tab(browser):
    """A page on which a script error, a dialog or a request to any other computer fails the test."""
    page, faults = browser.new_page(), []
    page.set_default_timeout(120_000)
    expect.set_options(timeout=120_000)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    local = ("file:", "data:", "blob:", "http://127.0.0.1:")
    page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
    yield page
    page.close()
    assert not faults


@pytest.fixture
def command(capsys):
    """Runs the command, and gives its exit status, standard output, standard error and JSON lines."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        records = [json.loads(line) for line in out.splitlines()] if "--json" in arguments else None
        return SimpleNamespace(status=stopped.value.code, out=out, err=err, records=records)

    return run


@pytest.fixture(scope="session")
def shaking():
    """Acceleration in g with `lines` of {Hz: RMS mm/s}, over the noise of a housing."""

    def make(lines, *, rpm=1480, seconds=4.0, rate=5120, seed=0, hiss=1.0, name="x", **machine):
        times, random = np.arange(round(seconds * rate)) / rate, np.random.default_rng(seed)
        white = random.normal(0, 0.004, len(times))
        ringing = signal.lfilter(*signal.iirpeak(0.3 * rate, 4, rate), random.normal(0, 0.04, len(times)))
        values = white + hiss * ringing
        for hz, mm_s in lines.items():
            values += (
                mm_s * 2**0.5 * 2 * np.pi * hz / 9806.65 * np.cos(2 * np.pi * (hz * times + random.random()))
            )
        return Recording.from_array(
            values, rate, unit="g", rpm=rpm, channels=[name], machine=Machine(**machine)
        )

    return make
