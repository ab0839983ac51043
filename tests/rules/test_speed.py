from dataclasses import replace

import numpy as np
import pytest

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
