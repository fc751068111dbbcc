"""SAHO (Pan, Liu, Chu and Lai, 2021): DE and TLBO alternate on a local model, a cubic RBF."""

from dataclasses import dataclass

import numpy as np

from eldr.algorithms import _hybrid
from eldr.algorithms._surrogate import create_fit_function
from eldr.numerics.arrays import Array
from eldr.protocols import Evaluate, Feature

TITLE = "SAHO"
SUPPORTS = frozenset({Feature.RANKS_ONLY})  # if the surrogate does

get_initial_design_size = _hybrid.get_initial_design_size


@dataclass(frozen=True)
class Settings(_hybrid.HybridSettings):
    pass


def run(evaluate: Evaluate, bounds: Array, rng: np.random.Generator, settings: Settings) -> None:
    fit = create_fit_function(settings, len(bounds), rng)
    _hybrid.run_hybrid_search(evaluate, bounds, rng, settings, fit)
