"""An LSTM cell's weights, and its forward pass in NumPy."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Singles = NDArray[np.float32]


class Cell(NamedTuple):
    """The last axis holds the input, forget, candidate and output gates, in that order."""

    inputs: Singles
    recurrent: Singles
    biases: Singles

    def last_state(self, sequences: NDArray[np.floating]) -> NDArray[np.floating]:
        """From `[rows, steps, variables]` to `[rows, units]`."""
        # sigmoid(x) = (1 + tanh(x / 2)) / 2, so one fast tanh serves all four gates.
        halves = np.repeat(np.array([0.5, 0.5, 1, 0.5], dtype=np.float32), len(self.recurrent))
        weights, biases = np.vstack([self.inputs, self.recurrent]) * halves, self.biases * halves
        state = memory = np.zeros((len(sequences), len(self.recurrent)), dtype=sequences.dtype)
        for values in sequences.swapaxes(0, 1):
            gates = np.tanh(np.hstack([values, state]) @ weights + biases) * halves + (1 - halves)
            let_in, keep, candidate, let_out = np.split(gates, 4, axis=1)
            memory = keep * memory + let_in * candidate
            state = let_out * np.tanh(memory)
        return state
