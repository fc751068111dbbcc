"""How and where an objective is evaluated.

An `Objective` creates a picklable `Task`, which evaluates one `Call` and measures its own time. An
`Executor` runs tasks in this process, in worker processes, or through a user's executor.
"""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eldr.driver.spec import ProblemSpec
from eldr.driver.trials import Outcome, Trial
from eldr.numerics.arrays import Array

POLL_SECONDS = 0.1

type Job = Mapping[str, Any]
"""What finds a running evaluation again from another process; JSON-serialisable."""
type Wait = Callable[[threading.Event], Outcome]
"""Waits for an outcome, in any thread. Once the event is set, it returns an interrupted one."""
type Task = Callable[[Call], Outcome]


@dataclass(frozen=True)
class Call:
    """The argument of a `Task`."""

    x: Array
    entropy: tuple[int, ...]
    """Reseeds the generators of a process that is a copy of another."""
    directory: Path | None = None


@dataclass(frozen=True)
class ExecutionContext:
    """What an executor knows of its search."""

    spec: ProblemSpec
    """The problem, as the journal and `initial` have completed it."""
    seed: int
    worker_count: int
    calls_directory: Path | None
    """Beside the journal; None without one."""


class Executor(ABC):
    """Starts evaluations. Its methods are called only from the driver's thread."""

    is_in_process = False
    """Whether evaluations run in the driver's process, where they cannot be ended."""
    max_attempts = 3
    """The number of interruptions after which an evaluation counts as failed."""

    @abstractmethod
    def submit(self, trial: Trial, store_job: Callable[[Job], None]) -> Wait:
        """Start evaluating `trial.x`. `trial.job` is that of an interrupted attempt, if any.

        An evaluation that can outlive the driver calls `store_job` before it starts.
        """

    def recover(self, job: Job) -> Wait | None:
        """Wait for a job that this kind of executor stored in an earlier process."""
        return None

    def close(self) -> None:  # noqa: B027
        """Release the workers."""


class Objective(ABC):
    """What `eldr.driver.optimise` takes in place of a function."""

    digest = ""
    """See `ProblemSpec.objective_digest`."""
    executor: Any = None
    """The default of the argument `executor`."""

    def adapt_spec(self, spec: ProblemSpec) -> ProblemSpec:
        """Return `spec` with what this objective adds. Raises ValueError if they do not fit."""
        return spec

    def create_call_directory(self) -> Path | None:
        """Return a new directory for one call, if the task needs one."""
        return None

    @abstractmethod
    def create_task(self, context: ExecutionContext) -> Task:
        """Return the task to send to a user's executor."""

    @abstractmethod
    def create_executor(self, context: ExecutionContext) -> Executor:
        """Return the executor that evaluates on this machine."""
