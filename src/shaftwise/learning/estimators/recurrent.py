"""Trains the LSTMs. Needs the extra `deep`.

No compiled function sees the number of rows or of updates, so all folds share one compilation.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax

from shaftwise.core.arrays import Floats, Integers
from shaftwise.learning.estimators.lstm_cell import Cell, Singles
from shaftwise.learning.estimators.stopping import BestEpoch, train_until_stopped
from shaftwise.learning.splits import Fold

# The updates are divided into this many epochs, after each of which the held-out rows are scored.
EPOCHS = 15
# Enough held-out rows to rank the epochs, at a small share of the cost of training.
CHECKED_ROWS = 256
# Clipping keeps the rare exploding gradient of a long sequence from undoing the training.
OPTIMISER = optax.chain(optax.clip_by_global_norm(1.0), optax.scale_by_adam())


class Schedule(NamedTuple):
    """The size of an LSTM and how it is trained: in `updates` batches, at a `learning_rate` that falls toward 0.

    `reconstructs` adds a decoder. `dropout` is the share of the last state's units that are masked.
    """

    units: int
    classifies: bool
    reconstructs: bool
    dropout: float
    updates: int
    batch_size: int
    learning_rate: float


def _new_cell(inputs: int, units: int, key: jax.Array) -> eqx.nn.LSTMCell:
    cell = eqx.nn.LSTMCell(inputs, units, key=key)
    # An open forget gate lets the first gradients reach far back. Input weights are sized by the inputs, since
    # the usual size, by the units, leaves a few variables all but unheard.
    biases = jnp.zeros(4 * units).at[units : 2 * units].set(1)
    weights = cell.weight_ih * (units / inputs) ** 0.5
    return eqx.tree_at(lambda new: (new.bias, new.weight_ih), cell, (biases, weights))


def _states(cell: eqx.nn.LSTMCell, sequence: jax.Array) -> jax.Array:
    def advance(carried: tuple[jax.Array, jax.Array], values: jax.Array) -> tuple[Any, jax.Array]:
        carried = cell(values, carried)
        return carried, carried[0]

    return jax.lax.scan(advance, (jnp.zeros(cell.hidden_size),) * 2, sequence)[1]


class Recurrent(eqx.Module):
    """An LSTM with a linear head on its last state and, for an autoencoder, a second LSTM as the decoder."""

    encoder: eqx.nn.LSTMCell
    head: eqx.nn.Linear
    decoder: tuple[eqx.nn.LSTMCell, eqx.nn.Linear] | None
    classifies: bool = eqx.field(static=True)

    def __init__(self, plan: Schedule, variables: int, outputs: int, seed: int) -> None:
        keys, units = jax.random.split(jax.random.key(seed), 4), plan.units
        self.encoder = _new_cell(variables, units, keys[0])
        self.head = eqx.nn.Linear(units, outputs, key=keys[1])
        self.decoder = None
        if plan.reconstructs:
            self.decoder = _new_cell(units, units, keys[2]), eqx.nn.Linear(units, variables, key=keys[3])
        self.classifies = plan.classifies

    def code(self, sequence: jax.Array) -> jax.Array:
        """The encoder's last state, `[units]`, after a `[steps, variables]` sequence."""
        return _states(self.encoder, sequence)[-1]

    def loss(self, sequence: jax.Array, wanted: jax.Array, mask: jax.Array) -> jax.Array:
        """The cross-entropy or the squared error for one sequence, plus the decoder's error if there is one.

        `wanted` is `[outputs]`, and the dropout `mask` is `[units]`.
        """
        code = self.code(sequence)
        scores = self.head(code * mask)
        if self.classifies:
            return optax.softmax_cross_entropy(scores, wanted)
        loss = jnp.square(scores - wanted).mean()
        if self.decoder:
            cell, readout = self.decoder
            rebuilt = jax.vmap(readout)(_states(cell, jnp.tile(code, (len(sequence), 1))))
            # Backwards, since the code remembers the last steps best.
            loss += jnp.square(rebuilt - sequence[::-1]).mean()
        return loss

    def cell(self) -> Cell:
        """The encoder's weights as NumPy arrays, which predict without JAX."""
        encoder = self.encoder
        return Cell(np.array(encoder.weight_ih).T, np.array(encoder.weight_hh).T, np.array(encoder.bias))

    def head_weights(self) -> Floats:
        """`[units + 1, outputs]`, with the biases last."""
        return np.vstack([np.array(self.head.weight).T, np.array(self.head.bias)], dtype=np.float64)


@jax.jit
def _mean_loss(network: Recurrent, sequences: jax.Array, wanted: jax.Array, masks: jax.Array) -> jax.Array:
    return jax.vmap(network.loss)(sequences, wanted, masks).mean()


@jax.jit
def _update(network: Recurrent, state: Any, batch: tuple[Any, ...], rate: float) -> tuple[Any, ...]:
    loss, gradient = jax.value_and_grad(_mean_loss)(network, *batch)
    direction, state = OPTIMISER.update(gradient, state)
    moved = jax.tree.map(lambda weights, change: weights - rate * change, network, direction)
    return moved, state, loss, optax.tree.norm(gradient)


def train(
    plan: Schedule, sequences: Singles, wanted: Singles, split: Fold, seed: int
) -> BestEpoch[Recurrent]:
    """Train an LSTM on `[rows, steps, variables]` sequences toward `wanted`, which is `[rows, outputs]`.

    `split` has the rows to train on, and the rows that choose the best epoch.
    """
    random = np.random.default_rng(seed)
    checked = np.resize(random.permutation(split[1]), CHECKED_ROWS)
    undropped = np.ones((CHECKED_ROWS, plan.units), dtype=np.float32)

    def held_out_loss(network: Recurrent) -> float:
        return float(_mean_loss(network, sequences[checked], wanted[checked], undropped))

    def batch(rows: Integers) -> tuple[Singles, ...]:
        masks = (random.random((len(rows), plan.units)) >= plan.dropout) / (1 - plan.dropout)
        return sequences[rows], wanted[rows], masks.astype(np.float32)

    def epochs(network: Recurrent) -> Iterator[tuple[Recurrent, float, float]]:
        state = OPTIMISER.init(network)
        rates = plan.learning_rate * (1 + np.cos(np.pi * np.arange(plan.updates) / plan.updates)) / 2
        # An update at rate zero measures the untrained network, which is epoch 0.
        for epoch_rates in [np.zeros(1), *np.array_split(rates, min(EPOCHS, plan.updates))]:
            measured = []
            for rate in epoch_rates.tolist():
                rows = random.choice(split[0], plan.batch_size)
                network, state, *sizes = _update(network, state, batch(rows), rate)
                measured.append(sizes)
            loss, gradient = np.mean(measured, axis=0).tolist()
            yield network, loss, gradient

    start = Recurrent(plan, sequences.shape[2], wanted.shape[1], seed)
    # The rate falls to zero by the last epoch, and the best weights often come late: no epoch is left out.
    return train_until_stopped(epochs(start), held_out_loss if len(split[1]) else None, patience=EPOCHS)
