import numpy as np
import pytest
from scipy import stats

from shaftwise import Context
from shaftwise.features.envelope import EnvelopeShape
from shaftwise.features.sets import FEATURE_SETS
from shaftwise.features.spectral import SpectralShape
from shaftwise.features.statistics import STATISTICS, statistics_of
from shaftwise.simulate import vibration

WINDOWS = np.random.default_rng(0).gamma(2, size=(3, 4000)) - 1.5
TIME = np.arange(4000) / 4000


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("std", np.std),
        ("rms", lambda x: np.sqrt(np.mean(x**2))),
        ("skewness", stats.skew),
        ("kurtosis", lambda x: stats.kurtosis(x, fisher=False)),
        ("excess_kurtosis", stats.kurtosis),
        ("iqr", stats.iqr),
        ("energy", lambda x: x @ x),
        ("shannon_entropy", lambda x: -np.sum(x**2 * np.log(x**2))),
        ("log_energy_entropy", lambda x: -np.sum(np.log(x**2))),
    ],
)
@pytest.mark.parametrize("offset", [0, 1e6])
def test_statistics_match_their_references(name, reference, offset):
    windows = WINDOWS + offset
    assert statistics_of(windows, [name])[name] == pytest.approx(
        [reference(window) for window in windows], rel=1e-6
    )


def test_the_factors_of_a_sine_have_their_closed_forms():
    found = statistics_of(np.sin(2 * np.pi * 10 * TIME + 0.001)[None], STATISTICS)
    expected = {
        "crest_factor": 2**0.5,
        "shape_factor": np.pi / 8**0.5,
        "impulse_factor": np.pi / 2,
        "kurtosis": 1.5,
        "zero_crossings": 19,
    }
    assert {name: found[name][0] for name in expected} == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("name", STATISTICS)
def test_each_statistic_knows_whether_it_depends_on_gain(name):
    same = np.allclose(statistics_of(WINDOWS, [name])[name], statistics_of(7 * WINDOWS, [name])[name])
    assert same != STATISTICS[name].depends_on_gain


@pytest.mark.parametrize(
    "name", [name for name, kind in FEATURE_SETS.items() if not (kind.any_rate or kind.all_channels)]
)
def test_every_set_treats_windows_alone_and_knows_about_gain(name):
    recording = vibration("outer_race", seconds=3, sample_rate=8000)
    windows = recording.channels[0].read().reshape(3, -1)
    context = Context(8000, "m/s²", "acceleration", recording.rpm / 60, recording.machine)
    feature_set = FEATURE_SETS[name]()
    together, alone, louder = (
        feature_set(batch, context) for batch in (windows, windows[1:2], 1000 * windows)
    )
    assert {column: values[1] for column, values in together.items()} == pytest.approx(
        {column: values[0] for column, values in alone.items()}
    )
    assert (
        all(np.allclose(louder[column], together[column]) for column in together)
        != feature_set.depends_on_gain
    )
    assert all(np.isfinite(values).all() for values in feature_set(np.zeros((1, 8000)), context).values())


def test_the_centroid_of_two_equal_tones_lies_between_them():
    found = SpectralShape()(
        (np.sin(2 * np.pi * 200 * TIME) + np.sin(2 * np.pi * 600 * TIME))[None], Context(4000)
    )
    assert (found["spectral_centroid"][0], found["spectral_spread"][0]) == pytest.approx((400, 200), rel=1e-3)


def test_the_envelope_peak_is_the_modulation():
    modulated = (1 + 0.5 * np.sin(2 * np.pi * 37 * TIME)) * np.sin(2 * np.pi * 1000 * TIME)
    assert EnvelopeShape()(modulated[None], Context(4000))["envelope_peak_hz"] == pytest.approx([37])
