"""Prints what is learned of remaining life."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from shaftwise.cli import terminal

if TYPE_CHECKING:
    from shaftwise.prognosis.life_scores import Errors
    from shaftwise.prognosis.ranking import Rank
    from shaftwise.training.life_results import LifeComparison, LifeTraining

SHOWN_INDICATORS = 5
ERRORS = ("Log error", "In the last fifth", "RMSE", "Coverage of 80 %")


def _two(value: float | None) -> str | None:
    return None if value is None else f"{value:.2f}"


def _cells(errors: "Errors") -> tuple[str | None, ...]:
    coverage = getattr(errors, "coverage", None)
    return _two(errors.log_error), _two(errors.late_log_error), f"{errors.rmse:.5g}", _two(coverage)


def print_ranking(ranking: Sequence["Rank"]) -> None:
    """A table of the best few indicators."""
    terminal.print_table(
        ("Best indicators", "Monotonicity", "Trendability", "Prognosability"),
        [
            (rank.indicator, *map(_two, (rank.monotonicity, rank.trendability, rank.prognosability)))
            for rank in ranking[:SHOWN_INDICATORS]
        ],
    )


def print_life_training(training: "LifeTraining") -> None:
    """A life model's scores, what it rests on, and its warnings."""
    held = training.validation
    terminal.say(
        f"Recipe {training.recipe}, estimator {training.estimator}: {held.groups} groups by {held.held_out},"
        f" {held.folds} folds",
        "bold",
    )
    terminal.print_table(("", *ERRORS), [(title, *_cells(errors)) for title, errors in training.rows.items()])
    terminal.say()
    print_ranking(training.ranking)
    terminal.say()
    terminal.say(f"The model rests most on {', '.join(training.model.card.rests_on) or 'nothing'}.")
    for warning in training.warnings:
        terminal.say(warning, "yellow")
    for notice in training.notices:
        terminal.say(notice, "dim")


def print_life_comparison(comparison: "LifeComparison") -> None:
    """A table of life models, best first, beside the baselines."""
    best = comparison.ranked[0]
    terminal.say(f"On an unseen {best.validation.held_out}, by {best.measure}", "bold")
    rows = [
        (one.recipe, one.estimator, *_cells(one.validation), comparison.standing(one))
        for one in comparison.ranked
    ]
    rows += [("baseline", name, *_cells(errors), "") for name, errors in best.validation.baselines.items()]
    terminal.print_table(("Recipe", "Estimator", *ERRORS, "Standing"), rows)
    terminal.say()
    for one in comparison.ranked:
        for warning in one.warnings:
            terminal.say(f"{one.recipe}, {one.estimator}: {warning}", "yellow")
