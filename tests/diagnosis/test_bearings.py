from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import shaftwise
from shaftwise import Machine, Recording
from shaftwise.simulate import vibration

QUICK = {"sample_rate": 12800, "seconds": 3}
FAULTS = ("outer_race", "inner_race", "rolling_element", "cage")


def named(result):
    return [finding.fault for finding in result.findings]


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("error", [-0.02, 0.02])
def test_a_fault_is_named_with_the_speed_stated_wrongly(examine, fault, error):
    result = examine(vibration(fault, specimen=1, **QUICK), rpm=1780 * (1 + error))
    assert (result.verdict, named(result)) == ("fault", [fault])
    assert result.measures["rpm"] == pytest.approx(1780, rel=2e-3)


def test_two_faults_are_both_named(examine):
    assert set(named(examine(vibration("outer_race+inner_race", severity=0.7, **QUICK)))) == set(FAULTS[:2])


def test_impacts_in_bursts_are_named(examine):
    recording = vibration("rolling_element", intermittent=True, sample_rate=12800, seconds=8)
    assert named(examine(recording)) == ["rolling_element"]


def test_a_plain_train_of_impacts_without_slip_is_named(examine):
    impacts = np.zeros(48000)
    impacts[::112] = 1
    ringing = np.exp(-np.arange(60) / 10) * np.sin(np.arange(60) * 1.6)
    signal = np.convolve(impacts, ringing)[:48000] + np.random.default_rng(0).normal(0, 0.2, 48000)
    assert named(examine(Recording.from_array(signal, 12000), rpm=1797, bearing=6205)) == ["outer_race"]


@pytest.mark.parametrize("specimen", range(6))
def test_mesh_blades_a_drive_and_knocks_are_no_fault(examine, specimen):
    machine = Machine(
        bearings=[{"designation": "6203"}],
        stages=[{"teeth": [23, 71]}],
        impellers=[{"blades": 3}],
        motor={"supply_hz": 61},
    )
    recording = vibration(machine=machine, specimen=specimen, knocks=specimen, inverter=True, **QUICK)
    assert examine(recording).verdict == "no_fault_found"


def test_grades_rise_with_the_damage(examine):
    grades = [
        examine(vibration("outer_race", severity=severity, specimen=3)).findings[0].severity
        for severity in (0.2, 0.75, 1)
    ]
    assert grades == ["slight", "moderate", "severe"]


def test_gain_unit_and_channel_order_change_nothing_and_two_channels_give_one_finding(examine):
    recording = vibration("inner_race", axial=True, **QUICK)
    changed = tuple(channel.scaled(1e-4).in_unit("g") for channel in reversed(recording.channels))
    [before], [after] = examine(recording).findings, examine(replace(recording, channels=changed)).findings
    assert (after.fault, after.channel, after.severity) == (before.fault, before.channel, before.severity)
    assert after.confidence == pytest.approx(before.confidence, abs=1e-3)


def test_of_two_like_bearings_the_one_under_the_sensor_is_named(examine):
    bearings = [{"name": name, "designation": "6205"} for name in ("fan end", "drive end")]
    unplaced = examine(vibration("outer_race", machine=Machine(bearings=bearings), **QUICK))
    placed = Machine(bearings=bearings, channels={"radial": {"bearing": "Drive End"}})
    assert unplaced.findings[0].component == "fan end or drive end"
    assert examine(vibration("outer_race", machine=placed, **QUICK)).findings[0].component == "drive end"


@pytest.mark.parametrize(
    ("settings", "options", "cause"),
    [
        ({"sample_rate": 1500}, {}, "sample rate is too low"),
        ({"seconds": 0.1}, {}, "too short"),
        ({}, {"rpm": 0}, "stopped"),
    ],
)
def test_what_cannot_be_checked_never_reads_as_healthy(examine, settings, options, cause):
    result = examine(vibration(**QUICK | settings), **options)
    assert result.verdict == "not_assessable"
    assert cause in result.reasons[0]


@pytest.mark.parametrize(("fault", "verdict"), [("healthy", "not_assessable"), ("outer_race", "fault")])
def test_a_dead_channel_hides_no_fault_and_clears_no_machine(examine, fault, verdict):
    recording = vibration(fault, axial=True, **QUICK)
    result = examine(replace(recording, channels=(recording.channels[0], recording.channels[1].scaled(0))))
    assert result.verdict == verdict
    assert "channel axial" in [check.check for check in result.not_checked]


def test_a_fault_at_the_end_of_a_long_recording_is_found(examine, monkeypatch):
    monkeypatch.setattr("shaftwise.analysis.recording.STRETCH_SAMPLES", 30_000)
    parts = [vibration(fault, **QUICK).channels[0].read() for fault in ("healthy",) * 4 + ("outer_race",)]
    assert named(examine(Recording.from_array(np.concatenate(parts), 12800), rpm=1780, bearing=6205)) == [
        "outer_race"
    ]


def test_idle_gaps_are_left_out_when_asked(examine):
    running = vibration("outer_race", **QUICK).channels[0].read()
    recording = Recording.from_array(np.concatenate([np.zeros(20_000), running, np.zeros(9000)]), 12800)
    assert examine(recording, rpm=1780, bearing=6205).verdict == "not_assessable"
    assert named(examine(recording, rpm=1780, bearing=6205, segments="auto")) == ["outer_race"]


def test_real_faults_are_named(data):
    labels = pd.read_csv(data / "mfpt/manifest.csv")["label"]
    assert [named(result) for result in shaftwise.diagnose(data / "mfpt", curves=False)] == [
        [label] for label in labels
    ]


def test_a_fault_on_a_mains_line_is_not_cleared(examine):
    impacts = np.zeros(24000)
    impacts[::120] = 1
    ringing = np.exp(-np.arange(60) / 10) * np.sin(np.arange(60) * 1.6)
    signal = np.convolve(impacts, ringing)[:24000] + np.random.default_rng(0).normal(0, 0.05, 24000)
    assert examine(Recording.from_array(signal, 12000), rpm=1674, bearing=6205).verdict == "inconclusive"


def test_a_drift_is_followed_without_a_tachometer(examine):
    result = examine(vibration("outer_race", speed_rise=0.06, **QUICK))
    assert (named(result), "followed" in result.measures["speed_source"]) == (["outer_race"], True)


TIME = np.arange(24000) / 12000
NOISE = np.random.default_rng(0).normal(size=24000)


@pytest.mark.parametrize(
    ("signal", "cause"),
    [
        (1e-5 * NOISE, "at rest"),
        (np.sin(2 * np.pi * 50 * TIME) + 0.01 * NOISE, "mains"),
        (NOISE * np.where(TIME < 0.8, 1, 0.01), "collapses"),
        (NOISE * (np.arange(24000) % 1024 > 60), "dropouts"),
        (NOISE.clip(-0.3, 0.3) + 0.002 * NOISE[::-1], "clipped"),
    ],
)
def test_a_signal_that_is_of_no_running_machine_is_not_cleared(examine, signal, cause):
    result = examine(Recording.from_array(signal, 12000, unit="g"), rpm=1770, bearing=6205)
    assert (result.verdict, cause in result.reasons[0]) == ("not_assessable", True)
