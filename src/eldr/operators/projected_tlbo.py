"""TLBO with one step length for each member, on a model that begins with a matrix product.

Such a trial is x + u (a - b), so its product with the matrix is the same combination of the known
products of x, a and b. That costs O(L) for L columns, where the product itself costs O(L d).
"""

from typing import Protocol, runtime_checkable

import numpy as np

from eldr.numerics.arrays import Array
from eldr.numerics.jit import jit
from eldr.operators._compiled import scale_draw
from eldr.operators.population import Population, replace_better_rows
from eldr.operators.tlbo import create_learner_trials, create_teacher_trials, draw_phase

_REFRESH_PERIOD = 10  # generations; the combinations accumulate rounding errors


@runtime_checkable
class ProjectedScore(Protocol):
    """A scoring function in two stages: `score(X) == score_projections(X, project(X))`."""

    def project(self, X: Array) -> Array:
        """Return an affine function of each row of `X`."""

    def score_projections(self, X: Array, projections: Array) -> Array:
        """Return the scores of the rows of `X`, given their projections."""


def run_projected_tlbo(
    members: Population, model: ProjectedScore, rng: np.random.Generator, generation_count: int
) -> None:
    """Equal `generation_count` calls of `run_tlbo_generation(members, rng, False)`, to rounding."""
    X, scores, n = members.X, members.scores, len(members.X)
    projections, indices = model.project(X), np.arange(n)

    def accept_trials(trials: Array, steps: Array, anchors: Array, a: Array, b: Array) -> None:
        combined = _combine_rows(projections, steps, anchors, a, b)
        if len(repaired := members.repair_trials(trials)):
            combined[repaired] = model.project(trials[repaired])
        trial_scores = model.score_projections(trials, combined)
        replace_better_rows(projections, scores.copy(), combined, trial_scores)
        replace_better_rows(X, scores, trials, trial_scores)

    for generation in range(generation_count):
        if generation and generation % _REFRESH_PERIOD == 0:
            projections[:] = model.project(X)
            scores[:] = model.score_projections(X, projections)
        picks, draws = draw_phase(rng, X.shape, per_coordinate=False)
        teacher, mean = X[scores.argmin()], X.mean(axis=0)
        # teacher - factor * mean is row `factor` less row 0.
        anchors = model.project(np.array([mean, teacher, teacher - mean]))
        trials = create_teacher_trials(X, scores, picks, draws)
        accept_trials(trials, scale_draw(draws[:, 0]), anchors, 1 + (picks >= 0.5), 0 * indices)

        picks, draws = draw_phase(rng, X.shape, per_coordinate=False)
        others = (indices + 1 + (picks * (n - 1)).astype(int)) % n
        steps = scale_draw(draws[:, 0]) * np.where(scores < scores[others], 1, -1)
        trials = create_learner_trials(X, scores, picks, draws)
        accept_trials(trials, steps, projections, indices, others)


@jit
def _combine_rows(rows: Array, steps: Array, anchors: Array, a: Array, b: Array) -> Array:
    """Compute rows + steps[:, None] * (anchors[a] - anchors[b]) in the precision of `rows`."""
    combined, rounded_steps = np.empty_like(rows), steps.astype(rows.dtype)
    for i in range(len(rows)):
        step, first, second = rounded_steps[i], anchors[a[i]], anchors[b[i]]
        for k in range(rows.shape[1]):
            combined[i, k] = rows[i, k] + step * (first[k] - second[k])
    return combined
