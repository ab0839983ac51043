import numpy as np
import pandas as pd
import pytest
from scipy import signal

import shaftwise
from shaftwise.core.errors import ShaftwiseError
from shaftwise.simulate import current


def level(recording, hz):
    """The highest level within 0.3 Hz, in dB relative to the supply line."""
    lines, power = signal.periodogram(recording.channels[0].read(), 5000, "blackmanharris", nfft=200_000)
    return 10 * np.log10(power[np.abs(lines - hz) < 0.3].max() / power.max())


@pytest.mark.parametrize(
    ("fault", "hz"), [("broken_rotor_bar", 46), ("eccentricity", 74), ("eccentricity", 26)]
)
def test_a_fault_raises_its_textbook_line(fault, hz):
    healthy = level(current(rpm=1440), hz)
    slight, severe = (level(current(fault, severity=severity, rpm=1440), hz) for severity in (0, 1))
    assert healthy < -50
    assert healthy + 10 < slight < severe - 10


def test_the_phases_sum_to_zero_and_only_an_unbalance_makes_them_differ():
    for fault, unequal in (("healthy", False), ("current_unbalance", True)):
        phases = np.array([channel.read() for channel in current(fault, seconds=1).channels])
        rms = phases.std(axis=1)
        assert phases.sum(axis=0).std() < 0.03 * rms.mean()
        assert (np.ptp(rms) > 0.15 * rms.mean()) == unequal


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"fault": "gear_tooth"}, "machine with gears"),
        ({"rpm": 1500}, "slower than 1500"),
        ({"sample_rate": 90}, "cannot hold"),
        ({"fault": "broken_bar"}, "broken_rotor_bar"),
    ],
)
def test_an_impossible_request_is_refused(settings, message):
    with pytest.raises(ShaftwiseError, match=message):
        current(**settings)


@pytest.mark.parametrize(("kind", "labels"), [("current", 4), ("starter", 5), ("brushless", 4)])
def test_the_command_writes_each_signal(command, tmp_path, kind, labels):
    small = ("--specimens", 1, "--recordings", 1, "--seconds", 2, "--sample-rate", 5000)
    assert command("simulate", "-o", tmp_path, "--signal", kind, *small).status == 0
    manifest = pd.read_csv(tmp_path / "manifest.csv")
    assert manifest["label"].nunique() == labels
    assert list(manifest["severity"] > 0) == [False] + [True] * (labels - 1)
    assert shaftwise.read(tmp_path / manifest["file"][0]).channels[0].quantity == "current"


def test_the_command_writes_a_run_up(command, tmp_path):
    small = ("--fault", "healthy", "--specimens", 1, "--recordings", 1)
    assert command("simulate", "-o", tmp_path, "--speed-rise", 0.2, "--tachometer", *small).status == 0
    pulses = shaftwise.read(tmp_path / "healthy_1_1.parquet").channels[-1].read()
    periods = np.diff(np.flatnonzero(np.diff(pulses) > 0))
    assert periods[0] / periods[-1] == pytest.approx(1.2, abs=0.01)


def test_the_command_refuses_a_flag_that_the_signal_lacks(command, tmp_path):
    result = command("simulate", "-o", tmp_path, "--signal", "starter", "--speed-rise", 0.2)
    assert result.status == 2
    assert "--speed-rise" in result.err
