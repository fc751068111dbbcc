"""L-BFGS-B (Byrd, Lu, Nocedal and Zhu, 1995), from SciPy, on forward differences."""

import math

import numpy as np
from scipy.optimize import minimize

from eldr.algorithms._external import UnitCube
from eldr.algorithms._local import LocalSettings as Settings
from eldr.algorithms._local import sample_radius
from eldr.numerics.arrays import Array
from eldr.protocols import Evaluate, Feature

TITLE = "L-BFGS-B"
SUPPORTS = frozenset({Feature.X0})
REQUIRES = ("scipy",)

_DIFFERENCE_STEP = 1e-8  # SciPy's default


def _compute_value_and_gradient(f: UnitCube, u: Array) -> tuple[float, Array]:
    value = f.evaluate_outputs(u)[0]
    steps = np.where(u + _DIFFERENCE_STEP > 1, -_DIFFERENCE_STEP, _DIFFERENCE_STEP)
    neighbours = np.array([f.evaluate_outputs(point)[0] for point in u + np.diag(steps)])
    return value, (neighbours - value) / steps


def run(evaluate: Evaluate, bounds: Array, rng: np.random.Generator, settings: Settings) -> None:
    f = UnitCube(evaluate, bounds, rng, settings)
    # In a box the first step is the whole gradient, so the objective is scaled to set its length.
    scale = math.hypot(*_compute_value_and_gradient(f, f.start)[1]) / sample_radius(settings, rng)
    if not 0 < scale < math.inf:
        return

    def evaluate_scaled(u: Array) -> tuple[float, Array]:
        value, gradient = _compute_value_and_gradient(f, u)
        return value / scale, gradient / scale

    options = {"ftol": 1e-12, "gtol": 1e-8}
    minimize(
        evaluate_scaled, f.start, method="L-BFGS-B", jac=True, bounds=f.bounds, options=options
    )
