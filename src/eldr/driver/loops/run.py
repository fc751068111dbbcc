"""The loop of a `run` algorithm. A journal is resumed by replaying its values to a fresh run."""

import sys
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from eldr.driver.execution import Executor
from eldr.driver.growing_array import GrowingArray
from eldr.driver.isolation import Isolation
from eldr.driver.loops.evaluation import evaluate_point
from eldr.driver.monitor import Monitor
from eldr.driver.search import Search
from eldr.driver.trials import BUDGET_NOTE, Outcome
from eldr.numerics.arrays import Array
from eldr.protocols import Feature, VariableKind


class StopSearch(BaseException):
    """Ends a `run` algorithm. It is not an Exception, which external optimisers may swallow."""


class ReplayMismatchError(Exception):
    """The algorithm chose another point than the journal's."""


def run_algorithm(search: Search, executor: Executor, monitor: Monitor) -> None:
    """Replay the stored rows to the algorithm, and then evaluate the points that it chooses."""
    replayed_count = 0
    for budgets in _list_budget_schedules(search):
        evaluator = Evaluator(search, executor, monitor, budgets)
        try:
            return evaluator.run()
        except ReplayMismatchError:
            replayed_count = max(replayed_count, evaluator.position)
    assert search.algorithm is not None
    raise RuntimeError(
        f"cannot resume {search.path}: replay with method={search.algorithm.name!r}, "
        f"seed={search.seed} differs at evaluation "
        f"{search.history.trials[replayed_count].evaluation}. Other options, another processor or "
        "release, or an edited journal cause this. The journal was not modified; method='lark' "
        "can continue from all its evaluations."
    )


def _list_budget_schedules(search: Search) -> list[list[int]]:
    """Return the budgets to show the algorithm at each stored row and after them, likeliest first.

    A method whose schedule depends on the budget replays only under the budgets of the time.
    """
    budget = search.options.budget
    notes = (trial.note.removeprefix(BUDGET_NOTE) for trial in search.history.trials)
    budgets = [*(int(note) if note.isdecimal() else budget for note in notes), budget]
    changes = [i for i in range(len(budgets)) if i == 0 or budgets[i] != budgets[i - 1]]
    return [[budgets[i]] * i + budgets[i:] for i in reversed(changes) if budgets[i] >= i]


class Evaluator:
    """The `Evaluate` protocol. Equal ranges are passed on as they are, others as the unit cube."""

    def __init__(
        self, search: Search, executor: Executor, monitor: Monitor, budgets: list[int]
    ) -> None:
        assert search.algorithm is not None
        self._search, self._executor, self._monitor = search, executor, monitor
        self._algorithm = search.algorithm
        self._budgets, self._stored_count = budgets, len(budgets) - 1
        self._space = space = search.spec.space
        self._is_raw = space.is_cube
        raw_bounds = np.column_stack([space.low, space.high])[space.free]
        self._bounds = raw_bounds if self._is_raw else np.tile([0.0, 1.0], (space.dim, 1))
        self._x0 = x0 = search.options.x0
        if x0 is not None:
            self._x0 = x0[space.free] if self._is_raw else space.to_unit(x0)
        self._start, self._was_start_read = self._x0, False
        self._isolation = Isolation(search.seed, self._algorithm.module)
        self._fallback_rng = np.random.default_rng([search.seed, 1])
        self._X, self._y = GrowingArray(space.dim), GrowingArray()
        self._G: GrowingArray | None = None
        self._history_rows: list[int] = []
        # The ranges of the value and of each inequality, over the successful evaluations.
        self._lowest: list[float] = []
        self._highest: list[float] = []
        self._is_finished = False
        self._error: BaseException | None = None
        self.position = 0

    @property
    def budget(self) -> int:
        return self._budgets[min(self.position, self._stored_count)]

    @property
    def start(self) -> Array | None:
        self._was_start_read = True
        return None if self._start is None else self._start.copy()

    @property
    def kinds(self) -> Sequence[VariableKind]:
        return self._space.kinds

    @property
    def level_counts(self) -> Sequence[int]:
        return self._space.level_counts

    @property
    def noisy(self) -> bool:
        return bool(self._search.spec.noisy)

    @property
    def X(self) -> Array:
        return self._X.view

    @property
    def y(self) -> Array:
        return self._y.view

    @property
    def G(self) -> Array:
        if self._G is None:
            return self._search.spec.to_inequalities(self._search.history.G.view[:0])
        return self._G.view

    def recommend(self, index: int) -> None:
        if self.noisy:
            self._search.set_answer(self._search.history.trials[self._history_rows[index]].x)

    def __call__(self, x: Array) -> Any:
        x = np.asarray(x, dtype=float)
        if x.ndim == 2:
            return np.array([self(row) for row in x])
        if self._is_finished:
            raise StopSearch
        try:
            with self._isolation.enter_user_code():
                return self._evaluate(x)
        except StopSearch:
            raise
        except BaseException as error:
            self._error = error
            self._finish()

    def run(self) -> None:
        rng = np.random.default_rng(self._search.seed)
        try:
            with self._isolation.enter_algorithm():
                while not self._is_finished:
                    self._run_once(rng)
        except StopSearch:
            pass
        except Exception:
            if not self._is_finished:  # otherwise an external optimiser has wrapped StopSearch
                raise
        if self._error:
            raise self._error

    def _run_once(self, rng: np.random.Generator) -> None:
        """An algorithm that converges early is run again, from a random start."""
        algorithm, first_position = self._algorithm, self.position
        algorithm.module.run(self, self._bounds.copy(), rng, algorithm.settings)
        if self.position == first_position and not self._is_finished:
            raise RuntimeError(f"{algorithm.name} returned without evaluating anything")
        self._start = rng.uniform(*self._bounds.T)

    def _evaluate(self, x: Array) -> float:
        name = self._algorithm.name
        if x.shape != (self._space.dim,) or np.isnan(x).any():
            raise RuntimeError(f"{name} asked for {x}, not a point of the box")
        if self._x0 is not None and not self._was_start_read:
            raise ValueError(f"method {name!r} does not support x0; 'lark' does")
        x, row = x.clip(self._bounds[:, 0], self._bounds[:, 1]), self.position
        results = self._replay_or_evaluate(self._to_user_units(x))
        results = self._compute_penalties() if results is None else results
        self._G = self._G or GrowingArray(len(results) - 1)
        self._X.append(x)
        self._y.append(results[0])
        self._G.append(results[1:])
        self._history_rows.append(row)
        self._finish_if_stopped()
        return float(results[0])

    def _to_user_units(self, x: Array) -> Array:
        if self._x0 is not None and np.array_equal(x, self._x0):
            return np.array(self._search.options.x0)
        return self._space.from_free(x) if self._is_raw else self._space.from_unit(x)

    def _compute_penalties(self) -> list[float]:
        """Return finite results for a failure, worse than any so far. That takes one success."""
        while not self._lowest:
            self._finish_if_stopped()
            self._replay_or_evaluate(
                self._space.from_unit(self._fallback_rng.random(self._space.dim))
            )
        return [
            min(high + (high - low or abs(high) or 1.0) / 10, sys.float_info.max)
            for low, high in zip(self._lowest, self._highest, strict=True)
        ]

    def _replay_or_evaluate(self, x: Array) -> list[float] | None:
        """Return the signed value and then the inequalities, or None for a failure."""
        x = self._search.spec.round_point(x)
        outcome = self._replay(x) if self.position < self._stored_count else self._call_objective(x)
        self.position += 1
        if self.position == self._stored_count:
            self._search.flush()
        if outcome.failed:
            return None
        spec = self._search.spec
        results = [spec.sign * outcome.value]
        if outcome.constraints:
            results += spec.to_inequalities(np.array(outcome.constraints)).tolist()
        self._lowest = list(map(min, self._lowest or results, results, strict=True))
        self._highest = list(map(max, self._highest or results, results, strict=True))
        return results

    def _replay(self, x: Array) -> Outcome:
        trial = self._search.history.trials[self.position]
        if not np.array_equal(x, trial.x):
            raise ReplayMismatchError
        return trial.outcome

    def _call_objective(self, x: Array) -> Outcome:
        self._finish_if_stopped()
        trial = evaluate_point(self._search, self._executor, x, f"{BUDGET_NOTE}{self.budget}")
        if trial.outcome.constraints:
            self._algorithm.require([Feature.CONSTRAINTS])
        self._monitor.observe(trial)
        return trial.outcome

    def _finish_if_stopped(self) -> None:
        if self.position >= self._stored_count and self._monitor.should_stop():
            self._finish()

    def _finish(self) -> NoReturn:
        self._is_finished = True
        raise StopSearch
