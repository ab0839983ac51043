"""The public synchronous average, speed, levels and frequencies, against closed forms."""

from dataclasses import asdict, replace

import numpy as np
import pytest

import shaftwise
from shaftwise import Channel, Machine, Recording, ShaftwiseError
from shaftwise.simulate import current, vibration

RATE = 8192
TIME = np.arange(4 * RATE) / RATE
NOISE = np.random.default_rng(0).standard_normal(len(TIME))


def tachometer(turns):
    return Channel("key", np.sin(2 * np.pi * turns).clip(-0.3, 0.3), RATE, quantity="tachometer")


@pytest.mark.parametrize(("rise", "keyed"), [(0, False), (0.02, True)])
def test_an_average_keeps_its_own_shaft_and_the_mesh(rise, keyed):
    def of_wheel(turns):
        return np.cos(2 * np.pi * 57 * turns) + 0.5 * np.sin(2 * np.pi * 3 * turns)

    turns = 24.7 * (TIME + rise * TIME**2)
    values = of_wheel(turns * 23 / 57) + np.sin(2 * np.pi * turns) + 0.2 * NOISE
    channels = (Channel("x", values, RATE, "g"), tachometer(turns))[: 1 + keyed]
    recording = Recording(
        channels, rpm=None if keyed else 1500, machine=Machine(stages=[{"teeth": [23, 57]}])
    )
    found = shaftwise.synchronous_average(recording, shaft=2)
    lines = 2 * np.abs(np.fft.rfft(found.values, norm="forward"))
    assert lines[[3, 57]] == pytest.approx([0.5, 1], rel=0.02)
    assert np.delete(lines, [3, 57]).max() < 0.2
    assert list(found.to_frame()) == ["angle_deg", "value"]
    assert "shaft 2 (57 teeth)" in repr(found)


def test_an_average_needs_its_shaft_and_says_where_its_angle_is_unsure():
    recording = Recording.from_array(np.sin(2 * np.pi * 17 * 25 * TIME) + NOISE, RATE, rpm=1500)
    found = shaftwise.synchronous_average(recording)
    np.testing.assert_allclose(found.values, np.sin(17 * np.radians(found.angles_deg)), atol=0.4)
    assert "unless the speed is exact" in found.notices[0]
    for options, words in ({"shaft": 2}, "no shaft 2"), ({"end": 0.1}, "too short"):
        with pytest.raises(ShaftwiseError, match=words):
            shaftwise.synchronous_average(recording, **options)


def test_the_course_of_a_wide_run_up_is_measured():
    found = shaftwise.speed(Recording((Channel("x", NOISE, RATE), tachometer(10 * TIME + 6 * TIME**2))))
    course = found.to_frame().iloc[10:-10]
    assert (found.source, found.varies, found.rpm) == ("tachometer", True, pytest.approx(60 * 34, rel=0.005))
    np.testing.assert_allclose(course["rpm"], 60 * (10 + 12 * course["time_s"]), rtol=0.03)
    assert found.plot().data[0].y.max() > 3400


def test_the_speed_is_the_one_that_diagnosis_uses():
    recording = replace(vibration(rpm=1763, seconds=2), rpm=1800)
    found = shaftwise.speed(recording)
    assert (found.source, found.refined, found.rpm) == ("stated", True, pytest.approx(1763, rel=1e-3))
    assert shaftwise.diagnose(recording)[0].measures["rpm"] == found.rpm
    assert found.to_frame()["rpm"].to_numpy() == pytest.approx(found.rpm)


def test_the_speed_comes_from_a_current_and_is_never_guessed():
    found = shaftwise.speed(replace(current("eccentricity", rpm=1455, seconds=4), rpm=None))
    assert (found.source, found.rpm) == ("current", pytest.approx(1455, abs=4))
    with pytest.raises(ShaftwiseError, match="rpm="):
        shaftwise.speed(Recording.from_array(NOISE, RATE))


OMEGA = 2 * np.pi * 24.7


@pytest.mark.parametrize(("unit", "rms"), [("m/s2", 5e-3 * OMEGA), ("mm/s", 5), ("mil", 5 / OMEGA / 0.0254)])
def test_the_levels_of_a_sine_from_any_motion(unit, rms):
    found = shaftwise.levels(Recording.from_array(7 + rms * 2**0.5 * np.sin(OMEGA * TIME), RATE, unit=unit))
    g = 5 * OMEGA / 9806.65
    assert list(asdict(found[0]).values())[1:] == pytest.approx(
        [5, g, g * 2**0.5, 0, 2 * 2**0.5 * 5000 / OMEGA, 2**0.5, 1.5], rel=0.01, abs=1e-5
    )
    assert found.velocity_rms_mm_s == found["ch1"].velocity_rms_mm_s == found.plot().data[0].y[0]


def test_a_level_that_cannot_be_known_is_none_and_a_dead_channel_is_not_quiet():
    sine = np.sin(OMEGA * TIME) + 0.2 * np.sin(2 * np.pi * 3000 * TIME)
    channels = (
        Channel("fast", sine, RATE, "g"),
        Channel("slow", sine[::7], RATE / 7, "g"),
        Channel("bare", sine, RATE),
        Channel("dead", 0 * sine, RATE, "g"),
        Channel("current", sine, RATE, "A"),
    )
    found = shaftwise.levels(Recording(channels))
    assert found.to_frame().set_index("channel").notna().sum(axis=1).to_dict() == {
        "fast": 7,
        "slow": 4,
        "bare": 2,
        "dead": 0,
    }
    assert found["fast"].high_frequency_rms_g == pytest.approx(0.2 / 2**0.5, rel=0.01)
    assert all(words in repr(found) and words in found._repr_html_() for words in ("is dead", "no unit"))
    for some, words in (channels[3:], "dead"), (channels[4:], "no channel of vibration"):
        with pytest.raises(ShaftwiseError, match=words):
            shaftwise.levels(Recording(some))


MACHINE = """
rpm = 1470
motor = {kind = "induction", supply_hz = 50, poles = 4}
stages = [{teeth = [20, 50]}]
impellers = [{shaft = 2, blades = 7}]
bearings = [{name = "out", shaft = 2, elements = 10, element_diameter_mm = 10, pitch_diameter_mm = 50}]
"""


def test_the_frequencies_of_a_machine(tmp_path, command):
    (tmp_path / "m.toml").write_text(MACHINE)
    table, wheel = shaftwise.frequencies(tmp_path / "m.toml"), 24.5 * 0.4
    assert table["hz"].tolist() == pytest.approx(
        [24.5, wheel, 490, 7 * wheel, 4 * wheel, 6 * wheel, 4.8 * wheel, 2.4 * wheel, 0.4 * wheel, 50, 2]
    )
    assert table.set_index("kind").loc["mesh", "sidebands_hz"] == pytest.approx([24.5, wheel])
    assert command("frequencies", "--machine", tmp_path / "m.toml", "--json").records == table.to_dict(
        "records"
    )


def test_the_command_lists_a_bearing_and_names_its_flags(command):
    ran = command("frequencies", "--bearing", "SKF 6205-2RS", "--rpm", 1797)
    # As the Case Western Reserve University Bearing Data Center gives them.
    assert all(order in ran.out for order in ("3.5848", "5.4152", "0.3983", "4.713"))
    for flags, words in (
        (["--bearing", 6205], "--rpm"),
        (["--rpm", 0], "above 0"),
        (["--rpm", 9, "--bearing", 1], "--bearing"),
    ):
        ran = command("frequencies", *flags)
        assert (ran.status, words in ran.err) == (2, True)


def test_the_side_lobes_of_hum_are_no_shaft_line():
    found = shaftwise.speed(
        Recording.from_array(np.sin(2 * np.pi * 50 * TIME) + 0.001 * NOISE, RATE, rpm=3000)
    )
    assert (found.rpm, found.refined) == (3000, False)


def test_the_peak_of_a_long_recording_is_found_wherever_it_lies(monkeypatch):
    monkeypatch.setattr("shaftwise.analysis.levels.PART_SAMPLES", RATE // 2)
    values = NOISE + 50 * (np.arange(len(TIME)) == 9000)
    assert shaftwise.levels(
        Recording.from_array(values, RATE), unit="g"
    ).acceleration_peak_g == pytest.approx(50, rel=0.1)
