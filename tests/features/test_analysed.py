"""The feature sets that read the analysis, and the user's functions of all channels."""

from dataclasses import replace

import numpy as np
import pytest

import shaftwise
from shaftwise import Machine, Recipe, Recording, ShaftwiseError, feature_function
from shaftwise.features.meaning import fault_of
from shaftwise.features.sets import FEATURE_SETS
from shaftwise.simulate import current, vibration

GEARBOX = Machine(stages=[{"teeth": [23, 57]}], bearings=[{"designation": "6205"}])
TIMES = np.arange(16000) / 8000


def row(recording, *sets, functions=(), **recipe):
    chosen = [{"set": each} if isinstance(each, str) else each for each in sets]
    table = shaftwise.feature_table(
        recording, recipe=Recipe(name="", features=chosen, **recipe), features=functions
    )
    return table.table.features.iloc[0]


@pytest.mark.parametrize("name", [name for name, kind in FEATURE_SETS.items() if kind.any_rate])
def test_each_set_knows_whether_it_depends_on_gain(name):
    recording = (
        current(seconds=4) if name == "current-lines" else vibration("outer_race", machine=GEARBOX, seconds=1)
    )
    louder = replace(recording, channels=tuple(each.scaled(1000) for each in recording.channels))
    same = np.allclose(row(recording, name), row(louder, name), atol=1e-3)
    assert same != FEATURE_SETS[name]().depends_on_gain


@pytest.mark.parametrize(
    ("fault", "column"),
    [
        ("outer_race", "outer_race_large"),
        ("inner_race", "inner_race_pattern"),
        ("imbalance", "imbalance_line"),
        ("misalignment", "misalignment_line"),
        ("gear_tooth", "gear_tooth_line"),
        ("broken_rotor_bar", "broken_rotor_bar_line"),
        ("current_unbalance", "current_unbalance_line"),
        ("eccentricity", "eccentricity_line"),
    ],
)
def test_a_simulated_fault_raises_its_own_evidence(fault, column):
    def evidence(label):
        electrical = fault in ("broken_rotor_bar", "current_unbalance", "eccentricity")
        made = (
            current(label, severity=0.8)
            if electrical
            else vibration(label, severity=0.8, machine=GEARBOX, seconds=2)
        )
        return shaftwise.feature_table(made, recipe="analysis").table.features.iloc[0]

    sound = evidence("healthy")
    assert evidence(fault)[column] > sound[column] + 0.3
    assert all(fault_of(name) or name.startswith("level.") for name in sound.index)


def test_the_average_keeps_the_shafts_lines_and_drops_another_tone():
    signal = 2 * np.sin(2 * np.pi * 75 * TIMES) + 5 * np.sin(2 * np.pi * 111.3 * TIMES)
    recording = Recording.from_array(signal + np.random.default_rng(0).normal(0, 0.3, 16000), 8000, rpm=1500)
    found = row(recording, {"set": "synchronous-average", "orders": [3, 999], "statistics": ["rms"]})
    assert found.tolist() == pytest.approx([2**0.5, 2, 0], abs=0.08)
    with pytest.raises(ShaftwiseError, match="no shaft 2"):
        row(recording, {"set": "synchronous-average", "shaft": 2})


def test_the_gear_indicators_single_out_the_shaft_with_the_damaged_tooth():
    found = row(vibration("gear_tooth", severity=0.9, machine=GEARBOX), "gear-indicators")
    assert found["radial.shaft1_fm4"] > 6
    assert found["radial.shaft2_fm4"] == pytest.approx(3, abs=1)


def test_spectral_kurtosis_is_zero_for_noise_and_peaks_where_impacts_ring():
    noise = np.random.default_rng(0).normal(size=16000)
    assert row(Recording.from_array(noise, 8000), "spectral-kurtosis")[
        "ch1.spectral_kurtosis_mean"
    ] == pytest.approx(0, abs=0.05)
    rings = 8 * np.exp(-(TIMES % 0.1) / 0.003) * np.sin(2 * np.pi * 2500 * TIMES)
    found = row(Recording.from_array(noise + rings, 8000), "spectral-kurtosis")
    assert found["ch1.spectral_kurtosis_peak_hz"] == pytest.approx(2500, abs=250)
    assert found["ch1.spectral_kurtosis_band5"] > 4 > found["ch1.spectral_kurtosis_band1"]


def test_a_filter_comes_before_the_analysis():
    recording = vibration("outer_race", severity=0.9, seconds=1)
    assert row(recording, "bearing")["outer_race_large"] > 0.9
    quiet = row(recording, {"set": "synchronous-average", "orders": [1]}, filter={"low_hz": 500})
    assert quiet.iloc[-1] < row(recording, {"set": "synchronous-average", "orders": [1]}).iloc[-1] / 20


@feature_function(all_channels=True, depends_on_gain=False)
def shares(windows, context):
    levels = windows.std(axis=-1)
    return dict(zip(context.channels, (levels / levels.sum(axis=1, keepdims=True)).T, strict=True))


def pair(unit, seed=0):
    return Recording.from_array(
        np.random.default_rng(seed).normal(size=4000) * [[1], [3]],
        4000,
        channels=["x", "y"],
        unit=unit,
        name=f"r{seed}",
    )


def test_a_function_of_all_channels_that_ignores_gain_takes_any_units():
    table = shaftwise.feature_table([pair("g"), pair(None, 1)], features=[shares]).table.features
    assert table.to_dict("list") == {"all.x": pytest.approx([0.25] * 2), "all.y": pytest.approx([0.75] * 2)}
    with pytest.raises(ShaftwiseError, match="differ in unit"):
        shaftwise.feature_table(
            [pair("g"), pair(None, 1)], features=[feature_function(shares.function, all_channels=True)]
        )


def test_a_function_of_all_channels_refuses_unlike_rates():
    x, y = pair("g").channels
    with pytest.raises(ShaftwiseError, match="at one rate"):
        row(Recording((x, replace(y, sample_rate=2000))), functions=[shares])
