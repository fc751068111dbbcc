"""The best evaluated points, with each one's nearest neighbours, kept up to date."""

import numpy as np

from eldr.numerics.arrays import Array


def _compute_squared_distances(X: Array, x: Array) -> Array:
    offsets = X - x
    return np.vecdot(offsets, offsets)


class Neighbourhoods:
    """Tracks the `size` best points and the `count` nearest to each, itself included."""

    def __init__(self, X: Array, y: Array, size: int, count: int) -> None:
        self.members = np.argsort(y, kind="stable")[:size]
        self._neighbours = np.zeros((len(self.members), count), dtype=int)
        self._squares = np.full(self._neighbours.shape, np.inf)
        for slot in range(len(self.members)):
            self._find_neighbours(slot, X)
        self._row_count = len(X)

    def _find_neighbours(self, slot: int, X: Array) -> None:
        squares = _compute_squared_distances(X, X[self.members[slot]])
        count = min(self._squares.shape[1], len(X))
        nearest = np.argpartition(squares, count - 1)[:count]
        self._neighbours[slot, :count], self._squares[slot, :count] = nearest, squares[nearest]

    def update(self, X: Array, y: Array) -> None:
        """Process the rows of `X` and `y` that were appended since the last call."""
        for new in range(self._row_count, len(X)):
            squares = _compute_squared_distances(X[self.members], X[new])
            furthest = self._squares.argmax(axis=1)
            closer = np.flatnonzero(squares < self._squares[np.arange(len(squares)), furthest])
            self._neighbours[closer, furthest[closer]] = new
            self._squares[closer, furthest[closer]] = squares[closer]
            worst = np.lexsort((self.members, y[self.members]))[-1]
            if y[new] < y[self.members[worst]]:
                self.members[worst] = new
                self._find_neighbours(int(worst), X[: new + 1])
        self._row_count = len(X)

    def get_union(self) -> Array:
        """Return the sorted indices of all the members' neighbours."""
        return np.flatnonzero(np.bincount(self._neighbours[np.isfinite(self._squares)]))
