"""Optuna's default sampler: the tree-structured Parzen estimator (Bergstra et al., 2011)."""

import numpy as np

from eldr.algorithms._external import StartSettings as Settings
from eldr.algorithms._optuna import optuna, run_sampler
from eldr.numerics.arrays import Array
from eldr.protocols import RUN_FEATURES, Evaluate

TITLE = "Optuna TPE"
SUPPORTS = RUN_FEATURES
REQUIRES = ("optuna",)


def run(evaluate: Evaluate, bounds: Array, rng: np.random.Generator, settings: Settings) -> None:
    sampler = optuna.samplers.TPESampler(seed=int(rng.integers(2**31)))
    run_sampler(sampler, evaluate, bounds, rng, settings)
