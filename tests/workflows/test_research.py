"""What researchers bring and take away: their own estimators and functions, scores by value, tables and figures."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import balanced_accuracy_score, f1_score
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import shaftwise
from shaftwise import FeatureTransformer, OnWindows, Recording, ShaftwiseError


def rows_of(comparison):
    return [(result.recipe, result.estimator) for result in comparison.results]


def test_estimators_of_one_name_get_rows_that_tell_them_apart(make_table):
    near = KNeighborsClassifier
    own = [near(1), near(9), ("mine", near()), ("mine", near(3)), ("lda", near(2)), "LDA", "lda"]
    names = [name for _, name in rows_of(shaftwise.compare(make_table(), estimators=own, repeats=1))]
    printed = ["KNeighborsClassifier(n_neighbors=1)", "KNeighborsClassifier(n_neighbors=9)"]
    assert names == ["lda", *printed, "mine 1", "mine 2", "lda 2"]


def moment(windows, context, power):
    return np.mean((windows / windows.std(axis=-1, keepdims=True)) ** power, axis=-1)


def test_functions_of_one_name_are_rivals_and_each_recipe_may_have_its_own_estimators(bearings):
    functions = [partial(moment, power=3), partial(moment, power=4)]
    own = {"helical-gearbox": ["tree"], "partial 1": ["lda"], "partial 2": ["lda", "naive-bayes"]}
    comparison = shaftwise.compare(bearings, estimators=own, features=functions, repeats=1)
    assert rows_of(comparison) == [(recipe, name) for recipe, names in own.items() for name in names]
    skewness, kurtosis = (result.study.data.features.iloc[:, 0] for result in comparison.results[1:3])
    assert skewness.abs().max() < 1 < kurtosis.min()


def test_a_stored_model_gets_each_of_two_functions_of_one_name_back(bearings, tmp_path):
    functions = [partial(moment, power=4), partial(moment, power=3)]
    training = shaftwise.train(bearings, features=functions, estimator="lda", repeats=1)
    training.save(tmp_path / "m")
    assert shaftwise.load_model(tmp_path / "m", features=functions).functions == tuple(functions)
    with pytest.raises(ShaftwiseError, match="partial"):
        shaftwise.load_model(tmp_path / "m", features=functions[:1])


@pytest.fixture(scope="module")
def loads(make_table):
    """The classes lie alike at loads 2 and 10, and are swapped at load 5."""
    parts = [make_table(signal=8, seed=load).assign(**{"meta.load": load}) for load in (2, 10, 5)]
    parts[2] = parts[2].rename(columns={"a": "b", "b": "c", "c": "a"})
    table = pd.concat(parts, ignore_index=True)
    return table.assign(**{"meta.rig": np.where(table["recording"].str.endswith("0"), "x", "y")})


def test_the_matrix_shows_which_load_carries_over_to_which(loads):
    training = shaftwise.train(loads, estimator="lda", hold_out="load", transfer=True)
    assert list(training.transfer.index) == list(training.transfer.columns) == ["2", "5", "10"]
    assert training.transfer.to_numpy().tolist() == [[1, 0, 1], [0, 1, 0], [1, 0, 1]]
    assert training.to_json()["transfer"]["2"] == {"2": 1, "5": 0, "10": 1}


def test_scores_by_value_f1_and_spread_agree_with_the_predictions(loads):
    comparison = shaftwise.compare(loads, estimators=["tree"], hold_out=["load", "rig"])
    (training,), (row,) = comparison.results, comparison.table().to_dict("records")
    cases = training.predictions.drop_duplicates("recording")
    scores = {
        f"{load}, {rig}": balanced_accuracy_score(part["label"], part["recording_prediction"])
        for (load, rig), part in cases.groupby(["load", "rig"])
    }
    assert training.validation.held_out == "load and rig"
    assert training.by_value["score"].to_dict() == pytest.approx(scores)
    assert row["spread"] == pytest.approx(np.std(list(scores.values())))
    assert row["f1"] == pytest.approx(
        f1_score(cases["label"], cases["recording_prediction"], average="macro")
    )


def test_a_matrix_needs_a_column(loads):
    with pytest.raises(ShaftwiseError, match="needs the column"):
        shaftwise.train(loads, transfer=True)


def test_the_command_writes_a_table_and_figures_in_which_text_stays_text(command, loads, tmp_path):
    loads.replace({"label": {"worn": r"$\worn$ & 5%"}}).to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "a_b.toml").write_text("")
    flags = ["--recipe", tmp_path / "a_b.toml", "--estimator", "lda", "--estimator", "a_b=tree"]
    flags += [
        "--hold-out",
        "load",
        "--transfer",
        "--table",
        tmp_path / "t.tex",
        "--figures",
        tmp_path / "figures",
    ]
    run = command("compare", tmp_path / "t.csv", *flags, "--report", tmp_path / "r.html")
    assert (run.status, run.out.count("Tried on 10")) == (0, 2)
    assert all(f"a\\_b & {name} & " in (tmp_path / "t.tex").read_text() for name in ("lda", "tree"))
    assert len(list((tmp_path / "figures").iterdir())) == 10
    assert r"$\worn$ & 5%" in PdfReader(tmp_path / "figures/confusion-1.pdf").pages[0].extract_text()
    assert "Tried on" in (tmp_path / "r.html").read_text()


class Louder(ClassifierMixin, BaseEstimator):
    """Names the louder of two channels, and takes only whole windows in their own unit."""

    def fit(self, windows, labels):
        assert windows.shape[1:] == (2, 2048)
        assert windows.mean() == pytest.approx(100, abs=1)
        self.classes_ = np.unique(labels)
        return self

    def predict(self, windows):
        return windows.std(axis=-1).argmax(axis=1)


class Tagged(Louder):
    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


def louder_signals():
    gains = np.tile([[2, 1], [1, 2]], (4, 1))[..., None]
    return 100 + gains * np.random.default_rng(0).normal(size=(8, 2, 4096)), np.tile(["first", "second"], 4)


@pytest.mark.parametrize("estimator", [OnWindows(Louder()), Tagged()])
def test_raw_windows_reach_an_estimator_by_channel(estimator):
    signals, labels = louder_signals()
    files = [Recording.from_array(each, 4096, name=str(number)) for number, each in enumerate(signals)]
    data = pd.DataFrame({"file": files, "label": labels})
    assert shaftwise.train(data, estimator=estimator, repeats=1).validation.accuracy == 1
    assert rows_of(shaftwise.compare(data, estimators=[estimator], repeats=1))[0][0] == "raw"
    with pytest.raises(ShaftwiseError, match="feature set 'raw' alone"):
        shaftwise.train(data, recipe="helical-gearbox", estimator=OnWindows(estimator))


def test_a_recipes_features_are_a_transformer_for_arrays_and_files(bearings):
    signals, labels = louder_signals()
    transformer = FeatureTransformer("helical-gearbox", sample_rate=4096)
    assert (
        cross_val_score(
            make_pipeline(transformer, LinearDiscriminantAnalysis()), signals, labels, cv=2
        ).mean()
        == 1
    )
    frame = transformer.set_output(transform="pandas").fit_transform(signals)
    assert frame["ch2.std"].tolist() == pytest.approx(
        signals[:, 1].reshape(8, 4, -1).std(axis=-1).mean(axis=1)
    )

    files = sorted(bearings.parent.glob("*.parquet"))[:2]
    expected = shaftwise.feature_table(files[1], recipe="gabot").table.features.iloc[0]
    assert FeatureTransformer("gabot").fit_transform(files)[1] == pytest.approx(expected.to_numpy())
    with pytest.raises(ShaftwiseError, match="Recording 2 is not assessable"):
        transformer.transform(signals[:2] * [[[1]], [[0]]])
