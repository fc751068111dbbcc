"""A test problem of a fixed dimension, written as a function of its separate variables."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from eldr.numerics.arrays import Array
from eldr.problems._problem import Problem


def _compute_values(function: Callable[..., Any], X: Array) -> Array:
    return function(*X.T)


def _compute_constraints(constraints: Callable[..., Any], X: Array) -> Array:
    return np.column_stack(constraints(*X.T))


class FixedProblem(NamedTuple):
    """`function` and `constraints` take one array for each variable; the latter returns a list."""

    title: str
    function: Callable[..., Any]
    bounds: Any
    optimum: float
    character: str
    constraints: Callable[..., Any] | None = None

    def create_problem(self, dim: int, instance: int) -> Problem:
        """Return the problem; it has one dimension and one instance."""
        return Problem(
            partial(_compute_values, self.function),
            self.bounds,
            self.optimum,
            self.title,
            self.character,
            constraints=self.constraints and partial(_compute_constraints, self.constraints),
        )


def create_registry(
    suite: str, problems: dict[str, FixedProblem]
) -> tuple[dict[str, Callable[..., Problem]], dict[str, int], dict[str, list[str]]]:
    """Return a module's `PROBLEMS`, `FIXED_DIM` and `SUITES`."""
    return (
        {name: problem.create_problem for name, problem in problems.items()},
        {name: len(problem.bounds) for name, problem in problems.items()},
        {suite: list(problems)},
    )
