"""Projected L-BFGS on the acquisition function."""

import math

import numpy as np

from eldr.algorithms.lark.acquisition import Acquisition, compute_loss
from eldr.numerics.arrays import Array
from eldr.numerics.jit import jit
from eldr.surrogates.latent.posterior import dot, matvec

_ITERATIONS = 25
_TOLERANCE = 1e-3  # in the loss


@jit
def _add_masked(target: Array, factor: float, vector: Array, mask: Array) -> None:
    for j in range(len(target)):
        target[j] = (target[j] + factor * vector[j]) * mask[j]


@jit
def _apply_inverse_hessian(
    gradient: Array, free: Array, steps: Array, changes: Array, metric: Array, scale: float
) -> Array:
    """The two-loop recursion of L-BFGS on the free variables, starting from `scale * metric`."""
    q, coefficients = np.zeros(len(gradient)), np.empty(len(steps))
    _add_masked(q, 1.0, gradient, free)
    for i in range(len(steps) - 1, -1, -1):
        coefficients[i] = dot(steps[i], q) / dot(steps[i], changes[i])
        _add_masked(q, -coefficients[i], changes[i], free)
    r = np.zeros(len(gradient))
    _add_masked(r, scale, matvec(metric, q), free)
    for i in range(len(steps)):
        _add_masked(
            r, coefficients[i] - dot(changes[i], r) / dot(steps[i], changes[i]), steps[i], free
        )
    return r


@jit
def minimize_acquisition(
    acquisition: Acquisition, start: Array, low: Array, high: Array, metric: Array
) -> tuple[Array, float]:
    """Return a local minimum of `compute_loss` in a box, and its loss, by projected L-BFGS.

    SciPy's L-BFGS-B cannot be preconditioned by a full `metric`, the inverse of the objective's,
    which is what lets a dozen iterations do.
    """
    d, x = len(start), start
    steps, changes, free = np.empty((_ITERATIONS, d)), np.empty((_ITERATIONS, d)), np.empty(d)
    (value, gradient), pair_count, scale = compute_loss(acquisition, x), 0, 0.0
    for iteration in range(_ITERATIONS):
        for j in range(d):
            free[j] = x[j] > low[j] if gradient[j] > 0 else x[j] < high[j]
        if scale == 0:  # the first move is half as long as the step so far, or the radius
            z = matvec(acquisition.model.whiten, x)
            steepest = _apply_inverse_hessian(gradient, free, steps[:0], changes[:0], metric, 1.0)
            scale = 0.5 * math.sqrt(
                min(dot(z, z), acquisition.radius**2) / (dot(steepest, gradient) + 1e-200)
            )
        direction = _apply_inverse_hessian(
            gradient, free, steps[:pair_count], changes[:pair_count], metric, scale
        )
        trial, trial_value, trial_gradient, length = np.empty(d), value, gradient, 4.0
        while length > 1e-3 and not trial_value < value:
            length /= 4
            for j in range(d):
                trial[j] = min(max(x[j] - length * direction[j], low[j]), high[j])
            trial_value, trial_gradient = compute_loss(acquisition, trial)
        if not trial_value < value:
            if pair_count == 0:
                break
            pair_count, scale = 0, 0.0
            continue
        for j in range(d):
            steps[pair_count, j], changes[pair_count, j] = (
                trial[j] - x[j],
                (trial_gradient[j] - gradient[j]) * free[j],
            )
        curvature = dot(steps[pair_count], changes[pair_count])
        if curvature > 0:
            scale = curvature / dot(changes[pair_count], matvec(metric, changes[pair_count]))
            pair_count += 1
        else:
            scale *= 3
        converged = value - trial_value < _TOLERANCE and length == 1 and iteration > 3
        x, value, gradient = trial, trial_value, trial_gradient
        if converged:
            break
    return x, value
