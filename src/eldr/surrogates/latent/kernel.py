"""The covariance: a weighted sum of radial terms, an additive term, monomials and noise.

Points are offsets from an origin, in two metrics: z in the learnt one, and u in its diagonal
part. Only differences of the function are ever used, so a term may omit any g(x) + g(x').
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from eldr.numerics.arrays import Array
from eldr.numerics.jit import jit

# Only for loops that store nothing. One that stores picks its vector or its scalar form by the
# arrays' addresses, and with reordered sums a seed would no longer decide the run.
jit_reduction = jit(fastmath={"reassoc", "contract"})

(
    LINEAR,  # z.z'
    ISOTROPIC_QUADRATIC,  # a multiple of |z|^2
    QUADRATIC,  # any quadratic form
    CUBIC,  # a cubic spline with no gradient at the origin
    RATIONAL_QUADRATIC,
    ADDITIVE,  # a sum of rational quadratic kernels of one variable each
    NOISE,
    REMAINDER_NOISE,  # grows as a Taylor remainder does, so that distant points weigh less
    FIRST_MONOMIAL,
) = range(9)
# Each group of monomials has two weights from FIRST_MONOMIAL on: that of their independent
# coefficients, and that of a coefficient which they share.
_PRODUCT_WEIGHT = _CUBE_WEIGHT = 0.03
_MAX_PAIR_COUNT = 200
MAX_FULL_DIM = 50  # beyond it, the additive and cubic monomial terms cost too much time


class Monomials(NamedTuple):
    factors: Array  # (p, 3) indices into u; index d stands for the constant 1
    groups: Array  # (p,)
    initial_weights: Array  # two for each group


@functools.cache
def list_monomials(dim: int) -> Monomials:
    """Group the squares, the products u_i u_j by lag j - i, the cubes and neighbours' cubics."""
    i, one = np.arange(dim), np.full(dim, dim)
    groups = [((i, i, one), 0.3, 1.0)]
    for lag in range(1, min(dim, max(3, _MAX_PAIR_COUNT // dim + 1))):
        weight = _PRODUCT_WEIGHT / lag**1.5
        groups.append(((i[:-lag], i[lag:], one[lag:]), weight, weight))
    if dim <= MAX_FULL_DIM:
        groups.append(((i, i, i), _CUBE_WEIGHT, _CUBE_WEIGHT))
    if 1 < dim <= MAX_FULL_DIM:
        weight = _CUBE_WEIGHT / 10
        groups += [((i[:-1], i[1:], j), weight, weight) for j in (i[:-1], i[1:])]
    return Monomials(
        np.vstack([np.column_stack(factors) for factors, *_ in groups]),
        np.repeat(np.arange(len(groups)), [len(factors[0]) for factors, *_ in groups]),
        np.array([weights for _, *weights in groups]).ravel(),
    )


@jit
def compute_rational(t: float) -> tuple[float, float]:
    """Return (1 + t)^-2 - 1 and its derivative."""
    inverse = 1 / (1 + t)
    return -t * (2 + t) * inverse * inverse, -2 * inverse * inverse * inverse


@jit
def sum_radial_terms(
    dot: float, norm: float, other: float, rate: float, w: tuple
) -> tuple[float, float, float]:
    """Return the weighted terms up to RATIONAL_QUADRATIC, and the derivatives by `dot` and `norm`.

    `dot` is z.z', `norm` |z|^2, `other` |z'|^2 and `rate` length^-2.
    """
    square, length = abs(norm + other - 2 * dot), math.sqrt(norm)
    distance, lengths = math.sqrt(square), length + math.sqrt(other)
    rational, rational_slope = compute_rational(square * rate)
    total = w[LINEAR] * dot + w[ISOTROPIC_QUADRATIC] * norm * other + w[QUADRATIC] * dot * dot
    total += w[CUBIC] * (square * distance + 3 * dot * lengths) + w[RATIONAL_QUADRATIC] * rational
    by_square = 1.5 * w[CUBIC] * distance + w[RATIONAL_QUADRATIC] * rate * rational_slope
    by_dot = w[LINEAR] + 2 * w[QUADRATIC] * dot + 3 * w[CUBIC] * lengths
    by_norm = w[ISOTROPIC_QUADRATIC] * other + 1.5 * w[CUBIC] * dot / (length + 1e-100)
    return total, by_dot - 2 * by_square, by_norm + by_square


@jit_reduction
def sum_additive_terms(u: Array, other: Array, rate: float) -> float:
    total = 0.0
    for j in range(len(u) if rate else 0):
        total += compute_rational(rate * (u[j] - other[j]) ** 2)[0]
    return total


@jit
def add_kernel_terms(dots: Array, norms: Array, U: Array, rates: tuple, w: tuple, K: Array) -> None:
    """Add the terms up to ADDITIVE, with the weights `w`, to the (n, n) matrix `K`."""
    for i in range(len(K)):
        for j in range(len(K)):
            K[i, j] += sum_radial_terms(dots[i, j], norms[i], norms[j], rates[0], w)[0]
    for i in range(len(K) if rates[1] * w[ADDITIVE] else 0):
        for j in range(i):
            additive = w[ADDITIVE] * sum_additive_terms(U[i], U[j], rates[1])
            K[i, j] += additive
            K[j, i] += additive


@jit
def fill_features(u: Array, factors: Array, groups: Array, features: Array) -> None:
    """Write the monomials of `u`, whose last entry is 1, and add each to its group's sum."""
    for p in range(len(groups)):
        features[p] = u[factors[p, 0]] * u[factors[p, 1]] * u[factors[p, 2]]
        features[len(groups) + groups[p]] += features[p]


@jit
def fill_feature_matrix(U: Array, factors: Array, groups: Array, features: Array) -> None:
    for i in range(len(U)):
        fill_features(U[i], factors, groups, features[i])


@jit
def fill_metric_derivatives(dots: Array, rate: float, w: tuple, W: Array, B: Array) -> None:
    """Fill B so that Z'BZ is the derivative of sum(W K) / 2 by S, where z becomes exp(S) z."""
    for i in range(len(B)):
        total = 0.0
        for j in range(len(B)):
            _, by_dot, by_norm = sum_radial_terms(dots[i, j], dots[i, i], dots[j, j], rate, w)
            B[i, j] = W[i, j] * by_dot
            total += W[i, j] * by_norm
        B[i, i] += 2 * total


@jit_reduction
def sum_additive_derivatives(u: Array, rate: float, W: Array) -> float:
    """Return the derivative of sum(W K) / 2 by log(rate), for one variable's additive term."""
    total = 0.0
    for i in range(len(u) if rate else 0):
        for j in range(i):
            t = rate * (u[i] - u[j]) ** 2
            total += W[i, j] * t * compute_rational(t)[1]
    return total


def difference_covariance(K: Array) -> Array:
    """Return the covariance of the gaps between successive points."""
    rows = K[1:] - K[:-1]
    return rows[:, 1:] - rows[:, :-1]
