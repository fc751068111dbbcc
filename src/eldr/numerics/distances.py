"""Squared distances as one product: `augment_points(X) @ create_centre_matrix(C)`."""

import numpy as np
from numpy.typing import DTypeLike

from eldr.numerics.arrays import Array


def augment_points(
    X: Array, origin: Array, scale: Array | float, dtype: DTypeLike = float
) -> Array:
    """Return the rows [z, |z|^2, 1] of z = (x - origin) * scale."""
    Z = X - origin
    Z *= scale
    augmented = np.empty((len(Z), Z.shape[1] + 2), dtype)
    augmented[:, :-2] = Z
    augmented[:, -2] = np.vecdot(Z, Z)
    augmented[:, -1] = 1
    return augmented


def create_centre_matrix(centres: Array) -> Array:
    """Return the columns [-2c, 1, |c|^2]. Cancellation grows with the distance from the origin."""
    rows = np.empty((len(centres), centres.shape[1] + 2), centres.dtype)
    np.multiply(centres, -2, out=rows[:, :-2])
    rows[:, -2] = 1
    rows[:, -1] = np.vecdot(centres, centres)
    return rows.T


def compute_squared_distances(augmented: Array, matrix: Array) -> Array:
    """Return the squared distance of each augmented point (row) to each centre (column)."""
    squares = augmented @ matrix
    return np.abs(squares, out=squares)  # rounding can leave a zero slightly negative


def compute_mutual_squared_distances(augmented: Array) -> Array:
    """Return the squared distances between augmented points, with an exactly zero diagonal."""
    squares = compute_squared_distances(augmented, create_centre_matrix(augmented[:, :-2]))
    np.fill_diagonal(squares, 0)
    return squares
