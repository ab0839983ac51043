"""A route through the command: the planner's table in the terminal, the JSON, the spreadsheet and the report."""

import pandas as pd
import pytest
from openpyxl import load_workbook

from shaftwise.io import write_signal

ONE = 1480 / 60
FORMULA = '=HYPERLINK("x")<b>'


@pytest.fixture(scope="module")
def route(tmp_path_factory, shaking):
    folder, rows = tmp_path_factory.mktemp("route"), []
    for asset, levels in {"sound fan": (1, 1), FORMULA: (2, 25.4), "pump": (0.8, 2.7)}.items():
        for month, level in enumerate(levels, 1):
            write_signal(shaking({ONE: level}, seed=month), folder / (file := f"{len(rows)}.parquet"))
            rows.append(
                {"file": file, "asset": asset, "point": "M1H", "rpm": 1480, "time": f"2024-0{month}-20"}
            )
    pd.DataFrame(rows).to_csv(folder / "manifest.csv", index=False)
    return folder


def test_the_terminal_is_ordered_by_action_and_the_json_as_the_input(command, route):
    lines = command(
        "diagnose", route, "--by", "asset", "--velocity-unit", "ips", "--frequency-unit", "cpm"
    ).out.splitlines()
    assert [line.split()[0] for line in lines[1:4]] == [FORMULA, "pump", "sound"]
    assert all(word in lines[1] for word in ("urgent", "1 in/s", "level up 1170%", "imbalance at M1H"))
    assert "The velocity at 1480 CPM" in lines[8]
    done = command("diagnose", route, "--by", "ASSET", "--json", "--fail-on", "fault")
    assert (done.status, [each["action"] for each in done.records]) == (3, ["none", "urgent", "plan"])


def test_in_a_spreadsheet_a_users_text_stays_text(command, route, tmp_path):
    for name in ("plan.xlsx", "plan.csv"):
        assert command("diagnose", route, "--table", tmp_path / name).status == 0
    machine, action, _, level, *_ = load_workbook(tmp_path / "plan.xlsx").active[2]
    assert (machine.value, machine.data_type, action.value, level.value) == (FORMULA, "s", "urgent", 25.4)
    assert pd.read_csv(tmp_path / "plan.csv")["Machine"].tolist() == [f"'{FORMULA}", "pump", "sound fan"]


@pytest.mark.parametrize(("name", "why"), [("manifest.csv", "also an input"), ("plan.pdf", ".xlsx or .csv")])
def test_a_table_is_refused_before_any_work(command, route, name, why):
    done = command("diagnose", route, "--table", route / name)
    assert (done.status, done.out, why in done.err) == (2, "", True)


def test_the_report_opens_with_the_planners_table(command, route, tmp_path, browser):
    command(
        "diagnose",
        route,
        "--report",
        tmp_path / "route.html",
        "--velocity-unit",
        "in/s",
        "--frequency-unit",
        "CPM",
    )
    page = browser.new_page()
    page.goto((tmp_path / "route.html").as_uri())
    header, first, *_ = (
        row.locator("th, td").all_inner_texts() for row in page.locator("table").first.locator("tr").all()
    )
    assert header == ["Machine", "Action", "Finding", "Level (RMS)", "Change"]
    assert [cell.splitlines()[0] for cell in first[:2]] == [FORMULA, "urgent"]
    page.wait_for_selector(".plot .xtitle")
    titles = (page.locator(f".plot .{each}title").first.text_content() for each in "xy")
    assert tuple(titles) == ("Frequency (CPM)", "RMS (in/s)")
