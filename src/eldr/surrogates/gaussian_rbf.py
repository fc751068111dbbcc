"""The Gaussian interpolant of MATLAB's `newrbe`, which SHPSO uses."""

import math

import numpy as np
from scipy.linalg import qr_multiply, solve_triangular

from eldr.numerics.arrays import Array
from eldr.numerics.distances import (
    augment_points,
    compute_mutual_squared_distances,
    create_centre_matrix,
)
from eldr.numerics.jit import jit
from eldr.surrogates._compiled_scores import augment_points_like

_TAYLOR = tuple(math.log(2) ** k / math.factorial(k) for k in range(13, -1, -1))


@jit(fastmath={"contract"})
def _exp2(exponents: Array) -> Array:
    """`np.exp2` to rounding, down to 2^-1000. NumPy's own is four times slower without AVX-512."""
    bits = np.empty(len(exponents), np.int64)
    for i in range(len(exponents)):
        exponent = max(exponents[i], -1000.0)
        integer_part, power = np.rint(exponent), 0.0
        for coefficient in _TAYLOR:
            power = power * (exponent - integer_part) + coefficient
        bits[i] = np.float64(power).view(np.int64) + (np.int64(np.int32(integer_part)) << 52)
    return bits.view(np.float64)


def compute_diameter(X: Array) -> float:
    """Return the largest distance between two rows of `X`."""
    return float(np.sqrt(compute_mutual_squared_distances(augment_points(X, X[0], 1.0)).max()))


def _solve_basic(A: Array, y: Array) -> Array:
    """Solve as MATLAB's A \\ y. The least-norm solution is another model, and measurably worse."""
    rotated, R, columns = qr_multiply(A, y, pivoting=True)
    diagonal = np.abs(np.diag(R))
    rank = np.count_nonzero(diagonal > A.shape[1] * np.finfo(float).eps * diagonal[0])
    solution = np.zeros(A.shape[1])
    solution[columns[:rank]] = solve_triangular(R[:rank, :rank], rotated[:rank])
    return solution


class GaussianRBF:
    """s(x) = constant + sum_i w_i 2^(-|x - x_i|^2 / width^2), through every training point."""

    def __init__(self, X: Array, y: Array, width: float) -> None:
        self._origin = X[0].copy()
        self._scale = np.full(X.shape[1], 1 / (width or 1.0))
        self._matrix = -create_centre_matrix((X - self._origin) * self._scale)
        solution = _solve_basic(np.column_stack([self.compute_basis(X), np.ones(len(X))]), y)
        self.weights, self.constant = solution[:-1], solution[-1]

    def compute_basis(self, X: Array) -> Array:
        """Return each Gaussian (column) at each row of `X`."""
        exponents = augment_points_like(self._origin, X, self._origin, self._scale) @ self._matrix
        return _exp2(exponents.ravel()).reshape(exponents.shape)

    def predict(self, X: Array) -> Array:
        """Return the model's value at each row of `X`."""
        return self.compute_basis(X) @ self.weights + self.constant
