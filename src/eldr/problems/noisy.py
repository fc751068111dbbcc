"""Problems with Gaussian noise, additive or in the logarithm of the value."""

import dataclasses
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from eldr.numerics.arrays import Array
from eldr.problems import basins, sparse
from eldr.problems._fixed import FixedProblem
from eldr.problems._problem import Problem

_RELATIVE_DEVIATION = 0.2
_HARTMANN_3_RATES = np.array([[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]])
_HARTMANN_3_CENTRES = 1e-4 * np.array(
    [[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]]
)


def trid(*x: Array) -> Array:
    z = np.array(x)
    return ((z - 1) ** 2).sum(axis=0) - (z[1:] * z[:-1]).sum(axis=0)


def levy(*x: Array) -> Array:
    w = (np.array(x) + 3) / 4
    middle = (w[:-1] - 1) ** 2 * (1 + 10 * np.sin(np.pi * w[:-1] + 1) ** 2)
    last = (w[-1] - 1) ** 2 * (1 + np.sin(2 * np.pi * w[-1]) ** 2)
    return np.sin(np.pi * w[0]) ** 2 + middle.sum(axis=0) + last


def _apply_relative_noise(values: Array, rng: np.random.Generator) -> Array:
    return values * rng.lognormal(0, _RELATIVE_DEVIATION, len(values))


def _create_noisy(make: Callable[..., Problem], noise: Any, dim: int, instance: int) -> Problem:
    problem = make(dim, instance)
    character = "multiplicative noise" if callable(noise) else f"noise of deviation {noise:g}"
    return dataclasses.replace(
        problem, title=f"Noisy {problem.title}", character=character, noise=noise
    )


_hartmann_3 = partial(basins.hartmann, _HARTMANN_3_RATES, _HARTMANN_3_CENTRES)
_HARTMANN_3 = FixedProblem("Hartmann 3", _hartmann_3, [(0, 1)] * 3, -3.86277978733, "")
_TRID = FixedProblem("Trid", trid, [(-36, 36)] * 6, -50.0, "")
_LEVY = FixedProblem("Levy", levy, [(-10, 10)] * 10, 0.0, "")

# Each entry is the noise-free problem's `make`, the dimension and `Problem.noise`.
_DEFINITIONS: dict[str, tuple[Callable[..., Problem], int, Any]] = {
    "noisy-muller-brown": (basins.PROBLEMS["muller-brown"], 2, 5.0),
    "noisy-hartmann-3": (_HARTMANN_3.create_problem, 3, 0.2),
    "noisy-styblinski-tang": (basins.PROBLEMS["styblinski-tang"], 4, 2.0),
    "noisy-trid": (_TRID.create_problem, 6, 5.0),
    "noisy-powell-singular": (sparse.PROBLEMS["powell-singular"], 8, _apply_relative_noise),
    "noisy-levy": (_LEVY.create_problem, 10, 1.0),
    "noisy-dixon-price": (sparse.PROBLEMS["dixon-price"], 12, _apply_relative_noise),
    "noisy-broyden-tridiagonal": (sparse.PROBLEMS["broyden-tridiagonal"], 20, 1.0),
}
PROBLEMS = {
    name: partial(_create_noisy, make, noise) for name, (make, _, noise) in _DEFINITIONS.items()
}
FIXED_DIM = {name: dim for name, (_, dim, _) in _DEFINITIONS.items()}
SUITES = {"noisy": list(PROBLEMS)}
