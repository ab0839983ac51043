from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, f1_score
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier

import shaftwise
from shaftwise import Recording, ShaftwiseError
from shaftwise.learning.dataset import Dataset
from shaftwise.learning.method import Method
from shaftwise.learning.splits import Splitter
from shaftwise.learning.tasks import validate_labels
from shaftwise.learning.tuning import Tuning
from shaftwise.parallel.batch import Batch
from shaftwise.recipes import Recipe
from shaftwise.simulate import vibration


def warned(training, words):
    return any(words in warning for warning in training.warnings)


def test_a_real_difference_carries_over(training):
    assert training.validation.held_out == "specimen"
    assert training.validation.balanced_accuracy > 0.85


def test_recognising_specimens_scores_only_when_shuffled(make_table):
    training = shaftwise.train(
        make_table(signal=0, fingerprint=10, specimens=12), estimator=KNeighborsClassifier(1)
    )
    assert training.shuffled.balanced_accuracy > 0.95
    assert training.validation.interval[0] < 1 / 3 < training.validation.interval[1]
    assert warned(training, "does not carry over to another specimen")
    assert warned(training, "Shuffled windows score")


def test_the_scores_follow_from_the_predictions(make_table):
    training = shaftwise.train(make_table(signal=0.7, specimens=40, rows=9), estimator="logistic", repeats=1)
    rows = training.predictions.drop_duplicates("recording")
    assert training.validation.balanced_accuracy == pytest.approx(
        balanced_accuracy_score(rows["label"], rows["recording_prediction"])
    )
    assert training.validation.macro_f1 == pytest.approx(
        f1_score(rows["label"], rows["recording_prediction"], average="macro")
    )
    assert training.predictions.groupby("specimen")["fold"].nunique().max() == 1


def test_a_perfect_score_on_few_specimens_keeps_its_doubt(make_table):
    validation = shaftwise.train(make_table(signal=20, specimens=2), estimator="logistic").validation
    assert validation.balanced_accuracy == 1
    assert validation.interval[0] < 0.6


class Spy(KNeighborsClassifier):
    """Notes how near a predicted row comes to a training row, and the mean of what it was fitted to."""

    nearest: ClassVar = []
    means: ClassVar = []

    def fit(self, x, y):
        self.means.append(np.abs(x.mean(axis=0)).max())
        return super().fit(x, y)

    def predict_proba(self, x):
        self.nearest.append(self.kneighbors(x, 1)[0].min())
        return super().predict_proba(x)


@pytest.mark.parametrize("tuner", ["recipe", "user"])
def test_scaling_and_tuning_stay_inside_the_folds_and_keep_specimens_whole(make_table, tuner):
    table = make_table(fingerprint=1e4)
    data = Dataset(
        table[list("abcdef")], table[["label", "specimen"]], "label", ("cracked", "healthy", "worn")
    )
    grid = {"n_neighbors": [1, 3]}
    search = GridSearchCV(Spy(), grid, scoring="neg_log_loss")
    method = Method("", Spy(), tuning=Tuning(grid=grid)) if tuner == "recipe" else Method("", search)
    Spy.nearest.clear()
    Spy.means.clear()
    validate_labels(method, data, Splitter(repeats=1), Batch(1))
    assert len(Spy.nearest) == 5 * (2 * 3 + 1)
    assert min(Spy.nearest) > 0.1
    assert Spy.means[-1] < 1e-5


def test_one_specimen_per_class_supports_no_score(make_table):
    training = shaftwise.train(make_table(specimens=1), estimator="logistic")
    assert training.validation.held_out == "recording"
    assert warned(training, "Each class has a single specimen")


def test_a_class_tied_to_a_sample_rate_is_named(quick_recipe):
    rows = [
        {
            "file": vibration(fault, sample_rate=rate, seconds=1, specimen=number),
            "label": fault,
            "specimen": f"{fault}{number}",
        }
        for fault, rate in (("healthy", 16000), ("outer_race", 8000))
        for number in range(2)
    ]
    assert warned(shaftwise.train(pd.DataFrame(rows), recipe=quick_recipe), "about 16000 Hz has healthy")


def test_test_data_are_scored_apart_and_a_shared_specimen_is_named(make_table):
    swapped = make_table(seed=1).replace(
        {"label": {"worn": "CRACKED", "cracked": "worn", "healthy": "Normal"}}
    )
    training = shaftwise.train(make_table(), estimator="logistic", test=swapped)
    assert (training.validation.accuracy, training.test.accuracy) == pytest.approx((1, 1 / 3))
    assert not training.warnings
    assert warned(
        shaftwise.train(make_table(), estimator="logistic", test=make_table()),
        "in both the training and the test",
    )


def test_holding_out_a_column_says_that_specimens_are_shared(make_table):
    table = make_table().assign(**{"meta.load": np.tile(["low", "high"], 45)})
    training = shaftwise.train(table, estimator="logistic", hold_out="Load")
    assert (training.validation.held_out, training.validation.groups) == ("load", 2)
    assert warned(training, "known specimen at a new load")
    with pytest.raises(ShaftwiseError, match="Did you mean 'load'"):
        shaftwise.train(table, hold_out="lod")


def test_severity_is_learned_within_each_label(make_table):
    table = make_table().drop(columns="recording")
    table["severity"] = 10 + table["f"] * table["label"].map({"worn": 1, "cracked": -1})
    training = shaftwise.train(table, target="severity", estimator="ridge")
    assert training.validation.mae < 0.2 * training.validation.constant_mae
    predicted = [
        result.model.predicted_severity for result in shaftwise.diagnose(table, model=training.model)
    ]
    assert predicted == pytest.approx(table["severity"].fillna(0).tolist(), abs=0.3)


def test_a_users_function_and_estimator_plug_in(bearings, tmp_path):
    def spikiness(windows, context):
        return {
            "spikes": np.abs(windows).max(axis=-1) / windows.std(axis=-1),
            "rate": np.full(len(windows), context.sample_rate),
        }

    training = shaftwise.train(bearings, features=[spikiness], estimator=LogisticRegression())
    assert training.model.card.columns == ("radial.spikes", "radial.rate")
    training.save(tmp_path / "own.model")
    with pytest.raises(ShaftwiseError, match="spikiness"):
        shaftwise.load_model(tmp_path / "own.model")
    model = shaftwise.load_model(tmp_path / "own.model", features=[spikiness])
    assert shaftwise.diagnose(bearings, model=model)[0].model.prediction == "healthy"


def test_threads_change_no_result(training, bearings, quick_recipe):
    pd.testing.assert_frame_equal(
        shaftwise.train(bearings, recipe=quick_recipe, jobs=1).predictions, training.predictions
    )


def test_a_dead_recording_costs_only_itself(bearings, quick_recipe):
    dead = pd.DataFrame(
        {"file": [Recording.from_array(np.zeros(9000), 3000, name="flat")], "label": "healthy"}
    )
    training = shaftwise.train([bearings, dead], recipe=quick_recipe, estimator="naive-bayes")
    assert ["dead" in failure.error for failure in training.failures] == [True]
    assert training.validation.scored == 12


def test_the_correlation_filter_drops_the_later_twin(make_table):
    recipe = Recipe(name="filtered", selection=[{"method": "correlation"}], estimator="logistic")
    table = make_table().assign(twin=lambda table: -2 * table["d"])
    assert shaftwise.train(table, recipe=recipe).model.label.scaling.columns == tuple("abcdef")


def test_labels_dealt_to_real_bearings_at_random_score_near_chance(data):
    manifest = pd.read_csv(data / "paderborn/manifest.csv").drop(columns=["severity"])
    for column in ("file", "machine"):
        manifest[column] = [str(data / "paderborn" / name) for name in manifest[column]]
    table = shaftwise.feature_table(manifest).frame
    specimens = table["specimen"].unique()
    scores = []
    for seed in range(3):
        dealt = dict(
            zip(specimens, np.random.default_rng(seed).permutation(["x", "y", "z"] * 5), strict=True)
        )
        scores.append(shaftwise.train(table.assign(label=table["specimen"].map(dealt)), estimator="lda"))
    assert np.mean([score.validation.balanced_accuracy for score in scores]) < 0.47
    assert np.mean([score.shuffled.balanced_accuracy for score in scores]) > 0.75


def test_a_model_of_five_real_motors_does_not_carry_over(data):
    assert warned(
        shaftwise.train(data / "tables/bldc-five-motors.csv", estimator="lda"), "does not carry over"
    )


def test_a_row_number_or_a_coded_label_among_the_features_is_named(make_table):
    table = make_table()
    training = shaftwise.train(
        table.assign(id=table.index, code=table["label"].map(len) + (table["label"] == "cracked")),
        estimator="lda",
    )
    assert warned(training, "'id' counts the rows")
    assert warned(training, "'code' is the label as a number")


@pytest.mark.parametrize("column", ["meta.file", "meta.fingerprints"])
def test_files_in_both_training_and_test_tables_are_named(make_table, column):
    table = make_table().drop(columns="specimen")
    table[column] = table["recording"]
    training = shaftwise.train(table, estimator="logistic", test=table, repeats=1)
    assert warned(training, "These files are in both the training and the test")
