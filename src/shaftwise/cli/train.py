import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from shaftwise.cli import options, terminal
from shaftwise.cli.life import print_life_training

if TYPE_CHECKING:
    from shaftwise.training.life_results import LifeTraining
    from shaftwise.training.results import Training


@options.taking(options.STUDY)
def train(
    context: typer.Context,
    data: options.Data,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="M", help="The model file to write.")],
    recipe: options.RecipeName = None,
    estimator: Annotated[
        str | None, typer.Option(help="In place of the recipe's. See: shaftwise recipes.")
    ] = None,
    test: options.Test = None,
    predictions: options.Predictions = None,
    report: options.Report = None,
    figures: options.Figures = None,
    as_json: options.Json = False,
    **shared: Any,
) -> None:
    """Train a model, and score it on specimens that it has not seen."""
    from shaftwise.report import write_figures
    from shaftwise.training.results import Training
    from shaftwise.workflows.train import train as run

    options.check_outputs(context, [*data, *(test or ())], recipe)
    training = run(
        data, recipe=recipe, estimator=estimator, test=test or None, progress=terminal.progress, **shared
    )
    training.save(output)
    if predictions:
        training.save_predictions(predictions)
    if report:
        terminal.save_report(training, report)
    if figures and isinstance(training, Training):
        write_figures(training, figures)
    terminal.report_failures(training.failures, as_json)
    if as_json:
        terminal.print_json(training.to_json())
        for warning in training.warnings:
            terminal.complain(warning, "Warning")
    else:
        print_training(training)
        terminal.say(
            f"Wrote {', '.join(str(path) for path in (output, predictions, report, figures) if path)}"
        )
    if training.failures:
        raise typer.Exit(terminal.SOME_FAILED)


def print_training(training: "Training | LifeTraining") -> None:
    """A model's scores, settings, warnings and notices."""
    from shaftwise.learning.scores import LabelScores, SeverityScores
    from shaftwise.training.life_results import LifeTraining

    if isinstance(training, LifeTraining):
        print_life_training(training)
        return
    held = training.validation
    terminal.say(
        f"Recipe {training.recipe}, estimator {training.estimator}: {held.groups} groups by {held.held_out}, "
        f"{held.folds} folds, {held.repeats} split(s)",
        "bold",
    )
    protocols = training.protocols.items()
    if isinstance(held, LabelScores):
        terminal.print_table(
            ("", "Balanced accuracy", "95 % interval", "Accuracy"),
            [
                (
                    name,
                    _two(scores.balanced_accuracy),
                    " to ".join(map(_two, scores.interval)),
                    _two(scores.accuracy),
                )
                for name, scores in protocols
            ],
        )
        terminal.say()
        terminal.print_table(
            ("Class", "Scored", "Recall", "Precision", "F1"),
            [
                (label, of.cases, _two(of.recall), _two(of.precision), _two(of.f1))
                for label, of in held.per_class.items()
            ],
        )
    graded = [(name, scores) for name, scores in protocols if isinstance(scores, SeverityScores)]
    if not graded and training.severity:
        graded = [(f"Severity, unseen {training.severity.held_out}", training.severity)]
        terminal.say()
    if graded:
        terminal.print_table(
            ("", "Mean error", "A constant's", "Right grade"),
            [
                (name, f"{scores.mae:.3g}", f"{scores.constant_mae:.3g}", _two(scores.accuracy))
                for name, scores in graded
            ],
        )
    print_by_value(training)
    terminal.say()
    if training.false_alarm_rate is not None:
        terminal.say(
            f"A pass-or-fail model. False alarms on an unseen {held.held_out}:"
            f" {training.false_alarm_rate:.1%}."
        )
    if fit := training.final_fit:
        for name, value in (*fit.settings.items(), *fit.diagnostics.items()):
            terminal.say(f"{name}: {value:.4g}" if isinstance(value, float) else f"{name}: {value}", "dim")
    for warning in training.warnings:
        terminal.say(warning, "yellow")
    for notice in training.notices:
        terminal.say(notice, "dim")


def print_by_value(training: "Training", of: str = "") -> None:
    """The score on each held-out value, and the matrix of trained-on against tried-on, if there are any."""
    if (by_value := training.by_value) is None:
        return
    terminal.say()
    terminal.say(f"{training.measure}{of} on each {training.validation.held_out}", "bold")
    rows = [("all others", *map(_two, by_value["score"]))]
    if training.transfer is None:
        terminal.print_table(
            ("Value", "Scored", "Score"), zip(by_value.index, by_value["scored"], rows[0][1:], strict=True)
        )
    else:
        rows += [(str(value), *map(_two, row[by_value.index])) for value, row in training.transfer.iterrows()]
        terminal.print_table(("Trained on", *(f"Tried on {value}" for value in by_value.index)), rows)


def _two(value: float | None) -> str:
    return "–" if value is None or math.isnan(value) else f"{value:.2f}"
