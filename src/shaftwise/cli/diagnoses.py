"""Diagnoses in the terminal: one recording in full, several as a table, or the machines of a route."""

from collections import Counter
from collections.abc import Mapping, Sequence

from shaftwise.cli import terminal
from shaftwise.results.assets import AssetDiagnosis, place_of
from shaftwise.results.change import time_text
from shaftwise.results.diagnosis import ACTIONS, VERDICTS, Diagnosis
from shaftwise.results.faults import advice
from shaftwise.results.plan import plan
from shaftwise.results.shown_units import ShownUnits

STYLES = {
    "fault": "bold red",
    "inconclusive": "yellow",
    "not_assessable": "magenta",
    "no_fault_found": "green",
    "urgent": "bold red",
    "plan": "red",
    "watch": "yellow",
    "remeasure": "magenta",
    "none": "green",
}


def print_diagnoses(results: Sequence[Diagnosis], units: ShownUnits = ShownUnits()) -> None:  # noqa: B008 (it is frozen)
    """One recording in full, or several as a table with the most urgent first."""
    if len(results) == 1:
        _print_one(results[0], units)
    elif results:
        _print_many(results, units)


def print_machines(machines: Sequence[AssetDiagnosis], units: ShownUnits) -> None:
    """The planner's table, and then the evidence for each machine that has any."""
    rows = plan(machines, units)
    _print_columns(
        {
            "Machine": [row.machine.asset for row in rows],
            "Action": [terminal.plain(row.action, STYLES[row.action]) for row in rows],
            "Level": [row.level or None for row in rows],
            "Visit": [row.visit or None for row in rows],
            "Change": [row.change or None for row in rows],
            "Finding": [row.finding for row in rows],
        }
    )
    _print_counts([row.action for row in rows], ACTIONS)
    for row in (row for row in rows if row.machine.findings or row.machine.suspected):
        terminal.say()
        terminal.say(f"{row.machine.asset}: {row.action}", STYLES[row.action])
        _print_findings(row.machine, units)
    _print_notices(
        [each for row in rows for each in row.machine.points if isinstance(each, Diagnosis)], units
    )


def _print_findings(result: Diagnosis | AssetDiagnosis, units: ShownUnits) -> None:
    advised = set()
    for finding in result.findings:
        terminal.say(f"  {finding.summary}" + f" at {finding.point}" * bool(finding.point), "bold")
        terminal.say(f"    {units.words(finding.evidence)}")
        if (next_step := advice(finding.fault, finding.severity)) and finding.fault not in advised:
            advised.add(finding.fault)
            terminal.say(f"    Next: {next_step}")
    for sign in result.suspected:
        terminal.say(f"  Suspected: {sign.summary}" + f" at {sign.point}" * bool(sign.point), "bold")
        terminal.say(f"    {units.words(sign.evidence)}")


def _print_one(result: Diagnosis, units: ShownUnits) -> None:
    terminal.say(f"{result.file}: {result.verdict}", STYLES[result.verdict])
    terminal.say(f"  Action: {result.action}", STYLES[result.action])
    for each in result.levels:
        if known := units.levels(each):
            terminal.say(
                f"  Levels of {each.channel}: {', '.join(f'{name} {text}' for name, text in known.items())}"
            )
    _print_findings(result, units)
    for reason in result.reasons:
        if reason not in result.skipped_by_reason:
            terminal.say(f"  {units.words(reason)}")
    if answer := _model_answer(result):
        terminal.say(f"  Model: {answer}")
    for notice in result.notices:
        terminal.say(f"  {units.words(notice)}", "dim")
    if result.measures:
        terminal.say(f"  Measured: {result.measures_text}", "dim")
    if result.checked:
        terminal.say(f"  Checked: {', '.join(result.checked)}", "dim")
    for why, checks in result.skipped_by_reason.items():
        terminal.say(f"  Not checked: {', '.join(checks)}. {why}", "" if why in result.reasons else "dim")


def _print_many(results: Sequence[Diagnosis], units: ShownUnits) -> None:
    results = sorted(results, key=lambda result: result.urgency, reverse=True)
    _print_columns(
        {
            "Asset": [
                ", ".join(filter(None, (each.asset, each.point and place_of(each)))) for each in results
            ],
            "Time": [time_text(each.time) if each.asset else "" for each in results],
            "File": [each.file for each in results],
            "Row": [each.row for each in results],
            "Action": [terminal.plain(each.action, STYLES[each.action]) for each in results],
            "Verdict": [terminal.plain(each.verdict, STYLES[each.verdict]) for each in results],
            "Level": [units.level(each.velocity_mm_s) or None for each in results],
            "Change": [each.change for each in results],
            "Model": [_model_answer(each) for each in results],
            "Summary": [units.words(each.summary) for each in results],
        }
    )
    _print_counts([each.verdict for each in results], VERDICTS)
    _print_notices(results, units)


def _print_columns(columns: Mapping[str, Sequence[object]]) -> None:
    shown = {name: cells for name, cells in columns.items() if any(cells)}
    terminal.print_table(list(shown), zip(*shown.values(), strict=True))


def _print_counts(values: Sequence[str], rising: Sequence[str]) -> None:
    terminal.say(
        ", ".join(f"{values.count(each)} {each}" for each in reversed(rising) if each in values), "bold"
    )


def _print_notices(results: Sequence[Diagnosis], units: ShownUnits) -> None:
    for notice, count in Counter(notice for result in results for notice in result.notices).items():
        terminal.say(f"{units.words(notice)} ({count} of {len(results)})", "dim")


def _model_answer(result: Diagnosis) -> str:
    answer, parts = result.model, []
    if answer and answer.prediction and answer.probabilities:
        parts.append(f"{answer.prediction} {answer.probabilities[answer.prediction]:.2f}")
    if answer and answer.predicted_severity is not None:
        parts.append(
            f"severity {answer.predicted_severity:.3g}" if answer.severity_known else "severity not known"
        )
    return ", ".join(parts)
