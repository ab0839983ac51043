from dataclasses import replace

import numpy as np
import pytest

import shaftwise
from shaftwise import Channel, Machine
from shaftwise.simulate import vibration

QUICK = {"sample_rate": 12800, "seconds": 3}
RUN_UP = vibration("inner_race", speed_rise=0.2, tachometer=True, **QUICK)
TIME = np.arange(38400) / 12800


def with_speed_sensor(sensor, **machine):
    return replace(
        RUN_UP,
        channels=(RUN_UP.channels[0], sensor),
        machine=Machine(bearings=RUN_UP.machine.bearings, **machine),
    )


def pulses(per_turn):
    turns = 1780 / 60 * (TIME + 0.1 * TIME**2 / 3)
    return 5.0 * (turns * per_turn % 1 < 0.3)


@pytest.mark.parametrize(
    "recording",
    [
        RUN_UP,
        with_speed_sensor(Channel("speed", 1780 * (1 + 0.2 * (np.arange(300) + 0.5) / 300), 100.0, "rpm")),
        with_speed_sensor(
            Channel("t", pulses(8), 12800.0, quantity="tachometer"), channels={"t": {"pulses_per_rev": 8}}
        ),
        with_speed_sensor(
            Channel("t", pulses(1) * (np.abs(TIME - 1) > 0.02), 12800.0, quantity="tachometer")
        ),
    ],
    ids=["tachometer", "speed channel", "eight pulses", "a missed pulse"],
)
def test_a_run_up_is_tracked(examine, recording):
    result = examine(recording)
    assert [finding.fault for finding in result.findings] == ["inner_race"]
    assert result.measures["rpm"] == pytest.approx(1780 * 1.1, rel=3e-3)


def test_the_pulses_a_revolution_are_not_guessed(examine):
    result = examine(with_speed_sensor(Channel("t", pulses(8), 12800.0, quantity="tachometer"), rpm=1900))
    assert "Give pulses_per_rev" in result.notices[0]


def test_pulse_times_are_not_read_as_a_waveform(examine):
    result = examine(with_speed_sensor(Channel("t", np.arange(100) / 30, 12800.0, quantity="tachometer")))
    assert result.verdict == "not_assessable"
    assert "not their times" in result.notices[0]


def test_a_speed_channel_at_zero_is_a_stopped_machine(examine):
    result = examine(with_speed_sensor(Channel("speed", np.zeros(300), 100.0, "rpm"), rpm=1780))
    assert (result.verdict, "stopped" in result.reasons[0]) == ("not_assessable", True)


@pytest.mark.parametrize("rpm", [1333, 1705, 2410])
def test_the_speed_is_found_within_a_range_beside_mains_hum(examine, rpm):
    recording = vibration(rpm=rpm, inverter=True, **QUICK)
    machine = recording.machine.model_copy(update={"rpm_range": (1000, 3700)})
    assert examine(replace(recording, rpm=None, machine=machine)).measures["rpm"] == pytest.approx(
        rpm, rel=2e-3
    )


def named(result):
    return [finding.fault for finding in result.findings]


@pytest.mark.parametrize("error", [-0.095, -0.06, 0.06, 0.095])
def test_the_speed_is_found_within_a_tenth_of_the_stated_one(examine, error):
    result = examine(vibration("inner_race", inverter=True, **QUICK), rpm=1780 * (1 + error))
    assert (named(result), result.measures["rpm"]) == (["inner_race"], pytest.approx(1780, rel=2e-3))
    assert "1780 rpm" in result.notices[0]


def without_shaft_lines(recording):
    [channel] = recording.channels
    lines = np.fft.rfft(channel.read())
    lines[: len(lines) // 8] = 0
    return replace(recording, channels=(replace(channel, samples=np.fft.irfft(lines)),))


def test_with_no_shaft_line_the_fault_is_sought_over_the_whole_range(examine):
    [found] = examine(without_shaft_lines(vibration("outer_race", severity=0.8, **QUICK)), rpm=1900).findings
    assert (found.fault, found.evidence.facts["implied_rpm"]) == (
        "outer_race",
        pytest.approx(1780, rel=0.015),
    )


@pytest.mark.parametrize("pace", [0.1 * (TIME / 3 - 0.5), 0.05 * np.sin(2.5 * TIME)], ids=["ramp", "swing"])
def test_a_course_is_followed_with_no_shaft_line(examine, pace):
    steady = without_shaft_lines(vibration("outer_race", severity=0.6, sample_rate=51200, seconds=3.2))
    places = np.cumsum(1 + pace) * 4
    signal = np.interp(places, np.arange(len(steady.channels[0])), steady.channels[0].read())
    # Hum stays where it is.
    drifting = replace(
        steady, channels=(Channel("x", signal + np.sin(2 * np.pi * 100 * TIME), 12800.0, "m/s²"),)
    )
    assert named(examine(drifting)) == ["outer_race"]
    course = shaftwise.speed(drifting).to_frame().iloc[20:-20]
    truth = np.interp(course["time_s"], TIME, 1 + pace)
    np.testing.assert_allclose(course["rpm"] / course["rpm"].mean(), truth / truth.mean(), atol=0.012)


@pytest.mark.parametrize("seed", range(4))
def test_no_course_is_made_up_for_a_steady_machine(seed):
    assert not shaftwise.speed(without_shaft_lines(vibration(seed=seed, knocks=seed, **QUICK))).varies


TURNS = 1780 / 60 * (TIME + 0.1 * TIME**2 / 3)
NOISE = np.random.default_rng(0).normal(size=len(TIME))


def spikes(at, width=0.02):
    return sum(np.exp(-((((TURNS - place + 0.5) % 1 - 0.5) / width) ** 2)) for place in at)


WIRINGS = {
    "coil": (np.gradient(spikes([0.3], 0.01)) + 0.004 * NOISE, None),
    "negative": (24 - 24 * spikes([0.3]) + 0.3 * NOISE, None),
    "sine": (np.sin(2 * np.pi * TURNS) + 0.02 * NOISE, None),
    "bounce": (spikes([0.3, 0.36], 0.01), None),
    "extra pulses": (spikes([0.3]) + np.isin(np.arange(len(TIME)), [300, 9000, 17003, 25111, 31000]), None),
    "many missed": (spikes([0.3]) * (np.floor(TURNS) % 7 != 3), None),
    "uneven stripes": (spikes([0.1, 0.22, 0.55, 0.7]), 4),
    "stripes, some missed": (spikes(np.arange(8) / 8 + 0.06, 0.01) * (np.floor(TURNS * 8) % 13 != 3), 8),
}


@pytest.mark.parametrize("wiring", WIRINGS)
def test_tachometers_as_they_are_wired(examine, wiring):
    signal, count = WIRINGS[wiring]
    sensor = Channel("t", signal, 12800.0, quantity="tachometer")
    result = examine(with_speed_sensor(sensor, channels={"t": {"pulses_per_rev": count}}))
    assert (named(result), result.notices) == (["inner_race"], ())
    assert result.measures["rpm"] == pytest.approx(1780 * 1.1, rel=3e-3)


@pytest.mark.parametrize(
    "turns",
    [1900 / 60 * TIME, 1780 / 60 * (TIME + 0.02 * np.sin(3 * TIME)), 1780 / 20 * TIME],
    ids=["another shaft", "slipping wheel", "three marks"],
)
def test_a_tachometer_that_the_vibration_contradicts_does_not_win(examine, turns):
    steady = vibration("outer_race", **QUICK)
    sensor = Channel("t", 5.0 * (turns % 1 < 0.3), 12800.0, quantity="tachometer")
    result = examine(replace(steady, channels=(*steady.channels, sensor), rpm=None))
    assert (named(result), result.measures["rpm"]) == (["outer_race"], pytest.approx(1780, rel=2e-3))
    assert "contradicts channel 't'" in result.notices[0]


def test_a_tachometer_that_may_be_on_another_shaft_is_doubted_aloud():
    steady = vibration(**QUICK)
    sensor = Channel("t", 5.0 * (2.37 * 1780 / 60 * TIME % 1 < 0.3), 12800.0, quantity="tachometer")
    found = shaftwise.speed(replace(steady, channels=(*steady.channels, sensor), rpm=None))
    assert (found.source, "1780 rpm" in found.notices[0]) == ("tachometer", True)


def test_the_middle_of_a_narrow_range_stands_where_no_line_shows(examine):
    recording = without_shaft_lines(vibration("outer_race", severity=0.8, **QUICK))
    machine = recording.machine.model_copy(update={"rpm_range": (1700, 1850)})
    assert named(examine(replace(recording, rpm=None, machine=machine))) == ["outer_race"]
