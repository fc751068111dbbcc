"""The latent gaps between neighbours in the sorted training set: from values, or from order."""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs

from eldr.numerics.arrays import Array


class Gaps(NamedTuple):
    sizes: Array
    noise: Array  # the variance of each
    cholesky: Array  # upper, of their covariance with that noise
    alpha: Array  # the covariance's inverse times the observations
    variance: float  # as a multiple of the covariance


def factorise(covariance: Array, noise: Array) -> Array:
    scale = np.abs(covariance.diagonal())
    for jitter in (1e-11 * scale, 1e-8 * scale, 1e-5 * scale, 1e-2 * scale, scale.sum() + 1e-100):
        matrix = covariance.copy()
        matrix.flat[:: len(matrix) + 1] += noise + jitter
        cholesky, failed = dpotrf(matrix.T, overwrite_a=True)
        if not failed:
            break
    return cholesky


def fit_values(latent: Array, covariance: Array) -> Gaps:
    sizes, noise = latent[1:] - latent[:-1], np.zeros(len(covariance))
    cholesky = factorise(covariance, noise)
    alpha = dpotrs(cholesky, sizes)[0]
    return Gaps(sizes, noise, cholesky, alpha, max(sizes @ alpha / len(sizes), 1e-100))


def fit_order(tied: Array, covariance: Array, guess: Array | None) -> Gaps:
    """The gaps g that maximise -g'Q^-1 g / 2 + sum(log g), and 0 between tied points.

    Each primal-dual Newton step is a regression on noisy observations of the gaps, and the last
    one's noise is how little the order says about them.
    """
    n = len(tied)
    sizes = np.sqrt(np.abs(covariance.diagonal())) / n + 1e-100 if guess is None else guess
    dual_variables = 1 / sizes  # at the optimum, Q^-1 g
    for _ in range(15 if guess is None else 3):
        noise = np.where(tied, 1e-4 * sizes.mean() ** 2, sizes / dual_variables)
        observations = np.where(tied, 0, sizes + 1 / dual_variables)
        cholesky = factorise(covariance, noise)
        alpha = dpotrs(cholesky, observations)[0]
        growth = np.array([(observations - noise * alpha) / sizes, alpha / dual_variables])
        growth[:, tied] = 1
        sizes, dual_variables = np.array([sizes, dual_variables]) * np.maximum(growth, 0.2)
        if growth.min() > 0.5:
            break
    return Gaps(np.where(tied, 0, sizes), noise, cholesky, alpha, 1.0)
