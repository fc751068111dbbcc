"""Scores from a cubic RBF at twice the speed of `CubicRBF.predict`, for searches on it.

A score is the model's value less its value at the best training point. The large, cancelling
terms of far training points cancel in that difference, so single precision usually suffices.
"""

from collections.abc import Callable

import numpy as np

from eldr.numerics.arrays import Array
from eldr.numerics.distances import create_centre_matrix
from eldr.surrogates._compiled_scores import (
    augment_points_like,
    compute_cubic_differences,
    find_imprecise_rows,
)
from eldr.surrogates.rbf import CubicRBF

_MARGIN = 1e3  # the minimum ratio of the score differences to the rounding error


class _Scorer:
    def __init__(self, model: CubicRBF, radii: Array, dtype: type) -> None:
        self.matrix = create_centre_matrix(model.centres.astype(dtype, copy=False))
        self.matrix[-1] = 0  # leaves r^2 - c^2
        self.radii: Array = np.maximum(radii, 1e-30).astype(dtype)
        self.weights: Array = model.weights.astype(dtype)
        self.slope: Array = model.slope.astype(dtype)
        self.origin, self.scale = model.origin, np.full(len(model.origin), model.scale)

    def augment_points(self, X: Array) -> Array:
        return augment_points_like(self.weights, X, self.origin, self.scale)

    def score_augmented(self, augmented: Array) -> Array:
        return compute_cubic_differences(
            augmented, augmented @ self.matrix, self.radii, self.weights, self.slope
        )

    def __call__(self, X: Array) -> Array:
        return self.score_augmented(self.augment_points(X))


def create_rbf_scorer(model: CubicRBF, y: Array, mixed_precision: bool) -> Callable[[Array], Array]:
    """Return a scoring function; with `mixed_precision`, double precision only where needed."""
    radii = np.sqrt(np.vecdot(model.centres, model.centres))
    double = _Scorer(model, radii, np.float64)
    best = np.argsort(y)[:10]
    best_radius, spread = radii[best].max(), float(np.ptp(y[best]))
    # At a distance z from the best point, a term is at most w (3 c^2 z + 3 c z^2 + z^3).
    with np.errstate(over="ignore"):  # an infinite bound selects double precision
        terms = model.weights * [3 * radii**2, 3 * radii, np.ones_like(radii)]
        error_coefficients = _MARGIN * np.finfo(np.float32).eps * np.linalg.norm(terms, axis=1)
    in_range = best_radius > 1e-9 and spread > 1e-20 and error_coefficients[-1] < 1e20
    if not (
        mixed_precision
        and in_range
        and error_coefficients @ best_radius ** np.arange(1, 4) < spread
    ):
        return double
    single = _Scorer(model, radii, np.float32)

    def score(X: Array) -> Array:
        augmented = single.augment_points(X)
        scores = single.score_augmented(augmented)
        imprecise_rows = find_imprecise_rows(augmented, scores, error_coefficients, spread)
        if len(imprecise_rows):
            scores[imprecise_rows] = double(X[imprecise_rows])
        return scores

    return score
