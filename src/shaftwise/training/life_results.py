"""What training and comparing life models give back."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import ttest_1samp

from shaftwise.io.output import check_outputs, write_predictions
from shaftwise.model.archive import save_model
from shaftwise.model.life import LifeModel
from shaftwise.prognosis.life_scores import BASELINES, Errors, LifeScores
from shaftwise.prognosis.ranking import Rank
from shaftwise.results.diagnosis import Failure
from shaftwise.training.skipped import Skipped

SOUND_COVERAGE = (0.7, 0.9)
FEW_FAILURES = 10
SIGNIFICANT = 0.05
MEASURES = {"log_error": "mean absolute log of predicted over true life", "rmse": "RMSE of the capped life"}


@dataclass(frozen=True, eq=False)
class LifeTraining:
    """What `train` gives for `target="life"`: a model of remaining life, and what it is worth.

    Lives and their errors are in the unit of the times, or in seconds if those are dates.

    Attributes
    ----------
    model
        The model that was fitted to all the histories. `save` writes it.
    validation
        The errors on held-out specimens, beside those of two baselines that read no indicator.
    shuffled
        The errors on a fifth of the rows, drawn without regard to specimens. They flatter the model.
    test
        The scores on the test data, if there are any with a failure.
    predictions
        A row for each reading, with its fold, its true `remaining_life`, and the out-of-fold `prediction` with
        the `low` and `high` ends of its 80 % interval.
    reliance
        Each indicator's share in the model's answers. The shares sum to 1.
    ranking
        The indicators by how fit they are to forecast by, best first.
    failures
        The files, rows and specimens that could not be used.
    notices
        Sentences on how the data were read.
    files
        Those that were read, and that no output may replace.
    """

    model: LifeModel = field(repr=False)
    validation: LifeScores
    shuffled: Errors
    test: LifeScores | None
    predictions: pd.DataFrame = field(repr=False)
    reliance: Mapping[str, float]
    ranking: list[Rank] = field(repr=False)
    failures: tuple[Failure, ...]
    notices: tuple[str, ...]
    files: tuple[Path, ...] = field(repr=False)

    @property
    def recipe(self) -> str:
        """The name of the recipe."""
        return self.model.card.recipe

    @property
    def estimator(self) -> str:
        """The name of the estimator in the finished model."""
        return self.model.card.estimator

    @property
    def measure(self) -> str:
        """What `headline` is, in words."""
        return MEASURES[self.validation.measure]

    @property
    def headline(self) -> float:
        """The held-out error: the RMSE of a capped life, or else the mean of |ln(predicted / true)|."""
        return float(getattr(self.validation, self.validation.measure))

    @property
    def scored(self) -> pd.DataFrame:
        """The held-out rows whose true life is known."""
        return self.predictions[self.predictions["fold"] != "test"].dropna(subset="remaining_life")

    @property
    def rows(self) -> dict[str, Errors]:
        """The scores as they are shown, by their titles."""
        held = self.validation
        return {
            f"Unseen {held.held_out}": held,
            **{f"Baseline: {BASELINES[name]}": errors for name, errors in held.baselines.items()},
            "Shuffled rows, which flatters": self.shuffled,
            **({"Test data": self.test} if self.test else {}),
        }

    @property
    def warnings(self) -> tuple[str, ...]:
        """Sentences on a baseline that was not beaten, an interval that held too few or too many, or few failures."""
        held, failures = self.validation, self.scored["specimen"].nunique()
        lost = [title for name, title in BASELINES.items() if name not in held.beats]
        found = []
        if not held.beats:
            found.append(f"The model beats neither baseline: {' nor '.join(lost)}. Do not plan by it.")
        elif lost:
            found.append(f"The model does not beat {lost[0]}.")
        if not SOUND_COVERAGE[0] <= held.coverage <= SOUND_COVERAGE[1]:
            found.append(f"The 80 % interval held {held.coverage:.0%} of the true lives.")
        if failures < FEW_FAILURES:
            found.append(f"The scores and the interval rest on only {failures} failures.")
        return tuple(found)

    def results(self) -> dict[str, Any]:
        """The scores and the warnings, as the model's card stores them."""
        return {
            "target": "life",
            "max_life": self.model.life.max_life,
            "validation": asdict(self.validation),
            "shuffled": asdict(self.shuffled),
            "test": self.test and asdict(self.test),
            "warnings": list(self.warnings),
        }

    def to_json(self) -> dict[str, Any]:
        """The `results`, with the method, the indicators and the notices, as values that `json.dumps` takes."""
        return {
            "recipe": self.recipe,
            "estimator": self.estimator,
            **self.results(),
            "rests_on": list(self.model.card.rests_on),
            "reliance": dict(self.reliance),
            "indicators": [asdict(rank) for rank in self.ranking],
            "notices": list(self.notices),
        }

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model file, which `load_model` reads. `path` may not be one of the inputs."""
        check_outputs([Path(path)], self.files)
        save_model(self.model, path)

    def save_predictions(self, path: str | PathLike[str]) -> None:
        """Write `predictions` as CSV. `path` may not be one of the inputs."""
        write_predictions(self.predictions, Path(path), self.files)


@dataclass(frozen=True, eq=False)
class LifeComparison:
    """What `compare` gives for `target="life"`: several methods on the same histories.

    Attributes
    ----------
    results
        A `LifeTraining` for each method, in the order in which they ran.
    skipped
        The estimators that failed, each with its reason.
    """

    results: tuple[LifeTraining, ...]
    skipped: tuple[Skipped, ...]

    @property
    def ranked(self) -> list[LifeTraining]:
        """The results with the least held-out error first."""
        return sorted(self.results, key=lambda result: result.headline)

    @property
    def failures(self) -> tuple[Failure, ...]:
        """The files, rows and specimens that any result could not use, each once."""
        return tuple(dict.fromkeys(failure for result in self.results for failure in result.failures))

    def standing(self, result: LifeTraining) -> str:
        """`best`, `within noise` of the best, or `worse`, by a paired t-test over the specimens."""
        if result is self.ranked[0]:
            return "best"
        behind = (_losses(result) - _losses(self.ranked[0])).dropna()
        worse = behind.nunique() > 1 and ttest_1samp(behind, 0, alternative="greater").pvalue < SIGNIFICANT
        return "worse" if worse else "within noise"

    def to_json(self) -> list[dict[str, Any]]:
        """Each result's JSON with its `standing`, in the order in which they ran."""
        return [result.to_json() | {"standing": self.standing(result)} for result in self.results]

    def save_predictions(self, path: str | PathLike[str]) -> None:
        """Write the predictions of all the results as one CSV file, with `recipe` and `estimator` columns."""
        tables = [one.predictions.assign(recipe=one.recipe, estimator=one.estimator) for one in self.results]
        write_predictions(pd.concat(tables, ignore_index=True), Path(path), self.results[0].files)


def _losses(result: LifeTraining) -> pd.Series:
    table, cap = result.scored, result.model.life.max_life
    predicted, truth = table["prediction"], table["remaining_life"].clip(upper=cap)
    losses = pd.Series(np.abs(np.log(predicted / truth)) if cap is None else (predicted - truth) ** 2)
    return losses.groupby(table["specimen"]).mean()
