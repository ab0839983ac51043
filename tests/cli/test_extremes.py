"""Absurd values get an answer in words, and never the text of Python's own errors."""

import re

import pytest

import shaftwise
from shaftwise import ShaftwiseError
from shaftwise.io.contents import reading

RAW = re.compile(r"(?i)overflow|typeerror|cannot convert|too large|not supported|NoneType")
HUGE = "9" * 400


@pytest.fixture(scope="module")
def signal(bearings):
    return bearings.with_name("outer_race_1_1.parquet")


@pytest.mark.parametrize(
    ("flags", "machine", "status"),
    [
        ("--rpm 1e308", "", 2),
        ("--sample-rate 1e-308", "", 2),
        ("--rpm 1780000 --bearing 6205", "", 0),
        ("--sample-rate 0.001 --bearing 6205", "", 0),
        (f"--jobs {HUGE}", "", 0),
        ("", f"[[stages]]\nteeth = [20, {HUGE}]", 2),
        ("", "[[stages]]\nratio = 1e-308", 2),
        ("", "[[stages]]\nratio = 1e-6\n" * 60 + '[[bearings]]\nshaft = 61\ndesignation = "6205"', 2),
    ],
    ids=range(8),
)
def test_flags_and_machine_files(command, signal, tmp_path, flags, machine, status):
    (tmp_path / "m.toml").write_text(machine)
    ran = command("diagnose", signal, signal, "--machine", tmp_path / "m.toml", *flags.split())
    assert (ran.status, RAW.search(ran.out + ran.err)) == (status, None)


def test_arguments_of_the_wrong_kind(signal, make_table):
    assert shaftwise.read(signal, rpm="1500", sample_rate="1000", end="1").seconds == 1
    for call in (
        lambda: shaftwise.read(signal, rpm="fast"),
        lambda: shaftwise.read(signal, start=[1]),
        lambda: shaftwise.diagnose(signal, baseline=5),
        lambda: shaftwise.train(make_table(), folds=2.5),
        lambda: shaftwise.train(make_table(), hold_out=[["a"]]),
        lambda: shaftwise.forecast(make_table(), limit="high"),
    ):
        with pytest.raises(ShaftwiseError, match="must be a"):
            call()


@pytest.mark.parametrize("error", [OverflowError("int too large"), TypeError("'NoneType' is no index")])
def test_a_library_that_stumbles_over_a_file_is_not_quoted(error):
    with pytest.raises(ShaftwiseError) as refusal, reading("a.mat"):
        raise error
    assert (str(refusal.value).startswith("a.mat is damaged"), RAW.search(str(refusal.value))) == (True, None)
