"""lq-CMA-ES (Hansen, 2019), from pycma: CMA-ES with a linear or quadratic surrogate."""

import numpy as np

from eldr.algorithms._external import StepSettings as Settings
from eldr.algorithms._external import UnitCube
from eldr.algorithms._pycma import cma, create_options
from eldr.numerics.arrays import Array
from eldr.protocols import Evaluate, Feature

TITLE = "lq-CMA-ES"
SUPPORTS = frozenset({Feature.X0})
REQUIRES = ("cma",)


def run(evaluate: Evaluate, bounds: Array, rng: np.random.Generator, settings: Settings) -> None:
    f = UnitCube(evaluate, bounds, rng, settings)
    f(f.start)  # pycma only samples around it
    cma.fmin_lq_surr2(f, f.start, settings.first_step, create_options(len(bounds), rng))
