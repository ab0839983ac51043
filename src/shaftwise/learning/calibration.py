"""Calibration and conformal sets, fitted to predictions for held-out groups."""

import math
from dataclasses import dataclass

import numpy as np

from shaftwise.core.arrays import Floats
from shaftwise.learning.scores import Cases
from shaftwise.model.calibration import Calibration, tempered

COVERAGE = 0.9
# A conformal set holds the truth with probability COVERAGE only if this many groups were held out.
GUARANTEE_GROUPS = math.ceil(round(COVERAGE / (1 - COVERAGE), 6))
# AdaBoost's probabilities need a temperature near 0.01, and naive Bayes's one near 10.
LOG_TEMPERATURES = np.linspace(-8, 4, 121)
BINS = 5


def fit_calibration(cases: Cases, reject: float = 0.0) -> Calibration:
    """The temperature and the cutoff of the prediction sets, from the held-out `cases`.

    Each group weighs the same, since its recordings are no independent evidence.

    `reject` is the share of held-out answers, the most uncertain, that would have been rejected.
    """
    raw = cases.outputs.reshape(-1, cases.outputs.shape[-1])
    truth = np.tile(cases.truth.astype(np.int64), len(cases.outputs))
    _, groups, sizes = np.unique(cases.groups, return_inverse=True, return_counts=True)
    weights = np.tile(1 / sizes[groups], len(cases.outputs)) / len(sizes) / len(cases.outputs)
    # n groups that were all right show no more than a probability of (n + 1)/(n + 2).
    doubt = 1 / (len(sizes) + 2)
    wanted = np.where(np.arange(raw.shape[1]) == truth[:, None], 1 - doubt, doubt / (raw.shape[1] - 1))

    def loss(log_temperature: float) -> float:
        """Brier's score. With the logarithmic one, a few specimens that mislead would blunt every answer."""
        probabilities = tempered(raw, math.exp(log_temperature))
        # Where all were right, the score barely minds a sharpening that makes a toss-up look certain.
        if weights @ probabilities.max(axis=1) > 1 - doubt:
            return math.inf
        return float(weights @ ((probabilities - wanted) ** 2).sum(axis=1))

    temperature = math.exp(min(LOG_TEMPERATURES, key=loss))
    of_truth = tempered(raw, temperature)[np.arange(len(raw)), truth]
    missed = max(0.0, 1 - COVERAGE * (len(sizes) + 1) / len(sizes))
    conformal = float(np.quantile(of_truth, missed, weights=weights, method="inverted_cdf"))
    # However well the model did, a label that it gives this much probability has not been ruled out.
    cutoff = min(conformal, 1 - COVERAGE)
    most = float(np.quantile(cases.doubts.sum(axis=-1), 1 - reject)) if reject else None
    return Calibration(temperature, cutoff, most)


@dataclass(frozen=True)
class Reliability:
    """`coverage` is how often the set held the truth, `single` how often it had one label, and
    `calibration_error` the mean gap between the top probability and how often that label was right."""

    coverage: float
    single: float
    calibration_error: float


def reliability(probabilities: Floats, candidates: np.ndarray, truth: Floats) -> Reliability:
    """How well `probabilities` and the sets of `candidates`, both `[cases, classes]`, agree with what was true.

    `truth` is the column of each case's class.
    """
    true = np.arange(probabilities.shape[1]) == truth[:, None]
    top, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == truth
    parts = np.array_split(np.argsort(top, kind="stable"), min(BINS, len(top)))
    error = sum(abs(top[part].sum() - right[part].sum()) for part in parts) / len(top)
    covered, single = (candidates & true).any(axis=1), candidates.sum(axis=1) == 1
    return Reliability(float(covered.mean()), float(single.mean()), float(error))


def crossed_reliability(cases: Cases) -> Reliability:
    """Each fold of the first repeat is judged with a calibration that was fitted to the others."""
    probabilities, candidates = np.zeros_like(cases.outputs[0]), np.zeros(cases.outputs[0].shape, dtype=bool)
    for fold in np.unique(cases.folds):
        inside = cases.folds == fold
        calibration = fit_calibration(cases.take(~inside, repeats=1))
        probabilities[inside] = calibration.probabilities(cases.outputs[0, inside])
        candidates[inside] = calibration.candidates(probabilities[inside])
    return reliability(probabilities, candidates, cases.truth)
