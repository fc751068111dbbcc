"""The cubic radial basis function interpolant with a linear tail."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.lapack import dgetrf, dgetrs

from eldr.numerics.arrays import Array
from eldr.numerics.distances import (
    augment_points,
    compute_mutual_squared_distances,
    compute_squared_distances,
    create_centre_matrix,
)
from eldr.surrogates._checks import validate_training_data

TITLE = "RBF"

_MAX_BORDER = 48  # points added between two factorisations


def _cube_distances(squares: Array) -> Array:
    squares *= np.sqrt(squares)
    return squares


class _System:
    """The interpolation equations, factorised once and then bordered by each new point.

    The unknowns are the first points' weights, the tail's, and the later points' weights.
    """

    def __init__(self, X: Array, y: Array) -> None:
        # Centring on the best point preserves precision where a search converges.
        self.origin, self.offset = X[y.argmin()], y.min()
        self.scale = 1 / (np.abs(X - self.origin).max() or 1.0)
        self.size = n = len(X)
        augmented = augment_points(X, self.origin, self.scale)
        tail = np.delete(augmented, -2, axis=1)
        A = np.zeros((n + tail.shape[1],) * 2)
        A[:n, :n] = _cube_distances(compute_mutual_squared_distances(augmented))
        A[:n, n:], A[n:, :n] = tail, tail.T
        constant = n + np.flatnonzero(~tail.any(axis=0))
        A[constant, constant] = 1  # a variable that never varies gets no slope
        target = np.concatenate([y - self.offset, np.zeros(tail.shape[1])])
        self.lu, self.pivots, singular = dgetrf(A.T)
        self.base_solution = self._solve(target)
        self.is_regular = (
            not singular
            and n >= tail.shape[1] - len(constant)
            and np.isfinite(self.base_solution).all()
        )
        if not self.is_regular:
            self.base_solution = np.linalg.lstsq(A, target)[0]
        self.border_size = 0
        self.solved_border = np.empty((_MAX_BORDER, len(A)))
        self.schur = np.empty((_MAX_BORDER, _MAX_BORDER))
        self.residuals = np.empty(_MAX_BORDER)

    def _solve(self, target: Array) -> Array:
        return dgetrs(self.lu, self.pivots, target)[0]

    def add_point(self, X: Array, value: float) -> bool:
        """Add the last row of `X`, or return False if a new factorisation is required."""
        k, offsets = self.border_size, X - X[-1]
        if k == _MAX_BORDER or not self.is_regular:
            return False
        kernel = _cube_distances(np.vecdot(offsets, offsets) * self.scale**2)
        border = np.concatenate([kernel[: self.size], (X[-1] - self.origin) * self.scale, [1]])
        self.solved_border[k] = self._solve(border)
        column = kernel[self.size :] - self.solved_border[: k + 1] @ border
        self.schur[k, : k + 1] = self.schur[: k + 1, k] = column
        self.residuals[k] = value - self.offset - border @ self.base_solution
        self.border_size += 1
        return bool(column[-1] > 0)  # true in exact arithmetic

    def compute_coefficients(self) -> tuple[Array, Array, float]:
        """Return the weights, slope and constant. Raises LinAlgError on a singular border."""
        k = self.border_size
        border_weights = np.linalg.solve(self.schur[:k, :k], self.residuals[:k])
        base_weights = self.base_solution - border_weights @ self.solved_border[:k]
        weights = np.concatenate([base_weights[: self.size], border_weights])
        return weights, base_weights[self.size : -1], base_weights[-1] + self.offset


class CubicRBF:
    """s(x) = sum_i w_i |x - x_i|^3 + slope.x + constant, through every training point.

    Where the equations are singular, as with fewer than d + 1 points, the weights are the
    least-squares ones of least norm.
    """

    def __init__(self) -> None:
        self._system: _System | None = None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Interpolate `y` at the rows of `X`, in O(N^3)."""
        points, values = validate_training_data(X, y, finite=True)
        self._system = _System(points, values)
        self._set_coefficients(self._system, points, values)
        return self

    def extend(self, X: Array, y: Array) -> Self:
        """`fit`, in O(N^2) a new point, for data that begin with those of the last fit."""
        system = self._system
        if system is None:
            return self.fit(X, y)
        new = range(system.size + system.border_size, len(X))
        if not all(system.add_point(X[: i + 1], y[i]) for i in new):
            return self.fit(X, y)
        try:
            if new:
                self._set_coefficients(system, X, y)
        except np.linalg.LinAlgError:
            return self.fit(X, y)
        return self

    def _set_coefficients(self, system: _System, X: Array, y: Array) -> None:
        """Express the model in z = (x - origin) * scale, about the best point."""
        self.weights, self.slope, constant = system.compute_coefficients()
        self.origin, self.scale = X[y.argmin()].copy(), system.scale
        self.constant = constant + self.slope @ (self.origin - system.origin) * self.scale
        self.centres = X - self.origin
        self.centres *= self.scale
        self._squared_radii = np.vecdot(self.centres, self.centres)

    def predict(self, X: ArrayLike) -> Array:
        """Return the model's value at each row of `X`."""
        augmented = augment_points(np.atleast_2d(X), self.origin, self.scale)
        kernel = _cube_distances(
            compute_squared_distances(augmented, create_centre_matrix(self.centres))
        )
        return kernel @ self.weights + augmented[:, :-2] @ self.slope + self.constant

    def predict_with_gradient(self, x: Array) -> tuple[float, Array]:
        """Return the model's value and gradient at the point `x`."""
        z = (x - self.origin) * self.scale
        squares = np.abs(self._squared_radii - self.centres @ (2 * z) + z @ z)
        weighted_distances = self.weights * np.sqrt(squares)
        gradient = (
            3 * (weighted_distances.sum() * z - weighted_distances @ self.centres) + self.slope
        )
        return weighted_distances @ squares + self.slope @ z + self.constant, gradient * self.scale


def make(dim: int, rng: np.random.Generator) -> CubicRBF:
    """Return the surrogate `rbf`."""
    return CubicRBF()
