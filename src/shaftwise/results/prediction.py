"""What a trained model says of a recording."""

from collections.abc import Mapping
from dataclasses import dataclass

# An error must be under this share of a constant's. A smaller lead comes by chance on a few parts.
CLEARLY_BETTER = 0.9


@dataclass(frozen=True)
class Uncertainty:
    """In nats. `epistemic` is the disagreement of the model's members, `aleatoric` the doubt they share."""

    epistemic: float
    aleatoric: float


@dataclass(frozen=True)
class Prediction:
    """A model's answer. Every field is empty where the model could not be run.

    `drivers` are the features that did most for the prediction or, if it is unfamiliar, the strangest ones.
    `severity_known` is false if the model's severities were no better than a constant on unseen parts.
    """

    prediction: str | None = None
    probabilities: Mapping[str, float] | None = None
    candidates: tuple[str, ...] = ()
    unfamiliar: bool | None = None
    uncertainty: Uncertainty | None = None
    rejected: bool | None = None
    drivers: tuple[str, ...] = ()
    predicted_severity: float | None = None
    severity_known: bool | None = None


def beats_constant(error: float, constant_error: float) -> bool:
    """Whether a severity with that error tells clearly more than the usual severity does."""
    return not error >= CLEARLY_BETTER * constant_error > 0
