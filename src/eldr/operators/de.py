"""Differential evolution, DE/best/1/bin."""

import numpy as np

from eldr.numerics.arrays import Array
from eldr.numerics.jit import jit
from eldr.operators._compiled import scale_draw
from eldr.operators.draws import draw_uint16
from eldr.operators.population import Population, SweepState, apply_trial


def run_de_generation(
    members: Population, rng: np.random.Generator, F: float, Cr: float, in_place: bool = False
) -> None:
    """Replace each member by its trial if that scores lower.

    Parameters
    ----------
    members, rng
        A population of at least 3 members, and the generator.
    F, Cr
        The scale factor and the crossover rate.
    in_place
        Whether a replacement, and with it a new best member, takes effect before the next trial.
    """
    X = members.X
    arguments = rng.random((len(X), 3)), draw_uint16(rng, *X.shape), float(F), float(Cr)
    if in_place:
        members.update_in_place(_sweep_members, *arguments)
    else:
        trials = np.empty(X.shape)
        _write_trials(trials, 0, X, int(members.scores.argmin()), *arguments)
        members.accept_better_trials(trials)


@jit
def _write_trials(
    trials: Array, start: int, X: Array, best: int, picks: Array, draws: Array, F: float, Cr: float
) -> None:
    """Fill the rows of `trials` for the members from index `start`."""
    n, d = X.shape
    for row in range(len(trials)):
        i = start + row
        # Two different, non-zero cyclic offsets make i, r1 and r2 distinct.
        first, second = 1 + int(picks[i, 0] * (n - 1)), 1 + int(picks[i, 1] * (n - 2))
        r1, r2 = (i + first) % n, (i + second + (second >= first)) % n
        forced = int(picks[i, 2] * d)
        for j in range(d):
            mutant = X[best, j] + F * (X[r1, j] - X[r2, j])  # Eq. (6)
            parent, is_crossed = X[i, j], (scale_draw(draws[i, j]) < Cr) | (j == forced)
            trials[row, j] = mutant if is_crossed else parent  # Eq. (7)


@jit
def _sweep_members(
    X: Array, scores: Array, state: SweepState, picks: Array, draws: Array, F: float, Cr: float
) -> None:
    trial, best = np.empty((1, X.shape[1])), int(scores.argmin())
    for i in range(len(X)):
        _write_trials(trial, i, X, best, picks, draws, F, Cr)
        apply_trial(X, scores, state, i, trial)
        if scores[i] < scores[best]:
            best = i
