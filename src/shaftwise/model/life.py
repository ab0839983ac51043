"""A model of remaining life: its card, and the spread of lives that it gives for a row of a history's trends."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from shaftwise.core.arrays import Floats
from shaftwise.core.schema import Schema
from shaftwise.features.context import FeatureFunction
from shaftwise.features.plan import Plan
from shaftwise.model.predictor import Predictor

# The low end, the median and the high end of an 80 % interval.
INTERVAL = (0.1, 0.5, 0.9)
# A life is given as its quantiles at these shares, so that each stands for as much probability.
SHARES = np.linspace(0.01, 0.99, 99)
BLEND = "(blend)"
# A median over this share of the cap cannot be told from any longer life.
NEAR_CAP = 0.95


class LifeCard(Schema):
    """What a life model reads, and how it was trained and scored.

    The `indicators` are a table's columns, the features of `plan`, or else those of a reading at `version`.

    `logged` are followed as logarithms. `steps` counts the changes of severity seen in training, as
    (from, to, count), with None for failure.
    """

    recipe: str
    estimator: str
    indicators: tuple[str, ...]
    logged: tuple[str, ...]
    plan: Plan | None
    version: int | None
    unit: str | None
    dated: bool
    rests_on: tuple[str, ...]
    steps: tuple[tuple[float, float | None, int], ...]
    validation: dict[str, Any]
    libraries: dict[str, str]


@dataclass(frozen=True, eq=False)
class LifePredictor:
    """The predictor gives a life up to `max_life` or, without a cap, its logarithm.

    `blend` weighs the indicators into one more, whose trends are inputs too. `errors` is `[anchors, SHARES]`:
    the quantiles of truth less prediction on held-out specimens, around each of the predictions in `anchors`.
    `span` is the least and the most that training saw.
    """

    predictor: Predictor
    blend: Mapping[str, float]
    max_life: float | None
    span: tuple[float, float]
    anchors: Floats
    errors: Floats

    def outputs(self, trends: pd.DataFrame) -> Floats:
        """For each row, the life or, without a cap, its logarithm. It is kept within what training saw."""
        return self.predictor.values(with_blend(trends, self.blend)).clip(*self.span)

    def lives(self, trends: pd.DataFrame) -> Floats:
        """`[rows, SHARES]`: the quantiles of each row's remaining life, in the unit of the times."""
        outputs = self.outputs(trends)
        place = np.interp(outputs, self.anchors, np.arange(len(self.anchors)))
        lower, upper, share = np.floor(place).astype(int), np.ceil(place).astype(int), (place % 1)[:, None]
        spread = outputs[:, None] + (1 - share) * self.errors[lower] + share * self.errors[upper]
        return np.exp(spread) if self.max_life is None else spread.clip(0)


def with_blend(trends: pd.DataFrame, blend: Mapping[str, float]) -> pd.DataFrame:
    """The trends, and for each kind of trend the sum over the indicators with the weights in `blend`.

    The columns are named `indicator:trend`.
    """
    kinds = dict.fromkeys(str(name).rpartition(":")[2] for name in trends if blend and ":" in str(name))
    weights = np.array(list(blend.values()))
    values, places = trends.to_numpy(np.float64), {name: at for at, name in enumerate(trends)}
    blended = {
        f"{BLEND}:{kind}": values[:, [places[f"{name}:{kind}"] for name in blend]] @ weights for kind in kinds
    }
    return pd.concat([trends, pd.DataFrame(blended, index=trends.index)], axis=1)


def interval(lives: Floats) -> Floats:
    """`[..., INTERVAL]` from `[..., SHARES]`."""
    return lives[..., [int(np.abs(SHARES - share).argmin()) for share in INTERVAL]]


@dataclass(frozen=True, eq=False)
class LifeModel:
    """A trained model of remaining life, as `load_model` or `LifeTraining.model` gives it.

    Pass it to `forecast` as `model`. Its lives are in the unit of the training times, or in seconds if those were
    dates.

    Attributes
    ----------
    card
        The indicators that it reads, its recipe and estimator, and its scores in `card.validation`.
    life
        The predictor, with its errors on held-out specimens. `life.max_life` is the cap on the life, or None.
    functions
        The user's own feature functions, if it was trained with any.
    """

    card: LifeCard
    life: LifePredictor
    functions: tuple[FeatureFunction, ...] = ()

    def caveat(self, median: float) -> str:
        """The sentences that go with an answer whose `median` life is that, in the unit of the times."""
        cap, scores = self.life.max_life, self.card.validation["validation"]
        sentences = (
            f"The life is a model's, whose interval held {scores['coverage']:.0%} of the lives of an"
            f" unseen {scores['held_out']}.",
            "It counts from the first reading, which must be of a sound part.",
            "" if scores["beats"] else "The model beat neither baseline.",
            f"It does not tell lives over {cap:g} apart." if cap and median > NEAR_CAP * cap else "",
        )
        return " ".join(filter(None, sentences))
