"""An array that grows by one row in amortised constant time."""

import numpy as np
from numpy.typing import ArrayLike

from eldr.numerics.arrays import Array


class GrowingArray:
    def __init__(self, *row_shape: int) -> None:
        self._buffer = np.empty((64, *row_shape))
        self._row_count = 0

    def __len__(self) -> int:
        return self._row_count

    def append(self, row: ArrayLike) -> None:
        if self._row_count == len(self._buffer):
            self._buffer = np.concatenate([self._buffer, np.empty_like(self._buffer)])
        self._buffer[self._row_count] = row
        self._row_count += 1

    @property
    def view(self) -> Array:
        """The rows so far, read-only. Appending never changes it."""
        view = self._buffer[: self._row_count]
        view.flags.writeable = False
        return view
