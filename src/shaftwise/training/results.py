"""The result of training: a model, and what it is worth."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from shaftwise.io.entry import META
from shaftwise.io.output import check_outputs, write_predictions
from shaftwise.learning import audit
from shaftwise.learning.calibration import Reliability, crossed_reliability
from shaftwise.learning.method import Fit
from shaftwise.learning.pictures import importance_chart, importance_shares, label_charts, severity_chart
from shaftwise.learning.scores import Cases, Scores, SeverityScores
from shaftwise.learning.tasks import MEDIAN
from shaftwise.model.archive import save_model
from shaftwise.model.model import Card, Model
from shaftwise.results.charts import Chart
from shaftwise.results.curves import Curve
from shaftwise.results.diagnosis import Failure
from shaftwise.training.predictions import prediction_table
from shaftwise.training.study import Study
from shaftwise.training.transfer import scores_by_value

LIBRARIES = ("shaftwise", "numpy", "scipy", "pywavelets", "scikit-learn", "onnx")
# A column that is empty in this share of the training rows may be empty when the model is used, too.
OFTEN_MISSING = 0.05


@dataclass(frozen=True, eq=False)
class Training:
    """What `train` gives for labels or severity: a model, and what it is worth.

    Accuracies run from 0 to 1. The errors of a severity are in its own unit.

    Attributes
    ----------
    recipe
        The name of the recipe.
    model
        The model that was fitted to all the data. `save` writes it.
    validation
        The scores of whole recordings of held-out groups. These are what to expect in use.
    shuffled
        The scores of shuffled windows, as papers give them.
    test
        The scores on the test data, if any were given.
    severity
        The scores of the severity, also where a model of labels learned it beside them.
    predictions
        Each row's fold and out-of-fold prediction in the first repeat.
    by_value
        With `hold_out`, a row for each value: the recordings `scored`, and their `score`. Else None.
    transfer
        With `transfer=True`, the score of a model that is trained on the row's value alone and tried on the column's.
    warnings
        Sentences on what the scores are worth.
    study
        The fits and the held-out predictions from which all the rest is computed.
    fallback
        The training on the general features, where the model rests on those of the recipe that is preferred.
    """

    recipe: str
    study: Study = field(repr=False)
    fallback: "Training | None" = field(default=None, repr=False)
    transfer: pd.DataFrame | None = field(default=None, repr=False)

    @property
    def estimator(self) -> str:
        """The name of the estimator that was fitted."""
        return self.study.estimator

    @property
    def target(self) -> str:
        """`label` or `severity`."""
        return self.study.data.target

    @property
    def validation(self) -> Scores:
        """The scores of the target on held-out groups."""
        return self.study.held_out.scores

    @property
    def shuffled(self) -> Scores:
        """The scores of the target on shuffled windows or rows, which flatter the model."""
        return self.study.shuffled.scores

    @property
    def test(self) -> Scores | None:
        """The scores of the finished model on the test data, if any were given."""
        return self.study.test.scores if self.study.test else None

    @property
    def severity(self) -> SeverityScores | None:
        """The held-out scores of the severity, be it the target or learned beside the label. Else None."""
        scores = (self.study.graded or self.study.held_out).scores
        return scores if isinstance(scores, SeverityScores) else None

    @property
    def protocols(self) -> dict[str, Scores]:
        """The scores of the target, by how they were got."""
        shuffled = "Shuffled windows" if f"{META}start_s" in self.study.data.about else "Shuffled rows"
        shuffled += ", general features" if self.fallback else ""
        named = {f"Unseen {self.validation.held_out}": self.validation, shuffled: self.shuffled}
        return named | ({"Test data": self.test} if self.test else {})

    @property
    def measure(self) -> str:
        """What the score is, in words."""
        return "Balanced accuracy" if self.target == "label" else "Mean absolute error"

    @cached_property
    def by_value(self) -> pd.DataFrame | None:
        """The score on each value that `hold_out` held out."""
        trials = self.study.held_out.trials
        return scores_by_value(trials, trials.grouping.columns) if trials.grouping.columns else None

    @property
    def false_alarm_rate(self) -> float | None:
        """Of a model of healthy data alone, on held-out groups."""
        passes_or_fails = self.target == "label" and self.study.label is None
        return 1 - (self.validation.accuracy or 0) if passes_or_fails else None

    @cached_property
    def reliability(self) -> Reliability | None:
        """How well the probabilities and the candidates held on unseen groups. None unless labels are the target.

        A pass-or-fail model has none either.
        """
        of_labels = self.target == "label" and self.study.label
        return crossed_reliability(Cases.of(self.study.held_out.trials)) if of_labels else None

    @cached_property
    def importance(self) -> dict[str, float]:
        """Each feature's signed share of the importance, by permutation. Empty unless the recipe asks for it."""
        return importance_shares(self.study.held_out.trials)

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        """Sentences on what the scores are worth: weak splits, shortcuts to the label, duplicates and leaks."""
        found, trials = self.study, self.study.held_out.trials
        return (
            *audit.weak_split(trials),
            *(audit.carry_over(self.validation, self.shuffled) if self.reliability else ()),
            *(audit.no_guarantee(self.validation) if self.reliability else ()),
            *(audit.few_healthy(self.validation) if self.false_alarm_rate is not None else ()),
            *(audit.no_better_than_constant(self.severity) if self.severity else ()),
            *audit.shortcuts(trials),
            *audit.duplicates(found.data),
            *(audit.leaks_into_test(found.data, found.test.trials.data) if found.test else ()),
        )

    @property
    def notices(self) -> tuple[str, ...]:
        """Sentences on how the data were read, what was left out or filled in, and what the model cannot tell."""
        table, data = self.study.prepared.tabulated.table, self.study.data
        unit = "windows" if f"{META}start_s" in table.about else "rows"
        left_out = f"{len(table) - len(data)} {unit} have no {self.target} or no features, and were left out."
        gaps = int(data.features.isna().to_numpy().sum())
        filled = f"{gaps} empty or infinite cells were taken as their column's mean."
        return (
            *table.notices,
            *([left_out] if len(table) > len(data) else []),
            *([filled] if gaps else []),
            *self.model.caveats,
        )

    @property
    def failures(self) -> tuple[Failure, ...]:
        """The recordings of the training and the test data that could not be used."""
        prepared = self.study.prepared
        return prepared.tabulated.failures + (prepared.set_aside.failures if prepared.set_aside else ())

    @property
    def files(self) -> tuple[Path, ...]:
        """Those that were read, and that no output may replace."""
        prepared = self.study.prepared
        return prepared.tabulated.table.files + (prepared.set_aside.table.files if prepared.set_aside else ())

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """A row for each row of a manifest or a table, with its fold and prediction. The test data come last."""
        return prediction_table([one.trials for one in (self.study.held_out, self.study.test) if one])

    @property
    def examples(self) -> Mapping[str, tuple[Curve, ...]]:
        """The curves of the first recording of each label, as the report draws them."""
        return self.study.prepared.tabulated.examples

    @property
    def final_fit(self) -> Fit | None:
        """That of the target. Of several labels' severities, the first that had more than one grade to learn."""
        fits = (fit for fit in self.study.severity.values() if fit.name != MEDIAN.name)
        return self.study.label if self.target == "label" else next(fits, None)

    @property
    def charts(self) -> tuple[Chart, ...]:
        """The charts of the held-out predictions, of the importance, and of the final fit."""
        found = self.study
        graded = found.graded or (found.held_out if self.target == "severity" else None)
        return (
            *(label_charts(found.held_out.trials) if self.reliability else ()),
            *([severity_chart(graded.trials)] if graded else []),
            *([importance_chart(self.importance)] if self.importance else []),
            *(self.final_fit.charts if self.final_fit else ()),
        )

    @cached_property
    def model(self) -> Model:
        """The model that was fitted to all the data, with these scores on its card."""
        found, features = self.study, self.study.data.features
        card = Card(
            recipe=found.prepared.recipe.model_dump(mode="json"),
            estimator=self.estimator,
            labels=found.label.predictor.classes if found.label else found.data.classes,
            plan=found.prepared.tabulated.plan,
            columns=tuple(features.columns),
            may_be_missing=tuple(features.columns[features.isna().mean() >= OFTEN_MISSING]),
            validation=self._results(),
            libraries={name: version(name) for name in LIBRARIES},
            grades=found.prepared.grades,
            healthy=found.prepared.rows.healthy,
        )
        return Model(
            card,
            found.label.predictor if found.label else None,
            found.calibration,
            {label: fit.predictor for label, fit in found.severity.items()},
            found.familiarity,
            self.fallback.model if self.fallback else None,
            found.prepared.functions,
        )

    def _results(self) -> dict[str, Any]:
        parts = {
            "shuffled": self.shuffled,
            "test": self.test,
            "severity": self.severity,
            "reliability": self.reliability,
        }
        rate = {} if self.false_alarm_rate is None else {"false_alarm_rate": self.false_alarm_rate}
        return {
            "target": self.target,
            "validation": asdict(self.validation) | rate,
            **{name: part and asdict(part) for name, part in parts.items()},
            "warnings": list(self.warnings),
        }

    def to_json(self) -> dict[str, Any]:
        """The scores, the final fit's features and settings, and the timings, as values that `json.dumps` takes."""
        trials, fit = self.study.held_out.trials, self.final_fit
        return {
            "recipe": self.recipe,
            "estimator": self.estimator,
            **self._results(),
            "by_value": _as_json(self.by_value),
            "transfer": _as_json(self.transfer),
            "features": list(fit.predictor.scaling.columns if fit else self.model.card.columns),
            "settings": dict(fit.settings) if fit else {},
            "diagnostics": dict(fit.diagnostics) if fit else {},
            "importance": self.importance or None,
            "fit_seconds": trials.fit_seconds,
            "predict_seconds": trials.predict_seconds,
            "notices": list(self.notices),
        }

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model file, which `load_model` reads. `path` may not be one of the inputs."""
        check_outputs([Path(path)], self.files)
        save_model(self.model, path)

    def save_predictions(self, path: str | PathLike[str]) -> None:
        """Write `predictions` as CSV. `path` may not be one of the inputs."""
        write_predictions(self.predictions, Path(path), self.files)


def _as_json(table: pd.DataFrame | None) -> Any:
    return None if table is None else json.loads(table.to_json(orient="index"))
