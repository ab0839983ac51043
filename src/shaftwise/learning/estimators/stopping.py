"""Early stopping, and the curves that it leaves."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from shaftwise.results.charts import Chart, Trace

Weights = TypeVar("Weights")


@dataclass(frozen=True, eq=False)
class BestEpoch(Generic[Weights]):
    """The weights that training kept, the charts of its loss and gradient, and its counts of epochs."""

    weights: Weights
    charts: tuple[Chart, ...]
    diagnostics: dict[str, float]


def train_until_stopped(
    epochs: Iterable[tuple[Weights, float, float]],
    held_out_loss: Callable[[Weights], float] | None,
    patience: int,
) -> BestEpoch[Weights]:
    """Follows (weights, loss, gradient) until `patience` epochs in a row fail to better the held-out loss.

    It keeps the best weights, or the last where nothing is held out. Epoch 0 is the untrained start, which is
    kept only if no epoch follows.
    """
    losses, gradients, checks, best = [], [], [], 0
    for epoch, (weights, loss, gradient) in enumerate(epochs):
        losses.append(loss)
        gradients.append(gradient)
        if held_out_loss:
            checks.append(held_out_loss(weights))
        if epoch <= 1 or not checks or checks[-1] < checks[best]:
            best, kept = epoch, weights
        if epoch - best >= patience:
            break
    numbers = np.arange(len(losses), dtype=np.float64)
    curves = {"Training": losses, "Validation": checks}
    loss_series = tuple(Trace(name, numbers, np.array(curve)) for name, curve in curves.items() if curve)
    gradient_series = (Trace("Gradient", numbers, np.array(gradients)),)
    charts = (
        Chart("Loss by epoch", "Epoch", "Loss", loss_series, log_y=True),
        Chart("Gradient by epoch", "Epoch", "Length of the gradient", gradient_series, log_y=True),
    )
    return BestEpoch(kept, charts, {"epochs": len(losses) - 1, "best_epoch": best})
