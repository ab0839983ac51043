from typing import TYPE_CHECKING, Annotated, Any

import typer

from shaftwise.cli import options, terminal
from shaftwise.cli.life import print_life_comparison

if TYPE_CHECKING:
    from shaftwise.workflows.compare import Comparison


@options.taking(options.STUDY, "reject", "false_alarms")
def compare(
    context: typer.Context,
    data: options.Data,
    recipe: Annotated[
        list[str] | None, typer.Option(help="Repeat for several. Each runs all the estimators that it lists.")
    ] = None,
    estimator: Annotated[
        list[str] | None, typer.Option(help="Repeat for several. See: shaftwise recipes.")
    ] = None,
    test: options.Test = None,
    predictions: options.Predictions = None,
    report: options.Report = None,
    as_json: options.Json = False,
    **shared: Any,
) -> None:
    """Run recipes and estimators on the same folds."""
    from shaftwise.training.life_results import LifeComparison
    from shaftwise.workflows.compare import compare as run

    options.check_outputs(context, [*data, *(test or ())], *(recipe or ()))
    comparison = run(
        data,
        recipes=recipe or (),
        estimators=estimator or (),
        test=test or None,
        progress=terminal.progress,
        **shared,
    )
    terminal.report_failures(comparison.failures, as_json)
    if as_json:
        for record in comparison.to_json():
            terminal.print_json(record)
    elif isinstance(comparison, LifeComparison):
        print_life_comparison(comparison)
    else:
        _print_comparison(comparison)
    for skipped in comparison.skipped:
        terminal.complain(str(skipped), "Error" if skipped.estimator else "Notice")
    if predictions:
        comparison.save_predictions(predictions)
    if report:
        terminal.save_report(comparison, report)
    if comparison.failures or any(skipped.estimator for skipped in comparison.skipped):
        raise typer.Exit(terminal.SOME_FAILED)


def _print_comparison(comparison: "Comparison") -> None:
    best, table = comparison.ranked[0], comparison.table()
    terminal.say(
        "Balanced accuracy, with 95 % intervals"
        if best.target == "label"
        else "Mean absolute error, with 95 % intervals",
        "bold",
    )
    terminal.print_table(
        (
            "Recipe",
            "Estimator",
            f"Unseen {best.validation.held_out}",
            "Shuffled",
            *["Test"] * ("test" in table),
            "Standing",
            "Fit (s)",
            "Predict (ms)",
        ),
        (
            (
                row["recipe"],
                row["estimator"],
                f"{row['held_out']:.2f} ({row['low']:.2f} to {row['high']:.2f})",
                f"{row['shuffled']:.2f} ({row['shuffled_low']:.2f} to {row['shuffled_high']:.2f})",
                *([f"{row['test']:.2f}"] if "test" in row else []),
                row["standing"],
                f"{row['fit_seconds']:.2g}",
                f"{1000 * row['predict_seconds']:.2g}",
            )
            for row in table.to_dict("records")
        ),
    )
    terminal.say()
    terminal.say(comparison.conclusion)
    for warning in comparison.warnings:
        terminal.say(warning, "yellow")
