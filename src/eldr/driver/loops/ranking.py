"""Orders points by pairwise answers, some of which are wrong.

A new point is inserted by a Bayesian binary search, so later answers outweigh a wrong one.
Its prior favours the top, where the order matters most: a point near the top is found in fewer
questions, and the rest of its questions verify the position.
"""

from collections.abc import Callable

import numpy as np

from eldr.numerics.arrays import Array

Ask = Callable[[int, int], int | None]
"""The sign of (first - second), or None if no more may be asked."""

_ERROR_RATE = 0.06
_CONFIDENCE_THRESHOLD = 0.98


class Ranking:
    """Points are numbered as they are added. Tied points share a level; level 0 is the best.

    A point's *position* among n levels is 2k just above level k, and 2k + 1 within it.
    """

    def __init__(self) -> None:
        self.levels = np.zeros(0, dtype=int)
        self._answers: list[dict[int, int]] = []
        self._answer_count = self._tie_count = 0

    def add_point(self, known: dict[int, int], ask: Ask) -> None:
        """Insert a new point. `known` holds its recorded answers against earlier points."""
        new, answers = len(self.levels), dict(known)
        # As many questions as a plain binary search may need, and one to check.
        while (
            len(answers) <= new.bit_length()
            and (other := self._select_question(answers)) is not None
        ):
            if (answer := ask(new, other)) is None:
                break
            answers[other] = answer
        self.levels = _insert_point(self.levels, new, self._select_position(answers))
        self._answers.append(answers)
        self._answer_count += len(answers)
        self._tie_count += list(answers.values()).count(0)
        for other, answer in answers.items():
            self._answers[other][new] = -answer
        for other, answer in answers.items():
            if np.sign(self.levels[new] - self.levels[other]) != answer:
                self._move_to_fewest_conflicts(other)

    def _compute_posterior(self, answers: dict[int, int]) -> Array:
        """The probability of each position."""
        positions = np.arange(2 * (self.levels.max(initial=-1) + 1) + 1)
        near_top = 1 / (positions + 2.0)
        posterior = near_top / near_top.sum() + 1 / len(positions)
        posterior[1::2] *= (self._tie_count + 0.01) / (self._answer_count - self._tie_count + 1) * 4
        for other, answer in answers.items():
            agrees = np.sign(positions - (2 * self.levels[other] + 1)) == answer
            posterior *= np.where(agrees, 1, _ERROR_RATE if answer else _ERROR_RATE**2)
        return posterior / posterior.sum()

    def _select_question(self, answers: dict[int, int]) -> int | None:
        """The point, not yet asked about, that splits the posterior most evenly."""
        posterior = self._compute_posterior(answers)
        above, within = np.cumsum(posterior)[:-1:2], posterior[1::2]
        uncertainty = 1 - np.maximum(np.maximum(above, within), 1 - above - within)
        uncertainties = uncertainty[self.levels]
        uncertainties[list(answers)] = 0
        if posterior.max() > _CONFIDENCE_THRESHOLD or uncertainties.max(initial=0) < 1e-3:
            return None
        return int(uncertainties.argmax())

    def _select_position(self, answers: dict[int, int]) -> int:
        """The middle of the positions that contradict the fewest answers."""
        posterior = self._compute_posterior(answers)
        conflicts = _count_conflicts(self.levels, answers)
        posterior[conflicts > conflicts.min()] = 0
        if 0 not in answers.values():
            posterior[1::2] = 0
        return int(np.searchsorted(np.cumsum(posterior), posterior.sum() / 2, side="right"))

    def _move_to_fewest_conflicts(self, point: int) -> None:
        """Later answers may show that an earlier point was ranked wrongly."""
        conflicts = _count_conflicts(self.levels, self._answers[point])
        current = 2 * self.levels[point] + 1
        if conflicts.min() < conflicts[current]:
            positions = np.flatnonzero(conflicts == conflicts.min())
            position = positions[np.abs(positions - current).argmin()]
            self.levels = _insert_point(np.delete(self.levels, point), point, position)


def _count_conflicts(levels: Array, answers: dict[int, int]) -> Array:
    """How many of a point's answers each position contradicts."""
    positions = np.arange(2 * (levels.max(initial=-1) + 1) + 1)
    expected = np.sign(positions[:, None] - (2 * levels[list(answers)] + 1))
    return (expected != list(answers.values())).sum(axis=1)


def _insert_point(levels: Array, point: int, position: int) -> Array:
    return np.unique(np.insert(2 * levels + 1, point, position), return_inverse=True)[1]
