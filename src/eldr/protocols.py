"""The interface between the driver and an algorithm.

An algorithm is a module with an optional frozen dataclass `Settings`, an optional set `SUPPORTS`
of `Feature` values, and one of two functions:

- `run(evaluate, bounds, rng, settings)` loops until `evaluate` stops it with an exception;
- `propose(archive, pending, rng, settings)` returns one `Proposal` and keeps no state.

A `propose` module may also define `recommend(archive, settings)`, which returns a
`Recommendation` for a noisy objective and None for a deterministic one.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple, Protocol

from eldr.numerics.arrays import Array


class Feature(StrEnum):
    """Something that a search may require of its algorithm."""

    X0 = "x0"
    RANKS_ONLY = "ranks_only"
    INTEGERS = "integers"
    """Integer, ordinal and stepped variables."""
    CATEGORIES = "categories"
    CONSTRAINTS = "constraints"
    KNOWN_CONSTRAINTS = "known_constraints"
    INITIAL = "initial"
    WORKERS = "workers"
    ASK_AND_TELL = "ask_and_tell"
    COMPARISONS = "comparisons"


RUN_FEATURES = frozenset(
    {Feature.X0, Feature.RANKS_ONLY, Feature.INTEGERS, Feature.CATEGORIES, Feature.CONSTRAINTS}
)
"""The features that the `run` protocol can carry. `propose` can carry all."""


class VariableKind(StrEnum):
    """The type of one coordinate of the unit cube.

    Level i of k occupies [i/k, (i + 1)/k], except on a log scale, where the widths differ.
    """

    CONTINUOUS = "continuous"
    DISCRETE = "discrete"
    """Ordered levels: an integer, ordinal or stepped variable."""
    CATEGORICAL = "categorical"
    """Unordered levels."""


class Evaluate(Protocol):
    """The objective as `run` sees it, with the record of every call so far."""

    @property
    def budget(self) -> int: ...

    @property
    def start(self) -> Array | None:
        """The caller's starting point, if there is one."""

    @property
    def kinds(self) -> Sequence[VariableKind]:
        """Each variable's type. Unless all are continuous, `bounds` is the unit cube."""

    @property
    def level_counts(self) -> Sequence[int]:
        """Each variable's number of levels; 0 for a continuous one."""

    @property
    def noisy(self) -> bool:
        """Whether the caller has stated that the objective is noisy."""

    @property
    def X(self) -> Array:
        """The evaluated points in order, one a row, read-only."""

    @property
    def y(self) -> Array:
        """Their values, all finite, lower being better."""

    @property
    def G(self) -> Array:
        """(n, m): their constraint values, all finite; feasible where all are at most 0."""

    def recommend(self, index: int) -> None:
        """Make row `index` of `X` the answer of a noisy search. It may be called at any time."""

    def __call__(self, x: Array) -> Any:
        """Return a float for one point, an array for a matrix. Raises when the run is over."""


class KnownConstraints(Protocol):
    """Constraints that cost nothing to compute, as functions of a point of the unit cube."""

    def compute_inequalities(self, unit: Array) -> Array:
        """Return the values that must be at most 0."""

    def compute_equalities(self, unit: Array) -> Array:
        """Return the values that must be 0."""

    def project(self, unit: Array) -> Array | None:
        """Return a nearby snapped point that satisfies them all, or None if none was found.

        The driver applies this to every proposal.
        """


@dataclass(frozen=True)
class Archive:
    """The finished trials, as `propose` sees them: in the unit cube of the free variables."""

    X: Array
    """(n, d), in the order in which the results arrived. Replicates are equal rows."""
    y: Array
    """(n,), lower being better; NaN marks a failed evaluation."""
    constraints: Array
    """(n, m), feasible where all are at most 0. A failed row holds NaN, or finite values if the
    objective returned them. An equality with a tolerance is two columns."""
    notes: Sequence[str]
    """Each row's `Proposal.note`; empty for a point that came from elsewhere."""
    budget: int
    """The number of rows that the archive will have at the end."""
    ranks_only: bool
    """Whether only the order of `y` is meaningful."""
    start: Array | None
    """The user's starting point."""
    snap: Callable[[Array], Array]
    """Moves points to the nearest ones whose discrete and categorical variables are on a level."""
    kinds: Sequence[VariableKind]
    level_counts: Sequence[int]
    """Each variable's number of levels; 0 for a continuous one."""
    noisy: bool | None = None
    """Whether the objective is noisy; None leaves the decision to the algorithm."""
    known_constraints: KnownConstraints | None = None
    cache: dict[Any, Any] = field(default_factory=dict)
    """Kept between proposals for speed alone: emptying it must not change any of them. The
    driver empties it when an existing row changes."""
    checkpoint: dict[str, Array] = field(default_factory=dict)
    """Like `cache`, but numeric arrays only, and saved beside the journal for the next process.
    The driver discards it if a row, the options or the algorithm's code has changed."""


class Proposal(NamedTuple):
    x: Array
    note: str = ""
    """A short line, stored in the point's row of the journal and returned in `Archive.notes`."""
    is_replicate: bool = False
    """Whether `x` is a row of `Archive.X` to evaluate again. Other duplicates are perturbed."""


class Recommendation(NamedTuple):
    """The answer of a search on a noisy objective."""

    row: int
    """The row of `Archive.X`."""
    mean: float
    """The estimated mean of `Archive.y` there."""
    standard_error: float
