"""Py-BOBYQA (Cartis, Fiala, Marteau and Roberts, 2019): Powell's BOBYQA, with modes for noise."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from eldr.algorithms._external import UnitCube
from eldr.algorithms._local import LocalSettings, sample_radius
from eldr.algorithms._magnitude import call_with_scaled_objective
from eldr.numerics.arrays import Array
from eldr.plugins import import_optional
from eldr.protocols import Evaluate, Feature

pybobyqa = import_optional("pybobyqa", extra="py-bobyqa")

TITLE = "Py-BOBYQA"
SUPPORTS = frozenset({Feature.X0})
REQUIRES = ("Py-BOBYQA",)

_MAX_RADIUS = 0.5  # it refuses a radius above half of a range


@dataclass(frozen=True)
class Settings(LocalSettings):
    seek_global_minimum: bool = False  # its own restarts, with a growing radius


def run(evaluate: Evaluate, bounds: Array, rng: np.random.Generator, settings: Settings) -> None:
    f, dim = UnitCube(evaluate, bounds, rng, settings), len(bounds)
    radius = min(sample_radius(settings, rng), _MAX_RADIUS)
    # Under noise its default is a full quadratic, whose points alone may exceed the budget.
    full_count = (dim + 1) * (dim + 2) // 2
    is_full = evaluate.noisy and full_count <= evaluate.budget / 3
    point_count = full_count if is_full else 2 * dim + 1
    solve = partial(
        pybobyqa.solve,
        x0=f.start,
        bounds=(np.zeros(dim), np.ones(dim)),
        npt=point_count,
        rhobeg=radius,
        rhoend=1e-7 * radius,
        maxfun=evaluate.budget + point_count,
        objfun_has_noise=evaluate.noisy,
        seek_global_minimum=settings.seek_global_minimum,
        do_logging=False,
    )
    call_with_scaled_objective(solve, f, evaluate)
