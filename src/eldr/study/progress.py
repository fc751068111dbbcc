"""How many runs have finished, and how long the remaining jobs will take."""

from collections.abc import Sequence
from datetime import timedelta

from eldr.study.costs import STARTUP_SECONDS
from eldr.study.jobs import Job, Task
from eldr.study.store import Store

PRIOR_FRACTION = 0.05
"""The estimate trusts the expected costs as much as a measurement of this fraction of the work."""


class Progress:
    """Estimates wall time from each job's expected cost and start-up, and the speed so far.

    Parameters
    ----------
    runs
        The runs to count, finished ones included.
    jobs
        The jobs that have to run, of either experiment.
    store_directory
        Where they save their results.
    worker_count
        How many run at once.
    """

    def __init__(
        self, runs: Sequence[Task], jobs: Sequence[Job], store_directory: str, worker_count: int
    ) -> None:
        self._runs, self._jobs, self._store_directory = runs, jobs, store_directory
        self._worker_count = max(1, min(worker_count, len(jobs)))
        self._initial_work = self._compute_remaining_work(Store(store_directory))

    def _compute_remaining_work(self, store: Store) -> float:
        work = 0.0
        for job in self._jobs:
            if missing_count := _count_missing(job.tasks, store):
                work += STARTUP_SECONDS + job.expected_seconds * missing_count / len(job.tasks)
        return work

    def format_line(self, elapsed_seconds: float) -> str:
        """Return the progress after `elapsed_seconds` of wall time."""
        store = Store(self._store_directory)
        finished_count = len(self._runs) - _count_missing(self._runs, store)
        line = f"Progress: {finished_count} of {len(self._runs)} runs finished"
        if not (remaining := self._compute_remaining_work(store)):
            return line
        prior = PRIOR_FRACTION * max(self._initial_work, remaining)
        completed = max(self._initial_work - remaining, 0)
        seconds_per_work = (elapsed_seconds + prior / self._worker_count) / (completed + prior)
        return f"{line}; about {timedelta(seconds=round(remaining * seconds_per_work))} left"


def _count_missing(tasks: Sequence[Task], store: Store) -> int:
    return sum(store.find_path(task.fingerprint, task.plugins) is None for task in tasks)
