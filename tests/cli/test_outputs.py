"""No output replaces a file that the run reads, or bears the extension of another format."""

import shutil

import pytest

import shaftwise
from shaftwise import ShaftwiseError
from shaftwise.io import write_table


@pytest.fixture
def folder(bearings, tmp_path, monkeypatch):
    shutil.copytree(bearings.parent, tmp_path / "set")
    monkeypatch.chdir(tmp_path)
    shutil.copytree("set", "bare", ignore=shutil.ignore_patterns("manifest.csv"))
    (tmp_path / "link.csv").hardlink_to("set/manifest.csv")
    (tmp_path / "route.csv").write_text("file,baseline,time\nset/healthy_1_1.parquet,page.html,1\n")
    (tmp_path / "page.html").write_text("x\n1\n")
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        "features set -o set/manifest.csv",
        "features set -o link.csv",
        "features set/manifest.csv -o set/../set/healthy_1_1.parquet",
        "features bare -o bare/healthy_1_1.parquet",
        "train set -o set/machine.toml",
        "train set -o m --predictions set/manifest.csv",
        "train bare --test set -o set/healthy_1_1.parquet",
        "compare set --predictions set/manifest.csv",
        "diagnose route.csv --report page.html",
        "forecast route.csv --report page.html",
        "simulate -o set --machine set/machine.toml",
        "diagnose set --report r.pdf",
        "train set -o m --predictions p.xlsx",
    ],
)
def test_refused_before_any_work(folder, command, line):
    before = contents(folder)
    ran = command(*line.split())
    assert (ran.status, ran.out, contents(folder)) == (2, "", before)
    assert "would be lost" in ran.err or "Change the extension" in ran.err


def test_python_refuses_them_too(folder, quick_recipe):
    before, training = contents(folder), shaftwise.train("set", recipe=quick_recipe, repeats=1)
    for write in (
        lambda: training.save("set/healthy_1_1.parquet"),
        lambda: training.save_predictions("set/manifest.csv"),
        lambda: write_table(shaftwise.feature_table("set", recipe=quick_recipe).table, "set/manifest.csv"),
        lambda: shaftwise.write_report(training, "x.pdf"),
    ):
        with pytest.raises(ShaftwiseError):
            write()
    assert contents(folder) == before


def test_an_earlier_output_is_replaced(folder, command, quick_recipe):
    for _ in range(2):
        assert command("features", "set", "-o", "set/features.csv", "--recipe", quick_recipe).status == 0
