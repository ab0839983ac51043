"""Simulated bearings as a plant delivers them: faint, unknown, misstated, on a blind spot, or badly recorded."""

import json
from dataclasses import replace

import numpy as np
import pytest

import shaftwise
from shaftwise import Machine
from shaftwise.recording.signals import Gap
from shaftwise.simulate import vibration

QUICK = {"sample_rate": 12800, "seconds": 3}
RATE = 32000
TIME = np.arange(2 * RATE) / RATE
RACES = {"outer_race", "inner_race"}


def first(result):
    return (result.findings + result.suspected)[0]


def not_checked(result):
    return {each.check: each.reason.code for each in result.not_checked}


def with_signal(recording, change):
    [channel] = recording.channels
    return replace(recording, channels=(replace(channel, samples=change(channel.read().copy())),))


def ringing(times, strengths=1.0):
    impacts = np.bincount((times * RATE).astype(int), np.broadcast_to(strengths, times.shape), len(TIME))
    return np.convolve(impacts, np.exp(-TIME[:200] * 1200) * np.sin(2 * np.pi * 3300 * TIME[:200]))[
        : len(TIME)
    ]


def healthy(*added, **settings):
    return with_signal(vibration(sample_rate=RATE, seconds=2, **settings), lambda signal: signal + sum(added))


def orders(outer):
    return Machine(bearings=[{"orders": {"outer": outer, "inner": 5.4, "spin": 2.36, "cage": 0.4}}])


def test_a_faint_family_is_an_early_sign_and_growth_makes_it_a_fault(examine):
    faint, new = vibration("outer_race", severity=0, **QUICK), vibration(seed=1, **QUICK)
    result = examine(faint)
    assert (result.verdict, result.findings, result.reasons[0].code) == ("inconclusive", (), "early_sign")
    assert [each["fault"] for each in json.loads(json.dumps(result.to_json()))["suspected"]] == ["outer_race"]
    assert first(result).confidence < first(examine(vibration("outer_race", **QUICK))).confidence
    assert [each.fault for each in examine(faint, baseline=new).findings] == ["outer_race"]
    same = vibration("outer_race", severity=0, seed=1, **QUICK)
    assert examine(faint, baseline=same).verdict == "no_fault_found"


@pytest.mark.parametrize("fault", ["outer_race", "inner_race", "rolling_element"])
@pytest.mark.parametrize("told", [{"machine": Machine()}, {"bearing": 6203}], ids=["unknown", "wrong"])
def test_the_pattern_names_the_element(examine, fault, told):
    found = first(examine(vibration(fault, severity=0.8, **QUICK), **told))
    order = {"outer_race": 3.585, "inner_race": 5.415, "rolling_element": 4.714}[fault]
    assert (found.fault, found.evidence.facts["order"]) == (fault, pytest.approx(order, rel=0.015))
    assert fault == "rolling_element" or "about 9 elements" in found.evidence


def test_with_no_geometry_only_clear_damage_is_ruled_out(examine):
    result = examine(vibration(**QUICK), machine=Machine())
    assert (result.verdict, result.checked) == ("no_fault_found", ("bearing", "high_vibration"))
    assert not_checked(result).keys() >= RACES


def test_each_makers_variant_is_tried(examine):
    seven_balls = Machine(bearings=[{"elements": 7, "element_diameter_mm": 6.35, "pitch_diameter_mm": 25}])
    [found] = examine(vibration("outer_race", machine=seven_balls, **QUICK), bearing="6202").findings
    assert (found.fault, found.evidence.facts["expected_order"]) == (
        "outer_race",
        pytest.approx(2.61, abs=0.02),
    )


@pytest.mark.parametrize("machine", [None, Machine()])
def test_a_drives_pickup_is_no_fault(examine, machine):
    bursts = 4 * np.random.default_rng(0).normal(size=len(TIME)) * (TIME * 97.3 % 1 < 0.15)
    result = examine(healthy(bursts), machine=machine)
    assert result.verdict == "no_fault_found"
    assert "97 Hz" in result.notices[0]


def test_tones_that_beat_at_a_faults_rate_are_no_fault(examine):
    tones = sum(2 * np.cos(2 * np.pi * (7030 + step * 106.4) * TIME) for step in range(6))
    assert not examine(healthy(tones)).findings


@pytest.mark.parametrize(
    ("outer", "stated", "rpm"),
    [(3.02, 3.02, 1780), (3.57, 3.57, 1690), (3.57, 3.57, 2025), (3.45, 3.585, 1780), (3.72, 3.585, 1780)],
    ids=["by 3×", "by 100 Hz", "by 120 Hz", "slips down", "slips up"],
)
def test_the_blind_spots(examine, outer, stated, rpm):
    recording = healthy(12 * ringing(np.arange(0.001, 2, 60 / rpm / outer)), rpm=rpm)
    assert [each.fault for each in examine(recording, machine=orders(stated)).findings] == ["outer_race"]


def test_impacts_exactly_in_step_with_the_shaft_are_only_suspected(examine):
    result = examine(healthy(12 * ringing(np.arange(0.001, 2, 60 / 1780 / 3))), machine=orders(3.02))
    assert (result.verdict, first(result).fault) == ("inconclusive", "outer_race")


def test_a_knock_each_turn_is_no_outer_race(examine):
    result = examine(healthy(20 * ringing(np.arange(0.001, 2, 60 / 1780))), machine=orders(3.02))
    assert not result.findings + result.suspected


def test_impacts_with_no_rhythm_point_to_a_bearing(examine):
    random = np.random.default_rng(0)
    result = examine(healthy(ringing(random.uniform(0, 2, 200), random.uniform(10, 40, 200))))
    assert (result.verdict, first(result).fault) == ("inconclusive", "bearing")


def test_late_signs_raise_the_grade(examine):
    strikes, hz = np.arange(0.001, 2, 60 / 1780 / 3.585), 1780 / 60 * 3.585
    lines = sum(0.1 * number * np.cos(2 * np.pi * number * hz * TIME) for number in (1, 2, 3))
    rumble = np.convolve(np.random.default_rng(0).normal(size=len(TIME)), np.hanning(100), "same") / 6
    early = 2.5 * np.diff(ringing(strikes), 2, prepend=[0, 0])
    grades = [
        first(examine(healthy(*added))).severity
        for added in ([early], [early, lines], [early, lines, rumble])
    ]
    assert grades == ["slight", "moderate", "severe"]


@pytest.mark.parametrize(
    ("settings", "code"), [({"seconds": 0.4}, "too_short"), ({"sample_rate": 2560}, "rate_too_low")]
)
def test_a_poor_recording_can_show_a_fault_and_cannot_clear(examine, settings, code):
    result = examine(vibration(**QUICK | settings))
    assert (result.verdict, not_checked(result)["outer_race"]) == ("not_assessable", code)
    assert first(examine(vibration("outer_race", severity=1, **QUICK | settings))).fault == "outer_race"


def test_noise_that_would_bury_a_fault_clears_nothing(examine):
    noise = 40 * np.random.default_rng(0).normal(size=38400)
    result = examine(with_signal(vibration("outer_race", **QUICK), lambda signal: signal + noise))
    assert (result.verdict, not_checked(result)["outer_race"]) == ("not_assessable", "only_noise")


@pytest.mark.parametrize(("fault", "verdict"), [("healthy", "no_fault_found"), ("inner_race", "fault")])
def test_a_slow_shaft_at_a_low_rate(examine, fault, verdict):
    assert examine(vibration(fault, rpm=90, sample_rate=1280, seconds=40)).verdict == verdict


def spoilt(signal):
    signal[[5, 9000, 20000]], signal[30000:30200] = np.nan, np.inf
    return signal


def broken(recording):
    [channel] = with_signal(recording, lambda signal: np.delete(signal, slice(15000, 15777))).channels
    return replace(recording, channels=(replace(channel, gaps=(Gap(15000, 777 / 12800),)),))


@pytest.mark.parametrize(
    "spoil", [lambda recording: with_signal(recording, spoilt), broken], ids=["holes", "gap"]
)
@pytest.mark.parametrize(("fault", "verdict"), [("healthy", "not_assessable"), ("outer_race", "fault")])
def test_holes_hide_no_fault_and_clear_no_machine(examine, spoil, fault, verdict):
    assert examine(spoil(vibration(fault, **QUICK))).verdict == verdict


def test_a_real_bearing_at_its_failure_is_severe(data):
    file = data / "ims/2004.02.19.06.02.39.parquet"
    options = {"machine": data / "ims/machine.toml", "sample_rate": 20480, "unit": "g", "rpm": 2000}
    [result] = shaftwise.diagnose(file, channels="bearing1", curves=False, **options)
    assert (first(result).fault, first(result).severity) == ("outer_race", "severe")


def test_loud_noise_clears_nothing_though_the_shafts_line_stands_over_it(examine):
    noise = 10 * np.random.default_rng(0).normal(size=len(TIME))
    result = examine(healthy(noise, 12 * np.cos(2 * np.pi * 1780 / 60 * TIME)))
    assert not_checked(result)["outer_race"] == "only_noise"


def test_a_belts_knocks_are_no_race_though_every_eleventh_line_fits(examine):
    result = examine(
        healthy(25 * ringing(np.arange(0.001, 2, 11 * 60 / 1780 / 3.585))), machine=orders(3.585)
    )
    assert (result.verdict, result.findings) == ("inconclusive", ())


def test_a_buzz_at_the_poles_times_the_speed_may_be_a_drives(examine):
    buzzing = healthy(25 * ringing(np.arange(0.001, 2, 60 / 1780 / 4.09)))
    result = examine(buzzing, machine=Machine())
    assert (result.findings, "on a drive" in first(result).evidence) == ((), True)


def test_a_baseline_that_is_as_damaged_is_pointed_out(examine):
    now, before = (vibration("outer_race", severity=0.9, seed=seed, **QUICK) for seed in (0, 1))
    result = examine(replace(now, machine=Machine()), baseline=replace(before, machine=Machine()))
    assert "If the baseline is not of a sound machine" in " ".join(result.notices)
