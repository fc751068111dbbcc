"""One global step: expected improvement over the whole cube, on a stationary model."""

import math

import numpy as np

from eldr.algorithms.lark.constraints import build_constraint_models
from eldr.algorithms.lark.dataset import Dataset
from eldr.algorithms.lark.state import State
from eldr.algorithms.lark.subproblem import Subproblem
from eldr.numerics.arrays import Array

_CANDIDATE_COUNT, _REFINED_COUNT, _PROJECTED_COUNT = 200, 3, 6
_EXPLORATION = 1.8
_NEGLIGIBLE_GAIN, _SPACE_FILLING_RATE = 1e-5, 0.05
_DISTANT_COUNT, _MAX_VISITED_COUNT = 30, 1000
_RADIUS = 0.3  # of a candidate's refinement, in the model's unit length
_MIN_GAIN = 0.04  # as a fraction of the latent values' spread


def propose_global_step(
    data: Dataset, state: State, pending: Array, rng: np.random.Generator
) -> Array:
    """Screen random candidates, climb through discrete neighbours, and refine the best."""
    centre, encoding = state.main.incumbent, data.encoding
    model = data.fit_model(centre, 0.0, state.global_parameters)
    constraints = build_constraint_models(data, state, centre, radius=None, margin=0.0)
    problem = Subproblem(
        data, centre, model, constraints, pending, _EXPLORATION, _RADIUS * model.unit_length
    )
    spread = float(np.median(model.latent) - model.latent[0])
    is_restricted = bool(data.G.shape[1]) and (model.is_flat or data.violations[centre] > 0)
    if data.violations[centre] == 0:
        # Small gains near the incumbent are left to the local search.
        margin = _MIN_GAIN * spread
        problem.acquisition = problem.acquisition._replace(
            threshold=problem.acquisition.threshold - margin
        )
    best_rows = np.append(centre, model.keys[data.violations[model.keys] == 0][:4])
    candidates = _sample_candidates(data, data.archive.X[best_rows], rng)
    if len(encoding.continuous) < candidates.shape[1]:
        for _ in range(3):
            best = candidates[
                problem.compute_losses(candidates).argsort(kind="stable")[:_REFINED_COUNT]
            ]
            relaxed = data.archive.snap(
                problem.optimise(best[0], encoding.ordered, recentre=True)[0]
            )
            candidates = np.vstack(
                [best, relaxed, problem.list_neighbours(relaxed, rng, categories=True)]
            )
    x, loss = problem.select_candidate(candidates, _REFINED_COUNT)
    is_negligible = loss > -math.log(_NEGLIGIBLE_GAIN * spread + 1e-300)
    if loss == np.inf or (
        (is_negligible or rng.random() < _SPACE_FILLING_RATE) and not is_restricted
    ):
        return select_distant_point(data, pending, rng)
    return x


def select_distant_point(data: Dataset, pending: Array, rng: np.random.Generator) -> Array:
    """Return the random point furthest from all others, which tests an overconfident model.

    Points with fewer failures among their three nearest neighbours come first.
    """
    candidates = data.archive.snap(rng.random((_DISTANT_COUNT, pending.shape[1])))
    visited = np.vstack([data.points[-_MAX_VISITED_COUNT:], data.encoding.encode(pending)])
    encoded = data.encoding.encode(candidates)
    squares = np.vecdot(visited, visited) - 2 * encoded @ visited.T
    has_failed = np.append(np.isinf(data.violations[-_MAX_VISITED_COUNT:]), np.zeros(len(pending)))
    failure_counts = has_failed[squares.argsort(axis=1, kind="stable")[:, :3]].sum(axis=1)
    distances = squares.min(axis=1) + np.vecdot(encoded, encoded)
    return candidates[np.lexsort((-distances, failure_counts))[0]]


def _sample_candidates(data: Dataset, parents: Array, rng: np.random.Generator) -> Array:
    """Return uniform points, and copies of `parents` with some variables resampled or moved."""
    shape = _CANDIDATE_COUNT, parents.shape[1]
    uniform = rng.random(shape)
    chosen = parents[rng.integers(len(parents), size=shape[0]) * (rng.random(shape[0]) < 0.6)]
    fractions = rng.random((shape[0], 1))
    if (known := data.archive.known_constraints) is not None:
        projected = [x for u in uniform[:_PROJECTED_COUNT] if (x := known.project(u)) is not None]
        targets = np.vstack([*projected, parents])
        mixed = chosen + fractions * (targets[rng.integers(len(targets), size=shape[0])] - chosen)
        return data.archive.snap(mixed)
    is_changed = rng.random(shape) < fractions**2
    is_changed[np.arange(shape[0]), rng.integers(shape[1], size=shape[0])] = True
    moved = chosen + (uniform - chosen) * np.minimum(rng.uniform(0.1, 2, (shape[0], 1)), 1)
    moved[:, data.encoding.categorical] = uniform[:, data.encoding.categorical]
    is_uniform = np.arange(shape[0])[:, None] % 3 == 0
    return data.archive.snap(np.where(is_uniform, uniform, np.where(is_changed, moved, chosen)))
