"""Ask and tell, for evaluations that the caller makes."""

import math
import os
import weakref
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from eldr.algorithms import Algorithm, load_algorithm
from eldr.driver.reports import ROUNDING_DISTANCE, Report, find_nearby_trials
from eldr.driver.return_values import parse_return_value
from eldr.driver.search import Search
from eldr.driver.spec import ProblemSpec, SearchOptions, create_problem_spec, create_search_options
from eldr.driver.storage.journal import JournalStorage
from eldr.driver.trials import Trial, TrialState
from eldr.driver.validation import validate_integer
from eldr.protocols import Feature
from eldr.space.arguments import is_labelled

type Journal = str | os.PathLike[str] | None

_open_optimizers: weakref.WeakValueDictionary[Path, Optimizer] = weakref.WeakValueDictionary()


def open_search(
    spec: ProblemSpec, options: SearchOptions, algorithm: Algorithm, journal: Journal
) -> Search:
    """Open a search. An `Optimizer` of this process that holds its journal is closed first.

    That is what running a notebook's cell again needs.
    """
    storage = None if journal is None else JournalStorage(journal)
    if storage and (holder := _open_optimizers.get(storage.path)):
        holder.close()
    return Search(spec, options, algorithm, storage)


class Optimizer:
    """Proposes points and takes their results, in batches and in any order.

    The parameters are those of `eldr.minimize`. With a journal, the evaluations and the points
    still `pending` outlive the process, and the journal is locked until `close()`.

    Examples
    --------
    >>> optimizer = Optimizer(bounds, budget=200, journal="run.csv")
    >>> while not optimizer.done:
    ...     x = optimizer.ask()
    ...     optimizer.tell(x, f(x))
    """

    def __init__(
        self,
        bounds: Any,
        budget: int | None = None,
        *,
        method: str = "lark",
        seed: Any = None,
        options: Mapping[str, Any] | None = None,
        x0: Any = None,
        maximize: bool = False,
        integers: Any = None,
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
    ) -> None:
        spec = create_problem_spec(
            bounds,
            integers=integers,
            log=log,
            maximize=maximize,
            constraints=constraints,
            equality_tolerances=equality_tolerances,
            outputs=outputs,
            known_constraints=known_constraints,
            noisy=noisy,
            name=name,
        )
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
        algorithm.require([Feature.ASK_AND_TELL])
        self._search = search = open_search(spec, search_options, algorithm, journal)
        self._space = spec.space
        self._close = weakref.finalize(self, search.close)
        self._inherited_ids = [trial.id for trial in search.pending]
        if search.path:
            _open_optimizers[search.path] = self

    @property
    def pending(self) -> Any:
        """The points that were asked for and not yet told, oldest first, as from `ask(n)`."""
        return self._decode_points(self._search.pending)

    @property
    def done(self) -> bool:
        """Whether the budget is spent, or every allowed point has been told."""
        return bool(self._search.stop_reason)

    @property
    def result(self) -> Any:
        """The search so far, as `eldr.minimize` returns it."""
        return self._search.get_result().detach().to_scipy()

    def ask(self, n: int | None = None) -> Any:
        """Return one new point or, given `n`, as many as the budget allows, up to `n`.

        When the budget allows none, it returns what an earlier process left pending.

        Returns
        -------
        ndarray, dict or list of dict
            A point as the objective takes it. Several points are a matrix, or a list of dicts.

        Raises
        ------
        RuntimeError
            If no point is left.
        """
        count = 1 if n is None else validate_integer("n", n, 1)
        search = self._search
        if not (trials := search.ask_batch(count) or self._take_inherited(count)):
            raise RuntimeError(
                f"no point is left to ask for: of a budget of {search.options.budget}, "
                f"{search.history.evaluation_count} are told and {len(search.pending)} pending"
            )
        points = self._decode_points(trials)
        return points[0] if n is None else points

    def tell(self, x: Any, value: Any, constraints: Any = None) -> None:
        """Record the result of one point, or the results of several: all or, on an error, none.

        Parameters
        ----------
        x
            A point, in order or by name, or a matrix, list or DataFrame of points. It need not have
            been asked for. Another result for a point that was told already is a replicate.
        value
            Anything that an objective may return, for each point. None or NaN marks a failure.
        constraints
            Each point's constraint values, unless `value` holds them.
        """
        if not _is_batch(x):
            self._search.record([self._create_report(x, value, constraints, "x")])
            return
        points, values = _list_rows(x, x), _list_rows(value, x)
        rows = [None] * len(points) if constraints is None else _list_rows(constraints, x)
        if not len(points) == len(values) == len(rows):
            raise ValueError(f"{len(points)} points need as many values and rows of constraints")
        locations = (f"row {index} of x" for index in range(len(points)))
        self._search.record(
            list(map(self._create_report, points, values, rows, locations, strict=True))
        )

    def correct(
        self, x: Any, value: Any, constraints: Any = None, *, evaluation: int | None = None
    ) -> None:
        """Replace a result that was recorded wrongly. `result.notices` reports the change.

        Parameters
        ----------
        x, value, constraints
            As for one point in `tell`.
        evaluation
            The number of the journal's row. It is needed to correct the point itself, or one of
            several replicates.
        """
        report, history = (
            self._create_report(x, value, constraints, "correct()"),
            self._search.history,
        )
        assert report.x is not None
        if evaluation is None:
            trials = history.find_trials(report.x) or history.get_moved_trials(report.x)
        else:
            trials = [trial for trial in history.trials if trial.evaluation == evaluation]
        if len(trials) != 1:
            numbers = ", ".join(str(trial.evaluation) for trial in trials) or "none"
            raise ValueError(f"correct() needs one matching evaluation, and found: {numbers}")
        point = None if evaluation is None else report.x
        self._search.record([replace(report, x=point, trial_id=trials[0].id)])

    def cancel(self, x: Any) -> None:
        """Withdraw the pending point `x`, or a rounding of it, and free its part of the budget."""
        point, search = self._space.encode_point(x, "x"), self._search
        trials = find_nearby_trials(point, search.pending, self._space, 0)[:1]
        if not trials:
            # A rounding must not stand for the neighbour of a point that is told or cancelled.
            asked = (trial for trial in search.trials.values() if trial.id > 0)
            trials = find_nearby_trials(point, asked, self._space, ROUNDING_DISTANCE)
            trials = [] if search.history.get_moved_trials(point) else trials
        if not trials or trials[0].state is not TrialState.PENDING:
            raise ValueError(f"{x} is not pending")
        if len(trials) > 1:
            raise ValueError(f"{x} is near {len(trials)} points; pass the exact one from `pending`")
        search.cancel(trials[0].id)

    def close(self) -> None:
        """Unlock the journal. Everything that was told is on disk already."""
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _create_report(self, x: Any, value: Any, constraints: Any, location: str) -> Report:
        spec, point = self._search.spec, self._space.encode_point(x, location)
        value = math.nan if value is None else value
        if constraints is not None:
            value = value, constraints if np.iterable(constraints) else [constraints]
        return Report(
            point, parse_return_value(value, spec.constraints, spec.outputs), None, location
        )

    def _decode_points(self, trials: Sequence[Trial]) -> Any:
        points = [self._space.decode_point(trial.x) for trial in trials]
        return points if self._space.is_typed else np.reshape(points, (-1, len(self._space.names)))

    def _take_inherited(self, count: int) -> list[Trial]:
        trials = [trial for trial in self._search.pending if trial.id in self._inherited_ids]
        self._inherited_ids = [trial.id for trial in trials[count:]]
        return trials[:count]


def _is_batch(x: Any) -> bool:
    if hasattr(x, "ndim"):
        return x.ndim == 2
    return isinstance(x, list | tuple) and all(np.iterable(v) and not isinstance(v, str) for v in x)


def _list_rows(container: Any, points: Any) -> list[Any]:
    """Return one item for each point. pandas objects are aligned with a DataFrame of points."""
    if (
        hasattr(container, "loc")
        and hasattr(points, "loc")
        and not container.index.equals(points.index)
    ):
        if not points.index.is_unique or set(container.index) != set(points.index):
            raise ValueError("the index of the results differs from that of the points")
        container = container.loc[points.index]
    if hasattr(container, "columns"):
        has_names = is_labelled(container.iloc[0]) if len(container) else False
        return container.to_dict("records") if has_names else list(container.to_numpy())
    is_sequence = isinstance(container, Collection) and not isinstance(
        container, Mapping | str | set
    )
    return list(container) if is_sequence else []
