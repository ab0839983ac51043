"""LSTMs with Monte Carlo dropout. JAX trains them; they predict in NumPy, which compiles for no shape."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.base import is_classifier
from sklearn.utils import check_random_state

from shaftwise.core.arrays import Floats
from shaftwise.core.errors import import_extra
from shaftwise.learning.estimators.base import (
    SEEDS,
    Classifier,
    Folds,
    MemberEstimator,
    Regressor,
    stopping_split,
    target_matrix,
    with_ones,
)
from shaftwise.learning.estimators.sequences import sequence_layout

# Updates times the steps of a sequence: some 20 s on one core, with 128 units.
STEP_BUDGET = 40_000
# Short sequences and few rows need no more than this many updates, or passes over the rows.
MOST_UPDATES = 1500
MOST_PASSES = 200
# The gates of this many rows stay in the processor's cache.
ROWS_AT_ONCE = 256


class Lstm(MemberEstimator):
    """A linear head reads the last state through dropout. Each member is one stored dropout mask.

    Training takes `updates` batches, by default as many as `STEP_BUDGET` allows, and keeps the weights that
    did best on the first fold of `cv`.
    """

    has_members = True
    reconstructs = False
    # Windows are many, and float32 halves the time and the memory that they take.
    dtypes = (np.float64, np.float32)

    def __init__(
        self,
        units: int = 128,
        dropout: float = 0.2,
        members: int = 30,
        updates: int | None = None,
        batch_size: int = 32,
        learning_rate: float = 0.005,
        feature_names: Sequence[str] | None = None,
        cv: Folds = 7,
        random_state: int | None = None,
    ) -> None:
        self.units = units
        self.dropout = dropout
        self.members = members
        self.updates = updates
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.feature_names = feature_names
        self.cv = cv
        self.random_state = random_state

    def require_extra(self) -> None:
        """Raise an error that says what to install, if JAX, Equinox or Optax is missing."""
        for module in ("jax", "equinox", "optax"):
            import_extra(module, "deep", "An LSTM")

    def _fit(self, rows: Floats, target: Any) -> None:
        self.require_extra()
        from shaftwise.learning.estimators.recurrent import Schedule, train

        if not 0 <= self.dropout < 1:
            raise ValueError(f"dropout must be at least 0 and less than 1, but is {self.dropout}.")
        random = check_random_state(self.random_state)
        self.layout_ = sequence_layout(self.feature_names, rows.shape[1])
        passes = MOST_PASSES * -(-len(rows) // self.batch_size)
        updates = self.updates or max(1, min(STEP_BUDGET // len(self.layout_), MOST_UPDATES, passes))
        plan = Schedule(
            self.units,
            is_classifier(self),
            self.reconstructs,
            self.dropout,
            updates,
            self.batch_size,
            self.learning_rate,
        )
        sequences = rows.astype(np.float32, copy=False)[:, self.layout_]
        wanted = target_matrix(self, target).astype(np.float32)
        training = train(plan, sequences, wanted, stopping_split(self, target), random.randint(SEEDS))
        self.cell_, head = training.weights.cell(), training.weights.head_weights()
        masks = (random.random_sample((self.members, self.units)) >= self.dropout) / (1 - self.dropout)
        self.heads_ = with_ones(masks)[:, :, None] * head
        self.charts_, self.diagnostics_ = training.charts, training.diagnostics

    def _members(self, rows: Floats) -> Floats:
        blocks = np.split(rows[:, self.layout_], range(ROWS_AT_ONCE, len(rows), ROWS_AT_ONCE))
        states = np.concatenate([self.cell_.last_state(block) for block in blocks], dtype=np.float64)
        scores = with_ones(states) @ self.heads_
        return softmax(scores, axis=-1) if is_classifier(self) else scores


class LstmClassifier(Classifier, Lstm):
    """An LSTM that names a label."""


class LstmRegressor(Regressor, Lstm):
    """An LSTM that predicts a number."""


class LstmAutoencoder(Regressor, Lstm):
    """A second LSTM must rebuild the sequence from the last state, the code. Both errors are minimised together."""

    reconstructs = True
