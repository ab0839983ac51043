"""A sound part is never called a fault for the way that its label is spelled."""

import pytest

import shaftwise
from shaftwise import ShaftwiseError
from shaftwise.io.conditions import is_healthy

QUICK = {"estimator": "lda", "repeats": 1}


def verdicts(model, make_table, labels, **options):
    """The commonest verdict on new parts of each label."""
    table = make_table(signal=6, labels=labels, specimens=2, seed=1)
    found = [one.verdict for one in shaftwise.diagnose(table[list("abcdef")], model=model, **options)]
    return (
        table.assign(verdict=found)
        .groupby("label", sort=False)["verdict"]
        .agg(lambda own: own.mode()[0])
        .tolist()
    )


@pytest.mark.parametrize(
    "label", ["OK", "Good", "No Failure", "no_fault", "fault-free", "Normal bearing", "i.O.", "NormalData2"]
)
def test_usual_words(label):
    assert is_healthy(label)


@pytest.mark.parametrize(
    "label", ["NOK", "not good", "abnormal", "unhealthy", "Failure", "no lubrication", "new crack", "1"]
)
def test_other_words(label):
    assert not is_healthy(label)


def test_a_usual_word_needs_no_flag(make_table):
    labels = ("No Failure", "worn", "cracked")
    model = shaftwise.train(make_table(signal=6, labels=labels), **QUICK).model
    assert verdicts(model, make_table, labels) == ["no_fault_found", "fault", "fault"]


@pytest.mark.parametrize("labels", [("1", "0", "2"), ("sprawny", "worn", "cracked")])
def test_the_flag_is_stored_with_the_model(make_table, command, tmp_path, labels):
    make_table(signal=6, labels=labels).to_csv(tmp_path / "a.csv", index=False)
    ran = command(
        "train", tmp_path / "a.csv", "-o", tmp_path / "m", "--healthy", labels[0], "--estimator", "lda"
    )
    assert ran.status == 0
    assert verdicts(tmp_path / "m", make_table, labels) == ["no_fault_found", "fault", "fault"]


def test_bare_numbers_name_a_class_and_no_fault_until_that_is_settled(make_table):
    labels = ("0", "1", "2")
    training = shaftwise.train(make_table(signal=6, labels=labels), **QUICK)
    assert "`healthy=" in training.notices[-1]
    assert verdicts(training.model, make_table, labels) == ["inconclusive"] * 3
    result = shaftwise.diagnose(make_table(signal=6, labels=labels)[:1], model=training.model)[0]
    assert (result.model.prediction, result.findings, "`healthy=`" in result.reasons[0]) == ("0", (), True)
    assert verdicts(training.model, make_table, labels, healthy=0) == ["no_fault_found", "fault", "fault"]


def test_only_faults_still_train_and_only_sound_parts_pass_or_fail(make_table):
    labels = ("worn", "cracked")
    assert (
        verdicts(shaftwise.train(make_table(signal=6, labels=labels), **QUICK).model, make_table, labels)
        == ["fault"] * 2
    )
    assert shaftwise.train(make_table(labels=("OK",)), repeats=1).model.passes_or_fails
    assert shaftwise.train(make_table(labels=("7",)), healthy=7, repeats=1).model.passes_or_fails


def test_a_mistyped_label_is_refused(make_table):
    with pytest.raises(ShaftwiseError, match="Did you mean 'sprawny'"):
        shaftwise.train(make_table(labels=("sprawny", "worn")), healthy="sprawni")
