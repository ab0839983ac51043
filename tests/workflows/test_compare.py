import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression

import shaftwise
from shaftwise.recipes import Recipe


class Broken(LogisticRegression):
    def fit(self, x, y):
        raise RuntimeError("out of cheese")


def test_all_run_on_the_same_folds_and_a_failure_costs_only_itself(make_table):
    comparison = shaftwise.compare(
        make_table(signal=2), estimators=["lda", Broken(), "logistic", DummyClassifier()]
    )
    first, *others = comparison.results
    assert all(other.predictions["fold"].equals(first.predictions["fold"]) for other in others)
    assert [str(skipped) for skipped in comparison.skipped] == [
        "auto, Broken failed: RuntimeError: out of cheese"
    ]
    assert comparison.table()["standing"].tolist() == ["best", "within noise", "worse"]
    assert comparison.ranked[-1].estimator == "DummyClassifier"


def test_recipes_with_other_windows_hold_out_the_same_specimens(bearings):
    def spikiness(windows, context):
        return np.abs(windows).max(axis=-1) / windows.std(axis=-1)

    comparison = shaftwise.compare(
        bearings, recipes=["helical-gearbox"], estimators=["lda"], features=[spikiness], repeats=1
    )
    assert [result.recipe for result in comparison.results] == ["helical-gearbox", "own features"]
    published, own = (result.predictions.set_index("file")["fold"] for result in comparison.results)
    assert published.equals(own)


@pytest.mark.parametrize(("table", "skipped"), [(True, "works on recordings"), (False, "made for current")])
def test_a_recipe_that_does_not_suit_is_skipped_with_the_reason(
    bearings, make_table, monkeypatch, quick_recipe, table, skipped
):
    monkeypatch.setattr("shaftwise.training.entrants.built_in", lambda: [quick_recipe, "bldc-windows"])
    comparison = shaftwise.compare(make_table() if table else bearings, repeats=1)
    assert [result.recipe for result in comparison.results] == ["quick"]
    assert skipped in comparison.skipped[0].reason


def test_importance_finds_the_planted_features(make_table):
    recipe = Recipe(name="mine", importance=True, compare=["lda", "logistic"])
    shares = pd.Series(shaftwise.compare(make_table(rows=12), recipes=[recipe], repeats=1).importance["mine"])
    assert set(shares.nlargest(3).index) == set("abc")
    assert shares[list("abc")].sum() > 0.9


@pytest.mark.parametrize(
    "tuning", [{"grid": {"max_depth": [1, 4]}}, {"search": {"max_depth": {"low": 1, "high": 4}}, "trials": 6}]
)
def test_tuning_finds_that_a_stump_cannot_tell_three_classes(make_table, tuning):
    recipe = Recipe(name="mine", estimator="tree", estimators={"tree": tuning})
    assert shaftwise.train(make_table(signal=8), recipe=recipe, repeats=1).final_fit.settings["max_depth"] > 1


def test_grades_can_be_classes(make_table, tmp_path):
    table = make_table(rows=10).drop(columns="recording")
    table["severity"] = np.where(table["f"] > 0, 2.5, 10)
    recipe = Recipe(name="mine", estimator="lda", severity={"estimator": "tree", "as_classes": True})
    training = shaftwise.train(table, recipe=recipe, target="severity", repeats=1)
    assert training.validation.accuracy > 0.9
    training.save(tmp_path / "m")
    assert {
        result.model.predicted_severity for result in shaftwise.diagnose(table, model=tmp_path / "m")
    } == {2.5, 10}


def test_the_command_prints_a_line_for_each_estimator(command, make_table, tmp_path):
    make_table().to_csv(tmp_path / "t.csv", index=False)
    run = command(
        "compare",
        tmp_path / "t.csv",
        "--estimator",
        "lda",
        "--estimator",
        "ridge",
        "--estimator",
        "tree",
        "--json",
    )
    assert [(record["recipe"], record["estimator"]) for record in run.records] == [
        ("auto", "lda"),
        ("auto", "tree"),
    ]
    assert (run.status, "cannot predict a label" in run.err) == (1, True)
