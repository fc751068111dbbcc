"""BADS (Acerbi and Ma, 2017), from PyBADS: mesh-adaptive search with a local Gaussian process."""

import logging
import math
from functools import partial
from typing import Any

import numpy as np

from eldr.algorithms._external import StartSettings as Settings
from eldr.algorithms._external import UnitCube
from eldr.algorithms._magnitude import Objective, call_with_scaled_objective
from eldr.numerics.arrays import Array
from eldr.plugins import import_optional
from eldr.protocols import Evaluate, Feature

pybads = import_optional("pybads", extra="pybads")

TITLE = "PyBADS"
SUPPORTS = frozenset({Feature.X0})
REQUIRES = ("pybads", "gpyreg")


def run(evaluate: Evaluate, bounds: Array, rng: np.random.Generator, settings: Settings) -> None:
    f = UnitCube(evaluate, bounds, rng, settings)
    start, best_estimate = f.start, math.inf
    while True:
        result = call_with_scaled_objective(partial(_search, evaluate, start, rng), f, evaluate)
        if result.func_count > 1 and result.fval < best_estimate:
            best_estimate, answer = result.fval, bounds[:, 0] + result.x * np.ptp(bounds, axis=1)
            evaluate.recommend(int(np.linalg.norm(evaluate.X - answer, axis=1).argmin()))
        start = rng.random(len(bounds))


def _search(evaluate: Evaluate, start: Array, rng: np.random.Generator, f: Objective) -> Any:
    """Run PyBADS once. It moves `start` onto its mesh, and receives the value at `start` for it."""
    # Under noise the last evaluation is withheld: it would end the run before PyBADS answers.
    budget = evaluate.budget - len(evaluate.y) - evaluate.noisy
    known_values = [f(start)]
    options = {
        "display": "off",
        "show_tips": False,
        "max_fun_evals": max(budget, 1),
        "uncertainty_handling": evaluate.noisy,
        "noise_final_samples": 0,  # they refine the estimate of the value, not the answer
        "random_seed": rng,
    }
    # The constructor calls logging.basicConfig, which has no effect while the root has a handler.
    logging.root.addHandler(handler := logging.NullHandler())
    try:
        optimiser = pybads.BADS(
            lambda u: known_values.pop() if known_values else f(u),
            start,
            0,
            1,
            0,
            1,
            options=options,
        )
    finally:
        logging.root.removeHandler(handler)
    return optimiser.optimize()
