from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import shaftwise
from shaftwise import Machine, Recording
from shaftwise.recipes import Recipe
from shaftwise.simulate import current, vibration

FAULTS = ("healthy", "outer_race", "inner_race")


def rig(designation, first, count=2, gain=1.0, **settings):
    machine = Machine(bearings=[{"designation": designation}])
    rows = []
    for number in range(first, first + count * len(FAULTS)):
        recording = vibration(FAULTS[number % 3], machine=machine, specimen=number, seconds=2, **settings)
        channel = replace(recording.channels[0].scaled(gain), unit=None if gain != 1 else "g")
        rows.append(
            {
                "file": replace(recording, channels=(channel,)),
                "label": FAULTS[number % 3],
                "specimen": str(number),
            }
        )
    return pd.DataFrame(rows)


@pytest.fixture(scope="module")
def two_rigs(tmp_path_factory):
    rigs = [
        rig("6205", 0, rpm=1780, sample_rate=12000),
        rig("6203", 6, rpm=2400, sample_rate=16000, gain=500),
    ]
    path = tmp_path_factory.mktemp("auto") / "rigs.model"
    shaftwise.train(rigs, repeats=1, folds=2).save(path)
    return shaftwise.load_model(path)


def test_one_model_of_two_rigs_applies_to_a_third(two_rigs):
    third = rig("6208", 30, count=1, rpm=1100, sample_rate=8000, gain=0.01)
    results = shaftwise.diagnose(third, model=two_rigs, curves=False)
    assert [result.model.prediction for result in results] == list(FAULTS)
    assert "outer_race" in results[1].model.drivers[0]
    assert {finding.source for finding in results[1].findings} >= {"physics"}


def test_without_geometry_the_model_falls_back_and_says_so(two_rigs):
    [result] = shaftwise.diagnose(vibration(sample_rate=12000, seconds=2), model=two_rigs, machine=Machine())
    assert result.model.prediction in FAULTS
    assert any("fell back on general features" in notice for notice in result.notices)


@pytest.mark.parametrize(("label", "recipe"), [("looseness", "analysis"), ("kind B", "auto")])
def test_a_label_that_names_a_shaft_fault_stands_on_its_lines_and_another_on_general_features(label, recipe):
    rows = [
        {
            "file": replace(
                vibration(fault, severity=1, specimen=number, sample_rate=6000, seconds=1.5),
                machine=Machine(),
            ),
            "label": name,
            "specimen": f"{fault}{number}",
        }
        for fault, name in (("healthy", "healthy"), ("looseness", label))
        for number in range(6)
    ]
    training = shaftwise.train(pd.DataFrame(rows), repeats=1, folds=3)
    assert training.model.card.recipe["name"] == recipe
    assert training.validation.balanced_accuracy > 0.8


@pytest.mark.parametrize("fault", ["imbalance", "misalignment", "looseness", "cage", None])
def test_what_a_model_of_bearings_never_saw_is_unfamiliar_and_not_cleared(two_rigs, fault):
    recording = vibration(fault or "healthy", severity=0.8, specimen=40, seconds=2, sample_rate=12000)
    if fault is None:
        hiss = np.random.default_rng(0).normal(size=24000)
        recording = replace(recording, channels=(replace(recording.channels[0], samples=hiss),))
    [result] = shaftwise.diagnose(recording, model=two_rigs, curves=False)
    assert result.model.unfamiliar
    assert result.model.prediction in FAULTS
    assert result.verdict != "no_fault_found"
    assert any(name.startswith(fault or "sensor") for name in result.model.drivers)


def test_a_sound_machine_is_still_cleared_whatever_its_gain_and_number_of_channels(two_rigs):
    recording = vibration(specimen=3, seed=5, seconds=2, sample_rate=12000, axial=True)
    louder = replace(
        recording, channels=tuple(replace(each.scaled(300), unit=None) for each in recording.channels)
    )
    first, second = shaftwise.diagnose([recording, louder], model=two_rigs, curves=False)
    assert (first.model.prediction, first.model.unfamiliar) == ("healthy", False)
    assert second.model.probabilities == pytest.approx(first.model.probabilities, abs=1e-3)


def test_levels_tell_what_the_evidence_cannot_on_their_own_rig_and_are_silent_on_another(tmp_path):
    parts = rig("6205", 0, count=3, rpm=1780, sample_rate=12000)
    hissing = parts[parts["label"] == "healthy"].assign(label="rolling_element", specimen=list("abc"))
    hissing["file"] = [replace(each, channels=(each.channels[0].scaled(4),)) for each in hissing["file"]]
    training = shaftwise.train(pd.concat([parts, hissing]), recipe="analysis", repeats=1)
    assert training.validation.per_class["rolling_element"].recall == 1
    training.save(tmp_path / "m")
    other = rig("6208", 30, count=1, rpm=1100, sample_rate=8000, gain=4)
    answers = [result.model for result in shaftwise.diagnose(other, model=tmp_path / "m", curves=False)]
    assert [(each.prediction, each.unfamiliar) for each in answers] == [(fault, True) for fault in FAULTS]


def test_physics_against_the_model_is_inconclusive_and_shows_both(bearings, quick_recipe):
    swapped = shaftwise.feature_table(bearings, recipe=quick_recipe)
    about = swapped.table.about.replace({"label": {"outer_race": "inner_race", "inner_race": "outer_race"}})
    model = shaftwise.train(replace(swapped.table, about=about), recipe=quick_recipe, repeats=1).model
    [result] = shaftwise.diagnose(bearings.parent / "outer_race_2_1.parquet", bearing=6205, model=model)
    assert result.verdict == "inconclusive"
    assert {(finding.source, finding.fault) for finding in result.suspected} == {
        ("physics", "outer_race"),
        ("model", "inner_race"),
    }


@pytest.mark.parametrize("estimator", ["adaboost", "naive-bayes"])
def test_probabilities_and_sets_hold_on_new_specimens(make_table, estimator):
    settings = {"signal": 1.8, "rows": 1, "specimens": 150}
    model = shaftwise.train(make_table(**settings), estimator=estimator, repeats=1).model
    new = make_table(**settings, seed=1)
    answers = [result.model for result in shaftwise.diagnose(new, model=model)]
    right = new["label"] == [answer.prediction for answer in answers]
    assert np.mean([max(answer.probabilities.values()) for answer in answers]) == pytest.approx(
        right.mean(), abs=0.07
    )
    assert (
        np.mean([label in answer.candidates for label, answer in zip(new["label"], answers, strict=True)])
        > 0.87
    )
    assert 1 < np.mean([len(answer.candidates) for answer in answers]) < 2.2


def test_a_set_with_healthy_and_a_fault_is_inconclusive(make_table):
    model = shaftwise.train(
        make_table(specimens=20, labels=("healthy", "worn")), estimator="logistic", repeats=1
    ).model
    rows = pd.DataFrame([[3, 0], [1.5, 1.5], [0, 3]], columns=["a", "b"]).assign(c=0, d=0, e=0, f=0)
    assert [result.verdict for result in shaftwise.diagnose(rows, model=model)] == [
        "no_fault_found",
        "inconclusive",
        "fault",
    ]


def test_the_most_uncertain_share_is_rejected(make_table):
    settings = {"signal": 2, "rows": 1, "specimens": 100}
    model = shaftwise.train(make_table(**settings), estimator="logistic", reject=0.3, repeats=1).model
    results = shaftwise.diagnose(make_table(**settings, seed=1), model=model)
    rejected = [result for result in results if result.model.rejected]
    assert len(rejected) / len(results) == pytest.approx(0.3, abs=0.08)
    assert {result.verdict for result in rejected} == {"inconclusive"}


def test_few_specimens_give_no_guarantee(make_table):
    assert any(
        "not guaranteed" in warning
        for warning in shaftwise.train(make_table(specimens=2), estimator="lda").warnings
    )


@pytest.mark.parametrize("rate", [0.02, 0.2])
def test_healthy_data_alone_give_a_pass_or_fail_model_at_the_chosen_rate(make_table, tmp_path, rate):
    settings = {"labels": ("Normal",), "rows": 1, "specimens": 600}
    training = shaftwise.train(make_table(**settings), false_alarms=rate, repeats=1)
    training.save(tmp_path / "m")
    good = make_table(**settings, seed=1)
    failed = np.mean([result.verdict == "fault" for result in shaftwise.diagnose(good, model=tmp_path / "m")])
    assert (failed, training.false_alarm_rate) == pytest.approx((rate, rate), abs=0.015 + rate / 4)
    [bad] = shaftwise.diagnose(good[:1].assign(e=9), model=tmp_path / "m")
    assert (bad.verdict, bad.findings[0].fault, bad.model.drivers[0]) == ("fault", "anomaly", "e")


def audited(quick_recipe, recordings):
    rows = [
        {"file": recording, "label": "ab"[number % 2], "specimen": str(number)}
        for number, recording in enumerate(recordings)
    ]
    return " ".join(
        shaftwise.train(pd.DataFrame(rows), recipe=quick_recipe, estimator="naive-bayes", repeats=1).warnings
    )


def noise(number, seconds=2, gain=1, **stated):
    return Recording.from_array(
        gain * np.random.default_rng(number).normal(size=int(4000 * seconds)),
        4000,
        name=f"n{number}",
        **stated,
    )


@pytest.mark.parametrize(
    ("made", "told"),
    [
        (lambda number: noise(number, seconds=2 + number % 2), "length of the recording alone"),
        (lambda number: noise(number, rpm=1500 + 100 * (number % 2)), "speed alone"),
        (lambda number: noise(number, gain=1 + number % 2), "gain or level alone"),
    ],
)
def test_a_label_that_a_fact_of_the_recording_tells_is_named(quick_recipe, made, told):
    warnings = audited(quick_recipe, map(made, range(16)))
    assert told in warnings
    assert "duplicates" not in warnings


def test_an_overlapping_cut_at_another_gain_is_named(quick_recipe):
    copy = Recording.from_array(3 * noise(0).channels[0].read(1234), 4000, name="copy")
    assert "copy and n0" in audited(quick_recipe, [*map(noise, range(7)), copy])


def test_the_end_of_a_recording_that_fills_no_window_is_read_too(two_rigs):
    parts = (
        vibration(fault, severity=0.9, specimen=3, seconds=8, sample_rate=12000)
        for fault in ("healthy", "imbalance")
    )
    sound, shaking = parts
    joined = np.concatenate([sound.channels[0].read(), shaking.channels[0].read()[: 7 * 12000]])
    recording = replace(sound, channels=(replace(sound.channels[0], samples=joined),))
    assert shaftwise.diagnose(recording, model=two_rigs, curves=False)[0].model.unfamiliar
    stream = shaftwise.FeatureStream(12000, model=two_rigs, rpm=sound.rpm, machine=sound.machine, unit="m/s2")
    assert [*stream.push(joined).index, *stream.finish().index] == [0, 7]


def test_a_fallback_does_not_clear_what_the_shaft_lines_show(two_rigs):
    recording = vibration("imbalance", severity=0.8, specimen=3, sample_rate=12000, seconds=2)
    [result] = shaftwise.diagnose(replace(recording, machine=Machine()), model=two_rigs, curves=False)
    assert "fell back" in result.notices[-1]
    assert (result.model.unfamiliar, result.model.drivers[0]) == (True, "imbalance_line")


def test_one_phase_for_a_model_of_three_keeps_the_checks_finding():
    labels = ["healthy", "broken_rotor_bar"] * 3
    files = [current(label, severity=0.9, specimen=number, seconds=4) for number, label in enumerate(labels)]
    model = shaftwise.train(pd.DataFrame({"file": files, "label": labels}), repeats=1).model
    [result] = shaftwise.diagnose(
        replace(files[1], channels=files[1].channels[:1]), model=model, curves=False
    )
    assert (result.verdict, result.findings[0].fault) == ("fault", "broken_rotor_bar")


def test_a_model_of_levels_asks_for_the_speed_that_it_was_trained_with():
    recipe = Recipe(name="levels", features=[{"set": "levels"}])
    model = shaftwise.train(rig("6205", 0), recipe=recipe, repeats=1, folds=2).model
    (result,) = shaftwise.diagnose(Recording(vibration(seconds=2).channels), model=model)
    (skipped,) = [each for each in result.not_checked if each.check == "model"]
    assert str(skipped.reason).endswith("They need the shaft speed. Pass `rpm=`.")
