"""The finished trials in memory, their array views and the best point. No I/O."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from eldr.driver.growing_array import GrowingArray
from eldr.driver.spec import ProblemSpec
from eldr.driver.trials import Origin, Trial, get_point_key
from eldr.numerics.arrays import Array

# Covers the 15 significant digits that a spreadsheet keeps.
SPREADSHEET_PRECISION = 1e-14


class Failure(NamedTuple):
    evaluation: int
    x: Array
    message: str


class PointSummary(NamedTuple):
    """The mean of the successful replicates at one point."""

    x: Array
    value: float
    standard_error: float
    """NaN for a single evaluation."""
    constraints: tuple[float, ...]
    violation: float


class History:
    """Rows are only ever appended. A correction or a change of `spec` makes a new `History`."""

    def __init__(self, spec: ProblemSpec, trials: Iterable[Trial] = ()) -> None:
        self.spec = spec
        self.trials: list[Trial] = []
        self.failures: list[Failure] = []
        self.evaluation_count = 0
        """The rows that count against the budget."""
        self.X, self.y = GrowingArray(len(spec.space.names)), GrowingArray()
        self.G = GrowingArray(len(spec.constraints or ()))
        self._weights = 1 / (np.pi + np.arange(len(spec.space.names))) / len(spec.space.names)
        self._sums = GrowingArray()
        self._successes: dict[bytes, list[Trial]] = {}
        self._summaries: dict[bytes, PointSummary] = {}
        self._moved: dict[bytes, list[Trial]] = {}
        self.best: PointSummary | None = None
        """The best point in the feasibility order of the means; None before the first success."""
        for trial in trials:
            self.append(trial)

    @property
    def point_count(self) -> int:
        """The number of distinct points."""
        return len(self._successes)

    def append(self, trial: Trial) -> None:
        outcome, key = trial.outcome, get_point_key(trial.x)
        self.X.append(trial.x)
        self._sums.append(trial.x @ self._weights)
        self.y.append(outcome.value)
        self.G.append(outcome.constraints or math.nan)
        self.trials.append(trial)
        self.evaluation_count += trial.origin is not Origin.IMPORTED
        if trial.asked_x is not None and (asked_key := get_point_key(trial.asked_x)) != key:
            self._moved.setdefault(asked_key, []).append(trial)
        replicates = self._successes.setdefault(key, [])
        if outcome.failed:
            self.failures.append(Failure(trial.evaluation, trial.x.copy(), outcome.message))
            return
        replicates.append(trial)
        best, previous = self.best, self._summaries.get(key)
        summary = self._summaries[key] = self._summarise(replicates)
        if best is None or self._get_sort_key(summary) < self._get_sort_key(best):
            self.best = summary
        elif best is previous:
            self.best = min(self._summaries.values(), key=self._get_sort_key)

    def get_summary(self, x: Array) -> PointSummary | None:
        """Return the summary at exactly `x`, or None if no evaluation there has succeeded."""
        return self._summaries.get(get_point_key(x))

    def get_moved_trials(self, x: Array) -> list[Trial]:
        """Return the trials that were asked for at `x` and reported at another point."""
        return self._moved.get(get_point_key(x), [])

    def find_trials(self, x: Array) -> list[Trial]:
        """Return the trials whose points equal `x` to the digits that a spreadsheet keeps."""
        # A weighted sum of the coordinates rules out nearly every row in one pass.
        tolerance = 2 * SPREADSHEET_PRECISION * (1 + len(x) / 20) * (np.abs(x) @ self._weights)
        rows = np.flatnonzero(np.abs(self._sums.view - x @ self._weights) <= tolerance)
        return [self.trials[row] for row in rows if is_same_point(self.trials[row].x, x)]

    def _get_sort_key(self, summary: PointSummary) -> tuple[float, float]:
        return summary.violation, self.spec.sign * summary.value

    def _summarise(self, replicates: Sequence[Trial]) -> PointSummary:
        first, count = replicates[0], len(replicates)
        known_violation = min(trial.known_violation for trial in replicates)
        if count == 1:
            outcome, violation = first.outcome, first.violation + known_violation
            return PointSummary(first.x, outcome.value, math.nan, outcome.constraints, violation)
        # Sorting makes the sums independent of the rows' order; the offset keeps equal rows exact.
        table = np.sort([(t.outcome.value, *t.outcome.constraints) for t in replicates], axis=0)
        offsets = table - table[0]
        value, *constraints = (table[0] + offsets.mean(axis=0)).tolist()
        standard_error = float(offsets[:, 0].std(ddof=1)) / math.sqrt(count)
        violation = self.spec.compute_violation(constraints) + known_violation
        return PointSummary(first.x, value, standard_error, tuple(constraints), violation)


def is_same_point(x: Array | None, other: Array, precision: float = SPREADSHEET_PRECISION) -> bool:
    """Return whether `x` equals `other` to the relative `precision`. None equals any point."""
    return x is None or bool((np.abs(x - other) <= precision * np.abs(other)).all())
