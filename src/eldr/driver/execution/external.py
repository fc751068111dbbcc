"""Evaluate through a user's executor: one of `concurrent.futures`, Dask's or submitit's."""

import concurrent.futures
import os
import signal
import sys
import threading
import time
import uuid
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from eldr.driver.execution import (
    POLL_SECONDS,
    Call,
    ExecutionContext,
    Executor,
    Job,
    Objective,
    Task,
    Wait,
)
from eldr.driver.execution.interruptions import create_interruption
from eldr.driver.execution.jobs import evaluate_once, get_outcome_path, wait_for_slurm_job
from eldr.driver.execution.output import format_last_lines
from eldr.driver.execution.shipping import PortableTask
from eldr.driver.execution.squeue import cancel_job
from eldr.driver.trials import Outcome, Trial, create_failure

DEFAULT_JOB_COUNT = 8
"""The default of `workers` for an executor that has no size."""
_SIGNAL_DELAY_SECONDS = 0.25


def count_workers(executor: Any) -> int:
    """Return the number of calls that `executor` can run at once."""
    if not callable(getattr(executor, "submit", None)) or isinstance(executor, type):
        raise TypeError(
            "executor must be a concurrent.futures executor, a Dask client or a submitit "
            f"executor, not {executor!r}"
        )
    client = getattr(executor, "_client", executor)
    if hasattr(client, "nthreads"):
        return sum(client.nthreads().values()) or DEFAULT_JOB_COUNT
    return getattr(executor, "_max_workers", None) or DEFAULT_JOB_COUNT


def is_thread_pool(executor: Any) -> bool:
    """Return whether `executor` evaluates in this interpreter."""
    interpreter_pool = getattr(concurrent.futures, "InterpreterPoolExecutor", ())
    is_pool = isinstance(executor, concurrent.futures.ThreadPoolExecutor)
    return is_pool and not isinstance(executor, interpreter_pool)


class ExternalExecutor(Executor):
    """Adapts a user's executor, which it never shuts down."""

    max_attempts = 5

    def __init__(self, executor: Any, objective: Objective, context: ExecutionContext) -> None:
        self._executor, self._objective, self._context = executor, objective, context
        self.is_in_process = is_thread_pool(executor)
        task = objective.create_task(context)
        self._task = task if self.is_in_process else PortableTask(task)
        self._calls_directory = None if self.is_in_process else context.calls_directory
        self._unfinished: set[str] = set()

    def submit(self, trial: Trial, store_job: Callable[[Job], None]) -> Wait:
        job = self._create_job(trial.job or {})
        directory, path = None, None
        if self._context.calls_directory and "directory" in job:
            directory = self._context.calls_directory / job["directory"]
        if self._calls_directory:
            path = get_outcome_path(self._calls_directory, job["token"])
            path.parent.mkdir(parents=True, exist_ok=True)
            store_job(job)
        call = Call(trial.x, (self._context.seed, trial.id), directory)
        # Dask merges tasks whose arguments are equal, so each submission has one of its own.
        future = self._executor.submit(run_job, self._task, call, path, uuid.uuid4().hex)
        if type(future).__name__ != "SlurmJob":
            return partial(self._wait_for_future, future)
        self._unfinished.add(future.job_id)
        if path:
            store_job(job | {"slurm_id": future.job_id})
        return partial(self._wait_for_slurm, future, path)

    def close(self) -> None:
        if self._unfinished and self._calls_directory:
            print(
                f"The SLURM jobs {' '.join(sorted(self._unfinished))} keep running; resuming the "
                "search collects their results.",
                file=sys.stderr,
            )
        elif self._unfinished:
            for job_id in self._unfinished:
                cancel_job(job_id)

    def _create_job(self, previous: Job) -> dict[str, Any]:
        """A further attempt keeps the token, in case the earlier one is alive after all."""
        if "token" in previous:
            return {key: previous[key] for key in ("token", "directory") if key in previous}
        job = {"token": uuid.uuid4().hex}
        directory = self._objective.create_call_directory()
        return job | {"directory": directory.name} if directory else job

    def _wait_for_future(self, future: Any, cancelled: threading.Event) -> Outcome:
        finished = threading.Event()
        if hasattr(future, "add_done_callback"):
            future.add_done_callback(lambda _: finished.set())
        try:
            while not (future.done() or cancelled.is_set()):
                finished.wait(POLL_SECONDS)
        finally:
            is_done = future.done()
            # submitit's local jobs would be killed; other futures only leave their queue.
            if not is_done and not (self._calls_directory and hasattr(future, "job_id")):
                future.cancel()
        return _get_result(future) if is_done else create_interruption()

    def _wait_for_slurm(self, job: Any, path: Path | None, cancelled: threading.Event) -> Outcome:
        result = wait_for_slurm_job(job.job_id, path, cancelled)
        if not cancelled.is_set():
            self._unfinished.discard(job.job_id)
        if isinstance(result, Outcome):
            return result
        if job.paths.result_pickle.exists() or (result == "COMPLETED" and path is None):
            return _get_result(job)
        if result == "FAILED":
            log_tail = format_last_lines(job.stderr() or "")
            return create_failure(f"the SLURM job {job.job_id} failed: {log_tail}")
        cancel_job(job.job_id)  # SLURM may be about to requeue it
        return create_interruption(f"the SLURM job {job.job_id} ended as {result}")


def run_job(task: Task, call: Call, outcome_path: Path | None, submission_id: str) -> Outcome:
    """Evaluate one call, in the user's executor."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    is_batch_job = is_main_thread and "SUBMITIT_FOLDER" in os.environ
    evaluate = partial(_evaluate_unless_terminated if is_batch_job else _evaluate, task, call)
    return evaluate_once(outcome_path, evaluate)


def _evaluate(task: Task, call: Call) -> Outcome:
    """Not every exception can be pickled, so the outcome keeps only its text."""
    return replace(task(call), error=None)


def _evaluate_unless_terminated(task: Task, call: Call) -> Outcome:
    """A scheduler signals every process of a job, and a simulator may then exit with any status."""
    terminated = threading.Event()
    previous = signal.signal(signal.SIGTERM, lambda *_: terminated.set())
    try:
        outcome = _evaluate(task, call)
        time.sleep(_SIGNAL_DELAY_SECONDS)
    finally:
        signal.signal(signal.SIGTERM, previous)
    return create_interruption("the job got SIGTERM") if terminated.is_set() else outcome


def _get_result(future: Any) -> Outcome:
    """An error of the executor itself says nothing about the point, so it is raised."""
    try:
        return future.result()
    except Exception as error:
        names = {kind.__name__ for kind in type(error).__mro__}
        is_lost = "UncompletedJobError" in names and "FailedJobError" not in names
        if is_lost or names & {"CancelledError", "KilledWorker"}:
            return create_interruption(f"{type(error).__name__}: {error}"[:500])
        raise
