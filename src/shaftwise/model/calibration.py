"""From a predictor's raw probabilities to ones that mean what they say, and to the labels that remain possible."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from shaftwise.core.arrays import Floats

# A forest's vote of none does not make a label impossible.
FLOOR = 1e-3


def tempered(raw: Floats, temperature: float) -> Floats:
    """The `[..., classes]` probabilities, flattened by a `temperature` over 1 or sharpened by one under 1."""
    return np.asarray(softmax(np.log(np.maximum(raw, 0) + FLOOR) / temperature, axis=-1))


@dataclass(frozen=True)
class Calibration:
    """A label stays a candidate if its probability is `cutoff` or more.

    An answer whose epistemic and aleatoric uncertainty sum to more than `most_uncertainty` is rejected.
    """

    temperature: float
    cutoff: float
    most_uncertainty: float | None = None

    def probabilities(self, raw: Floats) -> Floats:
        """The calibrated probabilities, from a predictor's `raw` ones. Both are `[..., classes]`."""
        return tempered(raw, self.temperature)

    def candidates(self, probabilities: Floats) -> np.ndarray:
        """For each of the `[..., classes]` probabilities, whether its label remains possible. The top one does."""
        return probabilities >= np.minimum(self.cutoff, probabilities.max(axis=-1, keepdims=True))
