"""The problem and the options of a search, validated."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np

from eldr.driver.known_constraints import KnownConstraintSet
from eldr.driver.trials import Outcome
from eldr.driver.validation import (
    MAX_BUDGET,
    MAX_CONSTRAINTS,
    validate_flag,
    validate_float,
    validate_integer,
)
from eldr.numerics.arrays import Array
from eldr.numerics.feasibility import compute_violation
from eldr.plugins import create_unknown_name_error
from eldr.protocols import Feature, VariableKind
from eldr.space import Space


class Goal(StrEnum):
    MIN = "min"
    MAX = "max"
    COMPARE = "compare"


@dataclass(frozen=True)
class ProblemSpec:
    """What is optimised. Use `create_problem_spec` for a user's arguments."""

    space: Space
    goal: Goal = Goal.MIN
    constraints: tuple[str, ...] | None = None
    """Their names; None until the first result shows how many there are."""
    equality_tolerances: Mapping[str, float] = field(default_factory=dict)
    """The constraints whose absolute value must be at most a tolerance."""
    outputs: tuple[str, ...] = ()
    known_constraints: KnownConstraintSet | None = None
    noisy: bool | None = None
    name: str = ""
    objective_digest: str = ""
    """A hexadecimal hash of what can be seen of the objective; empty if nothing can."""
    round_point: Callable[[Array], Array] = np.asarray
    """Returns the point that the objective really gets, where its input has fewer digits."""

    @property
    def sign(self) -> float:
        """The factor that makes lower values better."""
        return -1.0 if self.goal is Goal.MAX else 1.0

    def to_inequalities(self, constraints: Array) -> Array:
        """Return values that are feasible where at most 0. An equality becomes two columns."""
        if not self.equality_tolerances:
            return constraints
        indices, tolerances = self._equalities
        upper = np.array(constraints)
        upper[..., indices] -= tolerances
        return np.concatenate([upper, -constraints[..., indices] - tolerances], axis=-1)

    def compute_violation(self, constraints: Sequence[float]) -> float:
        """Return the total violation of one evaluation's constraint values."""
        if not constraints:
            return 0.0
        return float(compute_violation(self.to_inequalities(np.array(constraints))))

    def find_constraint_mismatch(self, outcome: Outcome) -> str | None:
        """Return an error message if `outcome` has the wrong number of constraint values."""
        expected, actual = self.constraints, outcome.constraints
        if expected is None or len(expected) == len(actual) or (outcome.failed and not actual):
            return None
        return (
            f"expected {len(expected)} constraint values, got {list(actual)} with {outcome.value}"
        )

    def infer_constraints(self, outcome: Outcome) -> ProblemSpec:
        """Return this spec, with the constraint count of `outcome` if it was unknown."""
        if self.constraints is not None or (outcome.failed and not outcome.constraints):
            return self
        return replace(self, constraints=create_constraint_names(len(outcome.constraints)))

    @cached_property
    def _equalities(self) -> tuple[list[int], Array]:
        names = self.constraints or ()
        indices = [i for i, name in enumerate(names) if name in self.equality_tolerances]
        return indices, np.array([self.equality_tolerances[names[i]] for i in indices])


@dataclass(frozen=True)
class SearchOptions:
    """How it is optimised. Use `create_search_options` for a user's arguments."""

    budget: int
    seed: int | None = None
    """None takes the journal's seed, or else a fresh one."""
    x0: Array | None = None
    ranks_only: bool = False
    initial: Any = None
    initial_columns: Mapping[str, str | None] | None = None
    accept_changes: bool = False
    """Resume a journal although `ProblemSpec.objective_digest` differs from the stored one."""


def create_problem_spec(
    bounds: Any,
    *,
    integers: Any = None,
    log: Any = None,
    maximize: bool = False,
    constraints: Any = None,
    equality_tolerances: Mapping[str, float] | None = None,
    outputs: Sequence[str] = (),
    known_constraints: Any = None,
    noisy: bool | None = None,
    name: str = "",
    objective_digest: str = "",
) -> ProblemSpec:
    """Validate the arguments of `eldr.minimize` that describe the problem."""
    space = Space(bounds, integers, log)
    if not space.dim:
        raise ValueError("every variable is fixed, so there is nothing to search")
    constraint_names = _parse_constraint_names(constraints)
    output_names = _validate_names("outputs", outputs)
    result_names = ["value", *(constraint_names or ()), *output_names]
    if len(set(result_names)) < len(result_names):
        raise ValueError(f"the results must have distinct names, not: {', '.join(result_names)}")
    is_unconstrained = isinstance(known_constraints, list | tuple | None) and not known_constraints
    return ProblemSpec(
        space,
        Goal.MAX if validate_flag("maximize", maximize) else Goal.MIN,
        constraint_names,
        _validate_tolerances(equality_tolerances or {}, constraint_names or ()),
        output_names,
        None if is_unconstrained else KnownConstraintSet(known_constraints, space),
        None if noisy is None else validate_flag("noisy", noisy),
        os.fspath(name),
        objective_digest,
    )


def create_search_options(
    spec: ProblemSpec,
    *,
    budget: int | None = None,
    seed: Any = None,
    x0: Any = None,
    ranks_only: bool = False,
    initial: Any = None,
    initial_columns: Mapping[str, str | None] | None = None,
    accept_changes: bool = False,
) -> SearchOptions:
    """Validate the arguments of `eldr.minimize` that describe the search."""
    budget = max(100, 10 * spec.space.dim) if budget is None else budget
    start = None if x0 is None else spec.space.encode_point(x0, "x0")
    if start is not None and spec.known_constraints and spec.known_constraints.measure(start):
        raise ValueError(f"x0 = {x0} violates known_constraints")
    if validate_flag("ranks_only", ranks_only) and spec.noisy:
        raise ValueError("noisy=True needs the values, so it cannot be combined with ranks_only")
    if initial is None and initial_columns:
        raise ValueError("initial_columns is given without initial")
    if isinstance(seed, np.random.Generator | np.random.SeedSequence):
        seed = draw_seed(seed)
    return SearchOptions(
        validate_integer("budget", budget, 1, MAX_BUDGET),
        None if seed is None else validate_integer("seed", seed, 0),
        start,
        bool(ranks_only),
        initial,
        initial_columns,
        validate_flag("accept_changes", accept_changes),
    )


def list_required_features(spec: ProblemSpec, options: SearchOptions) -> list[Feature]:
    """Return the features that an algorithm needs for this problem and these options."""
    is_required = {
        Feature.INTEGERS: VariableKind.DISCRETE in spec.space.kinds,
        Feature.CATEGORIES: VariableKind.CATEGORICAL in spec.space.kinds,
        Feature.CONSTRAINTS: bool(spec.constraints),
        Feature.KNOWN_CONSTRAINTS: spec.known_constraints is not None,
        Feature.COMPARISONS: spec.goal is Goal.COMPARE,
        Feature.X0: options.x0 is not None,
        Feature.RANKS_ONLY: options.ranks_only,
        Feature.INITIAL: options.initial is not None,
    }
    return [feature for feature, required in is_required.items() if required]


def create_constraint_names(count: int) -> tuple[str, ...]:
    """Return the default names of `count` constraints."""
    validate_integer("the number of constraints", count, 0, MAX_CONSTRAINTS)
    return tuple(f"constraint{index}" for index in range(count))


def draw_seed(source: Any = None) -> int:
    """Draw the one integer that a journal stores as the seed."""
    return int(np.random.default_rng(source).integers(2**32))


def _parse_constraint_names(constraints: Any) -> tuple[str, ...] | None:
    if constraints is None:
        return None
    if isinstance(constraints, int | np.integer):
        return create_constraint_names(constraints)  # type: ignore[arg-type]
    return _validate_names("constraints", constraints)


def _validate_names(argument: str, names: Any) -> tuple[str, ...]:
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise TypeError(
            f"{argument} takes a list of names, and the objective returns their values; pass a "
            "constraint that is a function of the variables alone in known_constraints"
        )
    validate_integer(f"the number of {argument}", len(names), 0, MAX_CONSTRAINTS)
    return tuple(names)


def _validate_tolerances(tolerances: Any, constraints: Sequence[str]) -> dict[str, float]:
    if not isinstance(tolerances, Mapping):
        raise TypeError("equality_tolerances maps the names of constraints to their tolerances")
    for name, tolerance in tolerances.items():
        if name not in constraints:
            raise create_unknown_name_error("constraint in equality_tolerances:", name, constraints)
        validate_float(f"the tolerance of {name}", tolerance or 0, 0)
    return {name: float(tolerance) for name, tolerance in tolerances.items()}
