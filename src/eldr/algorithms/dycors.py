"""DYCORS (Regis and Shoemaker, 2013), from soogo: coordinate perturbations on a cubic RBF."""

import math
from typing import Any

import numpy as np

from eldr.algorithms._external import StartSettings as Settings
from eldr.algorithms._external import UnitCube
from eldr.numerics.arrays import Array
from eldr.numerics.distances import augment_points, compute_squared_distances, create_centre_matrix
from eldr.operators.sampling import sample_latin_hypercube
from eldr.plugins import import_optional
from eldr.protocols import Evaluate, Feature

soogo = import_optional("soogo", extra="dycors")

TITLE = "DYCORS"
SUPPORTS = frozenset({Feature.X0})
REQUIRES = ("soogo",)


class ScheduledPerturbation(soogo.acquisition.CoordinatePerturbation):  # type: ignore[name-defined]
    """soogo's acquisition for DYCORS, with the published schedule and faster distances.

    soogo 2.1.0 uses the dimension in place of the budget in the schedule, and so perturbs every
    coordinate after d iterations.
    """

    def __init__(self, dim: int, iteration_count: int, rng: np.random.Generator) -> None:
        super().__init__(
            pool_size=min(100 * dim, 5000),
            weightpattern=(0.3, 0.5, 0.8, 0.95),
            sigma=soogo.acquisition.BoundedParameter(0.2, 0.2 / 2**6, 0.2),
            seed=int(rng.integers(2**31)),
        )
        self._iteration, self._iteration_count = 0, iteration_count

    def generate_candidates(self, bounds: Any, mu: Array, iindex: tuple[int, ...] = ()) -> Array:
        """Perturb each coordinate of `mu` with a probability that falls to 0 over the run."""
        self._iteration += 1
        decay = 1 - math.log(self._iteration) / math.log(max(self._iteration_count, 2))
        return soogo.sampling.dds_sample(
            self.pool_size,
            bounds,
            probability=min(20 / len(bounds), 1) * decay,
            mu=mu,
            sigma_ref=self.sigma.value,
            seed=self.rng,
        )

    def choose_candidates(self, model: Any, bounds: Any, candidates: Array, *_: Any) -> Array:
        """Select one candidate as soogo does, with one matrix product for its two `cdist` calls."""
        origin = candidates.mean(axis=0)
        centres = create_centre_matrix(model.X - origin)
        distances = np.sqrt(
            compute_squared_distances(augment_points(candidates, origin, 1.0), centres)
        )
        weights, tail = np.split(model._coef, [len(model.X)])
        values = model.rbf(distances) @ weights
        values += model.polynomial_tail(candidates) @ tail[: model.polynomial_tail_size()]
        weight = self.weightpattern[(self._iteration - 1) % len(self.weightpattern)]
        select = soogo.acquisition.utils.select_weighted_candidates
        return select(candidates, distances, values, 1, self.tol(bounds), [weight])[0]


def get_initial_design_size(dim: int, settings: Settings) -> int:
    """Return the number of evaluations before the first model, the start included."""
    return 2 * dim + 2


def run(evaluate: Evaluate, bounds: Array, rng: np.random.Generator, settings: Settings) -> None:
    f, dim = UnitCube(evaluate, bounds, rng, settings), len(bounds)
    size = get_initial_design_size(dim, settings) - 1
    design = np.vstack([f.start, sample_latin_hypercube(size, np.array(f.bounds), rng)])
    model = soogo.RbfModel(filter=soogo.model.MedianLpfFilter())  # as in soogo's default
    model.update(design, f(design))
    remaining = evaluate.budget - len(evaluate.y)
    acquisition = ScheduledPerturbation(dim, remaining, rng)
    soogo.dycors(f, f.bounds, remaining, surrogateModel=model, acquisitionFunc=acquisition)
