"""The kernels before and after the matrix product that scores a population."""

import math

import numpy as np

from eldr.numerics.arrays import Array
from eldr.numerics.jit import jit

_EXP2_TAYLOR = tuple(np.float32(math.log(2) ** k / math.factorial(k)) for k in range(7, -1, -1))


@jit(fastmath=True)
def augment_points_like(sample: Array, X: Array, origin: Array, scale: Array) -> Array:
    """Compute `augment_points` in one pass, in the precision of `sample`."""
    n, d = X.shape
    augmented = np.empty((n, d + 2), sample.dtype)
    for i in range(n):
        square = 0.0
        for j in range(d):
            z = (X[i, j] - origin[j]) * scale[j]
            augmented[i, j] = z
            square += z * z
        augmented[i, d], augmented[i, d + 1] = square, 1
    return augmented


@jit(fastmath=True)
def compute_cubic_differences(
    augmented: Array, increments: Array, radii: Array, weights: Array, slope: Array
) -> Array:
    """Compute slope.z + sum of w (r^3 - c^3), from `increments` r^2 - c^2 and `radii` c > 0."""
    sums = np.empty(len(increments))
    for i in range(len(increments)):
        total = weights[0] - weights[0]  # a zero of the weights' precision
        for k in range(len(weights)):
            c = radii[k]
            r = np.sqrt(abs(c * c + increments[i, k]))
            total += weights[k] * increments[i, k] * (r + c * c / (r + c))
        for j in range(len(slope)):
            total += slope[j] * augmented[i, j]
        sums[i] = total
    return sums


@jit  # no fastmath: an overflowed score must count as imprecise
def find_imprecise_rows(
    augmented: Array, scores: Array, error_coefficients: Array, spread: float
) -> Array:
    """Find the rows whose error bound, a cubic in |z|, reaches `spread` + |score|."""
    is_imprecise = np.empty(len(scores), np.bool_)
    for i in range(len(scores)):
        z = np.sqrt(augmented[i, -2])
        error = z * (
            error_coefficients[0] + z * (error_coefficients[1] + z * error_coefficients[2])
        )
        is_imprecise[i] = not error < spread + abs(scores[i]) < np.inf
    return np.flatnonzero(is_imprecise)


@jit(fastmath={"contract"})
def _exp_single(x: np.float32) -> np.float32:
    """Compute exp(x), for x <= 0, to a relative error of 1e-7 (1 + |x|); at least 2^-125."""
    exponent = x * np.float32(1 / math.log(2))
    exponent = exponent if exponent > np.float32(-125) else np.float32(-125)
    integer_part, power = np.rint(exponent), np.float32(0)
    for coefficient in _EXP2_TAYLOR:
        power = power * (exponent - integer_part) + coefficient
    bits = np.float32(power).view(np.int32) + np.int32(np.int32(integer_part) << 23)
    return np.int32(bits).view(np.float32)


@jit(fastmath={"contract"})
def exponentiate_single(values: Array) -> None:
    """Apply `np.exp` in place to a vector of non-positive single-precision `values`, faster."""
    for i in range(len(values)):
        values[i] = _exp_single(values[i])


@jit(fastmath={"reassoc", "contract"})
def sum_neurons(
    projections: Array, squares: Array, last_rows: Array, weights: Array, is_gaussian: bool
) -> Array:
    """Compute the weighted sum of a Gaussian or multiquadric layer in single precision.

    A neuron's argument is its entry of `projections`, plus the product of [|z|^2, 1] and its column
    of the (2, L) `last_rows`. `squares` contains |z|^2.
    """
    sums, factors, offsets = np.empty(len(projections)), last_rows[0], last_rows[1]
    for i in range(len(projections)):
        total, square, row = np.float32(0), np.float32(squares[i]), projections[i]
        if is_gaussian:
            for k in range(len(weights)):
                total += weights[k] * _exp_single(row[k] + square * factors[k] + offsets[k])
        else:
            for k in range(len(weights)):
                total += weights[k] * np.sqrt(abs(row[k] + square + offsets[k]))
        sums[i] = total
    return sums
