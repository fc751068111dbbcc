"""Teaching-learning-based optimisation."""

import numpy as np

from eldr.numerics.arrays import Array
from eldr.numerics.jit import jit
from eldr.operators._compiled import compute_column_means, scale_draw
from eldr.operators.draws import draw_uint16
from eldr.operators.population import Population, SweepState, apply_trial


def run_tlbo_generation(
    members: Population, rng: np.random.Generator, per_coordinate: bool, in_place: bool = False
) -> None:
    """Run a teacher phase, then a learner phase.

    Parameters
    ----------
    members, rng
        A population of at least 2 members, and the generator.
    per_coordinate
        Whether a step length is drawn for each coordinate, or once for each member.
    in_place
        Whether a learner's replacement takes effect before the next trial. The teacher and the
        mean are fixed during their phase in either case.
    """
    arguments = draw_phase(rng, members.X.shape, per_coordinate)
    members.accept_better_trials(create_teacher_trials(members.X, members.scores, *arguments))
    arguments = draw_phase(rng, members.X.shape, per_coordinate)
    if in_place:
        members.update_in_place(_sweep_learners, *arguments)
    else:
        members.accept_better_trials(create_learner_trials(members.X, members.scores, *arguments))


def draw_phase(
    rng: np.random.Generator, shape: tuple[int, ...], per_coordinate: bool
) -> tuple[Array, Array]:
    """Return a uniform number for each member, and the draws of the step lengths."""
    n, d = shape
    draws = draw_uint16(rng, n, d if per_coordinate else 1)
    return rng.random((n,)), draws


@jit
def _get_step_length(draws: Array, i: int, j: int) -> float:
    return scale_draw(draws[i, 0]) if draws.shape[1] == 1 else scale_draw(draws[i, j])


@jit
def create_teacher_trials(X: Array, scores: Array, picks: Array, draws: Array) -> Array:
    """Return the trials of a teacher phase, given the result of `draw_phase`."""
    trials, teacher, mean = np.empty(X.shape), scores.argmin(), compute_column_means(X)
    for i in range(X.shape[0]):
        factor = 1.0 if picks[i] < 0.5 else 2.0
        for j in range(X.shape[1]):
            direction = X[teacher, j] - factor * mean[j]
            trials[i, j] = X[i, j] + _get_step_length(draws, i, j) * direction  # Eq. (8)
    return trials


@jit
def create_learner_trials(X: Array, scores: Array, picks: Array, draws: Array) -> Array:
    """Return the trials of a learner phase, given the result of `draw_phase`."""
    trials = np.empty(X.shape)
    _write_learner_trials(trials, 0, X, scores, picks, draws)
    return trials


@jit
def _write_learner_trials(
    trials: Array, start: int, X: Array, scores: Array, picks: Array, draws: Array
) -> None:
    """Fill the rows of `trials` for the members from index `start`."""
    n = len(X)
    for row in range(len(trials)):
        i = start + row
        other = (i + 1 + int(picks[i] * (n - 1))) % n
        sign = 1.0 if scores[i] < scores[other] else -1.0
        for j in range(X.shape[1]):
            step = _get_step_length(draws, i, j) * sign
            trials[row, j] = X[i, j] + step * (X[i, j] - X[other, j])  # Eq. (9)


@jit
def _sweep_learners(X: Array, scores: Array, state: SweepState, picks: Array, draws: Array) -> None:
    trial = np.empty((1, X.shape[1]))
    for i in range(len(X)):
        _write_learner_trials(trial, i, X, scores, picks, draws)
        apply_trial(X, scores, state, i, trial)
