"""Version 1 of the bearing features and the indicators, against what the code of 8213301 gave for simulated signals."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

import shaftwise
from shaftwise.features.extract import extract
from shaftwise.machine import catalogue
from shaftwise.prognosis.reading import take_reading
from shaftwise.simulate import vibration

FOLDER = Path(__file__).parents[1] / "stored/8213301"
RELEASED = json.loads((FOLDER / "version1.json").read_text())
MACHINE = shaftwise.Machine(
    stages=[{"teeth": [23, 57]}],
    bearings=[{"designation": "6205"}, {"designation": "6203"}],
    iso20816={"group": 2, "support": "rigid"},
)
CASES = {
    "healthy": {"inverter": True, "sample_rate": 51200, "knocks": 2},
    "outer_race+inner_race": {"severity": 0.9},
    "rolling_element": {"intermittent": True, "seconds": 6, "sample_rate": 12800},
    "cage": {"axial": True},
}


def stored_plan():
    return shaftwise.load_model(FOLDER / "bearing-evidence.model").card.plan


def numbers(fault):
    recording = replace(vibration(fault, machine=MACHINE, **{"seconds": 2, **CASES[fault]}), rpm=1800)
    return extract(recording, stored_plan()).features.mean().to_dict() | dict(
        take_reading(recording).indicators
    )


@pytest.mark.parametrize("fault", CASES)
def test_the_numbers_are_those_of_the_release(fault):
    assert numbers(fault) == pytest.approx(RELEASED[fault], rel=1e-3, abs=1e-4)


def test_a_change_to_the_catalogue_changes_nothing(monkeypatch):
    recording = replace(vibration("outer_race", seconds=1), machine=shaftwise.Machine().with_bearing("6205"))
    before = extract(recording, stored_plan()).features
    monkeypatch.setitem(catalogue.CATALOGUE, "6205", (catalogue.Geometry(10, 7.5, 38.5, "another maker"),))
    # Under another spelling, since the frequencies of a machine are kept.
    changed = replace(recording, machine=shaftwise.Machine().with_bearing("6205-2Z"))
    assert shaftwise.frequencies(changed.machine, rpm=60)["hz"][1] > 4
    assert extract(changed, stored_plan()).features.equals(before)
