"""Whether features resemble those that a model was trained on."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from shaftwise.core.arrays import Floats
from shaftwise.model.predictor import Scaling, Standardised, in_blocks

# A fault that comes and goes, or a sensor that falls off, shows in only some of the windows.
FAR_QUANTILE = 0.9


def squared_distances(rows: Standardised, reference: Standardised) -> Floats:
    """`[rows, reference rows]`: the mean over the columns of the squared difference."""
    left, right = rows.astype(np.float64), reference.astype(np.float64)
    squares = (left**2).sum(axis=1)[:, None] - 2 * left @ right.T + (right**2).sum(axis=1)
    return np.asarray(np.maximum(squares, 0) / left.shape[1])


@dataclass(frozen=True, eq=False)
class Familiarity:
    """A recording is unfamiliar if a tenth of its windows are farther than `limit` from all `reference` rows.

    It is so too if a column passes its ceiling for the predicted label: it shows what that label never did.
    """

    scaling: Scaling
    reference: Standardised
    limit: float
    ceilings: Mapping[str, Mapping[str, float]] = field(default_factory=dict)

    def unexplained(self, features: pd.DataFrame, label: str) -> tuple[str, ...]:
        """The columns that pass their ceilings for that label, the farthest first."""
        ceilings = pd.Series(self.ceilings.get(label, {}), dtype=np.float64)
        excess = features.reindex(columns=ceilings.index).quantile(FAR_QUANTILE) - ceilings
        return tuple(excess[excess > 0].sort_values(ascending=False).index)

    def distance(self, features: pd.DataFrame) -> float:
        """How far one recording's rows lie from the reference, as an RMS of the scaled columns.

        It is the `FAR_QUANTILE` of each row's distance to its nearest reference row.
        """
        rows = self.scaling(features)
        nearest = [squared_distances(block, self.reference).min(axis=1) for block in in_blocks(rows)]
        return float(np.quantile(np.sqrt(np.concatenate(nearest)), FAR_QUANTILE))

    def most_unusual(self, features: pd.DataFrame, count: int) -> tuple[str, ...]:
        """The columns in which the strangest row lies farthest from its nearest reference row."""
        rows = self.scaling(features)
        typical = rows[np.square(rows).sum(axis=1).argmax()]
        gaps = np.abs(typical - self.reference[squared_distances(typical[None], self.reference).argmin()])
        return tuple(self.scaling.columns[column] for column in np.argsort(-gaps, kind="stable")[:count])
