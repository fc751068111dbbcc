"""The functions that run a whole search."""

import functools
import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np

from eldr.algorithms import Algorithm, load_algorithm
from eldr.driver.execution import ExecutionContext, Objective
from eldr.driver.execution.function import FunctionObjective
from eldr.driver.isolation import share_processors
from eldr.driver.loops.comparison import run_comparisons
from eldr.driver.loops.evaluation import get_calls_directory
from eldr.driver.loops.propose import run_proposals
from eldr.driver.loops.run import run_algorithm
from eldr.driver.monitor import Monitor
from eldr.driver.optimizer import Journal, open_search
from eldr.driver.result import Result
from eldr.driver.search import Search
from eldr.driver.spec import Goal, create_problem_spec, create_search_options
from eldr.driver.stopping import StoppingCriteria
from eldr.driver.validation import MAX_WORKERS, validate_callable, validate_integer, validate_limit
from eldr.protocols import Feature
from eldr.space.arguments import is_labelled
lazy from eldr.driver.execution.external import ExternalExecutor, count_workers


def optimise(
    fun: Callable[..., Any] | Objective,
    bounds: Any,
    budget: int | None = None,
    *,
    method: str = "lark",
    seed: Any = None,
    options: Mapping[str, Any] | None = None,
    args: Any = (),
    x0: Any = None,
    maximize: bool = False,
    integers: Any = None,
    integrality: Any = None,
    log: Any = None,
    constraints: Any = None,
    equality_tolerances: Mapping[str, float] | None = None,
    known_constraints: Any = None,
    outputs: Sequence[str] = (),
    noisy: bool | None = None,
    ranks_only: bool = False,
    journal: Journal = None,
    initial: Any = None,
    initial_columns: Mapping[str, str | None] | None = None,
    name: str = "",
    accept_changes: bool = False,
    workers: int | None = None,
    executor: Any = None,
    processes: bool = False,
    timeout: float | None = None,
    max_time: float | None = None,
    target: float | None = None,
    max_failures: int | None = None,
    callback: Callable[..., Any] | None = None,
    progress: bool = False,
) -> Result:
    """Minimise an expensive function within bounds.

    Parameters
    ----------
    fun
        `fun(x, *args)` gets a 1-d array, or a dict if `bounds` holds a variable object. It returns
        a number, `(number, constraints)`, or a dict of "value" and the named constraints and
        outputs. A point is feasible if every constraint is at most 0. An exception, NaN or infinity
        is a failed evaluation: it is recorded, counts against the budget, and is avoided.
    bounds
        A sequence of (low, high), a mapping from names to them, or a `scipy.optimize.Bounds`; at
        most 1,000 variables. A variable whose low equals its high is fixed. `eldr.Real`,
        `eldr.Integer`, `eldr.Ordinal` or `eldr.Categorical` may replace any pair.
    budget
        The number of evaluations, those already in the journal included; at most 100,000. By
        default 10 for each free variable, and at least 100.
    method
        A name from `eldr.algorithms.names()`, or a plug-in's path. Only "lark" supports every
        argument; another method refuses, before any evaluation, those that it does not.
    seed
        An integer or a NumPy generator. By default the journal's seed, or else a fresh one.
    options
        Changes to the method's settings.
    args
        Further arguments of `fun`.
    x0
        A known good point, in order or by name. The search starts there.
    maximize
        Look for the highest value. Results and the journal hold values as `fun` returned them.
    integers, log
        The variables that are integers, and those searched on a log scale: their names,
        their indices, or a mask of True and False.
    integrality
        SciPy's spelling of `integers`: a mask, in which 0 and 1 will do.
    constraints
        How many constraints `fun` returns, or their names. By default its first result tells.
    equality_tolerances
        For each named constraint that is an equality, the largest feasible absolute value.
    known_constraints
        SciPy's `LinearConstraint` or `NonlinearConstraint`, or a list of them, which no evaluated
        point violates. A `NonlinearConstraint`'s function gets the same argument as `fun`.
    outputs
        The names of further results in the dict that `fun` returns, to be stored.
    noisy
        Whether `fun` gives different values at the same point. By default, LARK finds out.
    ranks_only
        Use only the order of the values, so that no increasing transform of `fun` changes the run.
    journal
        A CSV file that gets a row, flushed to disk, for each evaluation. If it exists, the search
        resumes from it.
    initial
        Old results to learn from, free of the budget: a CSV file or a DataFrame with a column for
        each variable and one called `value`, or `(X, y)`, or `(X, y, constraints)`.
    initial_columns
        Maps a variable, a constraint, "value" or "status" to its column in `initial`.
    name
        The problem's name. A journal that was written under another name is refused.
    accept_changes
        Resume the journal although `args` or the known constraints have changed.
    workers
        Evaluations to run at once, in threads; -1 is one for each processor. By default 1, or the
        size of `executor` (8 if it has none).
    executor
        A `concurrent.futures` executor, a Dask client or its executor, or a submitit executor,
        which runs the evaluations. With a journal, resuming collects those that were running.
    processes
        Evaluate in worker processes, for a `fun` that computes in pure Python, is not thread-safe,
        or may crash the interpreter.
    timeout
        Seconds after which one evaluation is killed, with its children. Implies `processes`.
    max_time
        Seconds after which no new evaluation begins.
    target
        Stop at a feasible value that is this good or better.
    max_failures
        Stop when more evaluations than this fail in a row. With 0, the first failure raises.
        By default a search stops after 5 crashes or 50 failures in a row before its first success,
        and after 20 crashes later; a crash is any failure but NaN or infinity.
    callback
        Called after each evaluation with the result so far or, if its parameter is named `x` or
        `xk`, with the best point. It stops the search by returning True or raising StopIteration.
    progress
        Show a bar on a terminal, and a line for each evaluation elsewhere.

    Returns
    -------
    `x`, `fun`, `nfev`, `success` and `message` as in SciPy, the history as `X` and `y`, and the
    other fields of `eldr.driver.Result`. `minimize` returns them as an `OptimizeResult`, and
    `eldr.driver.optimise`, which spares the import of `scipy.optimize`, as a `Result`.

    Raises
    ------
    RuntimeError
        If `fun` has crashed and has never worked. This and any other exception that
        ends a search, KeyboardInterrupt too, carries the search so far as its `result`.
    """
    if not isinstance(fun, Objective):
        name = name or _get_title(fun)
        fun = FunctionObjective(fun, _to_tuple(args), processes, timeout)
    spec = create_problem_spec(
        bounds,
        integers=_merge_integers(integers, integrality),
        log=log,
        maximize=maximize,
        constraints=constraints,
        equality_tolerances=equality_tolerances,
        outputs=outputs,
        known_constraints=known_constraints,
        noisy=noisy,
        name=name,
        objective_digest=fun.digest,
    )
    spec = fun.adapt_spec(spec)
    search_options = create_search_options(
        spec,
        budget=budget,
        seed=seed,
        x0=x0,
        ranks_only=ranks_only,
        initial=initial,
        initial_columns=initial_columns,
        accept_changes=accept_changes,
    )
    algorithm = load_algorithm(os.fspath(method), options)
    executor = fun.executor if executor is None else executor
    worker_count = _choose_worker_count(workers, executor, algorithm)
    monitor = Monitor(StoppingCriteria(max_time, target, max_failures), callback, progress)
    search = open_search(spec, search_options, algorithm, journal)
    with monitor.track_search(search):
        _run_search(search, monitor, fun, executor, worker_count)
    return monitor.get_result()


def _choose_worker_count(workers: int | None, executor: Any, algorithm: Algorithm) -> int:
    capacity = None if executor is None else count_workers(executor)
    if workers is None and (capacity is None or Feature.WORKERS not in algorithm.supports):
        return 1
    if workers is None or workers == -1:
        workers = min(capacity or os.process_cpu_count() or 1, MAX_WORKERS)
    workers = validate_integer("workers", workers, 1, MAX_WORKERS)
    algorithm.require([Feature.WORKERS] * (workers > 1))
    return workers


def _run_search(
    search: Search, monitor: Monitor, objective: Objective, user_executor: Any, worker_count: int
) -> None:
    calls_directory = get_calls_directory(search.path) if search.path else None
    context = ExecutionContext(search.spec, search.seed, worker_count, calls_directory)
    if user_executor is None:
        executor = objective.create_executor(context)
    else:
        executor = ExternalExecutor(user_executor, objective, context)
    with closing(executor), share_processors(worker_count if executor.is_in_process else 1):
        if search.algorithm and search.algorithm.proposes:
            run_proposals(search, executor, monitor, worker_count)
        else:
            run_algorithm(search, executor, monitor)


def _wrap_for_scipy[**Arguments](function: Callable[Arguments, Result]) -> Callable[Arguments, Any]:
    signature = inspect.signature(function)

    @functools.wraps(function, assigned=["__doc__", "__module__"])
    def minimize(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Any:
        try:
            signature.bind(*args, **kwargs)
        except TypeError as error:
            names = ", ".join(signature.parameters)
            raise TypeError(f"minimize() {error}; its arguments are: {names}") from None
        return function(*args, **kwargs).to_scipy()

    minimize.__qualname__ = "minimize"
    return minimize


minimize = _wrap_for_scipy(optimise)


def minimize_by_comparison(
    compare: Callable[..., Any],
    bounds: Any,
    budget: int | None = None,
    *,
    max_questions: int | None = None,
    method: str = "lark",
    seed: Any = None,
    options: Mapping[str, Any] | None = None,
    args: Any = (),
    x0: Any = None,
    integers: Any = None,
    log: Any = None,
    known_constraints: Any = None,
    journal: Journal = None,
    name: str = "",
    accept_changes: bool = False,
    max_time: float | None = None,
    callback: Callable[..., Any] | None = None,
    progress: bool = False,
) -> Any:
    """Find the best point when all that can be said is which of two is better.

    Parameters
    ----------
    compare
        `compare(a, b, *args)` returns a negative number if `a` is better, a positive one if `b`
        is, and 0 for a tie. `a` is the newest point. No pair is asked twice, and a few wrong or
        contradictory answers do no harm.
    budget
        The number of points. Each costs about log2(points so far) questions.
    max_questions
        Stop after this many answers, those already in the journal included.

    The other arguments are those of `minimize`.

    Returns
    -------
    An `OptimizeResult` as from `minimize`. `questions` counts the answers, `y` holds each point's
    rank, 1 being the best, and `fun` is NaN, since there is no value.
    """
    validate_callable("compare", compare)
    question_limit = validate_limit("max_questions", max_questions, 1)
    spec = create_problem_spec(
        bounds, integers=integers, log=log, known_constraints=known_constraints, name=name
    )
    spec = replace(spec, goal=Goal.COMPARE)
    search_options = create_search_options(
        spec, budget=budget, seed=seed, x0=x0, ranks_only=True, accept_changes=accept_changes
    )
    algorithm = load_algorithm(os.fspath(method), options)
    monitor = Monitor(StoppingCriteria(max_time), callback, progress)
    search = open_search(spec, search_options, algorithm, journal)
    with monitor.track_search(search):
        run_comparisons(
            search, lambda a, b: compare(a, b, *_to_tuple(args)), monitor, question_limit
        )
    return monitor.get_result().to_scipy()


def _merge_integers(integers: Any, integrality: Any) -> Any:
    if integrality is None:
        return integers
    if integers is not None:
        raise ValueError("give integers or integrality, not both")
    if is_labelled(integrality):
        return integrality
    return np.asarray(integrality, dtype=bool).tolist()


def _get_title(fun: Any) -> str:
    """Return a benchmark problem's name, since many of them share one box."""
    title = getattr(fun, "title", "")
    return title if isinstance(title, str) else ""


def _to_tuple(args: Any) -> tuple[Any, ...]:
    return args if isinstance(args, tuple) else (args,)
