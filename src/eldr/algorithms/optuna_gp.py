"""Optuna's GP sampler: log expected improvement on a Matérn 5/2 Gaussian process."""

import warnings

import numpy as np

from eldr.algorithms._external import StartSettings as Settings
from eldr.algorithms._optuna import optuna, run_sampler
from eldr.numerics.arrays import Array
from eldr.plugins import import_optional
from eldr.protocols import RUN_FEATURES, Evaluate, Feature

import_optional("torch", extra="optuna-gp")  # Optuna would import it after ten evaluations

TITLE = "Optuna GP"
SUPPORTS = RUN_FEATURES - {Feature.RANKS_ONLY}
REQUIRES = ("optuna", "torch")


def run(evaluate: Evaluate, bounds: Array, rng: np.random.Generator, settings: Settings) -> None:
    with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
        sampler = optuna.samplers.GPSampler(
            seed=int(rng.integers(2**31)), deterministic_objective=not evaluate.noisy
        )
    run_sampler(sampler, evaluate, bounds, rng, settings)
