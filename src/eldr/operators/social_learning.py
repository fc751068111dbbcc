"""The step of the social learning particle swarm, SL-PSO (Cheng and Jin, 2015)."""

import numpy as np

from eldr.numerics.arrays import Array
from eldr.numerics.jit import jit
from eldr.operators._compiled import clip_scalar, compute_column_means, scale_draw
from eldr.operators.draws import draw_uint16


def run_social_learning_step(
    X: Array, V: Array, scores: Array, bounds: Array, rng: np.random.Generator, social: float = 0.0
) -> tuple[Array, Array]:
    """Move every particle but the best towards a better one, sampled for each coordinate.

    Parameters
    ----------
    X, V, scores
        The (n, d) positions and velocities, and the (n,) scores, lower being better.
    bounds, rng
        A (d, 2) array of low and high, to which positions are clipped, and the generator.
    social
        The weight of the attraction to the swarm's mean.

    Returns
    -------
    The new positions and velocities, ordered from the worst score to the best.
    """
    order = np.argsort(-scores, kind="stable")
    draws = draw_uint16(rng, 4 if social else 3, *X.shape)
    low, high = np.ascontiguousarray(bounds.T)
    return _move_particles(X[order], V, order, draws, social, low, high)


@jit
def _move_particles(
    X: Array, V: Array, order: Array, draws: Array, social: float, low: Array, high: Array
) -> tuple[Array, Array]:
    n, d = X.shape
    positions, velocities = np.empty((n, d)), np.empty((n, d))
    mean, teachers = compute_column_means(X if social else X[:1]), np.empty(d)
    for i in range(n - 1):
        better_count, old_velocity = np.uint64(n - 1 - i), V[order[i]]
        better = X[i + 1 :].ravel()
        for j in range(d):
            teacher = draws[0, i, j] * better_count >> np.uint64(16)
            teachers[j] = better[teacher * np.uint64(d) + np.uint64(j)]
        for j in range(d):
            inertia = scale_draw(draws[1, i, j]) * old_velocity[j]
            velocities[i, j] = inertia + scale_draw(draws[2, i, j]) * (teachers[j] - X[i, j])
        if social:
            for j in range(d):
                velocities[i, j] += scale_draw(draws[3, i, j]) * (mean[j] - X[i, j]) * social
        for j in range(d):
            positions[i, j] = clip_scalar(X[i, j] + velocities[i, j], low[j], high[j])
    for j in range(d):
        positions[n - 1, j], velocities[n - 1, j] = X[n - 1, j], V[order[n - 1], j]
    return positions, velocities
