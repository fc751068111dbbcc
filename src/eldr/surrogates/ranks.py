"""Ranks and their correlation, without the import time of scipy.stats."""

import numpy as np

from eldr.numerics.arrays import Array


def count_net_wins(y: Array) -> Array:
    """Count each value's wins less its losses, which is N + 1 - 2 (average rank)."""
    ordered = np.sort(y)
    return len(y) - ordered.searchsorted(y, "right") - ordered.searchsorted(y, "left")


def _compute_pair_signs(values: Array) -> Array:
    above = values[:, None] > values
    return (above.view(np.int8) - above.T.view(np.int8)).ravel().astype(float)


def kendall_tau(a: Array, b: Array) -> float:
    """Kendall's tau-b of two short samples; NaN where either is constant."""
    first, second = _compute_pair_signs(a), _compute_pair_signs(b)
    norm = np.sqrt((first @ first) * (second @ second))
    return float(first @ second / norm) if norm else np.nan
