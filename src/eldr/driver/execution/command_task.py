"""One call of an external program, in its own directory and without a shell."""

import math
import shutil
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
lazy import fcntl

from eldr.driver.execution import POLL_SECONDS, Call
from eldr.driver.execution.deck import STDERR, STDOUT, Deck
from eldr.driver.execution.interruptions import (
    classify_exit_status,
    create_interruption,
    is_interrupted,
)
from eldr.driver.execution.jobs import is_locked, report_waiting
from eldr.driver.execution.output import OutputFormat, format_last_lines, read_tail
from eldr.driver.execution.process_group import ProcessGroup
from eldr.driver.execution.squeue import has_job_in
from eldr.driver.trials import Outcome, create_failure
from eldr.space import Space

# The call's descendants inherit a lock on the first file. The second is written when its process
# group is killed, and says whether the output existed. The third means that it submitted its job.
_LOCK, _ENDED, _SUBMITTED = ".eldr-lock", ".eldr-ended", ".eldr-submitted"
_EPILOGUE = 'if [ -s "$1" ]; then echo present; else echo absent; fi > "$2"'
# Processes that are being killed may still write for this long.
_DYING_SECONDS = 5.0
_STABLE_SECONDS = 1.0


@dataclass(frozen=True)
class CommandTask:
    """The `Task` of a command."""

    deck: Deck
    space: Space
    output_format: OutputFormat
    timeout: float | None
    waits_for_output: bool

    def __call__(self, call: Call, cancelled: threading.Event | None = None) -> Outcome:
        directory, cancelled = call.directory, cancelled or threading.Event()
        assert directory is not None
        self.deck.files.tracker.check_unchanged(is_after_call=False)
        shutil.rmtree(directory, ignore_errors=True)  # a job that is requeued starts again
        directory.mkdir(exist_ok=True)
        values = dict(zip(self.space.names, self.space.decode_values(call.x), strict=True))
        argv, start = self.deck.write(directory, values), time.monotonic()
        outcome = self._run(argv, directory, cancelled)
        if is_interrupted(outcome) and not cancelled.is_set():
            recovered = self._collect(directory, cancelled)
            outcome = outcome if is_interrupted(recovered) else recovered
        self.deck.files.tracker.check_unchanged(is_after_call=True)
        return replace(_add_location(outcome, directory), seconds=time.monotonic() - start)

    def recover(self, directory: Path, cancelled: threading.Event) -> Outcome:
        """Return the result that work which outlived an earlier call writes to its directory."""
        return _add_location(self._collect(directory, cancelled), directory)

    def _run(self, argv: list[str], directory: Path, cancelled: threading.Event) -> Outcome:
        deadline = time.monotonic() + (self.timeout or math.inf)
        group = ProcessGroup(_EPILOGUE, [directory / self.deck.output, directory / _ENDED])
        try:
            process = _launch(argv, directory, group)
            try:
                while process.poll() is None and not cancelled.is_set():
                    if (remaining := deadline - time.monotonic()) <= 0:
                        return self._create_timeout()
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(min(POLL_SECONDS, remaining))
                status = process.returncode
            finally:
                if process.returncode is None:
                    group.terminate(process.pid, process.wait)
                    process.kill()
                    process.wait()
        finally:
            group.close()
        # A call that we ended says nothing about its point, even if it left a number.
        if status is None:
            return create_interruption()
        if status == 0 and self.waits_for_output:
            (directory / _SUBMITTED).touch()
            return self._wait_for_output(directory, deadline, cancelled)
        return self._read_outcome(status, directory)

    def _read_outcome(self, status: int, directory: Path) -> Outcome:
        if status == 0 and (directory / self.deck.output).is_file():
            return self.output_format.read(directory / self.deck.output)
        logs = (directory / name for name in (STDERR, STDOUT))
        tails = (format_last_lines(read_tail(path)[0]) for path in logs if path.is_file())
        message = f"exit status {status}" if status > 0 else f"killed by signal {-status}"
        message = message if status else f"wrote no file {self.deck.output}"
        if output_tail := next(filter(None, tails), ""):
            message += f": {output_tail}"
        return create_failure(message, classify_exit_status(status))

    def _wait_for_output(
        self, directory: Path, deadline: float, cancelled: threading.Event
    ) -> Outcome:
        """Wait until the output holds the results and has stopped changing."""
        path, previous, failure = directory / self.deck.output, None, self._create_timeout()
        while directory.is_dir():
            current = (path.stat().st_size, path.stat().st_mtime_ns) if path.is_file() else None
            if current and current == previous:
                if not (outcome := self.output_format.read(path)).crashed:
                    return outcome
                failure = create_failure(f"{self._create_timeout().message}; {outcome.message}")
            if time.monotonic() >= deadline and (previous or not current):
                return failure
            if cancelled.wait(_STABLE_SECONDS):
                break
            previous = current
        return create_interruption()

    def _collect(self, directory: Path, cancelled: threading.Event) -> Outcome:
        timeout, path = self.timeout or math.inf, directory / self.deck.output
        if (directory / _SUBMITTED).exists():
            elapsed = time.time() - (directory / _SUBMITTED).stat().st_mtime
            return self._wait_for_output(directory, time.monotonic() + timeout - elapsed, cancelled)
        if self.deck.output == STDOUT or not (directory / _LOCK).exists():
            return create_interruption()
        start, has_job, has_reported = time.monotonic(), False, False
        while directory.is_dir():
            is_queued = has_job_in(directory, start)
            has_job |= is_queued
            if not (is_queued or is_locked(directory / _LOCK)):
                break
            if cancelled.wait(POLL_SECONDS) or time.monotonic() > start + timeout:
                return create_interruption()
            if not has_reported and time.monotonic() > start + _DYING_SECONDS:
                has_reported = True
                report_waiting(f"work that still runs in {directory}; delete it to stop waiting")
        is_complete = path.is_file() and (has_job or _is_written_after(path, directory / _ENDED))
        if is_complete and not (outcome := self.output_format.read(path)).crashed:
            return outcome
        return create_interruption()

    def _create_timeout(self) -> Outcome:
        return create_failure(f"timed out after {self.timeout:g} s")


def _launch(argv: list[str], directory: Path, group: ProcessGroup) -> subprocess.Popen[bytes]:
    with (
        (directory / STDOUT).open("wb") as stdout,
        (directory / STDERR).open("wb") as stderr,
        (directory / _LOCK).open("wb") as lock,
    ):
        with suppress(OSError):  # a compute node may mount the directory without locks
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return subprocess.Popen(
            argv,
            cwd=directory,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            pass_fds=[lock.fileno()],
            process_group=group.id,
        )


def _is_written_after(output: Path, ended: Path) -> bool:
    """Output that the killed processes themselves wrote may be partial, so it does not count."""
    if not ended.is_file():
        return False
    delay = output.stat().st_mtime - ended.stat().st_mtime
    return ended.read_text().strip() == "absent" or delay > _DYING_SECONDS


def _add_location(outcome: Outcome, directory: Path) -> Outcome:
    location = f"in {directory.parent.name}/{directory.name}"
    return replace(
        outcome, message=f"{outcome.message} ({location})" if outcome.failed else location
    )
