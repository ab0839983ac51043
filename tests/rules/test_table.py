"""A rule is one module and one line, and what it says is data."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

import shaftwise
from shaftwise import Machine, Recording
from shaftwise.results.diagnosis import Evidence
from shaftwise.rules.outcome import found, together
from shaftwise.rules.rivals import settled
from shaftwise.rules.table import RULES
from shaftwise.simulate import vibration

ROOT = Path(__file__).parents[2]


def test_the_rule_in_the_docs_works(examine, monkeypatch):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/architecture.md").read_text(), re.DOTALL)
    exec(code, module := {})
    monkeypatch.setattr("shaftwise.rules.assess.RULES", (*RULES, module["RULE"]))
    time = np.arange(16384) / 8192
    values = np.sin(2 * np.pi * 50 * time) + 3 * np.sin(2 * np.pi * 22 * time)
    whirling = Recording.from_array(values, 8192, unit="mm/s")
    (finding,) = examine(whirling, rpm=3000).findings
    assert (finding.fault, finding.lines[0].order) == ("oil_whirl", pytest.approx(0.44, abs=0.005))
    assert "oil_whirl" in examine(vibration(seconds=1)).checked
    assert {each.check: each.reason.code for each in examine(whirling).not_checked}["oil_whirl"] == "no_speed"


def test_a_finding_holds_its_lines_and_a_reason_its_code(examine):
    result = examine(vibration("outer_race", seconds=2))
    record = json.loads(json.dumps(result.to_json(), allow_nan=False))
    first, second, *_ = record["findings"][0]["lines"]
    assert (first["order"], second["hz"] / first["hz"]) == pytest.approx((3.585, 2), rel=0.02)
    assert f"{result.findings[0].evidence.facts['hz']:.1f} Hz" in record["findings"][0]["evidence"]
    assert {each["check"]: each["code"] for each in record["not_checked"]}["imbalance"] == "no_baseline"
    (marks,) = (
        each
        for each in shaftwise.diagnose(vibration("outer_race", seconds=2))[0].curves[0].marks
        if each.found
    )
    assert marks.positions == tuple(line.hz for line in result.findings[0].lines)


def test_braces_in_a_users_names_stay_text(examine):
    machine = Machine(bearings=[{"name": "{hz}", "designation": "6205"}, {"name": "{0} {"}])
    result = examine(vibration("outer_race", seconds=1, machine=machine))
    assert result.findings[0].component == "{hz}"
    assert any("{0} {" in each.reason for each in result.not_checked)


def finding(fault, code, margin=0, **facts):
    return found(fault, "part", None, margin, "slight", Evidence(code, "", **facts))


TOOTH, LOOSE = finding("gear_tooth", "peak_each_turn"), finding("looseness", "shaft_lines")
WORN, MORE_WORN = (finding("gear_wear", "uneven_mesh", margin, shaft_number=margin) for margin in (1, 2))
JOLT, ECCENTRIC = (
    finding(fault, "grown_sidebands", sideband_order=1) for fault in ("gear_tooth", "eccentricity")
)


@pytest.mark.parametrize(
    ("all_found", "kept"),
    [
        ([LOOSE], [LOOSE]),
        ([LOOSE, WORN, TOOTH], [TOOTH]),
        ([WORN, MORE_WORN], [MORE_WORN]),
        ([ECCENTRIC, TOOTH],) * 2,
        ([ECCENTRIC, JOLT], [JOLT]),
    ],
)
def test_rivals_are_settled(all_found, kept):
    outcome = settled(together(all_found))
    assert outcome.findings == together(kept).findings
    assert [each.check for each in outcome.not_checked] == ["eccentricity"] * (all_found[-1] is JOLT)


def test_no_layer_under_the_command_names_a_flag():
    files = (path for path in (ROOT / "src/shaftwise").rglob("*.py") if "cli" not in path.parts[-2:])
    assert [path.name for path in files if re.search(r"(?<![\w-])--[a-z]{2,}", path.read_text())] == []
