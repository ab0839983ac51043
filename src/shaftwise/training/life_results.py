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
    """`predictions` has each row's fold and out-of-fold answer, and `reliance` each indicator's share in the model.

    `files` were read, and no output may replace them.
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
        return self.model.card.recipe

    @property
    def estimator(self) -> str:
        return self.model.card.estimator

    @property
    def measure(self) -> str:
        return MEASURES[self.validation.measure]

    @property
    def headline(self) -> float:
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
        return {
            "target": "life",
            "max_life": self.model.life.max_life,
            "validation": asdict(self.validation),
            "shuffled": asdict(self.shuffled),
            "test": self.test and asdict(self.test),
            "warnings": list(self.warnings),
        }

    def to_json(self) -> dict[str, Any]:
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
        check_outputs([Path(path)], self.files)
        save_model(self.model, path)

    def save_predictions(self, path: str | PathLike[str]) -> None:
        write_predictions(self.predictions, Path(path), self.files)


@dataclass(frozen=True, eq=False)
class LifeComparison:
    """`results` are in the order in which they ran."""

    results: tuple[LifeTraining, ...]
    skipped: tuple[Skipped, ...]

    @property
    def ranked(self) -> list[LifeTraining]:
        return sorted(self.results, key=lambda result: result.headline)

    @property
    def failures(self) -> tuple[Failure, ...]:
        return tuple(dict.fromkeys(failure for result in self.results for failure in result.failures))

    def standing(self, result: LifeTraining) -> str:
        """`best`, `within noise` of the best, or `worse`, by a paired t-test over the specimens."""
        if result is self.ranked[0]:
            return "best"
        behind = (_losses(result) - _losses(self.ranked[0])).dropna()
        worse = behind.nunique() > 1 and ttest_1samp(behind, 0, alternative="greater").pvalue < SIGNIFICANT
        return "worse" if worse else "within noise"

    def to_json(self) -> list[dict[str, Any]]:
        return [result.to_json() | {"standing": self.standing(result)} for result in self.results]

    def save_predictions(self, path: str | PathLike[str]) -> None:
        tables = [one.predictions.assign(recipe=one.recipe, estimator=one.estimator) for one in self.results]
        write_predictions(pd.concat(tables, ignore_index=True), Path(path), self.results[0].files)


def _losses(result: LifeTraining) -> pd.Series:
    table, cap = result.scored, result.model.life.max_life
    predicted, truth = table["prediction"], table["remaining_life"].clip(upper=cap)
    losses = pd.Series(np.abs(np.log(predicted / truth)) if cap is None else (predicted - truth) ** 2)
    return losses.groupby(table["specimen"]).mean()
