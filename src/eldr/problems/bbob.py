"""The 24 noiseless BBOB functions, from IOHexperimenter, less each instance's optimal value."""

from functools import partial
from typing import Any

import numpy as np

from eldr.numerics.arrays import Array
from eldr.plugins import import_optional
from eldr.problems._problem import Problem, create_cube, require_min_dim

REQUIRES = ("ioh",)
_GROUPS = {
    5: "separable",
    9: "low or moderate conditioning",
    14: "unimodal, high conditioning",
    19: "multimodal with a global structure",
    24: "multimodal with a weak global structure",
}


def _compute_errors(function: Any, X: Array) -> Array:
    return np.array([function(x) for x in X.tolist()]) - function.optimum.y


def _create_problem(number: int, dim: int, instance: int) -> Problem:
    require_min_dim(f"bbob-f{number}", dim, 2)
    function = import_optional("ioh", extra="bbob").get_problem(number, instance, dim)
    character = next(name for last, name in _GROUPS.items() if number <= last)
    title = f"BBOB f{number} {function.meta_data.name}"
    return Problem(
        partial(_compute_errors, function), create_cube(-5, 5, dim), 0.0, title, character
    )


PROBLEMS = {f"bbob-f{number}": partial(_create_problem, number) for number in range(1, 25)}
SUITES = {"bbob": list(PROBLEMS)}
