"""Persistent worker processes, each of which can be killed with its descendants."""

import itertools
import math
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from multiprocessing.connection import Pipe

from eldr.driver.execution import POLL_SECONDS, Call, ExecutionContext, Executor, Job, Task, Wait
from eldr.driver.execution.interruptions import classify_exit_status, create_interruption
from eldr.driver.execution.process_group import ProcessGroup
from eldr.driver.execution.worker_process import start_worker_process
from eldr.driver.trials import Outcome, Trial, create_failure


class Worker:
    """A process that evaluates one call at a time.

    Parameters
    ----------
    reseeds
        Whether the first call's entropy replaces the states of the generators that it inherits.
    """

    def __init__(self, task: Task, worker_count: int, reseeds: bool) -> None:
        self._group = ProcessGroup()
        self._connection, child_connection = Pipe()
        with child_connection:
            self._process = start_worker_process(
                task, child_connection, self._group.id, worker_count, reseeds
            )
        self._is_ready = False

    @property
    def is_alive(self) -> bool:
        return not self._connection.closed and self._process.poll() is None

    def evaluate(self, call: Call, timeout: float | None, cancelled: threading.Event) -> Outcome:
        """Return the outcome of `call`. Unless the task returns, the worker is closed."""
        start, has_returned = time.monotonic(), False
        try:
            # Its imports do not count towards the timeout.
            self._is_ready = self._is_ready or bool(self._receive(math.inf, cancelled))
            start = time.monotonic()
            self._connection.send(call)
            outcome = self._receive(start + (timeout or math.inf), cancelled)
            has_returned = True
            return outcome
        except TimeoutError:
            timed_out = create_failure(f"timed out after {timeout or 0:g} s")
            outcome = create_interruption() if cancelled.is_set() else timed_out
        except EOFError, ConnectionError:
            status = self._process.wait(1.0)
            message = f"the process died with exit code {status}"
            outcome = create_failure(message, classify_exit_status(status))
        finally:
            if not has_returned and self._process.poll() is None:
                self._group.terminate(self._process.pid, self._process.wait)
            if not has_returned:
                self.close()
        return replace(outcome, seconds=time.monotonic() - start)

    def close(self) -> None:
        """Kill the process and whatever its calls left running."""
        self._group.close()
        self._process.kill()
        self._process.wait()
        self._connection.close()

    def _receive(self, deadline: float, cancelled: threading.Event) -> Outcome:
        while not self._connection.poll(max(0, min(POLL_SECONDS, deadline - time.monotonic()))):
            if cancelled.is_set() or time.monotonic() >= deadline:
                raise TimeoutError
            # A descendant may hold the other end of the connection open.
            if self._process.poll() is not None and not self._connection.poll():
                raise EOFError
        return self._connection.recv()


class ProcessExecutor(Executor):
    """Starts workers as they are needed, and replaces those that die."""

    def __init__(self, task: Task, timeout: float | None, context: ExecutionContext) -> None:
        self._task, self._timeout, self._context = task, timeout, context
        self._idle: list[Worker] = []
        self._indices = itertools.count()

    def submit(self, trial: Trial, store_job: Callable[[Job], None]) -> Wait:
        call = Call(trial.x, (self._context.seed, trial.id))
        return partial(self._evaluate, self._get_worker(), call)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _get_worker(self) -> Worker:
        while self._idle:
            if (worker := self._idle.pop()).is_alive:
                return worker
            worker.close()
        # The first worker continues the driver's random streams, as the driver itself would.
        return Worker(self._task, self._context.worker_count, reseeds=next(self._indices) > 0)

    def _evaluate(self, worker: Worker, call: Call, cancelled: threading.Event) -> Outcome:
        outcome = worker.evaluate(call, self._timeout, cancelled)
        self._idle.append(worker)
        return outcome


def evaluate_in_new_process(task: Task, timeout: float | None, call: Call) -> Outcome:
    """Evaluate one call in a process of its own; this is `timeout` within a user's executor."""
    worker = Worker(task, 1, reseeds=True)
    try:
        return worker.evaluate(call, timeout, threading.Event())
    finally:
        worker.close()
