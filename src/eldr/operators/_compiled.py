"""Kernels that the operators' inner loops share."""

from eldr.numerics.arrays import Array
from eldr.numerics.jit import jit


@jit
def scale_draw(draw: Array) -> Array:
    """Map a result of `draw_uint16` to (0, 1)."""
    return (draw + 0.5) / 65536


@jit
def clip_scalar(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@jit
def compute_column_means(X: Array) -> Array:
    total = X[0].copy()
    for i in range(1, X.shape[0]):
        for j in range(X.shape[1]):
            total[j] += X[i, j]
    for j in range(X.shape[1]):
        total[j] /= X.shape[0]
    return total
