"""Initial designs."""

from typing import Literal

import numpy as np

from eldr.numerics.arrays import Array

Placement = Literal["random", "centre", "edges"]


def sample_latin_hypercube(
    n: int,
    bounds: Array,
    rng: np.random.Generator,
    placement: Placement = "random",
    candidate_count: int = 1,
) -> Array:
    """Return `n` points, one in each of the `n` strata of every variable.

    Parameters
    ----------
    n, bounds, rng
        The number of points, a (d, 2) array of low and high, and the generator.
    placement
        A point's position in its stratum; "edges" includes both bounds.
    candidate_count
        The number of designs to sample. The one with the largest minimum distance is returned.
    """
    designs = [_sample_unit_design(n, len(bounds), rng, placement) for _ in range(candidate_count)]
    design = max(designs, key=_compute_min_squared_distance) if candidate_count > 1 else designs[0]
    low, high = bounds.T
    return np.clip(low + design * (high - low), low, high)


def _sample_unit_design(n: int, dim: int, rng: np.random.Generator, placement: Placement) -> Array:
    strata = rng.permuted(np.tile(np.arange(n), (dim, 1)), axis=1).T.copy()
    if placement == "edges":
        return strata / max(n - 1, 1)
    return (strata + (0.5 if placement == "centre" else rng.random((n, dim)))) / n


def _compute_min_squared_distance(design: Array) -> float:
    norms = np.vecdot(design, design)
    squares = norms[:, None] + norms - 2 * design @ design.T
    np.fill_diagonal(squares, np.inf)
    return squares.min()
