import tracemalloc

import numpy as np
import pytest

from shaftwise.recording import Channel, Recording
from shaftwise.recording.segments import running_segments
from shaftwise.simulate import brushless, cranking, current, vibration

RATE = 4000
TIMES = np.arange(10 * RATE) / RATE
CLOCK = Channel("clock", TIMES, RATE, quantity="speed")
GATE = ((TIMES >= 1) & (TIMES < 4)) | ((TIMES >= 6) & (TIMES < 7.5))
NOISE = np.random.default_rng(0).standard_normal((2, len(TIMES)))
RUNNING = {
    "noise": NOISE[1],
    "alternating": np.sin(2 * np.pi * 50 * TIMES),
    "direct": 1 + 0.03 * NOISE[1],
    "negative": -1 + 0.03 * NOISE[1],
}


def spans(*signals):
    """The start and end of each segment, read from a channel that holds the time."""
    channels = tuple(Channel(f"ch{number}", signal, RATE) for number, signal in enumerate(signals))
    parts = running_segments(Recording((*channels, CLOCK)))
    return np.array([part.channels[-1].read()[[0, -1]] for part in parts])


@pytest.mark.parametrize("kind", RUNNING)
@pytest.mark.parametrize("idle", [0, 0.01])
@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (1e-6, 0), (0.1, 2.5)])
def test_the_runs_are_found_without_a_sample_of_rest(kind, idle, gain, offset):
    found = spans(offset + gain * (GATE * RUNNING[kind] + idle * NOISE[0]))
    assert found == pytest.approx(np.array([[1.05, 3.95], [6.05, 7.45]]), abs=0.051)


def test_a_smooth_direct_current_is_found_by_its_level_alone():
    assert len(spans(GATE + 0.01 * NOISE[0])) == 2


def test_a_run_up_and_a_run_down_are_cut_off():
    level = np.interp(TIMES, [1, 2, 8, 9], [0.01, 1, 1, 0.01])
    assert spans(level * NOISE[0]) == pytest.approx(np.array([[1.9, 8.1]]), abs=0.25)


def test_a_run_that_touches_an_end_keeps_it():
    found = spans(np.where(GATE, 0.01, 1) * NOISE[0])
    assert (len(found), found[0, 0], found[-1, 1]) == (3, 0, TIMES[-1])


def test_a_run_at_light_load_counts():
    assert len(spans(np.where(GATE, np.where(TIMES < 5, 1, 0.1), 0.005) * NOISE[0])) == 2


def test_a_knock_at_rest_is_no_run():
    signal = np.where(GATE | ((TIMES > 9) & (TIMES < 9.1)), 1, 0.01) * NOISE[0]
    assert len(spans(signal)) == 2


def test_a_sensor_that_drops_out_does_not_stop_the_machine():
    assert len(spans(NOISE[0], GATE * NOISE[1])) == 1


def test_a_missing_sample_stays_in_its_run():
    signal = np.where(GATE, 1, 0.01) * NOISE[0]
    signal[2 * RATE] = np.nan
    assert len(spans(signal)) == 2


def test_each_crank_comes_without_its_inrush():
    parts = running_segments(cranking("two_teeth"))
    assert len(parts) == 8
    for part in parts:
        amperes = part.channels[0].read()
        assert 0.7 < part.seconds < 1
        assert 0.3 * amperes.mean() < amperes.min() < amperes.max() < 1.8 * amperes.mean()


@pytest.mark.parametrize(
    "make",
    [
        lambda: vibration(knocks=5),
        lambda: vibration("cage", severity=1, rpm=300),
        lambda: vibration("inner_race", severity=1, speed_rise=0.2, tachometer=True),
        lambda: current(seconds=2),
        lambda: brushless(seconds=1),
        lambda: Recording.from_array((1 + np.sin(2 * np.pi * TIMES)) * NOISE[0], RATE),
        lambda: Recording.from_array((1 + 2 * GATE) * NOISE[0], RATE),
        lambda: Recording.from_array(np.zeros(8000), RATE),
        lambda: Recording.from_array(NOISE[0, :10], RATE),
    ],
)
def test_a_recording_without_rests_comes_back_whole(make):
    recording = make()
    assert running_segments(recording) == [recording]


def test_a_long_recording_is_never_held_in_memory():
    class Bursts:
        def __len__(self):
            return 30_000_000

        def __getitem__(self, part):
            positions = np.arange(*part.indices(len(self)))
            return (positions % 2 - 0.5) * (positions // 5_000_000 % 2)

    tracemalloc.start()
    parts = running_segments(Recording((Channel("long", Bursts(), 50000),)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(parts) == 3
    assert peak < 8 * len(Bursts()) / 4
