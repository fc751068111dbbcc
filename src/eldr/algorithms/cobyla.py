"""COBYLA (Powell, 1994), from SciPy: a trust-region method on linear models."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import NonlinearConstraint, minimize

from eldr.algorithms._external import UnitCube
from eldr.algorithms._local import LocalSettings, sample_radius
from eldr.algorithms._scaling import compute_spread_exponent
from eldr.algorithms._settings import NonNegative
from eldr.numerics.arrays import Array
from eldr.protocols import Evaluate, Feature

TITLE = "COBYLA"
SUPPORTS = frozenset({Feature.X0, Feature.CONSTRAINTS})
REQUIRES = ("scipy",)


@dataclass(frozen=True)
class Settings(LocalSettings):
    # COBYLA approaches an active constraint from outside. This fraction of the constraint's spread
    # is added to it, so that the iterates become feasible before they converge.
    constraint_margin: NonNegative = 1e-4


def run(evaluate: Evaluate, bounds: Array, rng: np.random.Generator, settings: Settings) -> None:
    f, radius = UnitCube(evaluate, bounds, rng, settings), sample_radius(settings, rng)
    # The variables are offsets towards the centre, so that the first simplex is inside the box.
    signs = np.where(f.start > 0.5, -1.0, 1.0)
    limits = np.sort([signs * -f.start, signs * (1 - f.start)], axis=0).T

    def evaluate_offset(offset: Array) -> Array:
        return f.evaluate_outputs((f.start + signs * offset).clip(0, 1))  # COBYLA may leave the box

    best = np.zeros(len(bounds))
    outputs = [evaluate_offset(best)]
    for step in radius * np.eye(len(bounds)):  # COBYLA's own first points, for the scales
        outputs.append(evaluate_offset(best + step))
        if outputs[-1][0] < evaluate_offset(best)[0]:
            best = best + step
    shifts = -np.array([compute_spread_exponent(column) for column in np.transpose(outputs)])

    def evaluate_scaled(offset: Array) -> Array:
        with np.errstate(over="ignore"):  # COBYLA clips infinite values
            return np.ldexp(evaluate_offset(offset), shifts)

    constraint = NonlinearConstraint(
        lambda offset: evaluate_scaled(offset)[1:], -np.inf, -settings.constraint_margin
    )
    minimize(
        lambda offset: evaluate_scaled(offset)[0],
        np.zeros(len(bounds)),
        method="COBYLA",
        bounds=limits,
        constraints=[constraint] if len(shifts) > 1 else [],
        options={"rhobeg": radius, "tol": 1e-6 * radius, "maxiter": 500 * len(bounds)},
    )
