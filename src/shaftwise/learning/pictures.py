"""Charts of held-out predictions."""

from collections.abc import Iterator, Mapping

import numpy as np
from sklearn.metrics import roc_curve

from shaftwise.learning.dataset import Dataset
from shaftwise.learning.scores import Cases
from shaftwise.learning.validation import Trials
from shaftwise.results.charts import Chart, Trace

SHOWN_FEATURES = 20
SHOWN_ROWS = 2000
CURVE_POINTS = 200


def label_charts(trials: Trials) -> Iterator[Chart]:
    """The ROC curves, the accuracy as uncertain answers are rejected, and the feature that differs most by class."""
    cases, classes = Cases.of(trials), trials.data.classes
    curves = []
    for column, label in enumerate(classes):
        if 0 < (members := cases.truth == column).sum() < len(members):
            probabilities = cases.outputs[..., column].ravel()
            false, true, _ = roc_curve(np.tile(members, len(cases.outputs)), probabilities)
            kept = np.unique(np.linspace(0, len(false) - 1, CURVE_POINTS).astype(np.int64))
            curves.append(Trace(label, false[kept], true[kept]))
    title = f"ROC on an unseen {trials.grouping.held_out}"
    yield Chart(title, "Share of the others taken for the class", "Share of the class found", tuple(curves))
    yield _rejection(cases)
    yield _feature_by_class(trials.data.thinned(SHOWN_ROWS))


def _rejection(cases: Cases) -> Chart:
    right = (cases.outputs.argmax(axis=-1) == cases.truth).ravel()
    epistemic, aleatoric = cases.doubts.reshape(-1, 2).T
    rejected = np.linspace(0, 0.8, 41)
    kept = np.ceil((1 - rejected) * len(right)).astype(np.int64).clip(1, len(right))
    # Ties fall at random, lest the order of the rows draw a trend.
    ties = np.random.default_rng(0).random(len(right))
    kinds = {"total": epistemic + aleatoric, "aleatoric": aleatoric, "epistemic": epistemic}
    series = tuple(
        Trace(name, rejected, np.cumsum(right[np.lexsort((ties, doubt))])[kept - 1] / kept)
        for name, doubt in kinds.items()
        if np.ptp(doubt) > 1e-9
    )
    title = "Accuracy when the most uncertain answers are rejected"
    y_range = (max(0, right.mean() - 0.1), 1.01)
    return Chart(title, "Share rejected", "Accuracy of the rest", series, y_range=y_range)


def _feature_by_class(data: Dataset) -> Chart:
    """The feature whose ranks differ most between the classes."""
    ranks = data.features.rank(pct=True)
    name = str(ranks.groupby(data.labels.to_numpy()).mean().var().fillna(0).idxmax())
    boxes = Trace("", list(data.labels), data.features[name].to_numpy(), "box")
    return Chart("The feature that differs most by class", "", name, (boxes,))


def importance_shares(trials: Trials) -> dict[str, float]:
    """Each feature's signed fall in the score, over the sum of the absolute falls."""
    if trials.importance is None:
        return {}
    shares = trials.importance / (np.abs(trials.importance).sum() or 1)
    return dict(zip(trials.data.features.columns, shares.tolist(), strict=True))


def importance_chart(shares: Mapping[str, float]) -> Chart:
    """Bars of the features that have the largest `shares` of the importance, of either sign."""
    names = sorted(shares, key=lambda name: -abs(shares[name]))[:SHOWN_FEATURES]
    bars = Trace("", names, np.array([shares[name] for name in names]), "bars")
    return Chart(
        "Feature importance, by permutation of held-out rows", "", "Share of the importance", (bars,)
    )


def severity_chart(trials: Trials) -> Chart:
    """The predicted against the true severity of each held-out recording, in the first repeat."""
    cases = Cases.of(trials)
    ends = np.array([cases.truth.min(), cases.truth.max()])
    points = [
        Trace(label, cases.truth[cases.labels == label], cases.outputs[0, cases.labels == label, 0], "points")
        for label in sorted(set(cases.labels))
    ]
    title = f"Severity on an unseen {trials.grouping.held_out}"
    return Chart(title, "True", "Predicted", (*points, Trace("right", ends, ends, "dotted")))
