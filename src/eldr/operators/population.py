"""A population that evolves on a surrogate's scores."""

from collections.abc import Callable
from typing import Any

import numpy as np

from eldr.numerics.arrays import Array
from eldr.numerics.jit import jit
from eldr.operators._compiled import clip_scalar, scale_draw
from eldr.operators.draws import draw_uint16

# The trials, their scores (NaN until computed), the draws for the bounds, low and high.
type SweepState = tuple[Array, Array, Array, Array, Array]


class Population:
    """Members `X` and their `scores`, which the operators update.

    Parameters
    ----------
    X
        The (n, d) members. They are copied.
    score
        Returns the scores of a matrix of points, lower being better.
    bounds
        A (d, 2) array of low and high.
    redraw
        The generator that resamples a coordinate outside the bounds, or None to clip it.
    """

    def __init__(
        self,
        X: Array,
        score: Callable[[Array], Array],
        bounds: Array,
        redraw: np.random.Generator | None,
    ) -> None:
        self.X, self.score = np.array(X, dtype=float, order="C"), score
        self.scores = np.array(score(self.X), dtype=float)
        self.low, self.high = np.ascontiguousarray(bounds.T, dtype=float)
        self._redraw = redraw

    def accept_better_trials(self, trials: Array) -> None:
        """Move `trials` into the bounds, and replace each member whose trial scores lower."""
        self.repair_trials(trials)
        replace_better_rows(self.X, self.scores, trials, self.score(trials))

    def repair_trials(self, trials: Array) -> Array:
        """Move `trials` into the bounds, in place, and return the indices of those that moved."""
        rows = _find_rows_outside(trials, self.low, self.high)
        if len(rows):
            _repair_rows(trials, rows, self._draw_replacements(), self.low, self.high)
        return rows

    def _draw_replacements(self) -> Array:
        if self._redraw is None:
            return np.empty((0, 0), np.uint16)
        return draw_uint16(self._redraw, *self.X.shape)

    def update_in_place(self, sweep: Callable[..., None], *arguments: Any) -> None:
        """Update the members one by one, so that each trial is built from the earlier results.

        `sweep(X, scores, state, *arguments)` calls `apply_trial` for each member in order. Scoring
        single points is slow, so a sweep treats trials without a score as rejected, they are scored
        together, and the sweep is repeated until none is new. The first new trial of each sweep is
        final, so the result is that of the sequential loop.
        """
        n, d = self.X.shape
        trials, trial_scores = np.full((n, d), np.nan), np.full(n, np.nan)
        state = trials, trial_scores, self._draw_replacements(), self.low, self.high
        for _ in range(n + 1):
            X, scores = self.X.copy(), self.scores.copy()
            sweep(X, scores, state, *arguments)
            (rows,) = np.isnan(trial_scores).nonzero()
            if len(rows) == 0:
                break
            trial_scores[rows] = self.score(trials[rows])
        self.X, self.scores = X, scores


@jit
def apply_trial(X: Array, scores: Array, state: SweepState, i: int, trial: Array) -> None:
    """Replace member `i` by the (1, d) `trial` if that has been scored, and scores lower."""
    trials, trial_scores, draws, low, high = state
    _repair_rows(trial, np.zeros(1, np.int64), draws[i : i + 1], low, high)
    is_new = False
    for j in range(X.shape[1]):
        is_new |= trials[i, j] != trial[0, j]
    for j in range(X.shape[1]):
        trials[i, j] = trial[0, j]
    if is_new:
        trial_scores[i] = np.nan
    elif trial_scores[i] < scores[i]:
        scores[i] = trial_scores[i]
        for j in range(X.shape[1]):
            X[i, j] = trial[0, j]


@jit
def _find_rows_outside(X: Array, low: Array, high: Array) -> Array:
    rows, row_count = np.empty(len(X), np.int64), 0
    for i in range(X.shape[0]):
        count = 0
        for j in range(X.shape[1]):
            count += (X[i, j] < low[j]) | (X[i, j] > high[j])
        rows[row_count] = i
        row_count += count > 0
    return rows[:row_count]


@jit
def _repair_rows(X: Array, rows: Array, draws: Array, low: Array, high: Array) -> None:
    """Resample the coordinates of `rows` that are out of bounds; with no `draws`, clip them."""
    # A conditional store to X would compile to a masked store, which is slow on AMD's cores.
    row = np.empty(X.shape[1])
    for i in rows:
        if len(draws):
            for j in range(X.shape[1]):
                x, resampled = X[i, j], low[j] + scale_draw(draws[i, j]) * (high[j] - low[j])
                row[j] = resampled if (x < low[j]) | (x > high[j]) else x
        else:
            for j in range(X.shape[1]):
                row[j] = clip_scalar(X[i, j], low[j], high[j])
        for j in range(X.shape[1]):
            X[i, j] = row[j]


@jit
def replace_better_rows(X: Array, scores: Array, trials: Array, trial_scores: Array) -> None:
    """Copy each trial that scores strictly lower, and its score, to `X` and `scores`."""
    for i in range(len(X)):
        if trial_scores[i] < scores[i]:
            scores[i] = trial_scores[i]
            for j in range(X.shape[1]):
                X[i, j] = trials[i, j]
