"""A trial, and the outcome of its evaluation."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from typing import Any

from eldr.numerics.arrays import Array

NOT_FINITE = "not finite"
# A `run` algorithm has no notes, so its rows note the budget that it was given.
BUDGET_NOTE = "budget "


class Origin(StrEnum):
    """Who evaluates a trial: the driver, the user, or an earlier search."""

    RUN = "run"
    TOLD = "told"
    IMPORTED = "imported"


class TrialState(Enum):
    PENDING = auto()
    FINISHED = auto()
    CANCELLED = auto()


class FailureKind(Enum):
    NOT_FINITE = auto()
    """NaN or infinity, which marks a bad region."""
    CRASH = auto()
    """An exception, a timeout, a non-zero exit status or output that is not a number."""
    INVALID = auto()
    """Numbers that do not match the problem's declared constraints and outputs."""
    INTERRUPTED = auto()
    """Ended from outside, by a signal or a scheduler. It says nothing about the point."""


@dataclass(frozen=True)
class Outcome:
    """The result of one evaluation."""

    value: float = math.nan
    """NaN if the evaluation failed."""
    constraints: tuple[float, ...] = ()
    """All finite. A failed evaluation may have them too."""
    message: str = ""
    seconds: float = math.nan
    failure: FailureKind | None = None
    outputs: Mapping[str, float] = field(default_factory=dict)
    """Further results by name, which are stored and not optimised."""
    error: BaseException | None = field(default=None, repr=False, compare=False)

    @property
    def failed(self) -> bool:
        return math.isnan(self.value)

    @property
    def crashed(self) -> bool:
        """Whether it failed other than by returning NaN or infinity."""
        return self.failed and self.failure is not FailureKind.NOT_FINITE


@dataclass(frozen=True, eq=False)
class Trial:
    """A point and its state. The id, not the point, identifies it."""

    id: int
    """Positive for a trial that was asked for; otherwise minus its `evaluation`."""
    x: Array
    state: TrialState
    note: str = ""
    origin: Origin = Origin.RUN
    outcome: Outcome = field(default_factory=Outcome)
    evaluation: int = 0
    """The number of its row in the journal; 0 until it is finished."""
    asked_x: Array | None = None
    """The point that was asked for, from which the reported `x` may differ."""
    violation: float = 0.0
    """The total violation of the simulated constraints."""
    known_violation: float = 0.0
    """That of the known constraints, which only a told or imported point can have."""
    job: Mapping[str, Any] | None = None
    """What an executor needs to find a running evaluation again; JSON-serialisable."""

    @property
    def status(self) -> str:
        """The journal's `status` of a finished trial."""
        if self.outcome.failed:
            return "failed"
        return "infeasible" if self.violation or self.known_violation else "ok"


def get_point_key(x: Array) -> bytes:
    """Return a hashable key that is equal for equal points."""
    return (x + 0.0).tobytes()  # adding 0.0 turns -0.0 into 0.0


def create_outcome(
    value: float, constraints: Sequence[float] = (), outputs: Mapping[str, float] | None = None
) -> Outcome:
    """Return the outcome of these numbers: a failure unless value and constraints are finite."""
    finite_constraints = tuple(constraints) if all(map(math.isfinite, constraints)) else ()
    if math.isfinite(value) and len(finite_constraints) == len(constraints):
        return Outcome(value, finite_constraints, outputs=outputs or {})
    return Outcome(
        constraints=finite_constraints,
        message=f"{NOT_FINITE}: {' '.join(map(str, (value, *constraints)))}",
        failure=FailureKind.NOT_FINITE,
        outputs=outputs or {},
    )


def create_failure(
    message: str, kind: FailureKind = FailureKind.CRASH, error: BaseException | None = None
) -> Outcome:
    """Return the outcome of a failed evaluation."""
    return Outcome(message=message, failure=kind, error=error)
