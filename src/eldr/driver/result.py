"""What a search returns."""

import math
import os
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from eldr.driver.history import Failure, History, PointSummary
from eldr.driver.spec import ProblemSpec
from eldr.driver.stopping import STOP_MESSAGES, StopReason
from eldr.driver.trials import Trial
from eldr.io.atomic import write_atomically
from eldr.numerics.arrays import Array
from eldr.plugins import import_optional
lazy from eldr.driver.scipy_result import create_scipy_result
lazy from eldr.report.page import render_report


@dataclass
class Result:
    """The best point of a search, and its history."""

    x: Any
    """The best point in the feasibility order, as the objective takes it; NaN if none succeeded."""
    fun: float
    """Its value in the objective's sign; with replicates or noise, its estimated mean."""
    fun_std: float
    """The standard error of `fun`; 0 if no noise was seen, and NaN if it cannot be estimated."""
    nfev: int
    """Evaluations made, failed ones and those of a resumed journal too, but not `initial`."""
    success: bool
    """Whether `x` is feasible and the search did not end in failures or an interruption."""
    status: int
    """0 on success, otherwise 1."""
    stop: str
    """Why the search ended: a value of `StopReason`."""
    message: str
    feasible: bool
    constraints: Array
    """The constraint values at `x`."""
    maxcv: float
    """The largest violation of a constraint at `x`."""
    names: list[str]
    seed: int
    X: Array = field(repr=False)
    """Every point, in the journal's order. A label is stored as the index of its level."""
    y: Array = field(repr=False)
    """Their values; NaN where the evaluation failed."""
    G: Array = field(repr=False)
    """Their constraint values."""
    failures: list[Failure] = field(repr=False)
    notices: list[str] = field(repr=False)
    """Corrections, and irregularities in the journal or in `initial`."""
    spec: ProblemSpec = field(repr=False, metadata={"internal": True})
    trials: list[Trial] = field(repr=False, metadata={"internal": True})
    """The rows of `X`, as trials."""
    questions: int = 0
    """Comparisons answered, in a search by comparison."""

    def detach(self) -> Result:
        """Return a picklable copy that shares nothing with a running search."""
        return replace(
            self,
            X=self.X.copy(),
            y=self.y.copy(),
            G=self.G.copy(),
            failures=list(self.failures),
            notices=list(self.notices),
            spec=replace(self.spec, known_constraints=None, round_point=np.asarray),
            trials=list(self.trials),
        )

    def to_scipy(self) -> Any:
        """Return a `scipy.optimize.OptimizeResult` with the same fields and methods."""
        public = (item.name for item in fields(self) if not item.metadata)
        return create_scipy_result({name: getattr(self, name) for name in public}, self)

    def to_dataframe(self) -> Any:
        """Return the history as a `pandas.DataFrame`, with one row for each evaluation.

        Its columns are `evaluation`, the variables, `value`, the constraints, the outputs,
        `status`, `seconds`, `message` and `origin`. Variables have their own types and labels.
        """
        pandas = import_optional("pandas", extra="dataframe")
        spec, trials = self.spec, self.trials[: len(self.y)]
        points = [spec.space.decode_values(trial.x) for trial in trials]
        columns = [
            ("evaluation", [trial.evaluation for trial in trials]),
            *((name, [point[i] for point in points]) for i, name in enumerate(self.names)),
            ("value", self.y),
            *zip(spec.constraints or (), self.G.T, strict=True),
            *((n, [t.outcome.outputs.get(n, math.nan) for t in trials]) for n in spec.outputs),
            ("status", [trial.status for trial in trials]),
            ("seconds", [trial.outcome.seconds for trial in trials]),
            ("message", [trial.outcome.message for trial in trials]),
            ("origin", [str(trial.origin) for trial in trials]),
        ]
        frame = pandas.DataFrame({index: cells for index, (_, cells) in enumerate(columns)})
        return frame.set_axis([name for name, _ in columns], axis="columns")

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """Return the report: one self-contained page about the best point and the objective.

        Parameters
        ----------
        path
            A file to write the page to as well.
        """
        page = render_report(self)
        if path is not None:
            write_atomically(Path(path).expanduser(), page.encode(errors="replace"))
        return page

    def find_best_so_far(self) -> tuple[Array, Array]:
        """Return which rows are feasible, and the best feasible value up to each; NaN before."""
        is_ok = np.array([trial.status == "ok" for trial in self.trials[: len(self.y)]], dtype=bool)
        is_feasible, sign = is_ok & np.isfinite(self.y), self.spec.sign
        return is_feasible, sign * np.fmin.accumulate(np.where(is_feasible, sign * self.y, np.nan))


def create_result(
    history: History, best: PointSummary | None, stop: StopReason, seed: int, notices: list[str]
) -> Result:
    """Return the result whose answer is `best`. It shares the arrays of `history`."""
    spec, space = history.spec, history.spec.space
    feasible = best is not None and not best.violation
    success = feasible and stop not in (StopReason.FAILURES, StopReason.INTERRUPTED)
    constraints = np.array(best.constraints if best else ())
    if best:
        x = space.decode_point(best.x)
        is_exact = math.isnan(best.standard_error) and not spec.noisy
    else:
        x = (
            dict.fromkeys(space.names, math.nan)
            if space.is_typed
            else np.full(len(space.names), math.nan)
        )
    return Result(
        x=x,
        fun=best.value if best else math.nan,
        fun_std=(0.0 if is_exact else best.standard_error) if best else math.nan,
        nfev=history.evaluation_count,
        success=success,
        status=int(not success),
        stop=stop.value,
        message=" ".join([STOP_MESSAGES[stop], *_list_caveats(history, best)]),
        feasible=feasible,
        constraints=constraints,
        maxcv=float(spec.to_inequalities(constraints).max(initial=0)) if best else 0.0,
        names=list(space.names),
        seed=seed,
        X=history.X.view,
        y=history.y.view,
        G=history.G.view,
        failures=history.failures,
        notices=notices,
        spec=spec,
        trials=history.trials,
    )


def _list_caveats(history: History, best: PointSummary | None) -> list[str]:
    caveats = []
    if best is None:
        caveats.append("No evaluation has succeeded.")
    elif best.violation:
        caveats.append("No feasible point was found: the best point is the least infeasible.")
    if history.failures:
        count, last = len(history.failures), history.failures[-1].message
        caveats.append(f"{count} of {len(history.trials)} failed, the last with: {last}")
    return caveats
