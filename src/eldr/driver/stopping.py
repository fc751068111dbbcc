"""Why and when a search stops."""

import math
import time
from collections.abc import Callable
from enum import StrEnum

from eldr.driver.history import History, PointSummary
from eldr.driver.trials import FailureKind, Outcome
from eldr.driver.validation import validate_float, validate_limit

# A crash may mean that the objective is broken; NaN more likely marks a bad region.
_INITIAL_CRASH_LIMIT, _INITIAL_FAILURE_LIMIT, _CRASH_LIMIT = 5, 50, 20


class StopReason(StrEnum):
    RUNNING = ""
    BUDGET = "budget"
    TIME = "time"
    TARGET = "target"
    CALLBACK = "callback"
    EXHAUSTED = "exhausted"
    QUESTIONS = "questions"
    FAILURES = "failures"
    INTERRUPTED = "interrupted"


STOP_MESSAGES = {
    StopReason.RUNNING: "The search is not over.",
    StopReason.BUDGET: "The budget of evaluations is spent.",
    StopReason.TIME: "The time limit was reached.",
    StopReason.TARGET: "The target value was reached.",
    StopReason.CALLBACK: "The callback stopped the search.",
    StopReason.EXHAUSTED: "The space is exhausted: every allowed point has been tried.",
    StopReason.QUESTIONS: "The limit on questions was reached.",
    StopReason.FAILURES: "Too many evaluations in a row failed.",
    StopReason.INTERRUPTED: "The search was interrupted.",
}


class StoppingCriteria:
    """The limits of one call of `minimize`, other than the budget, which `Search` owns."""

    def __init__(
        self,
        max_time: float | None = None,
        target: float | None = None,
        max_failures: int | None = None,
    ) -> None:
        self._deadline = time.monotonic() + (validate_float("max_time", max_time, 0) or math.inf)
        self._target = validate_float("target", target)
        self._max_failures = validate_limit("max_failures", max_failures, 0)
        self._failure_count = self._crash_count = 0
        self._has_succeeded = self._is_failure_limit_exceeded = False
        self._last_failure: Outcome | None = None

    def count_outcome(self, outcome: Outcome, history: History) -> None:
        """Update the runs of failures with an outcome that `history` already holds."""
        # A failure that a violated constraint explains is no sign of a broken objective.
        is_explained = bool(history.spec.compute_violation(outcome.constraints))
        counts = outcome.failed and (self._max_failures < math.inf or not is_explained)
        self._failure_count = self._failure_count + 1 if counts else 0
        self._crash_count = self._crash_count + 1 if outcome.crashed else 0
        self._has_succeeded |= not outcome.failed
        self._last_failure = outcome if outcome.failed else self._last_failure
        if self._max_failures < math.inf:
            is_exceeded = self._failure_count > self._max_failures
        elif history.best is None:
            is_exceeded = self._crash_count >= _INITIAL_CRASH_LIMIT
            is_exceeded |= self._failure_count >= _INITIAL_FAILURE_LIMIT
        else:
            is_exceeded = self._crash_count >= _CRASH_LIMIT
        self._is_failure_limit_exceeded |= is_exceeded or self._is_misdeclared

    def find_reason(
        self, history: History, find_best: Callable[[], PointSummary | None]
    ) -> StopReason:
        """Return the limit that has been reached, or RUNNING."""
        if self._is_failure_limit_exceeded:
            return StopReason.FAILURES
        # `find_best` may fit a model, which keeps a lucky sample from meeting the target.
        if self._meets_target(history.best, history) and self._meets_target(find_best(), history):
            return StopReason.TARGET
        return StopReason.TIME if time.monotonic() >= self._deadline else StopReason.RUNNING

    def create_error(self, history: History) -> RuntimeError | None:
        """Return the error with which the search must end, if the objective is broken."""
        if (failure := self._last_failure) is None:
            return None
        if self._is_misdeclared:
            opening = "the objective's results do not match the problem"
        elif history.best is None and failure.crashed:
            opening = "no evaluation has succeeded; the last failed with"
        elif not self._max_failures:
            opening = "an evaluation failed with"
        else:
            return None
        error = RuntimeError(f"{opening}: {failure.message}")
        error.__cause__ = failure.error
        return error

    @property
    def _is_misdeclared(self) -> bool:
        failure = self._last_failure
        return bool(failure and failure.failure is FailureKind.INVALID and not self._has_succeeded)

    def _meets_target(self, best: PointSummary | None, history: History) -> bool:
        if self._target is None or best is None or best.violation:
            return False
        return history.spec.sign * best.value <= history.spec.sign * self._target
