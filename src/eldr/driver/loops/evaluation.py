"""The attempts to evaluate one trial. One that is interrupted is repeated, and costs no budget."""

import threading
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from eldr.driver.execution import Executor, Job, Wait
from eldr.driver.execution.interruptions import is_interrupted
from eldr.driver.search import Search
from eldr.driver.trials import FailureKind, Origin, Outcome, Trial
from eldr.numerics.arrays import Array
lazy from eldr.driver.execution.jobs import recover_job

# Whoever signals all our processes may reach the simulator first. A failure is therefore held back
# for a moment, in which the driver's own signal arrives, unless the call was too short to matter.
_MIN_DELAY_SECONDS, _MAX_DELAY_SECONDS, _RETRY_DELAY_SECONDS = 0.01, 0.25, 0.5
_NEVER_CANCELLED = threading.Event()


class Evaluation:
    """Starts the attempts of one pending trial, in the driver's thread."""

    def __init__(self, search: Search, executor: Executor, trial: Trial) -> None:
        self._search, self._executor = search, executor
        is_current = (trial.job or {}).get("digest") == search.spec.objective_digest
        if trial.job and not (is_current or search.options.accept_changes):
            trial = replace(trial, job=None)
        self.trial = trial
        self._needs_recovery, self._attempt_count = bool(trial.job), 0

    def start(self) -> Wait:
        """Wait for the job that an earlier process left running, or else begin an attempt."""
        needs_recovery, self._needs_recovery = self._needs_recovery, False
        if needs_recovery and (wait := self._recover()):
            return wait
        self._attempt_count += 1
        return partial(_wait_and_delay_failure, self._executor.submit(self.trial, self._store_job))

    def conclude(self, outcome: Outcome) -> Outcome | None:
        """Return the outcome to record, or None if `start` must be called again."""
        if not is_interrupted(outcome):
            return outcome
        if self._attempt_count < self._executor.max_attempts:
            return None
        message = f"{outcome.message}; interrupted {self._attempt_count} times"
        return replace(outcome, failure=FailureKind.CRASH, message=message)

    def _recover(self) -> Wait | None:
        job, path = self.trial.job or {}, self._search.path
        if path and "token" in job:
            return partial(recover_job, job, get_calls_directory(path))
        return self._executor.recover(job)

    def _store_job(self, job: Job) -> None:
        job = {**job, "digest": self._search.spec.objective_digest}
        self.trial = self._search.set_job(self.trial.id, job)


def get_calls_directory(journal: Path) -> Path:
    """Return the directory of the files that a journal's calls write."""
    return journal.absolute().with_name(f"{journal.stem}.calls")


def list_running_trials(search: Search) -> list[Trial]:
    """Return the trials that an earlier process left running, after cancelling invalid ones."""
    trials = [trial for trial in search.pending if trial.origin is Origin.RUN]
    spec, valid = search.spec, []
    for trial in trials:
        is_forbidden = spec.known_constraints and spec.known_constraints.measure(trial.x)
        is_unprintable = (spec.round_point(trial.x) != trial.x).any()
        if spec.space.find_validation_error(trial.x) or is_forbidden or is_unprintable:
            search.cancel(trial.id)
        else:
            valid.append(trial)
    return valid


def evaluate_point(search: Search, executor: Executor, x: Array, note: str) -> Trial:
    """Evaluate and record a point that a `run` algorithm chose."""
    resumed = search.path and [t for t in list_running_trials(search) if (t.x == x).all()]
    trial = resumed[0] if resumed else search.add_pending(x, note)
    evaluation, outcome = Evaluation(search, executor, trial), None
    while outcome is None:
        outcome = evaluation.conclude(evaluation.start()(_NEVER_CANCELLED))
    return search.tell(trial.id, outcome)


def _wait_and_delay_failure(wait: Wait, cancelled: threading.Event) -> Outcome:
    outcome = wait(cancelled)
    if outcome.failed and not cancelled.is_set():
        delay = min(outcome.seconds / 2, _MAX_DELAY_SECONDS)
        if is_interrupted(outcome):
            time.sleep(_RETRY_DELAY_SECONDS)
        elif delay > _MIN_DELAY_SECONDS:
            time.sleep(delay)
    return outcome
