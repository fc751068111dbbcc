"""Distinguish a call that was ended from outside from one that failed."""

lazy import subprocess

from eldr.driver.trials import FailureKind, Outcome, create_failure

# SIGHUP, SIGINT, SIGKILL and SIGTERM. A shell reports 128 plus the signal that ended its child.
_SIGNALS = (1, 2, 9, 15)
_EXIT_STATUSES = {status for number in _SIGNALS for status in (-number, 128 + number)}
_MAX_CHAIN_LENGTH = 20


def create_interruption(message: str = "cancelled") -> Outcome:
    """Return the outcome of a call that says nothing about its point."""
    return create_failure(message, FailureKind.INTERRUPTED)


def is_interrupted(outcome: Outcome) -> bool:
    """Return whether `outcome` says nothing about its point."""
    return outcome.failure is FailureKind.INTERRUPTED


def classify_exit_status(status: int | None) -> FailureKind:
    """Return the kind of failure of a process that ended with `status`."""
    return FailureKind.INTERRUPTED if status in _EXIT_STATUSES else FailureKind.CRASH


def classify_exception(error: BaseException | None) -> FailureKind:
    """Return INTERRUPTED if the exception, or its cause, reports an interrupted subprocess."""
    for _ in range(_MAX_CHAIN_LENGTH):
        if isinstance(error, subprocess.CalledProcessError):
            return classify_exit_status(error.returncode)
        if error is None or (error := error.__cause__ or error.__context__) is None:
            break
    return FailureKind.CRASH
