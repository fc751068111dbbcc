"""CA-LLSO (Wei et al., 2021): a level-based swarm, guided by a classifier of the levels."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from eldr.algorithms._repeats import RepeatGuard
from eldr.algorithms._scaling import rescale_extremes
from eldr.algorithms._settings import Count, NonNegative, Size, ValidatedSettings
from eldr.numerics.arrays import Array
from eldr.numerics.distances import augment_points, compute_squared_distances, create_centre_matrix
from eldr.operators.level_learning import (
    LEVELS,
    move_towards_exemplars,
    select_exemplars_by_label,
    select_exemplars_by_rank,
)
from eldr.operators.sampling import sample_latin_hypercube
from eldr.protocols import Evaluate, Feature
from eldr.surrogates.boosting import BoostedTrees

TITLE = "CA-LLSO"
SUPPORTS = frozenset({Feature.RANKS_ONLY})


@dataclass(frozen=True)
class Settings(ValidatedSettings):
    level_size: Size | None = None  # 25 below d = 50, else 50
    phi: NonNegative = 0.4
    stages: Count = 100
    max_passes: Count = 1000
    patience: Count = 10


def get_initial_design_size(dim: int, settings: Settings) -> int:
    """Return the number of evaluations before the first model."""
    return LEVELS * (settings.level_size or (25 if dim < 50 else 50))


@rescale_extremes(values=False)
def run(evaluate: Evaluate, bounds: Array, rng: np.random.Generator, settings: Settings) -> None:
    d = len(bounds)
    level_size = get_initial_design_size(d, settings) // LEVELS
    levels = np.arange(LEVELS).repeat(level_size)
    evaluate(sample_latin_hypercube(len(levels), bounds, rng, "centre"))
    velocities = np.zeros((evaluate.budget + 1, d))
    guard = RepeatGuard(evaluate, bounds, rng, settings.patience)
    while True:
        parents = np.argsort(evaluate.y, kind="stable")[: len(levels)]
        X, V = evaluate.X[parents], velocities[parents]
        classifier = BoostedTrees(settings.stages, rng).fit(X, levels)
        _move_to_top_level(X, V, classifier.predict, bounds, rng, settings)
        for child in level_size + _select_infill_points(X[level_size:], X[:level_size], rng):
            if guard.is_new(X[child]):
                velocities[len(evaluate.y)] = V[child]
                evaluate(X[child])
        guard.end_round()


def _move_to_top_level(
    X: Array,
    V: Array,
    classify: Callable[[Array], Array],
    bounds: Array,
    rng: np.random.Generator,
    settings: Settings,
) -> None:
    """Move the lower three levels, in place, until the classifier puts them all in the first."""
    labels = np.zeros(len(X), dtype=int)
    movers, first, second = select_exemplars_by_rank(len(X) // LEVELS, rng)
    for _ in range(settings.max_passes):
        X[movers], V[movers] = move_towards_exemplars(
            X[movers], V[movers], X[first], X[second], settings.phi, bounds, rng
        )
        labels[movers] = classify(X[movers])
        if not labels.any():
            return
        movers, first, second = select_exemplars_by_label(labels, rng)


def _select_infill_points(pool: Array, top_level: Array, rng: np.random.Generator) -> Array:
    """Select the three members whose furthest top-level parent is nearest, and a random other."""
    origin = top_level[0]
    centres = create_centre_matrix(top_level - origin)
    furthest = compute_squared_distances(augment_points(pool, origin, 1.0), centres).max(axis=1)
    order = np.argsort(furthest, kind="stable")
    return np.append(order[:3], rng.choice(order[3:]))
