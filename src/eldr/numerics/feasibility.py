"""The feasibility order: the smaller total violation is better, and then the smaller value."""

import numpy as np
from numpy.typing import ArrayLike

from eldr.numerics.arrays import Array


def compute_violation(constraints: ArrayLike) -> Array:
    """Sum the positive entries along the last axis. The sum is 0 at a feasible point."""
    return np.maximum(constraints, 0).sum(axis=-1)


def argsort_by_feasibility(values: Array, constraints: Array) -> Array:
    """Return the row indices, best first, of (n,) `values` and (n, m) `constraints`.

    The sort is stable, and NaN sorts last within each of the two keys.
    """
    return np.lexsort((values, compute_violation(constraints)))
