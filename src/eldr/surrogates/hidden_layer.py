"""The random, untrained hidden layer of an extreme learning machine."""

import copy
from typing import Any

import numpy as np

from eldr.numerics.arrays import Array
from eldr.numerics.distances import augment_points, compute_squared_distances, create_centre_matrix

ACTIVATIONS = ("sigmoid", "gaussian", "multiquadric")


class HiddenLayer:
    """Scales each variable from its range over `X` to [-1, 1], then applies `size` neurons."""

    def __init__(
        self,
        activation: str,
        size: int,
        X: Array,
        rng: np.random.Generator,
        dtype: Any = np.float64,
    ) -> None:
        self.activation = activation
        low, high = X.min(axis=0), X.max(axis=0)
        self.origin = (low + high) / 2
        self.scale = np.divide(2, high - low, out=np.zeros_like(low), where=high - low > 1e-300)
        self.W = rng.random((size, X.shape[1]), dtype=dtype)
        self.W *= 2
        self.W -= 1
        self.b = rng.random(size, dtype=dtype)
        self.matrix = self._create_affine_matrix()

    def _create_affine_matrix(self) -> Array:
        """Return the matrix that maps augmented points to the argument of the nonlinearity."""
        if self.activation == "sigmoid":
            return np.vstack([self.W.T, np.zeros_like(self.b), self.b])
        matrix = create_centre_matrix(self.W)
        if self.activation == "gaussian":
            matrix *= -self.b
        else:
            matrix[-1] += self.b**2
        return matrix

    def __call__(self, X: Array) -> Array:
        return self.activate(augment_points(X, self.origin, self.scale, self.W.dtype))

    def activate(self, augmented: Array) -> Array:
        """Return each neuron's output (column) for each augmented point."""
        if self.activation == "multiquadric":  # sqrt(|x - w|^2 + b^2)
            H = compute_squared_distances(augmented, self.matrix)
            return np.sqrt(H, out=H)
        H = augmented @ self.matrix
        if self.activation == "gaussian":  # exp(-b |x - w|^2)
            return np.exp(H, out=H)
        return 0.5 + 0.5 * np.tanh(0.5 * H)  # 1 / (1 + exp(-(w.x + b))), free of overflow

    def select_neurons(self, neurons: Array) -> HiddenLayer:
        """Return a layer that has only the `neurons` with these indices."""
        layer = copy.copy(self)
        layer.W, layer.b, layer.matrix = self.W[neurons], self.b[neurons], self.matrix.T[neurons].T
        return layer
