"""Validation of the arrays that users pass to a surrogate."""

import numpy as np
from numpy.typing import ArrayLike

from eldr.numerics.arrays import Array


def validate_points(X: ArrayLike, name: str = "X", dim: int | None = None) -> Array:
    """Return `X` as a finite matrix, of `dim` columns if given, or raise ValueError."""
    points = np.asarray(X, dtype=float)
    if points.ndim != 2 or points.shape[1] == 0:
        raise ValueError(f"{name} must be a matrix with one point a row, not shape {points.shape}")
    if dim is not None and points.shape[1] != dim:
        raise ValueError(f"{name} has {points.shape[1]} columns, but the model was fitted on {dim}")
    if not np.isfinite(points).all():
        row = np.flatnonzero(~np.isfinite(points).all(axis=1))[0]
        raise ValueError(f"row {row} of {name} contains NaN or infinity")
    return points


def validate_training_data(
    X: ArrayLike, y: ArrayLike, *, finite: bool = False
) -> tuple[Array, Array]:
    """Return `X` and `y` as arrays, or raise ValueError. `finite` also refuses infinite `y`."""
    points, values = validate_points(X), np.asarray(y, dtype=float)
    if values.shape != (len(points),):
        raise ValueError(
            f"y must contain one value for each of {len(points)} points: {values.shape}"
        )
    if len(points) < 2:
        raise ValueError(f"fitting needs at least 2 points, not {len(points)}")
    invalid_indices = np.flatnonzero(~np.isfinite(values) if finite else np.isnan(values))
    if len(invalid_indices):
        raise ValueError(
            f"y[{invalid_indices[0]}] is {values[invalid_indices[0]]}; remove that point"
        )
    return points, values
