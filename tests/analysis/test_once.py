"""Each thing is computed once for a recording, and a baseline once for a run."""

from collections import Counter
from dataclasses import replace

import pytest

import shaftwise
from shaftwise import Machine, Spectrum
from shaftwise.analysis import channel, recording
from shaftwise.analysis.bearings import search
from shaftwise.monitor.analyst import Analyst
from shaftwise.monitor.plant import AlarmRules, Asset
from shaftwise.simulate import vibration

MACHINE = Machine(
    stages=[{"teeth": [23, 57]}],
    bearings=[{"designation": "6205"}, {"designation": "6203"}],
    iso20816={"group": 2, "support": "rigid"},
)
ONCE = {"of": 1, "amplitude_spectrum": 1, "demodulate": 1, "found_speed": 1, "synchronous_average": 2}


def simulated(fault="healthy", seed=0):
    return vibration(fault, machine=MACHINE, seconds=2, sample_rate=12800, seed=seed)


@pytest.fixture
def calls(monkeypatch):
    counts = Counter()
    for owner, name in zip((Spectrum, channel, search, recording, channel), ONCE, strict=True):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a, f=real, n=name, **k: (counts.update([n]), f(*a, **k))[1])
    return counts


def test_a_diagnosis_with_its_pictures(calls):
    (result,) = shaftwise.diagnose(simulated("outer_race"))
    assert (result.findings[0].fault, len(result.curves), calls) == ("outer_race", 5, ONCE)


def test_a_baseline_for_a_whole_run(calls):
    shaftwise.diagnose([simulated("outer_race", seed) for seed in (1, 2, 3)], baseline=simulated(), jobs=1)
    assert calls["demodulate"] <= 4
    assert calls - Counter(demodulate=4) == {name: 4 * ONCE[name] for name in ONCE if name != "demodulate"}


def test_the_monitors_diagnosis_model_and_reading(bearings, tmp_path, calls):
    shaftwise.train(bearings, recipe="bearing", folds=2, repeats=1).save(tmp_path / "m")
    analyst = Analyst.of(
        Asset(name="pump", folder=tmp_path, model=tmp_path / "m"), AlarmRules(), shaftwise.load_model
    )
    calls.clear()
    reading = analyst.measure(simulated("outer_race"))
    assert (reading.opinion.prediction.prediction, calls) == ("outer_race", ONCE)


def test_the_bearing_features_follow_a_tachometer_as_diagnosis_does(bearings):
    model = shaftwise.train(bearings, recipe="bearing", folds=2, repeats=1).model
    run_up = replace(vibration("inner_race", speed_rise=0.2, tachometer=True, seconds=3), rpm=None)
    (result,) = shaftwise.diagnose(run_up, model=model)
    assert result.model.prediction == result.findings[0].fault == "inner_race"
