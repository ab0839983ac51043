from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from shaftwise.cli import options, terminal

if TYPE_CHECKING:
    from shaftwise.results.diagnosis import Diagnosis

STYLES = {
    "fault": "bold red",
    "inconclusive": "yellow",
    "not_assessable": "magenta",
    "no_fault_found": "green",
}


class FailOn(StrEnum):
    """The verdicts on which the command can be told to fail."""

    not_assessable = "not_assessable"
    inconclusive = "inconclusive"
    fault = "fault"


@options.taking(options.SHARED)
def diagnose(
    context: typer.Context,
    inputs: options.Inputs,
    bearing: options.Bearing = None,
    baseline: Annotated[
        Path | None, typer.Option(metavar="HEALTHY", help="A healthy recording of the same machine.")
    ] = None,
    model: Annotated[Path | None, typer.Option(metavar="M", help="A model file from train.")] = None,
    healthy: options.Healthy = None,
    fail_on: Annotated[
        FailOn | None, typer.Option(case_sensitive=False, help="Exit with 3 on this verdict or a worse one.")
    ] = None,
    report: options.Report = None,
    as_json: options.Json = False,
    **shared: Any,
) -> None:
    """Say what is wrong in each recording."""
    from shaftwise.results.diagnosis import VERDICTS, Diagnosis
    from shaftwise.workflows.diagnose import diagnoses

    options.check_outputs(context, inputs, model, baseline)
    results = []
    for result in diagnoses(
        inputs,
        model=model,
        healthy=healthy,
        bearing=bearing,
        baseline=baseline,
        curves=bool(report),
        progress=terminal.progress,
        **shared,
    ):
        results.append(result)
        if not isinstance(result, Diagnosis):
            terminal.report_failures([result], as_json)
        elif as_json:
            terminal.print_json(result.to_json())
    done = [result for result in results if isinstance(result, Diagnosis)]
    if not as_json:
        print_diagnoses(done)
    if report and done:
        terminal.save_report(results, report)
    if fail_on and any(result.verdict in VERDICTS[VERDICTS.index(fail_on.value) :] for result in done):
        raise typer.Exit(terminal.VERDICT_MATCHED)
    terminal.exit_for_failures(len(results) - len(done), len(results))


def print_diagnoses(results: "Sequence[Diagnosis]") -> None:
    """One recording in full, or several as a table. A route comes most urgent first."""
    if len(results) == 1:
        _print_one(results[0])
    elif results:
        _print_many(results)


def _print_one(result: "Diagnosis") -> None:
    from shaftwise.results.faults import advice

    terminal.say(f"{result.file}: {result.verdict}", STYLES[result.verdict])
    advised = set()
    for finding in result.findings:
        terminal.say(f"  {finding.summary}", "bold")
        terminal.say(f"    {finding.evidence}")
        if (next_step := advice(finding.fault, finding.severity)) and finding.fault not in advised:
            advised.add(finding.fault)
            terminal.say(f"    Next: {next_step}")
    for sign in result.suspected:
        terminal.say(f"  Suspected: {sign.summary}", "bold")
        terminal.say(f"    {sign.evidence}")
    for reason in result.reasons:
        if reason not in result.skipped_by_reason:
            terminal.say(f"  {reason}")
    if answer := _model_answer(result):
        terminal.say(f"  Model: {answer}")
    for notice in result.notices:
        terminal.say(f"  {notice}", "dim")
    if result.measures:
        terminal.say(f"  Measured: {result.measures_text}", "dim")
    if result.checked:
        terminal.say(f"  Checked: {', '.join(result.checked)}", "dim")
    for why, checks in result.skipped_by_reason.items():
        terminal.say(f"  Not checked: {', '.join(checks)}. {why}", "" if why in result.reasons else "dim")


def _print_many(results: "Sequence[Diagnosis]") -> None:
    if any(result.asset for result in results):
        results = sorted(results, key=lambda result: result.urgency, reverse=True)
    columns: dict[str, Sequence[object]] = {
        "Asset": [", ".join(filter(None, (result.asset, result.point))) for result in results],
        "File": [result.file for result in results],
        "Row": [result.row for result in results],
        "Verdict": [terminal.plain(result.verdict, STYLES[result.verdict]) for result in results],
        "Model": [_model_answer(result) for result in results],
        "Summary": [result.summary for result in results],
    }
    shown = {name: cells for name, cells in columns.items() if any(cells)}
    terminal.print_table(list(shown), zip(*shown.values(), strict=True))
    counts = Counter[str](result.verdict for result in results)
    terminal.say(", ".join(f"{counts[verdict]} {verdict}" for verdict in STYLES if counts[verdict]), "bold")
    for notice, count in Counter(notice for result in results for notice in result.notices).items():
        terminal.say(f"{notice} ({count} of {len(results)})", "dim")


def _model_answer(result: "Diagnosis") -> str:
    answer, parts = result.model, []
    if answer and answer.prediction and answer.probabilities:
        parts.append(f"{answer.prediction} {answer.probabilities[answer.prediction]:.2f}")
    if answer and answer.predicted_severity is not None:
        parts.append(f"severity {answer.predicted_severity:.3g}")
    return ", ".join(parts)
