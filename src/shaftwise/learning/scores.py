"""Scores of held-out predictions. The windows of a recording are pooled, and count once."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from shaftwise.core.arrays import Booleans, Floats, Integers
from shaftwise.learning.dataset import codes, pool
from shaftwise.learning.validation import Trials, errors_of
from shaftwise.results.prediction import beats_constant

RESAMPLES = 1000
# Each side of a 95 % interval.
TAIL = 0.025
# With more distinct severities than this for a label, they are a scale and not grades.
MAX_GRADES = 20


@dataclass(frozen=True, eq=False)
class Cases:
    """The scored recordings of some trials. `outputs` and `doubts` are `[repeats, cases, ...]`.

    `names` tell the same case in the trials of another recipe. `folds` are those of the first repeat. `rows` has
    the first row of each in the data.
    """

    names: np.ndarray
    truth: Floats
    labels: np.ndarray
    groups: Integers
    folds: Integers
    outputs: Floats
    doubts: Floats
    rows: Integers

    @classmethod
    def of(cls, trials: Trials) -> "Cases":
        """Average the rows of each case, and leave out the cases that have no prediction."""
        data, cases = trials.data, trials.grouping.cases
        outputs = np.stack([pool(repeat, cases) for repeat in trials.outputs])
        doubts = np.stack([pool(repeat, cases) for repeat in trials.doubts])
        first = np.unique(cases, return_index=True)[1]
        about = data.about.iloc[first]
        names = about.get("recording", about.index.to_series()).astype(str).fillna("")
        names = names + "\n" + names.groupby(names.to_numpy()).cumcount().astype(str)
        truth, labels = data.truth[first], data.labels.to_numpy()[first]
        groups, folds = trials.grouping.groups[first], trials.folds[0, first]
        scored = np.asarray(np.isfinite(outputs).all(axis=(0, 2)))
        return cls(names.to_numpy(), truth, labels, groups, folds, outputs, doubts, first).take(scored)

    def take(self, cases: Booleans | Integers, repeats: int | None = None) -> "Cases":
        """These cases, given as a mask or as positions, in the first `repeats` repeats or else in all."""
        names, truth, labels = self.names[cases], self.truth[cases], self.labels[cases]
        outputs, doubts = self.outputs[:repeats, cases], self.doubts[:repeats, cases]
        return Cases(
            names, truth, labels, self.groups[cases], self.folds[cases], outputs, doubts, self.rows[cases]
        )

    def losses(self, *, of_labels: bool) -> Floats:
        """Each case's share of wrong answers over the repeats, or its mean absolute error."""
        return errors_of(self.outputs, self.truth, of_labels=of_labels).mean(axis=0)


@dataclass(frozen=True)
class ClassMetrics:
    """The scores of one class against the rest, from 0 to 1. `cases` counts those that truly have it.

    `auc` is the area under the ROC curve. A score that the cases cannot give is None.
    """

    cases: int
    recall: float
    precision: float | None
    specificity: float | None
    f1: float
    auc: float | None


@dataclass(frozen=True)
class Scores:
    """Means over the repeats. `scored` counts recordings, or windows where they were shuffled."""

    held_out: str
    groups: int
    scored: int
    folds: int
    repeats: int
    split_by_recording: tuple[str, ...]
    unscored: tuple[str, ...]
    accuracy: float | None
    balanced_accuracy: float | None
    interval: tuple[float, float]
    spread: float
    confusion: dict[str, dict[str, float]]

    @property
    def headline(self) -> float:
        """The score that `interval` is of."""
        raise NotImplementedError


@dataclass(frozen=True)
class LabelScores(Scores):
    """`interval` is the 95 % one of the balanced accuracy, and `spread` its standard deviation over the folds.

    `confusion` is true → predicted → count."""

    accuracy: float
    balanced_accuracy: float
    chance: float
    macro_precision: float
    macro_f1: float
    per_class: dict[str, ClassMetrics]

    @property
    def headline(self) -> float:
        """The balanced accuracy: the mean of the classes' recalls."""
        return self.balanced_accuracy


@dataclass(frozen=True)
class SeverityScores(Scores):
    """`interval` is the 95 % one of `mae`. The accuracies are of the nearest grade, where there are grades.

    `spread` is the standard deviation of `mae` over the folds.
    """

    mae: float
    rmse: float
    constant_mae: float

    @property
    def headline(self) -> float:
        """The mean absolute error, in the unit of the severity."""
        return self.mae

    @property
    def informs(self) -> bool:
        """Whether the prediction is better than a constant."""
        return beats_constant(self.mae, self.constant_mae)


def _protocol(trials: Trials, cases: Cases) -> dict[str, Any]:
    """The fields of `Scores` that say what was held out."""
    return {
        "held_out": trials.grouping.held_out,
        "groups": len(np.unique(cases.groups)),
        "scored": len(cases.truth),
        "folds": int(trials.folds.max()) + 1,
        "repeats": len(trials.folds),
        "split_by_recording": trials.grouping.split_by_recording,
        "unscored": trials.grouping.unscored,
    }


def resampled_means(values: Floats, classes: Integers, groups: Integers) -> Floats:
    """The mean over the classes of the mean of `values`, for each of many resamples of the groups."""
    groups = np.unique(groups, return_inverse=True)[1]
    sums, counts = np.zeros((2, groups.max() + 1, classes.max() + 1))
    np.add.at(sums, (groups, classes), values)
    np.add.at(counts, (groups, classes), 1)
    generator = np.random.default_rng(0)
    means = np.empty(RESAMPLES)
    for resample in range(RESAMPLES):
        drawn = np.bincount(generator.integers(len(sums), size=len(sums)), minlength=len(sums))
        sizes = drawn @ counts
        means[resample] = ((drawn @ sums)[sizes > 0] / sizes[sizes > 0]).mean()
    return means


def _interval(means: Floats) -> tuple[float, float]:
    low, high = np.quantile(means, [TAIL, 1 - TAIL])
    return float(low), float(high)


def _balanced(right: Floats, classes: Integers) -> float:
    return float(pool(right, classes).mean())


def score_labels(trials: Trials) -> LabelScores:
    """The scores of held-out labels, with an interval from resampling whole groups."""
    cases, known = Cases.of(trials), trials.data.classes
    predicted = cases.outputs.argmax(axis=-1)
    right = 1 - cases.losses(of_labels=True)
    classes = codes(pd.Series(cases.labels))
    low, high = _interval(resampled_means(right, classes, cases.groups))
    # Resampling n groups that were all right shows no doubt at all. The exact binomial bound does.
    unanimous = TAIL ** (1 / len(np.unique(cases.groups)))
    per_class, confusion = {}, {}
    for label in sorted(set(cases.labels)):
        members = cases.labels == label
        column = known.index(label) if label in known else None
        probabilities = None if column is None else cases.outputs[..., column]
        per_class[label] = _class_metrics(members, predicted == column, probabilities)
        counts = np.bincount(predicted[:, members].ravel(), minlength=len(known)) / len(predicted)
        confusion[label] = dict(zip(known, counts.tolist(), strict=True))
    folds = [cases.folds == fold for fold in np.unique(cases.folds)]
    return LabelScores(
        **_protocol(trials, cases),
        accuracy=float(right.mean()),
        balanced_accuracy=_balanced(right, classes),
        interval=(min(low, unanimous), max(high, 1 - unanimous)),
        chance=1 / max(len(per_class), 2),
        spread=float(np.std([_balanced(right[inside], classes[inside]) for inside in folds])),
        macro_precision=float(np.mean([metrics.precision or 0 for metrics in per_class.values()])),
        macro_f1=float(np.mean([metrics.f1 for metrics in per_class.values()])),
        per_class=per_class,
        confusion=confusion,
    )


def _class_metrics(members: Booleans, named: Booleans, probabilities: Floats | None) -> ClassMetrics:
    hits, calls, size = named[:, members].sum(axis=1).mean(), named.sum(axis=1).mean(), int(members.sum())
    has_others = size < len(members)
    auc = None
    if has_others and probabilities is not None:
        auc = float(np.mean([roc_auc_score(members, repeat) for repeat in probabilities]))
    return ClassMetrics(
        cases=size,
        recall=float(hits / size),
        precision=float(hits / calls) if calls else None,
        specificity=float(1 - named[:, ~members].mean()) if has_others else None,
        f1=float(2 * hits / (calls + size)),
        auc=auc,
    )


def score_severity(trials: Trials, constant: Trials, *, within_label: bool) -> SeverityScores | None:
    """The scores of held-out severities, beside those of the `constant` that was fitted on the same folds.

    None if no held-out recording had a label whose severity could be learned from the others.
    """
    cases, baseline = Cases.of(trials), Cases.of(constant)
    if not len(cases.truth):
        return None
    errors = cases.outputs[..., 0] - cases.truth
    misses = cases.losses(of_labels=False)
    nearest = _nearest_grades(cases, within_label)
    right = None if nearest is None else (nearest == cases.truth).mean(axis=0)
    grades = codes(pd.Series(cases.labels), pd.Series(cases.truth))
    return SeverityScores(
        **_protocol(trials, cases),
        accuracy=None if right is None else float(right.mean()),
        balanced_accuracy=None if right is None else _balanced(right, grades),
        mae=float(misses.mean()),
        spread=float(pool(misses, cases.folds).std()),
        rmse=float(np.sqrt((errors**2).mean(axis=1)).mean()),
        interval=_interval(resampled_means(misses, np.zeros_like(grades), cases.groups)),
        confusion={} if nearest is None else _grade_confusion(cases, nearest),
        constant_mae=float(np.abs(baseline.outputs[..., 0] - baseline.truth).mean()),
    )


def _nearest_grades(cases: Cases, within_label: bool) -> Floats | None:
    """`[repeats, cases]`: of the grades that the case's label has, the one nearest to the prediction."""
    nearest = np.zeros(cases.outputs.shape[:2])
    for label in set(cases.labels) if within_label else [None]:
        members = (cases.labels == label) | (label is None)
        grades = np.unique(cases.truth[members])
        if len(grades) > MAX_GRADES:
            return None
        nearest[:, members] = grades[np.abs(cases.outputs[:, members] - grades).argmin(axis=-1)]
    return nearest


def _grade_confusion(cases: Cases, nearest: Floats) -> dict[str, dict[str, float]]:
    grades, confusion = np.unique(cases.truth), {}
    for true in grades:
        answers = nearest[:, cases.truth == true]
        confusion[f"{true:g}"] = {f"{to:g}": float((answers == to).sum() / len(nearest)) for to in grades}
    return confusion


def paired_interval(first: Trials, second: Trials) -> tuple[float, float] | None:
    """The 95 % interval of how much more the second errs than the first, on the cases that both scored.

    None if they share too few groups for any difference to be sure.
    """
    of_labels = bool(first.data.classes)
    ours, theirs = Cases.of(first), Cases.of(second)
    _, here, there = np.intersect1d(ours.names, theirs.names, return_indices=True)
    ours, theirs = ours.take(here), theirs.take(there)
    if 0.5 ** len(np.unique(ours.groups)) > TAIL:
        return None
    excess = theirs.losses(of_labels=of_labels) - ours.losses(of_labels=of_labels)
    return _interval(resampled_means(excess, codes(pd.Series(ours.labels)) * of_labels, ours.groups))
