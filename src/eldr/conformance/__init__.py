"""What every algorithm must do: `python -m eldr.conformance my/method.py` checks yours.

Each function in `CHECKS` takes a method's name and, optionally, its settings. It raises
`ConformanceError`, or the algorithm's own exception, if the algorithm breaks its rule, and
otherwise returns whether the rule applies to the algorithm.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from eldr.algorithms import Algorithm, load_algorithm
from eldr.conformance.harness import ConformanceError, Recorder, Scenario, compute_sphere, require
from eldr.numerics.arrays import Array
from eldr.protocols import Feature, VariableKind

__all__ = ["CHECKS", "ConformanceError"]

type Options = Mapping[str, Any] | None

_ADVICE = "or declare SUPPORTS without that feature"


def _list_points(algorithm: Algorithm, **changes: Any) -> Array:
    return Recorder(algorithm, Scenario(**changes)).run().X


def check_stops_at_the_budget(method: str, options: Options = None) -> bool:
    """It evaluates until the budget is spent, however small that is, and then stops."""
    for budget in (1, 7, 53):
        _list_points(load_algorithm(method, options), budget=budget)
    return True


def check_stays_in_the_box(method: str, options: Options = None) -> bool:
    """It does not leave a box away from the origin, whose corner is the minimum."""
    signs = np.array([1, -1, 1, -1])
    _list_points(load_algorithm(method, options), objective=lambda u: u @ signs, box=(-3e3, -1e3))
    return True


def check_repeats_for_a_seed(method: str, options: Options = None) -> bool:
    """Two runs with one seed evaluate the same points."""
    algorithm = load_algorithm(method, options)
    first = _list_points(algorithm, seed=0)
    require(
        np.array_equal(first, _list_points(algorithm, seed=0)),
        "seed 0 gave other points the second time; draw from `rng`, and keep no state between runs",
    )
    return True


def check_ends_on_a_constant_function(method: str, options: Options = None) -> bool:
    """It spends the budget when all values are equal."""
    _list_points(load_algorithm(method, options), objective=lambda u: 1.0)
    return True


def check_accepts_one_variable(method: str, options: Options = None) -> bool:
    """It spends the budget on a problem of one variable."""
    _list_points(load_algorithm(method, options), dim=1)
    return True


def check_proposes_from_the_archive_alone(method: str, options: Options = None) -> bool:
    """A proposal depends on no earlier call, and failed evaluations do not prevent one."""
    algorithm = load_algorithm(method, options)
    if not algorithm.proposes:
        return False
    scenario = Scenario(lambda u: np.nan if u[0] > 0.6 else compute_sphere(u), budget=40)
    recorder = Recorder(algorithm, scenario).run()
    for row in (30, 20, 10):
        with threadpool_limits(1):
            proposal = recorder.propose(recorder.create_archive(row), [])
        require(
            np.array_equal(proposal.x, recorder.proposals[row].x),
            f"proposal {row + 1} changed when it was requested again with an empty cache; "
            "derive it from `archive`, `pending` and `rng` alone",
        )
    return True


def check_supports_x0(method: str, options: Options = None) -> bool:
    """`run` evaluates `evaluate.start` first, also on and near the bounds."""
    algorithm = load_algorithm(method, options)
    # The driver evaluates x0 for `propose`, and refuses it if an undeclared `run` ignores it.
    if algorithm.proposes or Feature.X0 not in getattr(algorithm.module, "SUPPORTS", ()):
        return False
    start = np.array([-5.0, 5.0, -4.1, 0.3])
    first = _list_points(algorithm, start=start, budget=30)[0]
    require(np.array_equal(first, start), f"it began at {first}; evaluate x0 first, {_ADVICE}")
    return True


def check_supports_ranks_only(method: str, options: Options = None) -> bool:
    """An increasing transform of the objective changes no point."""
    algorithm = load_algorithm(method, options)
    if algorithm.supports.isdisjoint({Feature.RANKS_ONLY, Feature.COMPARISONS}):
        return False
    first, second = (
        _list_points(algorithm, objective=objective, ranks_only=True)
        for objective in (compute_sphere, lambda u: 1e3 * compute_sphere(u) ** 3)
    )
    require(
        np.array_equal(first, second),
        f"cubing the values changed its points; use only their order for ranks_only, {_ADVICE}",
    )
    return True


def check_supports_constraints(method: str, options: Options = None) -> bool:
    """If its points depend on the values, they depend on the constraints too."""
    algorithm = load_algorithm(method, options)
    if Feature.CONSTRAINTS not in algorithm.supports:
        return False
    inactive = _list_points(algorithm, constraint=lambda u: u[0] - 2)
    if np.array_equal(inactive, _list_points(algorithm, constraint=lambda u: u[0] - 0.4)):
        negated = _list_points(
            algorithm, objective=lambda u: -compute_sphere(u), constraint=lambda u: u[0] - 2
        )
        require(
            np.array_equal(inactive, negated),
            f"a constraint that excludes the minimum changed no point; use constraints, {_ADVICE}",
        )
    return True


def check_supports_discrete_variables(method: str, options: Options = None) -> bool:
    """Its points on a grid of 1,296 are valid, and at most a third of `run`'s are repeats."""
    algorithm = load_algorithm(method, options)
    kinds = {Feature.INTEGERS: VariableKind.DISCRETE, Feature.CATEGORIES: VariableKind.CATEGORICAL}
    for feature, kind in kinds.items():
        if feature in algorithm.supports:
            recorder = Recorder(algorithm, Scenario(kind=kind, box=(0.0, 1.0))).run()
            require(
                # The driver perturbs the repeats of `propose`, so they cost no evaluation.
                algorithm.proposes or recorder.duplicate_count <= recorder.budget / 3,
                f"{recorder.duplicate_count} of {recorder.budget} points rounded to an earlier "
                f"one; use `level_counts` for {feature}, {_ADVICE}",
            )
    return not algorithm.supports.isdisjoint(kinds)


def check_supports_pending_points(method: str, options: Options = None) -> bool:
    """A proposal is none of the points that are still being evaluated."""
    algorithm = load_algorithm(method, options)
    if algorithm.supports.isdisjoint({Feature.WORKERS, Feature.ASK_AND_TELL}):
        return False
    recorder = Recorder(algorithm, Scenario(budget=30)).run()
    for row_count in (0, 20):
        pending: list[Array] = []
        for _ in range(4):
            pending.append(recorder.propose(recorder.create_archive(row_count), pending).x)
        require(
            len(np.unique(pending, axis=0)) == len(pending),
            f"it proposed a pending point; use `pending` for workers and ask_and_tell, {_ADVICE}",
        )
    return True


def check_supports_initial(method: str, options: Options = None) -> bool:
    """It continues from rows that it did not propose, which have no notes."""
    algorithm = load_algorithm(method, options)
    if Feature.INITIAL not in algorithm.supports:
        return False
    _list_points(algorithm, initial_count=15, budget=30)
    return True


CHECKS = (
    check_stops_at_the_budget,
    check_stays_in_the_box,
    check_repeats_for_a_seed,
    check_ends_on_a_constant_function,
    check_accepts_one_variable,
    check_proposes_from_the_archive_alone,
    check_supports_x0,
    check_supports_ranks_only,
    check_supports_constraints,
    check_supports_discrete_variables,
    check_supports_pending_points,
    check_supports_initial,
)
