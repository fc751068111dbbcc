"""Calls an algorithm directly. The driver would hide its errors: it clips and perturbs points."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from threadpoolctl import threadpool_limits

from eldr.algorithms import Algorithm
from eldr.numerics.arrays import Array
from eldr.protocols import Archive, Proposal, VariableKind

_LEVEL_COUNT = 6
_BOUNDS_TOLERANCE = 1e-12  # of the range, for rounding errors


class ConformanceError(Exception):
    """An algorithm broke a rule of its protocol."""


class _StopRun(BaseException):
    pass


def require(condition: Any, message: str) -> None:
    """Raise ConformanceError with `message` unless `condition` holds."""
    if not condition:
        raise ConformanceError(message)


@contextmanager
def _seed_global_generator(rng: np.random.Generator) -> Iterator[None]:
    """Seed NumPy's global generator, as the driver does for libraries that draw from it."""
    original = np.random.get_bit_generator()
    np.random.set_bit_generator(np.random.MT19937(rng.integers(2**32)))
    try:
        yield
    finally:
        np.random.set_bit_generator(original)


def compute_sphere(unit: Array) -> float:
    """Return the squared distance from an off-centre point of the unit cube."""
    return float(np.sum((unit - 0.65) ** 2))


@dataclass(frozen=True)
class Scenario:
    """A test problem. `objective` and `constraint` are functions of a point of the unit cube."""

    objective: Callable[[Array], float] = compute_sphere
    constraint: Callable[[Array], float] | None = None
    dim: int = 4
    box: tuple[float, float] = (-5.0, 5.0)  # each variable's bounds for `run`
    budget: int = 120  # more than the initial design of each built-in algorithm
    seed: int = 1
    start: Array | None = None
    kind: VariableKind = VariableKind.CONTINUOUS
    ranks_only: bool = False
    initial_count: int = 0


class Recorder:
    """Runs an algorithm on a scenario and validates each point. It implements `Evaluate`."""

    noisy = False

    def __init__(self, algorithm: Algorithm, scenario: Scenario) -> None:
        self._algorithm, self._scenario = algorithm, scenario
        self._low, self._high = (0.0, 1.0) if algorithm.proposes else scenario.box
        self._is_discrete = scenario.kind != VariableKind.CONTINUOUS
        self._error: ConformanceError | None = None
        self._cache: dict[Any, Any] = {}
        self._checkpoint: dict[str, Array] = {}
        self._notes: list[str] = []
        self.budget, self.start = scenario.budget, scenario.start
        self.kinds = [scenario.kind] * scenario.dim
        self.level_counts = [_LEVEL_COUNT * self._is_discrete] * scenario.dim
        self.X, self.y = np.empty((0, scenario.dim)), np.empty(0)
        self.G = np.empty((0, int(scenario.constraint is not None)))
        self.proposals: list[Proposal] = []
        self.duplicate_count = 0

    def run(self) -> Self:
        """Spend the budget, or raise ConformanceError."""
        rng = np.random.default_rng(self._scenario.seed)
        with threadpool_limits(1), _seed_global_generator(rng):
            (self._run_proposals if self._algorithm.proposes else self._run_with_restarts)(rng)
        return self

    def _run_with_restarts(self, rng: np.random.Generator) -> None:
        try:
            while len(self.y) < self.budget and self._error is None:
                self._run_once(rng)
        except _StopRun:
            pass
        except Exception:
            if len(self.y) < self.budget and self._error is None:  # else it wraps _StopRun
                raise
        if self._error is not None:
            raise self._error

    def _run_once(self, rng: np.random.Generator) -> None:
        bounds, row_count = np.tile(self._scenario.box, (self._scenario.dim, 1)), len(self.y)
        self._algorithm.module.run(self, bounds.copy(), rng, self._algorithm.settings)
        require(len(self.y) > row_count, "`run` returned without evaluating a point")
        self.start = rng.uniform(*self._scenario.box, size=len(bounds))

    def __call__(self, x: Array) -> Any:
        x = np.asarray(x, dtype=float)
        if x.ndim == 2:
            return np.array([self(row) for row in x])
        try:
            require(
                len(self.y) < self.budget,
                f"it called `evaluate` again after the budget of {self.budget} was spent; "
                "do not catch the BaseException that ends the run",
            )
            self._append(self._validate_point(x))
        except ConformanceError as error:  # the algorithm may catch any Exception
            self._error = self._error or error
        if len(self.y) == self.budget or self._error is not None:
            raise _StopRun
        return float(self.y[-1])

    def recommend(self, index: int) -> None:
        """Validate `index`; no scenario is noisy."""
        require(-len(self.y) <= index < len(self.y), f"it recommended the missing row {index}")

    def _run_proposals(self, rng: np.random.Generator) -> None:
        for x in rng.random((self._scenario.initial_count, self._scenario.dim)):
            self._append(x)
        while len(self.y) < self.budget:
            proposal = self.propose(self.create_archive(len(self.y)), [])
            self.proposals.append(proposal)
            x = proposal.x
            if not proposal.is_replicate and self._is_duplicate(self._snap(x)):
                x = rng.random(len(x))  # the driver perturbs a duplicate too
            self._append(x, proposal.note)

    def create_archive(self, row_count: int) -> Archive:
        """Return the archive of the first `row_count` rows; an earlier one has an empty cache."""
        if row_count < len(self.y):
            self._cache, self._checkpoint = {}, {}
        return Archive(
            X=self.X[:row_count],
            y=self.y[:row_count],
            constraints=self.G[:row_count],
            notes=self._notes[:row_count],
            budget=self.budget,
            ranks_only=self._scenario.ranks_only,
            start=None,
            snap=self._snap,
            kinds=self.kinds,
            level_counts=self.level_counts,
            cache=self._cache,
            checkpoint=self._checkpoint,
        )

    def propose(self, archive: Archive, pending: Sequence[Array]) -> Proposal:
        """Call `propose`, with a generator that depends on the number of trials alone."""
        rng = np.random.default_rng([self._scenario.seed, len(archive.y) + len(pending)])
        points = np.reshape(pending, (-1, self._scenario.dim))
        with _seed_global_generator(rng):
            result = self._algorithm.module.propose(archive, points, rng, self._algorithm.settings)
        require(isinstance(result, tuple), f"`propose` must return a Proposal, not {result!r}")
        proposal = Proposal(*result)
        return proposal._replace(x=self._validate_point(np.asarray(proposal.x, dtype=float)))

    def _validate_point(self, x: Array) -> Array:
        dim, low, high = self._scenario.dim, self._low, self._high
        require(x.shape == (dim,) and np.isfinite(x).all(), f"{x} is not {dim} finite numbers")
        clipped = x.clip(low, high)
        require(
            np.abs(x - clipped).max() <= _BOUNDS_TOLERANCE * (high - low),
            f"the point {x} is outside the bounds [{low:g}, {high:g}]; clip it",
        )
        return clipped

    def _snap(self, unit: Array) -> Array:
        if not self._is_discrete:
            return np.clip(unit, self._low, self._high)
        return (np.floor(unit * _LEVEL_COUNT).clip(0, _LEVEL_COUNT - 1) + 0.5) / _LEVEL_COUNT

    def _is_duplicate(self, x: Array) -> bool:
        return bool((x == self.X).all(axis=1).any())

    def _append(self, x: Array, note: str = "") -> None:
        x, constraint = self._snap(x), self._scenario.constraint
        unit = (x - self._low) / (self._high - self._low)
        self.duplicate_count += self._is_duplicate(x)
        self.X, self.y = np.vstack([self.X, x]), np.append(self.y, self._scenario.objective(unit))
        self.G = np.vstack([self.G, [] if constraint is None else [constraint(unit)]])
        self._notes.append(note)
        for array in (self.X, self.y, self.G):
            array.flags.writeable = False
