"""The loop of a `propose` algorithm: ask, submit and tell, for any number of workers."""

import queue
import sys
import threading
from typing import NamedTuple

from eldr.driver.execution import Executor, Wait
from eldr.driver.execution.interruptions import is_interrupted
from eldr.driver.loops.evaluation import Evaluation, list_running_trials
from eldr.driver.monitor import Monitor
from eldr.driver.search import Search
from eldr.driver.stopping import StopReason
from eldr.driver.trials import Origin, Outcome, Trial


def run_proposals(search: Search, executor: Executor, monitor: Monitor, worker_count: int) -> None:
    """Keep `worker_count` evaluations running until the search stops."""
    if worker_count > 1 and executor.is_in_process:
        search.share_global_generator()
    pool = WorkerPool(search, executor, monitor, is_threaded=worker_count > 1)
    remaining_budget = max(0, search.options.budget - search.history.evaluation_count)
    resumed = list_running_trials(search)[:remaining_budget]
    try:
        # Calls that an earlier process paid for are collected even if the search has stopped.
        while resumed or not monitor.should_stop():
            if resumed:
                pool.submit(resumed.pop(0))
            elif (trial := search.ask(Origin.RUN)) is None:
                if pool.running_count:
                    pool.process_next_result()
                else:
                    monitor.stop(StopReason.EXHAUSTED)
            elif monitor.should_stop():
                search.cancel(trial.id)
            else:
                pool.submit(trial)
            while pool.running_count >= worker_count or pool.has_result:
                pool.process_next_result()
        while pool.running_count:
            pool.process_next_result()
    except BaseException as error:
        pool.shutdown(is_signalled=isinstance(error, KeyboardInterrupt))
        raise


class _Failure(NamedTuple):
    evaluation: Evaluation
    outcome: Outcome


class WorkerPool:
    """The running evaluations.

    A success is told at once by the thread that waited for it, whatever the driver is doing. A
    failure may be the effect of a signal, so only the driver's thread tells it: there, a pending
    KeyboardInterrupt is raised first.
    """

    def __init__(
        self, search: Search, executor: Executor, monitor: Monitor, is_threaded: bool
    ) -> None:
        self._search, self._executor, self._monitor = search, executor, monitor
        self._is_threaded = is_threaded
        self._threads: list[threading.Thread] = []
        self._results: queue.SimpleQueue[Trial | _Failure | BaseException] = queue.SimpleQueue()
        self._cancelled, self._mutex = threading.Event(), threading.Lock()
        self._is_closed = False
        self.running_count = 0

    @property
    def has_result(self) -> bool:
        return not self._results.empty()

    def submit(self, trial: Trial) -> None:
        self._start(Evaluation(self._search, self._executor, trial))

    def process_next_result(self) -> None:
        """Wait for an attempt to end. Record and observe its outcome, or start another."""
        result = self._results.get()
        self.running_count -= 1
        if isinstance(result, BaseException):
            raise result
        if isinstance(result, Trial):
            self._monitor.observe(result)
        elif outcome := result.evaluation.conclude(result.outcome):
            self._monitor.observe(self._search.tell(result.evaluation.trial.id, outcome))
        elif self._monitor.should_stop():
            self._search.cancel(result.evaluation.trial.id)
        else:
            self._start(result.evaluation)

    def shutdown(self, is_signalled: bool) -> None:
        """Join the running evaluations so that their results are recorded.

        If `is_signalled`, end those in other processes instead, and record no failure.
        """
        running = [thread for thread in self._threads if thread.is_alive()]
        try:
            if running and (self._executor.is_in_process or not is_signalled):
                print(f"Waiting for {len(running)} calls; Ctrl-C drops them.", file=sys.stderr)
            else:
                self._cancelled.set()
            for thread in running:
                thread.join()
        finally:
            self._cancelled.set()
            with self._mutex:
                self._is_closed = True
        while self.has_result and not is_signalled:
            result = self._results.get()
            if isinstance(result, _Failure) and not is_interrupted(result.outcome):
                self._search.tell(result.evaluation.trial.id, result.outcome)

    def _start(self, evaluation: Evaluation) -> None:
        wait = evaluation.start()
        self.running_count += 1
        if not self._is_threaded:
            return self._wait_and_tell(evaluation, wait)
        thread = threading.Thread(target=self._run_thread, args=(evaluation, wait), daemon=True)
        self._threads = [*(other for other in self._threads if other.is_alive()), thread]
        thread.start()

    def _run_thread(self, evaluation: Evaluation, wait: Wait) -> None:
        try:
            self._wait_and_tell(evaluation, wait)
        except BaseException as error:
            self._results.put(error)

    def _wait_and_tell(self, evaluation: Evaluation, wait: Wait) -> None:
        outcome = wait(self._cancelled)
        with self._mutex:
            if outcome.failed:
                self._results.put(_Failure(evaluation, outcome))
            elif not self._is_closed:
                self._results.put(self._search.tell(evaluation.trial.id, outcome))
