from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import shaftwise
from shaftwise import Failure, Recording
from shaftwise.simulate import vibration


def unseen(fault):
    return vibration(fault, severity=0.65, specimen=77, sample_rate=12000, seconds=3)


@pytest.mark.parametrize("fault", ["outer_race", "inner_race"])
def test_an_unseen_specimen_is_named(model_file, fault):
    [result] = shaftwise.diagnose(unseen(fault), model=model_file)
    assert (result.verdict, result.findings[0].fault, result.model.prediction) == ("fault", fault, fault)
    assert sum(result.model.probabilities.values()) == pytest.approx(1)


@pytest.mark.parametrize(
    "spoil", [np.zeros_like, lambda x: x.clip(-1, 1), lambda x: x[:100], lambda x: np.append(x, np.nan)]
)
def test_bad_data_get_no_verdict(model_file, spoil):
    values = spoil(unseen("healthy").channels[0].read())
    [result] = shaftwise.diagnose(Recording.from_array(values, 12000, unit="m/s2"), model=model_file)
    assert (result.verdict, result.findings, result.to_json()["prediction"]) == ("not_assessable", (), None)
    assert result.reasons


def test_a_stopped_machine_gets_no_verdict(model_file):
    assert shaftwise.diagnose(unseen("healthy"), model=model_file, rpm=0)[0].verdict == "not_assessable"


def test_an_unfamiliar_signal_never_reads_as_healthy(model_file):
    hum = np.sin(np.arange(36000) * 0.1) + np.random.default_rng(0).normal(0, 1e-3, 36000)
    [result] = shaftwise.diagnose(Recording.from_array(hum, 12000, unit="g"), model=model_file)
    assert (result.verdict, result.model.unfamiliar) == ("inconclusive", True)


def test_a_model_without_healthy_data_says_so_with_each_answer(make_table):
    table = make_table(labels=("worn", "cracked"))
    results = shaftwise.diagnose(table, model=shaftwise.train(table, estimator="logistic").model)
    assert all("only tells faults apart" in " ".join(result.notices) for result in results)


def test_table_columns_match_in_any_order_and_case_and_an_empty_cell_costs_its_row(make_table):
    model = shaftwise.train(make_table(signal=8), estimator="logistic").model
    table = make_table(signal=8, seed=1)
    bare = table[list("fedcba")].rename(columns=str.upper)
    bare.loc[0, "C"] = np.nan
    results = shaftwise.diagnose(bare, model=model)
    assert [result.model.prediction for result in results] == [None, *table["label"][1:]]
    assert (results[0].row, results[0].verdict) == (1, "not_assessable")
    [failure] = shaftwise.diagnose(table.drop(columns="c"), model=model)
    assert isinstance(failure, Failure)
    assert "lacks these feature columns: c" in failure.error


@pytest.mark.parametrize(("second", "verdict"), [("dead", "not_assessable"), ("outer_race", "fault")])
def test_a_model_has_no_say_on_a_channel_that_it_did_not_read(bearings, model_file, second, verdict):
    healthy = shaftwise.read(bearings.parent / "healthy_1_1.parquet")
    other = unseen("outer_race").channels[0].scaled(second != "dead")
    both = replace(healthy, channels=(*healthy.channels, replace(other, name="other")))
    [result] = shaftwise.diagnose(both, model=model_file, bearing=6205)
    assert (result.model.prediction, result.verdict) == ("healthy", verdict)


def test_a_fault_in_a_part_of_the_recording_fails_a_good_part_test(quick_recipe):
    good = [vibration(specimen=1, seed=seed, sample_rate=8000, seconds=3) for seed in range(12)]
    model = shaftwise.train(pd.DataFrame({"file": good, "label": "healthy"}), recipe=quick_recipe).model
    parts = [
        vibration(fault, severity=1, specimen=1, seed=50, sample_rate=8000, seconds=3)
        for fault in ("healthy", "healthy", "outer_race")
    ]
    late = Recording.from_array(
        np.concatenate([part.channels[0].read() for part in parts]), 8000, unit="m/s2"
    )
    assert shaftwise.diagnose(late, model=model)[0].model.prediction == "anomaly"


def test_a_current_is_not_taken_for_the_vibration_of_that_name(model_file):
    current = Recording.from_array(unseen("healthy").channels[0].read(), 12000, channels=["radial"], unit="A")
    assert "no channel stands for" in shaftwise.diagnose(current, model=model_file)[0].error
