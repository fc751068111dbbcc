"""A Python function as the objective."""

import functools
import hashlib
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from numbers import Number
from typing import Any

import numpy as np

from eldr.driver.execution import Call, ExecutionContext, Executor, Job, Objective, Task, Wait
from eldr.driver.execution.interruptions import classify_exception
from eldr.driver.return_values import InvalidReturnError, parse_return_value
from eldr.driver.trials import FailureKind, Outcome, Trial, create_failure
from eldr.driver.validation import validate_callable, validate_flag, validate_float
from eldr.space import Space
lazy from eldr.driver.execution.workers import ProcessExecutor, evaluate_in_new_process


class FunctionObjective(Objective):
    """`function(x, *args)`, with the arguments of `eldr.minimize` of the same names."""

    def __init__(
        self,
        function: Callable[..., Any],
        args: tuple[Any, ...],
        processes: bool = False,
        timeout: float | None = None,
    ) -> None:
        validate_callable("fun", function)
        self._function, self._args = function, args
        self._timeout = validate_float("timeout", timeout, 0)
        self._uses_processes = validate_flag("processes", processes) or timeout is not None
        self.digest = _compute_argument_digest(function, args)

    def create_task(self, context: ExecutionContext) -> Task:
        task = self._create_function_task(context)
        if self._uses_processes:
            return functools.partial(evaluate_in_new_process, task, self._timeout)
        return task

    def create_executor(self, context: ExecutionContext) -> Executor:
        task = self._create_function_task(context)
        if self._uses_processes:
            return ProcessExecutor(task, self._timeout, context)
        return InlineExecutor(task)

    def _create_function_task(self, context: ExecutionContext) -> FunctionTask:
        spec = context.spec
        return FunctionTask(self._function, self._args, spec.space, spec.constraints, spec.outputs)


@dataclass(frozen=True)
class FunctionTask:
    """The `Task` of a function. An exception becomes a failed outcome."""

    function: Callable[..., Any]
    args: tuple[Any, ...]
    space: Space
    constraints: Sequence[str] | None
    outputs: Sequence[str]

    def __call__(self, call: Call) -> Outcome:
        start = time.monotonic()
        try:
            returned = self.function(self.space.decode_point(call.x), *self.args)
            outcome = parse_return_value(returned, self.constraints, self.outputs)
        except InvalidReturnError as error:
            outcome = create_failure(str(error), FailureKind.INVALID)
        except Exception as error:
            message = f"{type(error).__name__}: {error}"[:1000]
            outcome = create_failure(message, classify_exception(error), error)
        return replace(outcome, seconds=time.monotonic() - start)


@dataclass(frozen=True)
class InlineExecutor(Executor):
    """Evaluates in the thread that waits for the outcome."""

    task: Task
    is_in_process = True

    def submit(self, trial: Trial, store_job: Callable[[Job], None]) -> Wait:
        return lambda cancelled: self.task(Call(trial.x, ()))


def _compute_argument_digest(function: Callable[..., Any], args: tuple[Any, ...]) -> str:
    """Hash the numbers, numeric arrays and words among `args` and a `partial`'s arguments.

    Other objects, paths among them, may differ between processes without changing the objective.
    """
    arguments: list[tuple[int | str, Any]] = list(enumerate(args))
    if isinstance(function, functools.partial):
        arguments += [*enumerate(function.args), *sorted(function.keywords.items())]
    parts = []
    for key, argument in arguments:
        if isinstance(argument, Number | np.ndarray) and np.asarray(argument).dtype.kind in "biufc":
            parts.append(repr(key).encode() + np.asarray(argument, dtype=complex).tobytes())
        elif isinstance(argument, str) and os.sep not in argument:
            parts.append(repr((key, argument)).encode())
    return hashlib.blake2b(b"\0".join(parts), digest_size=8).hexdigest() if parts else ""
