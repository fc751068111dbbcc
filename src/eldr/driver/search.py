"""The one class that changes the state of a search."""

import itertools
import math
import threading
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from eldr.algorithms import Algorithm
from eldr.driver.history import History, PointSummary
from eldr.driver.ledger import Ledger
from eldr.driver.proposer import Proposer
from eldr.driver.reports import Reconciler, Report, Source
from eldr.driver.result import Result, create_result
from eldr.driver.resumption import create_header, list_resumption_notices
from eldr.driver.spec import ProblemSpec, SearchOptions, list_required_features
from eldr.driver.stopping import StopReason
from eldr.driver.storage import MemoryStorage, Storage
from eldr.driver.trials import FailureKind, Origin, Outcome, Trial, create_failure
from eldr.numerics.arrays import Array
lazy from eldr.driver.initial import read_initial

_MAX_SHOWN_NOTICES = 10


@dataclass
class Changes:
    """What `Search.record` did."""

    new: list[Trial] = field(default_factory=list)
    corrections: list[str] = field(default_factory=list)
    """One sentence for each corrected trial."""
    duplicates: list[str] = field(default_factory=list)
    """One sentence for each row that repeats another."""


class Search:
    """Trials, the budget and their storage. Every change is on disk when its method returns.

    `tell` may be called from any thread, also while `ask` runs the algorithm.

    Parameters
    ----------
    algorithm
        None for a search that only records results, which spares importing the algorithm.
    storage
        By default, nothing is stored. The search closes it.

    Raises
    ------
    ValueError
        If the algorithm lacks a required feature, or the stored search or `options.initial` does
        not fit `spec`. Nothing has then been written.
    """

    def __init__(
        self,
        spec: ProblemSpec,
        options: SearchOptions,
        algorithm: Algorithm | None,
        storage: Storage | None = None,
    ) -> None:
        if algorithm:
            algorithm.require(list_required_features(spec, options))
            if spec.known_constraints:
                spec.known_constraints.find_feasible_point()
        self.options, self.algorithm = options, algorithm
        self.notices: list[str] = []
        self._storage: Storage = storage or MemoryStorage()
        self._mutex, self._algorithm_mutex = threading.RLock(), threading.RLock()
        self._proposer: Proposer | None = None
        self._ranks: Array | None = None
        self._chosen_x: Array | None = None
        self._is_closed = self._is_exhausted = self._shares_generator = False
        try:
            self._open(spec)
        except BaseException:
            self._storage.close()
            raise

    def _open(self, spec: ProblemSpec) -> None:
        stored = self._storage.load(spec)
        header = create_header(spec, self.options, self.algorithm, stored, self.path)
        initial = None
        if self.options.initial is not None:
            initial = read_initial(self.options.initial, header.spec, self.options.initial_columns)
            header = replace(header, spec=initial.spec)
        if self.algorithm:
            self.algorithm.require(list_required_features(header.spec, self.options))
        self._ledger = Ledger(header, stored, self._storage)
        self.notices += list_resumption_notices(header, stored, self.path)
        if initial:
            changes = self.record(initial.reports, initial.source, Origin.IMPORTED)
            self.notices += [*changes.duplicates, *initial.notices]
        # A `run` algorithm must first show that it can replay the stored rows.
        if not (stored and stored.rows and self.algorithm and not self.algorithm.proposes):
            self.flush()
        shown = self.notices[:_MAX_SHOWN_NOTICES]
        if hidden_count := len(self.notices) - len(shown):
            shown.append(f"and {hidden_count} more, listed in the result's `notices`")
        if shown:
            warnings.warn("\n".join(shown), stacklevel=2)

    @property
    def history(self) -> History:
        return self._ledger.history

    @property
    def spec(self) -> ProblemSpec:
        """The problem, completed by what the storage and the first result have shown."""
        return self._ledger.history.spec

    @property
    def seed(self) -> int:
        return self._ledger.header.seed

    @property
    def path(self) -> Path | None:
        return self._storage.path

    @property
    def trials(self) -> Mapping[int, Trial]:
        """Every trial by id."""
        return self._ledger.trials

    @property
    def pending(self) -> list[Trial]:
        """The pending trials, oldest first."""
        with self._mutex:
            return list(self._ledger.pending.values())

    @property
    def comparisons(self) -> Mapping[tuple[int, int], int]:
        """The answers so far, by the evaluation numbers of the two points."""
        return self._ledger.comparisons

    @property
    def stop_reason(self) -> StopReason:
        """BUDGET or EXHAUSTED once no further trial can finish, otherwise RUNNING."""
        if self.history.evaluation_count >= self.options.budget:
            return StopReason.BUDGET
        is_full = self.history.point_count >= self.spec.space.size and not self.spec.noisy
        if is_full or (self._is_exhausted and not self._ledger.pending):
            return StopReason.EXHAUSTED
        return StopReason.RUNNING

    def ask(self, origin: Origin = Origin.TOLD) -> Trial | None:
        """Create a pending trial, or return None if the budget or the space has no room.

        A trial for the user (TOLD) is stored. One that the driver evaluates itself (RUN) is stored
        only by `set_job`, and does not leave budget for the user's pending trials.
        """
        with self._algorithm_mutex:
            with self._mutex:
                self._check_open()
                pending = self.pending
                reserved = sum(origin is Origin.TOLD or t.origin is origin for t in pending)
                if self.history.evaluation_count + reserved >= self.options.budget:
                    return None
                proposer = self._get_proposer()
                archive = proposer.create_archive(self._ranks)
            proposal = proposer.propose(archive, [trial.x for trial in pending])
            self._is_exhausted = proposal is None
            if proposal is None:
                return None
            with self._mutex:
                trial = self._ledger.create(proposal.x, proposal.note, origin)
                if origin is Origin.TOLD:
                    self.flush()
                return trial

    def ask_batch(self, count: int) -> list[Trial]:
        """Create up to `count` pending trials for the user."""
        return list(itertools.islice(iter(self.ask, None), count))

    def add_pending(self, x: Array, note: str) -> Trial:
        """Like `ask(Origin.RUN)`, for a point that a `run` algorithm chose."""
        with self._mutex:
            self._check_open()
            return self._ledger.create(x, note, Origin.RUN)

    def set_job(self, trial_id: int, job: Mapping[str, Any]) -> Trial:
        """Store a pending trial with its executor's handle, so that it outlives this process."""
        with self._mutex:
            self._check_open()
            trial = self._ledger.set_job(trial_id, job)
            self.flush()
            return trial

    def tell(self, trial_id: int, outcome: Outcome) -> Trial:
        """Finish a pending trial that the driver has evaluated.

        An outcome with the wrong number of constraint values is recorded as a failure.
        """
        with self._mutex:
            trial = self._ledger.pending[trial_id]
            self._check_open()
            if error_message := self.spec.find_constraint_mismatch(outcome):
                failure = create_failure(error_message, FailureKind.INVALID)
                outcome = replace(failure, seconds=outcome.seconds)
            self._ledger.set_spec(self.spec.infer_constraints(outcome))
            finished = self._ledger.finish(trial, trial.x, outcome, trial.note, Origin.RUN)
            self.flush()
        # The exception is not stored, since its traceback keeps the objective's locals alive.
        return replace(finished, outcome=outcome) if outcome.error else finished

    def record(
        self, reports: Sequence[Report], source: Source | None = None, origin: Origin = Origin.TOLD
    ) -> Changes:
        """Apply a user's results: all of them or, on a ValueError, none."""
        with self._mutex:
            self._check_open()
            ledger, spec = self._ledger, self.spec
            for report in reports:
                spec = spec.infer_constraints(report.outcome)
                if error_message := spec.find_constraint_mismatch(report.outcome):
                    raise ValueError(f"{report.location}: {error_message}")
            previous = ledger.sources.get(source.name, []) if source else []
            reconciler = Reconciler(self.history, ledger.trials, self.pending, source, previous)
            plan = reconciler.create_plan(reports, origin)
            new, corrections = ledger.apply(plan, spec, source, origin)
            self.notices += corrections
            self.flush()
        duplicates = [
            f"{report.location} was skipped: a duplicate of {first.location}"
            for report, first in plan.duplicates
        ]
        return Changes(new, corrections, duplicates)

    def cancel(self, trial_id: int) -> None:
        """Cancel a pending trial, which frees its part of the budget."""
        with self._mutex:
            self._check_open()
            if trial_id not in self._ledger.pending:
                raise ValueError(f"the point with the id {trial_id} is not pending")
            self._ledger.cancel(trial_id)
            self._is_exhausted = False
            self.flush()

    def add_comparison(self, first: Trial, second: Trial, answer: int) -> None:
        """Record the sign of (first - second)."""
        with self._mutex:
            self._ledger.add_comparison(first.evaluation, second.evaluation, answer)
            self.flush()

    def set_ranks(self, ranks: Array) -> None:
        """Let `ranks` stand for the values of the first rows. `close` writes them to the rows."""
        self._ranks = ranks

    def set_answer(self, x: Array) -> None:
        """Make the evaluated point `x` the answer, as a `run` algorithm may under noise."""
        self._chosen_x = x

    def share_global_generator(self) -> None:
        """Declare that threads of the objective use NumPy's global generator during `ask`."""
        self._shares_generator = True

    def _get_proposer(self) -> Proposer:
        assert self.algorithm is not None
        if self._proposer is None:
            checkpoint = self._storage.load_checkpoint()
            self._proposer = Proposer(
                self.history, self.algorithm, self.options, self.seed, checkpoint
            )
        if self._proposer.history is not self.history:
            self._proposer.set_history(self.history)
        if self._shares_generator:
            self._proposer.isolation.share_generator()
        return self._proposer

    def find_best(self, use_model: bool = True) -> PointSummary | None:
        """Return the answer: the algorithm's under noise, otherwise the best mean observed."""
        with self._algorithm_mutex:
            with self._mutex:
                history, best = self.history, self.history.best
                if best is None or not use_model or self.algorithm is None:
                    return best
                if not self.algorithm.proposes:
                    chosen = None if self._chosen_x is None else history.get_summary(self._chosen_x)
                    return chosen if chosen and chosen.violation <= best.violation else best
                proposer = self._get_proposer()
                archive = proposer.create_archive(self._ranks)
            if (recommendation := proposer.recommend(archive)) is None:
                return best
        row, mean, standard_error = recommendation
        chosen = history.get_summary(history.trials[row].x)
        if chosen is None or chosen.violation > best.violation:
            return best
        return chosen._replace(
            value=float(history.spec.sign * mean), standard_error=float(standard_error)
        )

    def get_result(self, stop: StopReason | None = None, use_model: bool = True) -> Result:
        """Return the search so far. Its arrays are views; `Result.detach` copies them."""
        stop = self.stop_reason if stop is None else stop
        best = self.find_best(use_model and self._ranks is None)
        with self._mutex:
            if self._ranks is None:
                return create_result(self.history, best, stop, self.seed, self.notices)
            if len(self._ranks):
                best = PointSummary(
                    self.history.trials[self._ranks.argmin()].x, math.nan, math.nan, (), 0.0
                )
            result = create_result(self.history, best, stop, self.seed, self.notices)
            y = np.append(self._ranks, [math.nan] * (len(result.y) - len(self._ranks)))
            return replace(
                result, fun=math.nan, fun_std=math.nan, y=y, questions=len(self.comparisons)
            )

    def flush(self) -> None:
        """Write whatever is not on disk yet."""
        with self._mutex:
            self._ledger.flush()

    def close(self) -> None:
        """Retry a write that was interrupted, save the checkpoint and release the storage."""
        with self._mutex:
            if self._is_closed:
                return
            self._is_closed = True
            try:
                if self._ranks is not None:
                    self._ledger.set_values(self._ranks.tolist())
                if self._ledger.is_dirty:
                    self.flush()
                if self.path and self._proposer and (arrays := self._proposer.create_checkpoint()):
                    self._storage.save_checkpoint(arrays)
            finally:
                self._storage.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _check_open(self) -> None:
        if self._is_closed:
            raise RuntimeError("this search was closed, or its journal was opened again")
