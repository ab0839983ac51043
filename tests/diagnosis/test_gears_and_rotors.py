from dataclasses import replace

import numpy as np
import pytest

import shaftwise
from shaftwise import Failure, Machine, Recording, synchronous_average
from shaftwise.analysis.gear_indicators import gear_indicators
from shaftwise.results.faults import SEVERITIES
from shaftwise.simulate import vibration

QUICK = {"sample_rate": 12800, "seconds": 3}
GEARBOX = Machine(stages=[{"teeth": [25, 86]}, {"teeth": [22, 66]}])
MOTOR = Machine()
ISO = Machine(iso20816={"group": 2, "support": "rigid"})


def named(result):
    return [finding.fault for finding in result.findings]


@pytest.mark.parametrize(
    ("fault", "machine"),
    [
        ("gear_tooth", GEARBOX),
        ("gear_wear", GEARBOX),
        ("imbalance", MOTOR),
        ("misalignment", MOTOR),
        ("looseness", MOTOR),
    ],
)
def test_against_a_baseline_a_fault_is_named_and_its_grade_rises(examine, fault, machine):
    settings = QUICK | {"machine": machine, "axial": True}
    baseline = vibration(seed=1, **settings)
    results = [
        examine(vibration(fault, severity=severity, **settings), baseline=baseline) for severity in (0.3, 1)
    ]
    assert [named(result) for result in results] == [[fault]] * 2
    mild, bad = (SEVERITIES.index(result.findings[0].severity) for result in results)
    assert mild < bad


@pytest.mark.parametrize("specimen", range(3))
def test_a_healthy_machine_is_as_its_baseline_in_any_unit(examine, specimen):
    baseline = vibration(machine=GEARBOX, specimen=specimen, seed=1, **QUICK)
    in_g = replace(baseline, channels=(baseline.channels[0].in_unit("g"),))
    result = examine(
        vibration(machine=GEARBOX, specimen=specimen, knocks=2, rpm=1810, **QUICK), baseline=in_g
    )
    assert result.verdict == "no_fault_found"
    assert {"gear_wear", "imbalance"} <= set(result.checked)


@pytest.mark.parametrize("run_up", [{}, {"speed_rise": 0.2, "tachometer": True}])
def test_a_broken_tooth_needs_no_baseline_but_wear_and_rotors_do(examine, run_up):
    result = examine(vibration("gear_tooth", machine=GEARBOX, **QUICK, **run_up))
    assert [(finding.fault, finding.component) for finding in result.findings] == [("gear_tooth", "stage 1")]
    assert {check.check for check in result.not_checked if "`baseline=`" in check.reason} >= {
        "gear_wear",
        "imbalance",
        "misalignment",
        "looseness",
    }


def test_a_baseline_that_does_not_compare_clears_nothing(examine):
    recording = vibration(**QUICK)
    assert (
        "Record a baseline at this speed"
        in examine(recording, baseline=vibration(rpm=900, **QUICK)).reasons[0]
    )
    quiet = replace(recording, channels=(recording.channels[0].scaled(0.05),))
    assert examine(quiet, baseline=recording).verdict == "not_assessable"
    assert isinstance(
        examine(recording, baseline=Recording.from_array(np.zeros(999), 12800, unit="g")), Failure
    )


def test_the_indicators_of_a_known_average_have_their_closed_forms():
    turns = np.arange(40_000) / 400
    signal = 2 * np.cos(2 * np.pi * 20 * turns) + 0.5 * np.cos(2 * np.pi * 23 * turns)
    recording = Recording.from_array(signal, 4000, rpm=600, machine=Machine(stages=[{"teeth": [20, 41]}]))
    found = gear_indicators(synchronous_average(recording))
    assert (
        found.fm4,
        found.m6a,
        found.energy_ratio,
        found.sideband_ratio,
        found.na4([found]),
    ) == pytest.approx((1.5, 2.5, 0.25, 0.25, 1.5), rel=0.01)
    assert found.fm0 == pytest.approx(np.ptp(signal) / 2, rel=0.01)


def shaking(velocity_mm_s, hz=25.0, unit="mm/s"):
    """A sine of that RMS velocity, with an offset and a little noise."""
    time = np.arange(20_000) / 5000
    peak = velocity_mm_s * 2**0.5 * {"mm/s": 1, "g": 2 * np.pi * hz / 9806.65}[unit]
    noise = np.random.default_rng(0).normal(0, 0.01, len(time))
    return Recording.from_array(
        peak * (3 + np.sin(2 * np.pi * hz * time) + noise), 5000, unit=unit, rpm=1500, machine=ISO
    )


@pytest.mark.parametrize("unit", ["mm/s", "g"])
@pytest.mark.parametrize(
    ("velocity", "zone", "findings"),
    [
        (1.3, "A", []),
        (2.7, "B", []),
        (2.9, "C", [("imbalance", "moderate")]),
        (4.6, "D", [("imbalance", "severe")]),
    ],
)
def test_zones_follow_the_standard(examine, unit, velocity, zone, findings):
    result = examine(shaking(velocity, unit=unit))
    assert (result.measures["iso_zone"], result.measures["velocity_mm_s"]) == (
        zone,
        pytest.approx(velocity, rel=0.01),
    )
    assert [(finding.fault, finding.severity) for finding in result.findings] == findings


def test_twice_the_supply_is_not_misalignment(examine):
    two_pole = ISO.model_copy(update={"motor": Machine(motor={"supply_hz": 50, "poles": 2}).motor})
    hum, shaft = shaking(6, hz=100), shaking(1, hz=49.4)
    both = Recording.from_array(
        hum.channels[0].read() + shaft.channels[0].read(), 5000, unit="mm/s", rpm=2964, machine=two_pole
    )
    assert (named(examine(both)), examine(both).measures["iso_zone"]) == (["electrical"], "D")


def test_a_zone_needs_a_known_unit(examine):
    recording = shaking(9)
    result = examine(replace(recording, channels=(replace(recording.channels[0], unit=None),)))
    assert result.verdict == "not_assessable"
    assert "iso20816" in [check.check for check in result.not_checked]


def test_real_gears_and_rotors_against_their_baselines(data):
    gears = shaftwise.diagnose(
        data / "gear-teeth", baseline=data / "gear-teeth/healthy.parquet", curves=False
    )
    assert [named(result) for result in gears] == [[], ["gear_tooth"], ["gear_wear"]]
    # A shaft's displacement shows no rolling bearing.
    options = {"baseline": data / "rotor/healthy_1.csv", "skip": "bearings", "curves": False}
    for result in shaftwise.diagnose(data / "rotor", **options):
        label = result.file.split("_")[0]
        assert (result.verdict == "no_fault_found") == (label == "healthy")
        assert named(result) == [label] * (label == "misalignment")
        # At 1.9 times a single baseline, 1× may still be within the machine's scatter.
        assert label != "imbalance" or [each.fault for each in result.suspected] == [label]
