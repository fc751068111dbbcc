"""F10, F16 and F19 of CEC 2005 (Suganthan et al., KanGAL report 2005005).

The official shifts and matrices are read from the `optproblems` package. Points are row vectors,
and matrices multiply from the right.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
lazy from optproblems import cec2005  # the import takes 30 ms

from eldr.numerics.arrays import Array
from eldr.problems._functions import ackley, griewank, rastrigin, sphere, weierstrass
from eldr.problems._problem import Problem, create_cube, require_min_dim

MAX_DIM = 100  # the length of the official shifts


class Component(NamedTuple):
    function: Callable[[Array], Array]
    sigma: float
    stretch: float  # the report's lambda
    condition: float


F16 = [
    Component(function, 1, stretch, 2)
    for function, stretch in [
        (rastrigin, 1),
        (weierstrass, 10),
        (griewank, 5 / 60),
        (ackley, 5 / 32),
        (sphere, 5 / 100),
    ]
    for _ in range(2)
]
F19 = [
    Component(ackley, 0.1, 0.5 / 32, 2),
    Component(ackley, 2, 5 / 32, 3),
    Component(rastrigin, 1.5, 2, 2),
    Component(rastrigin, 1.5, 1, 3),
    Component(sphere, 1, 10 / 100, 2),
    Component(sphere, 1, 5 / 100, 3),
    Component(weierstrass, 1.5, 20, 20),
    Component(weierstrass, 1.5, 10, 30),
    Component(griewank, 2, 10 / 60, 200),
    Component(griewank, 2, 5 / 60, 300),
]


def _draw_orthonormal_matrix(rng: np.random.Generator, dim: int) -> Array:
    Q, R = np.linalg.qr(rng.standard_normal((dim, dim)))
    return Q * np.sign(np.diag(R))


def draw_matrix(rng: np.random.Generator, dim: int, condition: float) -> Array:
    """A matrix whose singular values run from 1 to `condition`, as the report's code draws it."""
    P, Q, u = (
        _draw_orthonormal_matrix(rng, dim),
        _draw_orthonormal_matrix(rng, dim),
        rng.random(dim),
    )
    return P * condition ** ((u - u.min()) / np.ptp(u)) @ Q


def _load_shifts_and_matrices(
    number: int, dim: int, conditions: Sequence[float]
) -> tuple[Array, Array]:
    require_min_dim(f"cec2005-f{number}", dim, 2)
    if dim > MAX_DIM:
        raise ValueError(f"cec2005-f{number} has at most {MAX_DIM} variables, not {dim}")
    official: Any = getattr(cec2005, f"F{number}")
    matrices = getattr(official, f"matrix{dim}D" if number == 10 else f"matrices{dim}D", None)
    if matrices is None:
        rng = np.random.default_rng([2005, number, dim])
        matrices = [draw_matrix(rng, dim, condition) for condition in conditions]
    return np.atleast_2d(official.offsets)[:, :dim], np.reshape(matrices, (-1, dim, dim))


def _compute_f10(shift: Array, matrix: Array, X: Array) -> Array:
    return rastrigin((X - shift) @ matrix) - 330


def _create_f10(dim: int, instance: int) -> Problem:
    shifts, matrices = _load_shifts_and_matrices(10, dim, [2])
    function = partial(_compute_f10, shifts[0], matrices[0])
    return Problem(
        function, create_cube(-5, 5, dim), -330.0, "CEC 2005 F10", "shifted rotated Rastrigin"
    )


class Composition:
    """A blend of ten functions, each of which dominates near its own shift."""

    def __init__(self, number: int, components: list[Component], bias: float, dim: int) -> None:
        self.functions, sigmas, stretches, conditions = zip(*components, strict=True)
        self.shifts, self.matrices = _load_shifts_and_matrices(number, dim, conditions)
        self.stretches = np.array(stretches)[:, None, None]
        self.widths = 2 * dim * np.array(sigmas)[:, None] ** 2
        self.biases = bias + 100.0 * np.arange(10)[:, None]
        self.scales = 2000 / self._compute_components(np.full((10, 1, dim), 5.0))

    def _compute_components(self, offsets: Array) -> Array:
        Z = offsets / self.stretches @ self.matrices
        # The functions come in equal pairs, so five calls compute all ten.
        return np.concatenate([self.functions[i](Z[i : i + 2]) for i in range(0, 10, 2)])

    def __call__(self, X: Array) -> Array:
        offsets = X - self.shifts[:, None]
        weights = np.exp(-sphere(offsets) / self.widths)
        largest = weights.max(axis=0)
        weights = np.where(weights == largest, weights, weights * (1 - largest**10))
        values = self.scales * self._compute_components(offsets) + self.biases
        return (weights * values).sum(axis=0) / weights.sum(axis=0)


def _create_composition(
    number: int, components: list[Component], bias: float, character: str, dim: int, instance: int
) -> Problem:
    function = Composition(number, components, bias, dim)
    return Problem(function, create_cube(-5, 5, dim), bias, f"CEC 2005 F{number}", character)


PROBLEMS = {
    "cec2005-f10": _create_f10,
    "cec2005-f16": partial(_create_composition, 16, F16, 120.0, "rotated hybrid composition"),
    "cec2005-f19": partial(
        _create_composition, 19, F19, 10.0, "rotated hybrid composition, narrow basin"
    ),
}
