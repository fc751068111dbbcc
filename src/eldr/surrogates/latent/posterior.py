"""The fitted model at one point: its mean and variance, and their gradients."""

from typing import NamedTuple

import numpy as np

from eldr.numerics.arrays import Array
from eldr.numerics.jit import jit
from eldr.surrogates.latent.kernel import (
    ADDITIVE,
    compute_rational,
    fill_features,
    jit_reduction,
    sum_additive_terms,
    sum_radial_terms,
)


class Posterior(NamedTuple):
    """The latent function less its value at the origin."""

    whiten: Array  # takes an offset to z
    axis_scales: Array  # takes an offset to u
    Z: Array
    U: Array
    norms: Array  # |z|^2
    features: Array  # the points' monomials, times their variances
    feature_variances: Array
    factors: Array
    groups: Array
    weights: tuple
    rate: float
    additive_rate: float
    origin_covariance: Array
    cholesky: Array  # lower, of the gaps' covariance
    coefficients: Array  # of the points, in the mean
    variance: float  # multiplies the covariance


# Plain loops, because BLAS calls on vectors this short cost more than they compute.
@jit_reduction
def dot(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@jit
def add_scaled(target: Array, factor: float, vector: Array) -> None:
    for j in range(len(target)):
        target[j] += factor * vector[j]


@jit
def matvec(A: Array, x: Array) -> Array:
    product = np.empty(len(A))
    for i in range(len(A)):
        product[i] = dot(A[i], x)
    return product


@jit
def _solve_gaps(L: Array, k: Array, h: Array) -> None:
    """Write D' (L L')^-1 D k to `h`, where D takes successive differences."""
    for i in range(len(L)):
        h[i] = (k[i + 1] - k[i] - dot(h[:i], L[i])) / L[i, i]
    for i in range(len(L) - 1, -1, -1):
        h[i] /= L[i, i]
        add_scaled(h[:i], -h[i], L[i])
    for i in range(len(L), 0, -1):
        h[i] = h[i - 1] - h[i]
    h[0] = -h[0]


@jit
def predict(model: Posterior, offset: Array, gradients: Array) -> tuple[float, float]:
    """Return the mean and the standard deviation at `offset`.

    Their gradients are written to the two rows of `gradients`, unless it has no rows. If it has
    one row, only the mean and its gradient are computed.
    """
    n, d, w, rate = len(model.Z), len(offset), model.weights, model.additive_rate
    z, u, own = matvec(model.whiten, offset), np.zeros(d + 1), np.zeros(model.features.shape[1])
    for j in range(d):
        u[j] = offset[j] * model.axis_scales[j]
    u[d] = 1.0
    fill_features(u, model.factors, model.groups, own)
    norm, dots, k = dot(z, z), matvec(model.Z, z), matvec(model.features, own)
    by_dot, by_norm, solved = np.empty(n), np.empty(n), np.zeros(n)
    for i in range(n):
        radial, by_dot[i], by_norm[i] = sum_radial_terms(
            dots[i], norm, model.norms[i], model.rate, w
        )
        additive = w[ADDITIVE] * sum_additive_terms(model.U[i], u, rate)
        k[i] += radial + additive - model.origin_covariance[i]
    at_self = sum_radial_terms(norm, norm, norm, model.rate, w)
    at_origin = sum_radial_terms(0.0, norm, 0.0, model.rate, w)
    prior = at_self[0] - 2 * at_origin[0]
    for j in range(d):
        prior -= 2 * w[ADDITIVE] * compute_rational(rate * u[j] ** 2)[0]
    for p in range(len(own)):
        prior += model.feature_variances[p] * own[p] ** 2
        own[p] *= model.feature_variances[p]
    if len(gradients) != 1:
        _solve_gaps(model.cholesky, k, solved)
    variance = max(prior - dot(solved, k), 1e-13 * prior + 1e-100)
    deviation = (variance * model.variance) ** 0.5

    # Row 0 differentiates coefficients.k, and row 1 solved.k - prior / 2.
    for row in range(len(gradients)):
        by_k = solved if row else model.coefficients
        by_z, by_u, by_feature = np.zeros(d), np.zeros(d + 1), np.zeros(len(own))
        for i in range(n):
            add_scaled(by_z, by_k[i] * by_dot[i], model.Z[i])
            add_scaled(by_feature, by_k[i], model.features[i])
            for j in range(d if rate else 0):
                step = u[j] - model.U[i, j]
                by_u[j] += by_k[i] * step * compute_rational(rate * step * step)[1]
        prior_by_norm = at_self[1] + 2 * at_self[2] - 2 * at_origin[2]
        add_scaled(by_z, 2 * dot(by_k, by_norm) - row * prior_by_norm, z)
        add_scaled(by_feature, -1.0 * row, own)
        for j in range(d):
            by_u[j] += row * u[j] * compute_rational(rate * u[j] ** 2)[1]
            by_u[j] *= 2 * rate * w[ADDITIVE]
        for p in range(len(model.groups)):
            a, b, c = model.factors[p, 0], model.factors[p, 1], model.factors[p, 2]
            weight = by_feature[p] + by_feature[len(model.groups) + model.groups[p]]
            by_u[a] += weight * u[b] * u[c]
            by_u[b] += weight * u[a] * u[c]
            by_u[c] += weight * u[a] * u[b]
        scale = -deviation / variance if row else 1.0
        for j in range(d):
            gradients[row, j] = scale * by_u[j] * model.axis_scales[j]
        for j in range(d):
            add_scaled(gradients[row], scale * by_z[j], model.whiten[j])
    return dot(model.coefficients, k), deviation


@jit
def predict_batch(model: Posterior, offsets: Array, gradients: Array) -> Array:
    """Return the (2, n) means and standard deviations. `gradients` is (n, 0 to 2, d)."""
    moments = np.empty((2, len(offsets)))
    for i in range(len(offsets)):
        moments[0, i], moments[1, i] = predict(model, offsets[i], gradients[i])
    return moments


def predict_moments(model: Posterior, offsets: Array) -> Array:
    """Return the (2, n) means and standard deviations at (n, d) `offsets`."""
    no_gradients = np.empty((len(offsets), 0, offsets.shape[1]))
    return predict_batch(model, np.ascontiguousarray(offsets), no_gradients)
