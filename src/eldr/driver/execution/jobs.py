"""The outcome file of a job that can outlive the driver, and the wait for it."""

import json
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
lazy import fcntl

from eldr.driver.execution import POLL_SECONDS, Job
from eldr.driver.execution.interruptions import create_interruption, is_interrupted
from eldr.driver.execution.squeue import ENDED_STATES, get_job_state
from eldr.driver.trials import FailureKind, Outcome, create_failure
from eldr.io.atomic import write_atomically

# The job used up its own allocation, which says something about its point.
_FAILED_STATES = {"TIMEOUT": "reached its time limit", "OUT_OF_MEMORY": "ran out of memory"}
_FILE_POLL_SECONDS = 0.5


def get_outcome_path(calls_directory: Path, token: str) -> Path:
    """Return the file in which the job with this token stores its outcome."""
    return calls_directory / ".jobs" / f"{token}.json"


def evaluate_once(path: Path | None, evaluate: Callable[[], Outcome]) -> Outcome:
    """Return the outcome stored at `path`, or else evaluate and store it.

    A second submission of one job, after the driver died without storing the first one's id, waits
    for the first. A machine that does not share the directory just evaluates.
    """
    if path is None or not path.parent.is_dir():
        return evaluate()
    with path.with_suffix(".lock").open("ab") as lock:
        with suppress(OSError):  # a compute node may mount the directory without locks
            fcntl.flock(lock, fcntl.LOCK_EX)
        if outcome := read_outcome(path):
            return outcome
        if not is_interrupted(outcome := evaluate()):
            fields = vars(outcome) | {"failure": outcome.failure and outcome.failure.name}
            write_atomically(path, json.dumps(fields | {"error": None}).encode())
        return outcome


def read_outcome(path: Path | None) -> Outcome | None:
    """Return the outcome that a job has stored, if any."""
    if path is None or not path.exists():
        return None
    fields = json.loads(path.read_bytes())
    failure = fields["failure"] and FailureKind[fields["failure"]]
    return Outcome(**fields | {"constraints": tuple(fields["constraints"]), "failure": failure})


def is_locked(path: Path) -> bool:
    """Return whether a process holds a lock on `path`."""
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def wait_for_slurm_job(job_id: str, path: Path | None, cancelled: threading.Event) -> Outcome | str:
    """Return a job's stored outcome, the failure that its state implies, or else that state."""
    start = time.monotonic()
    while not (outcome := read_outcome(path)):
        if (state := get_job_state(job_id, start)) in ENDED_STATES:
            if reason := _FAILED_STATES.get(state):
                return read_outcome(path) or create_failure(f"the SLURM job {job_id} {reason}")
            return read_outcome(path) or state
        if cancelled.wait(_FILE_POLL_SECONDS):
            return create_interruption()
    return outcome


def recover_job(job: Job, calls_directory: Path, cancelled: threading.Event) -> Outcome:
    """Wait for a job of an earlier process. The outcome is interrupted if the job left none."""
    path = get_outcome_path(calls_directory, job["token"])
    result = "slurm_id" in job and wait_for_slurm_job(job["slurm_id"], path, cancelled)
    if isinstance(result, Outcome):
        return result
    while is_locked(path.with_suffix(".lock")) and not cancelled.wait(POLL_SECONDS):
        pass
    return read_outcome(path) or create_interruption()


def report_waiting(description: str) -> None:
    """Tell the user why the search is not advancing."""
    print(f"Waiting for {description}.", file=sys.stderr)
