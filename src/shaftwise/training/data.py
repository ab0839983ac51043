"""What a method is studied on: a recipe's features of the data, and the protocol of the validation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypedDict

import pandas as pd

from shaftwise.core.errors import ShaftwiseError, look_up
from shaftwise.core.schema import checked, checked_options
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
    "target": str,
    **dict.fromkeys(("folds", "repeats", "seed"), int),
    **dict.fromkeys(("reject", "false_alarms", "max_life"), float),
}
TARGETS = {"label": "label", "severity": "severity", "life": "life"}


class ProtocolOptions(TypedDict, total=False):
    """The keywords of `train` and `compare` that make a `StudyProtocol`. `StudyOptions` explains them."""

    target: str
    hold_out: str | Sequence[str] | None
    transfer: bool
    folds: int | None
    repeats: int | None
    seed: int
    reject: float
    false_alarms: float
    max_life: float | None
    healthy: str | int | Sequence[str | int] | None


class StudyOptions(Options, ProtocolOptions, total=False):
    """`hold_out` names a column whose values are held out in place of the specimens, or several for their combinations.

    `transfer` also trains on each of those values alone, and tries the model on each other one.

    `repeats` is the number of splits, by default more than one on small data. `reject` is the share of
    answers, the most uncertain, to call inconclusive. `false_alarms` is the rate for a model of healthy data.
    `max_life` caps the life that a model learns. `healthy` is the label of sound parts, or several, where that
    is not one of the usual words.
    """


@dataclass(frozen=True)
class StudyProtocol:
    """What is learned and how it is validated: the options of `StudyOptions`, checked and with their defaults."""

    target: str = "label"
    hold_out: tuple[str, ...] = ()
    transfer: bool = False
    folds: int | None = None
    repeats: int | None = None
    seed: int = 0
    reject: float = 0.0
    false_alarms: float = 0.05
    max_life: float | None = None
    healthy: tuple[str, ...] = ()

    @classmethod
    def taken_from(cls, options: StudyOptions) -> "StudyProtocol":
        """The protocol that `options` state, checked. Its own keys are removed from `options`."""
        remaining: Any = options
        given = {key: remaining.pop(key) for key in ProtocolOptions.__optional_keys__ if key in remaining}
        given = {key: value for key, value in given.items() if value is not None}
        columns = given.get("hold_out") or ()
        columns = columns if isinstance(columns, list | tuple) else [columns]
        given["hold_out"] = tuple(dict.fromkeys(checked("hold_out", name, str) for name in columns))
        protocol = cls(**checked_options(given, _KINDS))
        repeats = protocol.repeats
        limits = {
            "folds": (protocol.folds is None or protocol.folds >= 2, "2 or more"),
            "repeats": (repeats is None or 1 <= repeats <= MAX_REPEATS, f"from 1 to {MAX_REPEATS}"),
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
        if target == "life" and (protocol.reject or (repeats or 1) > 1):
            raise ShaftwiseError("`target='life'` takes neither `reject=` nor `repeats=`. Leave them out.")
        if protocol.transfer and target == "life":
            raise ShaftwiseError("`transfer=` is for labels or severity, and not for a life. Leave it out.")
        if protocol.transfer and not protocol.hold_out:
            raise ShaftwiseError("`transfer=` needs the column in `hold_out=`.")
        healthy = healthy_labels(protocol.healthy)
        if target == "life" and healthy:
            raise ShaftwiseError("`target='life'` reads no labels. Leave out `healthy=`.")
        return replace(protocol, target=target, healthy=healthy)

    @property
    def held_out(self) -> str:
        """What a model of lives holds out, in words."""
        return " and ".join(self.hold_out) or "specimen"

    def splitter(self, rows: Labelled) -> Splitter:
        """The splitter that holds out the values of `hold_out`, or else the strongest groups that `rows` allow."""
        return Splitter(
            tuple(map(rows.column_name, self.hold_out)), False, self.folds, self.seed, self.repeats
        )

    def shuffler(self) -> Splitter:
        """The splitter that ignores the groups, for the score that papers report."""
        return Splitter((), True, self.folds or DEFAULT_FOLDS, self.seed, self.repeats)


@dataclass(frozen=True, eq=False)
class TrainingData:
    """One recipe's features of the data. `rows` are those of `tabulated`, cleaned for learning.

    `set_aside` has the test data's features, computed as the training data's were.
    """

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
        """Whether any of the data is a feature table, and not a recording."""
        return any(isinstance(item, FeatureTable) for item in self.items)

    def for_recipe(self, recipe: Recipe, functions: Sequence[FeatureFunction] = ()) -> TrainingData:
        """Compute the features of the recipe and of the user's `functions`, for the training and any test data."""
        tabulated = tabulate(self.items, recipe, functions, self.batch)
        labels = tabulated.table.about.get("label", pd.Series()).dropna().unique().tolist()
        check_healthy(self.healthy, labels, tabulated.table.name)
        set_aside = None if self.test is None else self._set_aside(tabulated, functions)
        rows = Labelled.of(tabulated.table, self.healthy)
        return TrainingData(recipe, tuple(functions), tabulated, rows, set_aside)

    def _set_aside(self, training: Tabulated, functions: Sequence[FeatureFunction]) -> Tabulated:
        columns = list(training.table.features.columns)
        items = collect(self.test, self.stated, feature_names=columns)
        tables = any(isinstance(item, FeatureTable) for item in items)
        if training.plan is None and not tables:
            for item in items:
                if not isinstance(item, FeatureTable):
                    item.open()
            raise ShaftwiseError("The training data are a feature table, so the test data must be one too.")
        extraction = Recipe(name="") if tables or not training.plan else training.plan
        tested = tabulate(items, extraction, functions, self.batch)
        features = features_for(tested.table, columns, training.plan)
        return replace(tested, table=replace(tested.table, name="The test data", features=features))
