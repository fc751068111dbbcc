"""Uniform random search."""

import numpy as np

from eldr.numerics.arrays import Array
from eldr.protocols import RUN_FEATURES, Evaluate

TITLE = "Random search"
SUPPORTS = RUN_FEATURES  # the driver rounds the points and selects the best feasible one


def run(evaluate: Evaluate, bounds: Array, rng: np.random.Generator, settings: None) -> None:
    if evaluate.start is not None:
        evaluate(evaluate.start)
    while True:
        evaluate(rng.uniform(bounds[:, 0], bounds[:, 1]))
