"""Duplicate detection, with a fallback for a search that generates only duplicates."""

import numpy as np

from eldr.numerics.arrays import Array
from eldr.protocols import Evaluate


class RepeatGuard:
    """Detects points that `evaluate` has already evaluated."""

    def __init__(
        self, evaluate: Evaluate, bounds: Array, rng: np.random.Generator, max_idle_rounds: int
    ) -> None:
        self._evaluate, self._bounds, self._rng, self._max_idle_rounds = (
            evaluate,
            bounds,
            rng,
            max_idle_rounds,
        )
        self._seen: set[bytes] = set()
        self._row_count = self._idle_rounds = 0
        self._count_at_last_round = len(evaluate.y)

    def is_new(self, x: Array) -> bool:
        """Return whether `x` differs from every evaluated point."""
        X = self._evaluate.X
        self._seen.update((row + 0.0).tobytes() for row in X[self._row_count :])  # -0.0 becomes 0.0
        self._row_count = len(X)
        return (x + 0.0).tobytes() not in self._seen

    def end_round(self) -> None:
        """Evaluate a uniform point after `max_idle_rounds` rounds without an evaluation."""
        idle = len(self._evaluate.y) == self._count_at_last_round
        self._idle_rounds = self._idle_rounds + 1 if idle else 0
        if self._idle_rounds == self._max_idle_rounds:
            self._evaluate(self._rng.uniform(self._bounds[:, 0], self._bounds[:, 1]))
            self._idle_rounds = 0
        self._count_at_last_round = len(self._evaluate.y)
