"""The paper's five classic problems, and the same with the optimum shifted off centre."""

import zlib
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from eldr.numerics.arrays import Array
from eldr.problems import _functions
from eldr.problems._problem import Problem, create_cube, require_min_dim


class Classic(NamedTuple):
    function: Callable[[Array], Array]
    half_width: float
    character: str
    minimiser: float = 0.0
    min_dim: int = 1


CLASSICS = {
    "ellipsoid": Classic(_functions.ellipsoid, 5.12, "unimodal"),
    "rosenbrock": Classic(
        _functions.rosenbrock, 2.048, "narrow curved valley", minimiser=1.0, min_dim=2
    ),
    "ackley": Classic(_functions.ackley, 32.768, "multimodal"),
    "griewank": Classic(_functions.griewank, 600.0, "multimodal"),
    "rastrigin": Classic(_functions.rastrigin, 5.12, "multimodal"),
}


def _create_centred(name: str, dim: int, instance: int) -> Problem:
    function, half_width, character, _, min_dim = CLASSICS[name]
    require_min_dim(name, dim, min_dim)
    return Problem(
        function, create_cube(-half_width, half_width, dim), 0.0, name.title(), character
    )


def _compute_shifted(classic: Classic, location: Array, X: Array) -> Array:
    return classic.function(X - location + classic.minimiser)


def _create_shifted(
    name: str, dim: int, instance: int, *, fraction_on_bound: float = 0.0
) -> Problem:
    classic = CLASSICS[name]
    require_min_dim(name, dim, classic.min_dim)
    rng = np.random.default_rng([zlib.crc32(name.encode()), dim, instance])
    location = rng.uniform(-0.8, 0.8, dim)
    on_bound = rng.permutation(dim)[: int(np.ceil(fraction_on_bound * dim))]
    location[on_bound] = np.sign(location[on_bound])
    return Problem(
        partial(_compute_shifted, classic, location * classic.half_width),
        create_cube(-classic.half_width, classic.half_width, dim),
        0.0,
        f"{name.title()} on a bound" if fraction_on_bound else f"Shifted {name.title()}",
        classic.character,
    )


_VARIANTS: dict[str, Callable[[str, int, int], Problem]] = {
    "": _create_centred,
    "shifted-": _create_shifted,
    "bound-": partial(_create_shifted, fraction_on_bound=0.3),
}
PROBLEMS = {
    prefix + name: partial(make, name) for prefix, make in _VARIANTS.items() for name in CLASSICS
}
SUITES = {prefix: [f"{prefix}-{name}" for name in CLASSICS] for prefix in ("shifted", "bound")}
