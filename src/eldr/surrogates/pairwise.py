"""ELDR trained on explicit pairs as in the paper's Algorithm 1: for Fig. 4, and as an oracle."""

import numpy as np

from eldr.numerics.arrays import Array
from eldr.surrogates.eldr import ELDR
from eldr.surrogates.hidden_layer import HiddenLayer

_BLOCK = 4096  # pairs at a time: the full H reaches 1 GB at N = 500, L = 1000


class PairwiseELDR(ELDR):
    """The same model as `ELDR`, at a cost of O(N^2 L^2)."""

    def _solve_weights(self, layer: HiddenLayer, X: Array, y: Array) -> Array:
        hidden, (first, second) = layer(X), np.triu_indices(len(y), 1)
        ridge = (len(first) if self.loss == "mean" else 1) / self.C
        gram, moment = ridge * np.eye(hidden.shape[1]), np.zeros(hidden.shape[1])
        for start in range(0, len(first), _BLOCK):
            i, j = first[start : start + _BLOCK], second[start : start + _BLOCK]
            H = hidden[i] - hidden[j]
            T = (y[j] > y[i]).astype(float) - (y[j] < y[i])
            gram += H.T @ H
            moment += T @ H
        return np.linalg.solve(gram, moment)  # Eq. (5)
