"""The operators of the level-based learning swarm. Level 0 is the best of four.

`select_exemplars_*` return three rows of indices: the particles to move, and their two exemplars.
"""

import numpy as np

from eldr.numerics.arrays import Array

LEVELS = 4


def move_towards_exemplars(
    X: Array,
    V: Array,
    first: Array,
    second: Array,
    phi: float,
    bounds: Array,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """Return the new positions, clipped to `bounds`, and velocities. `phi` weights `second`."""
    r = rng.random((3, *X.shape))
    V = r[0] * V + r[1] * (first - X) + phi * r[2] * (second - X)
    return np.clip(X + V, bounds[:, 0], bounds[:, 1]), V


def _sample_members(group: Array, count: int, rng: np.random.Generator) -> Array:
    return group[(rng.random(count) * len(group)).astype(int)]


def _sample_distinct_pairs(group: Array, count: int, rng: np.random.Generator) -> Array:
    """Return a (2, `count`) array whose columns are two different members of `group`."""
    first, step = (rng.random((2, count)) * [[len(group)], [len(group) - 1]]).astype(int)
    return group[[first, (first + 1 + step) % len(group)]]


def select_exemplars_by_rank(size: int, rng: np.random.Generator) -> Array:
    """Select exemplars for parents sorted best first into levels of `size`."""
    members = np.arange(size)
    in_levels = _sample_members(members, 4 * size, rng).reshape(2, 2, size)
    for_second = np.sort(_sample_distinct_pairs(members, size, rng), axis=0)
    for_third = in_levels[0] + [[0], [size]]
    for_fourth = in_levels[1] + size * np.sort(
        _sample_distinct_pairs(np.arange(3), size, rng), axis=0
    )
    return np.vstack(
        [np.arange(size, LEVELS * size), np.hstack([for_second, for_third, for_fourth])]
    )


def select_exemplars_by_label(labels: Array, rng: np.random.Generator) -> Array:
    """Select exemplars by a classifier's `labels`, at least two of which must be 0."""
    top, second, third, fourth = (np.flatnonzero(labels == level) for level in range(LEVELS))
    chosen = [np.vstack([second, _sample_distinct_pairs(top, len(second), rng)])]
    if len(third):
        exemplars = [
            _sample_members(group, len(third), rng)
            for group in (top, second if len(second) else top)
        ]
        chosen.append(np.vstack([third, *exemplars]))
    if len(fourth):
        chosen.append(np.vstack([fourth, _sample_cross_level_pairs(labels, len(fourth), rng)]))
    return np.hstack(chosen)


def _sample_cross_level_pairs(labels: Array, count: int, rng: np.random.Generator) -> Array:
    """Sample pairs of different labels, the better first, or both of the worst eligible label."""
    eligible = np.flatnonzero(labels < LEVELS - 1)
    pairs, worst = _sample_distinct_pairs(eligible, count, rng), labels[eligible].max()
    for level in range(worst):
        same_level = np.flatnonzero((labels[pairs] == level).all(axis=0))
        pairs[1, same_level] = _sample_members(
            eligible[labels[eligible] != level], len(same_level), rng
        )
    return np.where(labels[pairs[0]] <= labels[pairs[1]], pairs, pairs[::-1])
