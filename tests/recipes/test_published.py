from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import pywt
from scipy import special, stats
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import cross_val_score

import shaftwise
from shaftwise import Recording, ShaftwiseError
from shaftwise.features.examples import example_curves
from shaftwise.features.extract import extract
from shaftwise.features.plan import make_plan, outline
from shaftwise.machine import Machine, Stage
from shaftwise.recipes import Recipe, built_in, load_recipe
from shaftwise.recipes.learners import learner_of
from shaftwise.simulate import BRUSHLESS_CONDITIONS, STARTER_CONDITIONS, brushless, cranking
from shaftwise.workflows.features import feature_table

PUBLISHED = ("starter-gear", "helical-gearbox", "current-wavelet", "bldc-statistics", "bldc-windows", "gabot")
SIGNAL = np.random.default_rng(0).gamma(2, size=32000) - 2
NOISE = Recording.from_array(SIGNAL, len(SIGNAL), unit="g")


def plan_of(recipe, recording):
    recipe = load_recipe(recipe) if isinstance(recipe, str) else recipe
    return make_plan(recipe, [outline(recording, recipe.segments)])[0]


def features_of(recipe, recording):
    return extract(recording, plan_of(recipe, recording)).features


@pytest.mark.parametrize("name", [*PUBLISHED, *(name for name in built_in() if name.endswith("-paper"))])
def test_every_estimator_that_a_recipe_names_takes_its_settings(name):
    recipe = load_recipe(name)
    for estimator in (recipe.estimator, *recipe.compare):
        assert learner_of(recipe, estimator, classifies=True).name == estimator
    for estimator in (recipe.severity.estimator, *recipe.severity.compare):
        assert learner_of(recipe, estimator, classifies=recipe.severity.as_classes).name == estimator


@pytest.mark.filterwarnings("ignore:Level value")
@pytest.mark.parametrize("wavelet", ["db4", "sym4", "haar"])
def test_the_132_wavelet_features_match_pywavelets_and_scipy(wavelet):
    recipe = load_recipe("current-wavelet")
    choice = recipe.features[0]
    choice = choice.model_copy(update={"options": choice.options | {"wavelet": wavelet}})
    expected = []
    for band in reversed(pywt.wavedec(SIGNAL, wavelet, level=11)):
        squares, rms = band[band != 0] ** 2, np.sqrt(np.mean(band**2))
        expected += [band.mean(), band.std(), stats.skew(band), stats.kurtosis(band, fisher=False), rms]
        expected += [rms / np.abs(band).mean(), np.abs(band).max() / rms, squares.sum()]
        expected += [-squares @ np.log(squares), -np.log(squares).sum(), stats.iqr(band)]
    found = features_of(recipe.model_copy(update={"features": (choice,)}), NOISE)
    assert found.shape == (1, 132)
    assert found.iloc[0].tolist() == pytest.approx(expected)


def test_gabots_features_match_pywavelets():
    expected = []
    for band in reversed(pywt.wavedec(SIGNAL, "bior3.1", level=4)):
        expected += [band.mean(), np.median(band), np.sqrt(np.mean(band**2)), band.std(), band.var()]
        expected += [*np.percentile(band, [5, 25, 75, 95])]
        expected += [np.sum((about[1:] > 0) != (about[:-1] > 0)) for about in (band - band.mean(), band)]
        expected += [special.entr(band**2).sum()]
    assert features_of("gabot", NOISE).iloc[0].tolist() == pytest.approx(expected)


def test_the_helical_recipe_has_eleven_statistics_a_quarter_second():
    found, first = features_of("helical-gearbox", NOISE), SIGNAL[:8000]
    assert found.shape == (4, 11)
    assert found["ch1.margin_factor"][0] == pytest.approx(
        np.abs(first).max() / np.mean(np.abs(first) ** 0.5) ** 2
    )


def test_raw_windows_are_the_samples_of_both_channels_at_stride_50():
    simulated = brushless(seconds=0.5)
    found = features_of("bldc-windows-paper", simulated)
    for channel in simulated.channels:
        expected = np.lib.stride_tricks.sliding_window_view(channel.read(), 100)[::50]
        columns = [f"{channel.name}.sample{number}" for number in range(1, 101)]
        assert np.array_equal(found[columns], expected)


def test_the_26_statistics_tell_simulated_conditions_apart_by_the_measured_speed():
    rows, labels, specimens = [], [], []
    for label in BRUSHLESS_CONDITIONS:
        for specimen in range(4):
            simulated = brushless(label, seconds=0.8, sample_rate=10000, specimen=specimen)
            rows.append(features_of("bldc-statistics", replace(simulated, rpm=None)).iloc[0])
            labels.append(label)
            specimens.append(specimen)
    assert {len(row) for row in rows} == {26}
    folds = [
        (np.flatnonzero(np.not_equal(specimens, out)), np.flatnonzero(np.equal(specimens, out)))
        for out in range(4)
    ]
    assert cross_val_score(ExtraTreesClassifier(30, random_state=0), rows, labels, cv=folds).mean() > 0.9


def test_each_simulated_crank_is_a_row_and_lost_teeth_raise_the_upper_band():
    healthy, broken = (features_of("starter-gear-paper", cranking(name)) for name in ("healthy", "two_teeth"))
    assert healthy.shape == broken.shape == (8, 6)
    assert broken["current.band2_amplitude"].median() > healthy["current.band2_amplitude"].max()


def test_the_example_spectrum_marks_bands_and_mesh_lines():
    recording = replace(NOISE, rpm=2700, machine=Machine(stages=(Stage(teeth=(25, 86)),)))
    spectrum, _ = example_curves(recording, recording.channels[0], plan_of("starter-gear-paper", recording))
    assert {marks.name: marks.positions for marks in spectrum.marks if "shaft" not in marks.name} == {
        "Band 1": (3200, 6400),
        "Band 2": (6400, 9600),
        "mesh of stage 1": (1125, 2250, 3375, 4500, 5625),
    }


@pytest.mark.parametrize(
    ("recipe", "folder", "columns"),
    [
        ("helical-gearbox", "gearbox-loads", 4 * 11),
        ("current-wavelet", "paderborn", 132),
        ("current-wavelet", "induction-motor", 132),
        ("gabot", "induction-motor", 6 * 60),
        ("starter-gear", "stator-shorts", 3 * 12 * 3),
        ("bldc-windows", "stator-shorts", 3 * 100),
    ],
)
def test_every_real_recording_gives_finite_features(data, recipe, folder, columns):
    result = feature_table(data / folder / "manifest.csv", recipe=recipe)
    assert (result.failures, result.table.features.shape[1]) == ((), columns)
    assert np.isfinite(result.table.features).all(axis=None)


def test_decimated_windows_hold_the_slow_ripple_and_nothing_of_gain_or_offset():
    times = np.arange(25000) / 50000
    slow = np.sin(2 * np.pi * 100 * times)
    recording = Recording.from_array(7 + 0.2 * (slow + np.sin(2 * np.pi * 1900 * times)), 50000, unit="A")
    found = features_of("bldc-windows", recording)
    assert found.shape == (19, 100)
    assert found.iloc[2, 15:-15].tolist() == pytest.approx(2**0.5 * slow[2500:5000:25][15:-15], abs=0.03)


def test_the_starter_recipe_chooses_its_bands_and_tells_unseen_simulated_starters(tmp_path):
    rows = [
        {
            "file": cranking(label, seconds=5, specimen=3 * at + number),
            "label": label,
            "specimen": f"{at}.{number}",
        }
        for at, label in enumerate(STARTER_CONDITIONS)
        for number in range(3)
    ]
    training = shaftwise.train(pd.DataFrame(rows), recipe="starter-gear", repeats=1)
    assert training.validation.balanced_accuracy > 0.7
    assert len({name.rpartition("_")[0] for name in training.to_json()["features"]}) == 6
    training.save(tmp_path / "m")
    [result] = shaftwise.diagnose(cranking("two_teeth", specimen=99), model=tmp_path / "m", curves=False)
    assert result.model.prediction == "two_teeth"


def test_a_bank_of_orders_follows_the_speed_and_keeps_the_channels_difference():
    recipe, times = (
        Recipe(name="", features=[{"set": "band-bank", "unit": "orders", "count": 4}]),
        np.arange(4000) / 4000,
    )
    for hz, gain in ((20, 1), (31, 500)):
        tone = gain * np.sin(2 * np.pi * 3.2 * hz * times)
        found = features_of(recipe, Recording.from_array([tone, 3 * tone], 4000, rpm=60 * hz)).iloc[0]
        assert found["ch1.band_3x_frequency"] == pytest.approx(3.2, abs=0.01)
        assert found[["ch1.band_3x_amplitude", "ch2.band_3x_amplitude"]].tolist() == pytest.approx(
            20 * np.log10([0.5**0.5, 3 * 0.5**0.5]), abs=0.1
        )


def test_the_wavelet_papers_table_is_one_sweep():
    swept = load_recipe("current-wavelet-paper").swept()
    assert {(each.features[0].options["wavelet"], each.filter.notch_hz) for each in swept} == {
        (wavelet, notch) for wavelet in ("db4", "sym4", "haar") for notch in ("supply", None)
    }
    assert swept[-1].name == "current-wavelet-paper (wavelet haar, notch_hz off)"
    assert swept[-1].estimators == load_recipe("current-wavelet").estimators


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ("features.wavlet.levels = [3]", "no table 'wavlet'.*wavelet"),
        ("features.levels = [3]", "Say which"),
        ("features.wavelet.level = [3]", "unknown key 'level'"),
        ('"window.seconds" = [1, -1]', "seconds -1"),
        ("window.seconds = []", "sweep"),
    ],
)
def test_a_wrong_sweep_is_refused_by_name(tmp_path, line, told):
    (tmp_path / "r.toml").write_text(f'Extends = "current-wavelet"\n[sweep]\n{line}\n')
    with pytest.raises(ShaftwiseError, match=told):
        load_recipe(tmp_path / "r.toml").swept()
