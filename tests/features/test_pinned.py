"""Version 1 of the bearing features and the indicators, against what the code of 8213301 gave for simulated signals."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

import shaftwise
from shaftwise.features.extract import extract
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


def numbers(fault):
    recording = replace(vibration(fault, machine=MACHINE, **{"seconds": 2, **CASES[fault]}), rpm=1800)
    plan = shaftwise.load_model(FOLDER / "bearing-evidence.model").card.plan
    return extract(recording, plan).features.mean().to_dict() | dict(take_reading(recording).indicators)


@pytest.mark.parametrize("fault", CASES)
def test_the_numbers_are_those_of_the_release(fault):
    assert numbers(fault) == pytest.approx(RELEASED[fault], rel=1e-3, abs=1e-4)


def test_a_change_to_the_catalogue_changes_nothing(monkeypatch):
    from shaftwise.machine import catalogue, forcing

    monkeypatch.setitem(catalogue.CATALOGUE, "6205", catalogue.Geometry(10, 7.5, 38.5, "another maker"))
    for listing in (forcing.bearing_groups, forcing.forcing_frequencies):
        listing.cache_clear()
    try:
        assert numbers("cage") == pytest.approx(RELEASED["cage"], rel=1e-3, abs=1e-4)
    finally:
        for listing in (forcing.bearing_groups, forcing.forcing_frequencies):
            listing.cache_clear()
