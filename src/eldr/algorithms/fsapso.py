"""FSAPSO (Li, Shen, Cai, Gao and Wang, 2020): a swarm with three kinds of infill point."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import fmin_l_bfgs_b

from eldr.algorithms._scaling import rescale_extremes
from eldr.algorithms._settings import NonNegative, Positive, Size, ValidatedSettings
from eldr.numerics.arrays import Array
from eldr.numerics.distances import augment_points, compute_squared_distances, create_centre_matrix
from eldr.operators.particles import Swarm
from eldr.operators.sampling import sample_latin_hypercube
from eldr.protocols import Evaluate, Feature
from eldr.surrogates.rbf import CubicRBF

TITLE = "FSAPSO"
SUPPORTS: frozenset[Feature] = frozenset()


@dataclass(frozen=True)
class Settings(ValidatedSettings):
    population: Size | None = None  # 20 below d = 100, else 40
    pull: Positive = 1.491
    first_inertia: NonNegative = 0.729
    last_inertia: NonNegative = 0.2
    speed_limit: Positive = 0.1  # as a fraction of each range
    spacing: NonNegative = 1e-6  # times sqrt(d), the minimum distance to evaluated points


def _get_swarm_size(dim: int, settings: Settings) -> int:
    return settings.population or (20 if dim < 100 else 40)


def get_initial_design_size(dim: int, settings: Settings) -> int:
    """Return the number of evaluations before the first model."""
    return max(dim, _get_swarm_size(dim, settings))


@rescale_extremes(values=True)
def run(evaluate: Evaluate, bounds: Array, rng: np.random.Generator, settings: Settings) -> None:
    d, (low, high) = len(bounds), bounds.T
    size = _get_swarm_size(d, settings)
    spacing = np.sqrt(d) * min(settings.spacing, 5e-5 * (high - low).min())
    evaluate(
        sample_latin_hypercube(
            get_initial_design_size(d, settings), bounds, rng, "edges", candidate_count=5
        )
    )
    best = np.argsort(evaluate.y, kind="stable")[:size]
    V = 0.25 * sample_latin_hypercube(size, bounds, rng, "edges", candidate_count=5)
    swarm, model = Swarm(evaluate.X[best], evaluate.y[best], V), CubicRBF()
    inertia = settings.first_inertia

    def get_global_best() -> Array:
        return evaluate.X[evaluate.y.argmin()]

    def is_separated(x: Array) -> bool:
        offsets = evaluate.X - x
        return np.vecdot(offsets, offsets).min() > spacing**2

    def evaluate_particle(i: int) -> None:
        swarm.update_personal_best(i, swarm.X[i], evaluate(swarm.X[i]))

    while True:
        best_value = evaluate.y.min()
        x = _minimize_model(model.extend(evaluate.X, evaluate.y), get_global_best(), swarm.X)
        if is_separated(x):
            evaluate(x)
        swarm.move(
            get_global_best(), inertia, settings.pull, settings.speed_limit * (high - low), rng
        )
        swarm.X = np.clip(swarm.X, low, high)
        best_predicted = int(model.extend(evaluate.X, evaluate.y).predict(swarm.X).argmin())
        if is_separated(swarm.X[best_predicted]):
            evaluate_particle(best_predicted)
        if evaluate.y.min() == best_value:
            evaluate_particle(int(compute_uncertainty(swarm.X, evaluate.X, evaluate.y).argmax()))
        budget_fraction = len(evaluate.y) / evaluate.budget
        inertia = settings.first_inertia + budget_fraction * (
            settings.last_inertia - settings.first_inertia
        )


def _minimize_model(model: CubicRBF, start: Array, positions: Array) -> Array:
    """Return the model's minimum in the particles' bounding box."""
    low, high = positions.min(axis=0), positions.max(axis=0)
    x, _, _ = fmin_l_bfgs_b(
        model.predict_with_gradient,
        np.clip(start, low, high),
        bounds=np.column_stack([low, high]).tolist(),
        maxiter=max(1, 3000 // (len(start) + 1)),
        pgtol=1e-8,
    )
    return np.clip(x, low, high)


def compute_uncertainty(positions: Array, X: Array, y: Array) -> Array:
    """Return U_i, which grows with the distances and the variance of the 3 nearest points."""
    origin = positions.mean(axis=0)
    squares = compute_squared_distances(
        augment_points(positions, origin, 1.0), create_centre_matrix(X - origin)
    )
    nearest = np.argpartition(squares, 2, axis=1)[:, :3]
    distances = np.sqrt(np.take_along_axis(squares, nearest, axis=1))
    distance_weight = 1 / (1 + np.exp(-5 * _normalize_sum(distances.min(axis=1)))) - 0.5
    return distance_weight * (
        _normalize_sum(distances.mean(axis=1)) + _normalize_sum(y[nearest].std(axis=1))
    )


def _normalize_sum(values: Array) -> Array:
    return values / (values.sum() or 1.0)
