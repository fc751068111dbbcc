"""What every loop does around an evaluation: notify the observers and check the limits."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from eldr.driver.progress import Progress
from eldr.driver.result import Result
from eldr.driver.search import Search
from eldr.driver.spec import Goal
from eldr.driver.stopping import StoppingCriteria, StopReason
from eldr.driver.trials import Trial
from eldr.driver.validation import validate_callable


class Monitor:
    """Validates its arguments when constructed, so before the search opens its journal."""

    def __init__(
        self, criteria: StoppingCriteria, callback: Callable[..., Any] | None, progress: bool
    ) -> None:
        if callback is not None:
            validate_callable("callback", callback)
        self._criteria, self._callback, self._shows_progress = criteria, callback, progress
        self._callback_takes_x = callback is not None and _takes_x(callback)
        self._progress: Progress | None = None
        self._reason = StopReason.RUNNING

    @contextmanager
    def track_search(self, search: Search) -> Iterator[None]:
        """Close `search` at the end. Any exception carries the search so far as its `result`."""
        self._search = search
        try:
            with search:
                if self._shows_progress:
                    self._progress = Progress(
                        search.history.evaluation_count, search.options.budget
                    )
                yield
                if broken := self._criteria.create_error(search.history):
                    self._reason = StopReason.FAILURES
                    raise broken
        except BaseException as error:
            self._attach_result(error)
            raise
        finally:
            if self._progress:
                self._progress.close()

    def observe(self, trial: Trial) -> None:
        """Take note of a trial that the search has just finished."""
        self._criteria.count_outcome(trial.outcome, self._search.history)
        if self._progress:
            self._progress.show(self._search.history.evaluation_count, *self._describe(trial))
        if self._callback is not None and self._call_back(self._callback):
            self.stop(StopReason.CALLBACK)

    def stop(self, reason: StopReason) -> None:
        """Stop the search, unless it has stopped for another reason."""
        self._reason = self._reason or reason

    def should_stop(self) -> bool:
        if not self._reason:
            reason = self._criteria.find_reason(self._search.history, self._search.find_best)
            is_final = reason in (StopReason.FAILURES, StopReason.TARGET)
            self._reason = reason if is_final else self._search.stop_reason or reason
        return bool(self._reason)

    def get_result(self) -> Result:
        return self._search.get_result(self._reason).detach()

    def _attach_result(self, error: BaseException) -> None:
        if self._reason is not StopReason.FAILURES:
            self._reason = StopReason.INTERRUPTED
        try:
            result = self.get_result()
        except Exception:  # the algorithm's model is what failed
            result = self._search.get_result(self._reason, use_model=False).detach()
        vars(error)["result"] = result
        if self._search.path and isinstance(error, KeyboardInterrupt):
            error.add_note(
                f"{result.nfev} evaluations are saved in {self._search.path}; "
                "make the same call again to resume."
            )

    def _call_back(self, callback: Callable[..., Any]) -> bool:
        """Return whether the callback asks to stop."""
        result = self._search.get_result(StopReason.RUNNING)
        try:
            answer = callback(result.x if self._callback_takes_x else result.to_scipy())
        except StopIteration:
            return True
        return isinstance(answer, bool | np.bool_) and bool(answer)

    def _describe(self, trial: Trial) -> tuple[str, str]:
        if self._search.spec.goal is Goal.COMPARE:
            result = self._search.get_result()
            return f"rank {result.y[-1]:.0f}", f"{result.questions} questions"
        if trial.outcome.failed:
            latest = f"failed ({' '.join(trial.outcome.message.split())})"
        else:
            latest = _format_value(trial.outcome.value, trial.violation)
        best = self._search.find_best()
        return latest, f"best {_format_value(best.value, best.violation) if best else 'none yet'}"


def _format_value(value: float, violation: float) -> str:
    return f"{value:.6g}" + " (infeasible)" * bool(violation)


def _takes_x(callback: Callable[..., Any]) -> bool:
    try:
        return next(iter(inspect.signature(callback).parameters), "") in ("x", "xk")
    except ValueError:  # some built-in functions have no signature
        return False
