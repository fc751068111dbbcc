"""Constraints that are functions of the variables alone, and the projection onto them."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
lazy from scipy.optimize import minimize

from eldr.numerics.arrays import Array
from eldr.numerics.feasibility import compute_violation
from eldr.space import Space
from eldr.space.variables import Choice

# All three are fractions of a constraint's standard deviation over the box.
_EQUALITY_TOLERANCE = 1e-10
_ROUNDING_TOLERANCE = 1e-14
_MARGINS = (1e-10, 1e-7, 0.0)
_UNDEFINED = 1e6  # stands for NaN, so that the solver backs away from it
_MAX_ROUNDS, _MAX_RANDOM_STARTS = 4, 50


class KnownConstraintSet:
    """The `KnownConstraints` protocol for SciPy's `LinearConstraint` and `NonlinearConstraint`.

    Raises
    ------
    ValueError
        If a constraint does not fit `space`.
    """

    def __init__(self, constraints: Any, space: Space) -> None:
        items = list(constraints) if isinstance(constraints, list | tuple) else [constraints]
        self._space = space
        self._functions = [_create_function(item, space) for item in items]
        self._is_continuous = np.equal(space.level_counts, 0)
        self._samples = space.snap(np.random.default_rng(0).random((_MAX_RANDOM_STARTS, space.dim)))
        points = space.from_unit(self._samples)
        sizes = [function(points[0]).size for function in self._functions]
        low, high = (_concatenate_bounds(items, sizes, side) for side in ("lb", "ub"))
        if not (low <= high).all():
            raise ValueError("in known_constraints, each lb must be at most its ub")
        values = np.array(list(map(self._evaluate, points)))
        spreads = np.ma.masked_invalid(values).std(axis=0).filled(0)
        self._low, self._high, self._scale = low, high, np.where(spreads > 0, spreads, 1)
        self._is_equality = low == high
        self._has_low = np.isfinite(low) & ~self._is_equality
        self._has_high = np.isfinite(high) & ~self._is_equality
        self._feasible_point: Array | None = None

    def find_feasible_point(self) -> Array:
        """Return a point of the unit cube that satisfies them all, or raise ValueError."""
        if self._feasible_point is not None:
            return self._feasible_point
        for start in (np.full(self._space.dim, 0.5), *self._samples):
            if (unit := self._repair(start)) is not None:
                self._feasible_point = unit
                return unit
        raise ValueError("found no point within the bounds that satisfies known_constraints")

    def compute_inequalities(self, unit: Array) -> Array:
        return self._compute_residuals(self._space.from_unit(unit))[0]

    def compute_equalities(self, unit: Array) -> Array:
        return self._compute_residuals(self._space.from_unit(unit))[1]

    def measure(self, x: Array) -> float:
        """Return the total scaled violation at a point in the user's units; 0 if there is none."""
        inequalities, equalities = self._compute_residuals(x)
        excess = [inequalities - _ROUNDING_TOLERANCE, np.abs(equalities) - _EQUALITY_TOLERANCE]
        return float(compute_violation(np.concatenate(excess)))

    def project(self, unit: Array) -> Array | None:
        """Repair `unit`, or failing that, a point on the way from it to a known feasible one."""
        for fraction in (0, 0.3, 0.7):
            if (
                result := self._repair(unit + fraction * (self.find_feasible_point() - unit))
            ) is not None:
                return result
        return None

    def _evaluate(self, x: Array) -> Array:
        return np.concatenate([function(x) for function in self._functions])

    def _compute_residuals(self, x: Array) -> tuple[Array, Array]:
        with np.errstate(invalid="ignore"):
            values = self._evaluate(x)
            above, below = (values - self._high) / self._scale, (self._low - values) / self._scale
        parts = (
            np.concatenate([above[self._has_high], below[self._has_low]]),
            above[self._is_equality],
        )
        inequalities, equalities = (np.where(np.isnan(p), _UNDEFINED, p) for p in parts)
        return inequalities.clip(-_UNDEFINED, _UNDEFINED), equalities.clip(-_UNDEFINED, _UNDEFINED)

    def _measure_unit(self, unit: Array) -> float:
        return self.measure(self._space.from_unit(unit))

    def _repair(self, unit: Array) -> Array | None:
        """Alternate between the continuous and the discrete variables until feasible."""
        unit = self._space.snap(np.clip(unit, 0, 1))
        for _ in range(_MAX_ROUNDS):
            if self._is_continuous.any():
                unit = self._move_continuous(unit)
            if not self._measure_unit(unit):
                return unit
            moved = self._move_discrete(unit)
            if moved is unit:
                return None
            unit = moved
        return None if self._measure_unit(unit) else unit

    def _move_continuous(self, unit: Array) -> Array:
        """Return the nearest point inside the inequalities, or the least infeasible one found."""
        candidates = [unit]
        for margin in _MARGINS:
            last = candidates[-1]
            if not self._measure_unit(last) and (self.compute_inequalities(last) <= 0).all():
                return last
            candidates.append(self._solve_projection(unit, margin))
        return min(candidates, key=self._measure_unit)

    def _solve_projection(self, unit: Array, margin: float) -> Array:
        start = unit[self._is_continuous]

        def embed(continuous: Array) -> Array:
            point = unit.copy()
            point[self._is_continuous] = continuous
            return point

        # SLSQP stalls on a constraint that only the discrete variables can satisfy.
        probes = [embed(sample[self._is_continuous]) for sample in self._samples[:3]]
        conditions = []
        for kind, function in (
            ("ineq", lambda u: -self.compute_inequalities(u) - margin),
            ("eq", self.compute_equalities),
        ):
            varies = np.ptp([function(point) for point in (unit, *probes)], axis=0) > 0
            if varies.any():
                restricted = lambda c, f=function, rows=varies: f(embed(c))[rows]  # noqa: E731
                conditions.append({"type": kind, "fun": restricted})
        solution = minimize(
            lambda c: (0.5 * (c - start) @ (c - start), c - start),
            start,
            jac=True,
            method="SLSQP",
            bounds=[(0, 1)] * len(start),
            constraints=conditions,
            options={"ftol": 1e-13, "maxiter": 50},
        )
        return embed(np.clip(solution.x, 0, 1)) if np.isfinite(solution.x).all() else unit

    def _move_discrete(self, unit: Array) -> Array:
        """Change one discrete variable at a time while that lowers the violation."""
        violation = self._measure_unit(unit)
        while violation:
            neighbours = list(self._list_neighbours(unit))
            violations = list(map(self._measure_unit, neighbours))
            if min(violations, default=violation) >= violation:
                break
            unit, violation = neighbours[int(np.argmin(violations))], min(violations)
        return unit

    def _list_neighbours(self, unit: Array) -> Iterator[Array]:
        """Yield the points that differ in one variable by 1, 2, 3, 4, 8, ... levels."""
        for index, level_count in enumerate(self._space.level_counts):
            for distance in sorted({3, *(2**k for k in range(level_count.bit_length()))}):
                for sign in (-1, 1) if distance < level_count else ():
                    neighbour = unit.copy()
                    neighbour[index] += sign * distance / level_count
                    yield self._space.snap(neighbour)


def _create_function(constraint: Any, space: Space) -> Callable[[Array], Array]:
    if hasattr(constraint, "fun") and hasattr(constraint, "lb"):
        return lambda x: np.ravel(constraint.fun(space.decode_point(x))).astype(float)
    if not hasattr(constraint, "A"):
        raise TypeError(
            "known_constraints takes LinearConstraint and NonlinearConstraint objects from "
            f"scipy.optimize, not {constraint!r}"
        )
    matrix = constraint.A.toarray() if hasattr(constraint.A, "toarray") else constraint.A
    if matrix.shape[1] != len(space.names):
        raise ValueError(
            f"a LinearConstraint has {matrix.shape[1]} columns for {len(space.names)} variables"
        )
    for name, variable, column in zip(space.names, space.variables, matrix.T, strict=True):
        is_label = isinstance(variable, Choice) and tuple(variable.codes) != variable.levels
        if is_label and column.any():
            raise ValueError(f"a LinearConstraint has a coefficient for {name}, which is a label")
    return lambda x: matrix @ x


def _concatenate_bounds(constraints: list[Any], sizes: list[int], side: str) -> Array:
    pairs = zip(constraints, sizes, strict=True)
    try:
        return np.concatenate([np.broadcast_to(getattr(c, side), n) for c, n in pairs]).astype(
            float
        )
    except ValueError:
        raise ValueError(f"in known_constraints, {side} has the wrong length") from None
