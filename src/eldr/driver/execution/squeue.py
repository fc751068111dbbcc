"""The state of the user's SLURM jobs, from one rate-limited query that all threads share."""

import math
import os
import shutil
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

ENDED_STATES = {
    *("COMPLETED", "CANCELLED", "FAILED", "TIMEOUT", "OUT_OF_MEMORY"),
    *("NODE_FAIL", "BOOT_FAIL", "DEADLINE", "PREEMPTED", "REVOKED"),
}
# SLURM forgets a job five minutes after its end, by default.
_MIN_INTERVAL_SECONDS, _MAX_INTERVAL_SECONDS, _TIMEOUT_SECONDS = 1.0, 30.0, 60.0


class _QueuedJob(NamedTuple):
    state: str
    directory: str


class _Queue:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._jobs: dict[str, _QueuedJob] | None = None
        self._query_time = -math.inf

    def get_jobs(self, since: float) -> dict[str, _QueuedJob] | None:
        """Return the jobs by id as of a time after `since`, or None if squeue did not answer."""
        with self._lock:
            now = time.monotonic()
            interval = min(max((now - since) / 10, _MIN_INTERVAL_SECONDS), _MAX_INTERVAL_SECONDS)
            if self._query_time < since or now >= self._query_time + interval:
                self._query_time = now
                command = ["squeue", "--all", "--me", "--noheader", "--states=all"]
                lines = _run_query([*command, "--format=%i|%T|%Z"])
                rows = (line.split("|", 2) for line in lines or ())
                jobs = {row[0]: _QueuedJob(*row[1:]) for row in rows if len(row) == 3}
                self._jobs = None if lines is None else jobs
            return self._jobs


_queue = _Queue()


def get_job_state(job_id: str, since: float) -> str:
    """Return a job's state, as of the monotonic time `since` or later.

    It is "UNKNOWN" while SLURM does not answer, and "COMPLETED" for a job that it has forgotten.
    """
    if (jobs := _queue.get_jobs(since)) is None:
        return "UNKNOWN"
    if job_id in jobs:
        return jobs[job_id].state
    words = " ".join(_run_query(["sacct", "-XnP", "--format=State", "-j", job_id]) or ()).split()
    return words[0] if words and words[0] in ENDED_STATES else "COMPLETED"


def has_job_in(directory: Path, since: float) -> bool:
    """Return whether a job that has not ended was submitted from `directory` or below it."""
    jobs = _queue.get_jobs(since) if shutil.which("squeue") else None
    return any(
        job.state not in ENDED_STATES and Path(job.directory).is_relative_to(directory.resolve())
        for job in (jobs or {}).values()
    )


def cancel_job(job_id: str) -> None:
    """Cancel a job, if it is still queued or running."""
    _run_query(["scancel", job_id])


def _run_query(argv: list[str]) -> list[str] | None:
    # Such variables filter the listing, and a job that is not listed would count as ended.
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("SQUEUE_", "SCANCEL_"))}
    with suppress(OSError, subprocess.SubprocessError):
        completed = subprocess.run(
            argv, env=environment, capture_output=True, check=True, timeout=_TIMEOUT_SECONDS
        )
        return os.fsdecode(completed.stdout).splitlines()
    return None
