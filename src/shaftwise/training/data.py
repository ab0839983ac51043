"""What a method is studied on: a recipe's features of the data, and the protocol of the validation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypedDict

import pandas as pd

from shaftwise.core.errors import ShaftwiseError, look_up
from shaftwise.core.schema import checked_options
from shaftwise.features.context import FeatureFunction
from shaftwise.features.stored_tables import features_for
from shaftwise.features.tabulation import Tabulated, tabulate
from shaftwise.io import collect
from shaftwise.io.conditions import check_healthy, healthy_labels
from shaftwise.io.entry import FeatureTable, Stated
from shaftwise.io.options import Options
from shaftwise.learning.scores import MAX_GRADES
from shaftwise.learning.splits import DEFAULT_FOLDS, Splitter
from shaftwise.parallel.batch import Batch
from shaftwise.recipes import Recipe
from shaftwise.training.labelled import Labelled

# More splits than this no longer move a mean.
MAX_REPEATS = 1000
_KINDS = {
    **dict.fromkeys(("target", "hold_out"), str),
    **dict.fromkeys(("folds", "repeats", "seed"), int),
    **dict.fromkeys(("reject", "false_alarms", "max_life"), float),
}
TARGETS = {"label": "label", "severity": "severity", "life": "life"}


class ProtocolOptions(TypedDict, total=False):
    target: str
    hold_out: str | None
    folds: int | None
    repeats: int | None
    seed: int
    reject: float
    false_alarms: float
    max_life: float | None
    healthy: str | int | Sequence[str | int] | None


class StudyOptions(Options, ProtocolOptions, total=False):
    """`hold_out` names a column whose values are held out in place of the specimens.

    `repeats` is the number of splits, by default more than one on small data. `reject` is the share of
    answers, the most uncertain, to call inconclusive. `false_alarms` is the rate for a model of healthy data.
    `max_life` caps the life that a model learns. `healthy` is the label of sound parts, or several, where that
    is not one of the usual words.
    """


@dataclass(frozen=True)
class StudyProtocol:
    target: str = "label"
    hold_out: str | None = None
    folds: int | None = None
    repeats: int | None = None
    seed: int = 0
    reject: float = 0.0
    false_alarms: float = 0.05
    max_life: float | None = None
    healthy: tuple[str, ...] = ()

    @classmethod
    def taken_from(cls, options: StudyOptions) -> "StudyProtocol":
        """Removes its own keys from `options`."""
        remaining: Any = options
        given = {key: remaining.pop(key) for key in ProtocolOptions.__optional_keys__ if key in remaining}
        protocol = cls(
            **checked_options({key: value for key, value in given.items() if value is not None}, _KINDS)
        )
        limits = {
            "folds": (protocol.folds is None or protocol.folds >= 2, "2 or more"),
            "repeats": (
                protocol.repeats is None or 1 <= protocol.repeats <= MAX_REPEATS,
                f"from 1 to {MAX_REPEATS}",
            ),
            "seed": (0 <= protocol.seed < 2**31, f"from 0 to {2**31 - 1}"),
            "reject": (0 <= protocol.reject < 1, "a share from 0 to under 1"),
            "false_alarms": (0 < protocol.false_alarms < 0.5, "a share between 0 and 0.5"),
            "max_life": (protocol.max_life is None or 0 < protocol.max_life < math.inf, "a positive number"),
        }
        for name, (holds, allowed) in limits.items():
            if not holds:
                raise ShaftwiseError(f"`{name}=` must be {allowed}, not {getattr(protocol, name)}.")
        target = look_up(TARGETS, protocol.target.casefold(), "target")
        if target != "life" and protocol.max_life is not None:
            raise ShaftwiseError("`max_life=` caps a life. Pass `target='life'`, or leave it out.")
        if target == "life" and (protocol.reject or (protocol.repeats or 1) > 1):
            raise ShaftwiseError("`target='life'` takes neither `reject=` nor `repeats=`. Leave them out.")
        healthy = healthy_labels(protocol.healthy)
        if target == "life" and healthy:
            raise ShaftwiseError("`target='life'` reads no labels. Leave out `healthy=`.")
        return replace(protocol, target=target, healthy=healthy)

    def splitter(self, rows: Labelled) -> Splitter:
        return Splitter(
            self.hold_out and rows.column_name(self.hold_out), False, self.folds, self.seed, self.repeats
        )

    def shuffler(self) -> Splitter:
        return Splitter(None, True, self.folds or DEFAULT_FOLDS, self.seed, self.repeats)


@dataclass(frozen=True, eq=False)
class TrainingData:
    """`set_aside` has the test data's features, computed as the training data's were."""

    recipe: Recipe
    functions: tuple[FeatureFunction, ...]
    tabulated: Tabulated
    rows: Labelled
    set_aside: Tabulated | None

    @property
    def grades(self) -> tuple[float, ...]:
        """The severities, if they are few enough to be states."""
        grades = self.rows.about["severity"].dropna().unique().tolist() if self.rows.has("severity") else []
        return tuple(sorted(grades)) if len(grades) <= MAX_GRADES else ()


@dataclass(frozen=True, eq=False)
class TrainingInputs:
    """The user's data, from which any recipe makes its training data."""

    items: Sequence[Any]
    test: Any
    stated: Stated
    batch: Batch
    healthy: tuple[str, ...] = ()

    @property
    def is_table(self) -> bool:
        return any(isinstance(item, FeatureTable) for item in self.items)

    def for_recipe(self, recipe: Recipe, functions: Sequence[FeatureFunction] = ()) -> TrainingData:
        tabulated = tabulate(self.items, recipe, functions, self.batch)
        check_healthy(
            self.healthy,
            tabulated.table.about.get("label", pd.Series()).dropna().unique().tolist(),
            tabulated.table.name,
        )
        set_aside = None if self.test is None else self._set_aside(tabulated, functions)
        return TrainingData(
            recipe, tuple(functions), tabulated, Labelled.of(tabulated.table, self.healthy), set_aside
        )

    def _set_aside(self, training: Tabulated, functions: Sequence[FeatureFunction]) -> Tabulated:
        columns = list(training.table.features.columns)
        items = collect(self.test, self.stated, feature_names=columns)
        if training.plan is None and not any(isinstance(item, FeatureTable) for item in items):
            for item in items:
                if not isinstance(item, FeatureTable):
                    item.open()
            raise ShaftwiseError("The training data are a feature table, so the test data must be one too.")
        tables = any(isinstance(item, FeatureTable) for item in items)
        tested = tabulate(
            items, Recipe(name="") if tables or not training.plan else training.plan, functions, self.batch
        )
        features = features_for(tested.table, columns, training.plan)
        return replace(tested, table=replace(tested.table, name="The test data", features=features))
