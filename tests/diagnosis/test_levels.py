"""Levels come first: against their limits, over the right band, from a live sensor, and through all of a recording."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import signal

import shaftwise
from shaftwise import Channel, Machine, Recording
from shaftwise.simulate import vibration

ONE = 1480 / 60
RIGID = {"iso20816": {"group": 2, "support": "rigid"}}


def named(result):
    return [(each.fault, each.severity) for each in result.findings]


def changed(recording, change):
    (channel,) = recording.channels
    return replace(recording, channels=(replace(channel, samples=change(channel.read().copy())),))


def test_the_json_has_the_levels_of_each_channel(examine, shaking):
    sound = shaking({ONE: 2})
    dead = Channel("dead", np.zeros(len(sound.channels[0])), 5120, "g")
    record = json.loads(
        json.dumps(examine(replace(sound, channels=(*sound.channels, dead))).to_json(), allow_nan=False)
    )
    first, second = record["levels"]
    assert first == pytest.approx(vars(shaftwise.levels(sound)[0]))
    assert first["velocity_rms_mm_s"] == pytest.approx(2, rel=0.01)
    assert (second["channel"], second["kurtosis"], record["action"]) == ("dead", None, "remeasure")


@pytest.mark.parametrize(
    ("mm_s", "machine", "verdict", "action"),
    [
        (2, {}, "no_fault_found", "none"),
        (6, {}, "inconclusive", "watch"),
        (8, {}, "fault", "plan"),
        (25, {}, "fault", "urgent"),
        (3, RIGID, "fault", "plan"),
        (5, RIGID, "fault", "urgent"),
        (9, RIGID | {"limits": {"alert_mm_s": 12, "danger_mm_s": 18}}, "no_fault_found", "none"),
        (2, {"limits": {"alert_mm_s": 1.5}}, "fault", "plan"),
        (
            2,
            {"limits": {"alert_mm_s": 9}, "channels": {"x": {"limits": {"danger_mm_s": 1.8}}}},
            "fault",
            "urgent",
        ),
    ],
)
def test_a_level_with_no_cause_is_judged_by_its_limits(examine, shaking, mm_s, machine, verdict, action):
    result = examine(shaking({ONE: 0.3, 3.37 * ONE: mm_s}, **machine))
    assert (result.verdict, result.action) == (verdict, action)
    assert [each.fault for each in result.findings] == ["high_vibration"] * (verdict == "fault")


@pytest.mark.parametrize("lacking", [{"rpm": None}, {"rate": 1000}, {"seconds": 0.25}])
def test_a_high_level_is_a_fault_also_where_a_low_one_would_clear_nothing(examine, shaking, lacking):
    assert examine(shaking({3 * ONE: 25}, **lacking)).action == "urgent"
    assert examine(shaking({3 * ONE: 1}, **lacking)).verdict == "not_assessable"


def test_the_band_follows_a_slow_shaft_that_the_sensor_feels(examine, shaking):
    belted = RIGID | {"stages": [{"pulleys_mm": [125, 385]}]}
    result = examine(shaking({ONE: 0.8, 7.9: 9}, **belted))
    assert (named(result), result.findings[0].component) == ([("imbalance", "severe")], "shaft 2")
    assert result.velocity_mm_s == pytest.approx(9.04, rel=0.01)
    unknown = examine(shaking({ONE: 0.8, 7.9: 9}, **RIGID))
    assert (unknown.verdict, unknown.reasons[0].code) == ("inconclusive", "slow_line")


@pytest.mark.parametrize(
    ("lines", "settings", "fault"),
    [
        ({ONE: 25}, {"rpm": None}, "high_vibration"),
        ({ONE: 1, 100: 25}, {"motor": {"supply_hz": 50}}, "electrical"),
        ({24.95: 1, 49.9: 14}, {"rpm": 1497}, "misalignment"),
        ({1.5: 12}, {"rpm": 90, "seconds": 20}, "imbalance"),
    ],
)
def test_a_true_level_is_not_blamed_on_the_sensor(examine, shaking, lines, settings, fault):
    assert named(examine(shaking(lines, hiss=0.2, **settings))) == [(fault, "severe")]


def test_the_slow_fan(data):
    cases = data / "cases"
    (result,) = shaftwise.diagnose(cases / "slow_fan.csv", sample_rate=2560, machine=cases / "slow_fan.toml")
    assert (named(result), result.measures["iso_zone"]) == ([("imbalance", "severe")], "D")
    (picture,) = (each for each in result.curves if each.title.startswith("Velocity spectrum"))
    assert (picture.x[picture.y.argmax()], picture.y.max()) == pytest.approx((8, 9), rel=0.02)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda values: values + 300 * (np.arange(len(values)) == 10_000),
        lambda values: (
            values + signal.lfilter([1], [1, -0.9999], np.random.default_rng(1).normal(0, 0.03, len(values)))
        ),
        lambda values: values + 0.5 * np.sin(2 * np.pi * 50 * np.arange(len(values)) / 5120),
    ],
    ids=["glitch", "drift", "hum"],
)
def test_a_level_that_the_sensor_made_condemns_nothing(examine, shaking, spoil):
    result = examine(changed(shaking({ONE: 2}), spoil))
    assert result.velocity_mm_s > 7.1
    assert (result.findings, "false_level" in [each.code for each in result.standing.obstacles]) == ((), True)


def dead_signals():
    times, noise = np.arange(51_200) / 12_800, np.random.default_rng(0).normal(0, 0.02, 51_200)
    hum = sum(0.05 / k * np.sin(2 * np.pi * 50.02 * k * times) for k in (1, 3, 5, 7, 11))
    live = vibration(seconds=4, sample_rate=12_800, rpm=1480).channels[0].in_unit("g").read()
    return {
        "white noise": noise,
        "filtered noise": signal.sosfilt(signal.butter(6, 4000, fs=12_800, output="sos"), noise),
        "noise with a resonance": (noise + 2 * signal.lfilter(*signal.iirpeak(5000, 5, 12_800), noise)) / 4,
        "hum over noise": noise + hum,
        "a buffer that repeats": np.tile(live[:2048], 25),
        "a buffer that freezes": np.concatenate([live[:24_576], np.tile(live[24_576:25_600], 26)]),
    }


@pytest.mark.parametrize("rpm", [1480, 2970, 3000])
@pytest.mark.parametrize("kind", dead_signals())
def test_a_dead_sensor_is_neither_cleared_nor_condemned(examine, kind, rpm):
    machine = Machine(**RIGID, bearings=[{"designation": "6205"}])
    dead = Recording.from_array(dead_signals()[kind], 12_800, unit="g", rpm=rpm, machine=machine)
    assert {examine(dead).action, examine(dead, baseline=dead).action} == {"remeasure"}


def test_a_fault_is_found_wherever_it_lies_in_a_long_recording(examine):
    settings = {"sample_rate": 4000, "rpm": 1480}
    sound = vibration(seconds=300, **settings)
    damaged = vibration("outer_race", severity=0.7, seconds=40, **settings).channels[0].read()

    def passing(values):
        values[65 * 4000 : 105 * 4000] = damaged
        return values

    result = examine(changed(sound, passing))
    assert [each.fault for each in result.findings] == ["outer_race"]
    assert "from about 60 s to 1" in " ".join(result.notices)
