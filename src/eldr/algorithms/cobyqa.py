"""COBYQA (Ragonneau and Zhang), from SciPy: a trust-region method on quadratic models."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy.optimize import NonlinearConstraint, minimize

from eldr.algorithms._external import StepSettings, UnitCube
from eldr.algorithms._scaling import compute_spread_exponent
from eldr.algorithms._settings import Range
from eldr.numerics.arrays import Array
from eldr.protocols import Evaluate, Feature

TITLE = "COBYQA"
SUPPORTS = frozenset({Feature.X0, Feature.CONSTRAINTS})
REQUIRES = ("scipy",)

_FINAL_RADIUS = 1e-8
# COBYQA takes no step on a gradient below about 1e-7, so the objective's spread is scaled to 2^20.
_OBJECTIVE_EXPONENT = 20
# It approaches an active constraint from either side. This fraction of the constraint's spread is
# added to it, so that the limit point is strictly feasible.
_CONSTRAINT_MARGIN = 1e-6


@dataclass(frozen=True)
class Settings(StepSettings):
    # The first radius is log-uniform within this factor of `first_step`. A fixed one can match the
    # period of an objective, and makes all runs from one start identical.
    first_step_factor: Annotated[float, Range(1)] = 1.5


def get_initial_design_size(dim: int, settings: Settings) -> int:
    """Return the number of evaluations before the first model."""
    return 2 * dim + 1


def run(evaluate: Evaluate, bounds: Array, rng: np.random.Generator, settings: Settings) -> None:
    f = UnitCube(evaluate, bounds, rng, settings)
    if evaluate.start is not None and len(evaluate.y) == 0:
        f.evaluate_outputs(f.start)  # COBYQA moves a start that is within a radius of a bound
    radius = settings.first_step * settings.first_step_factor ** rng.uniform(-1, 1)
    options = {"initial_tr_radius": radius, "final_tr_radius": min(radius, _FINAL_RADIUS)}
    design = _list_initial_points(
        f, options | {"maxfev": get_initial_design_size(len(bounds), settings)}
    )
    outputs = np.array([f.evaluate_outputs(u) for u in design])
    shifts = -np.array([compute_spread_exponent(column) for column in outputs.T])
    shifts[0] += _OBJECTIVE_EXPONENT

    def evaluate_scaled(u: Array) -> Array:
        with np.errstate(over="ignore"):  # COBYQA clips infinite values
            return np.ldexp(f.evaluate_outputs(u), shifts)

    constraint = NonlinearConstraint(lambda u: evaluate_scaled(u)[1:], -np.inf, -_CONSTRAINT_MARGIN)
    minimize(
        lambda u: evaluate_scaled(u)[0],
        f.start,
        method="COBYQA",
        bounds=f.bounds,
        constraints=[constraint] if len(shifts) > 1 else [],
        options=options,
    )


def _list_initial_points(f: UnitCube, options: dict[str, float]) -> list[Array]:
    """Return COBYQA's first interpolation points, which do not depend on the objective."""
    points = []

    def record_point(u: Array) -> float:
        points.append(u.copy())
        return 0.0

    minimize(record_point, f.start, method="COBYQA", bounds=f.bounds, options=options)
    return points
