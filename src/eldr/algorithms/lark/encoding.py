"""The coordinates of LARK's models: the ordered variables, then a code for each category."""

import numpy as np

from eldr.numerics.arrays import Array
from eldr.protocols import Archive, VariableKind

_LEVEL_DISTANCE = 0.5  # between two levels of a categorical variable
_MAX_CODE_LENGTH = 24
_BASIN_DISTANCE = 0.12  # as a fraction of the cube's diagonal


class Encoding:
    """The indices of the variables of each kind, and their coordinates in the models."""

    def __init__(self, archive: Archive) -> None:
        kinds = np.array(archive.kinds)
        self.level_counts = np.array(archive.level_counts)
        self.ordered = np.flatnonzero(kinds != VariableKind.CATEGORICAL)
        self.categorical = np.flatnonzero(kinds == VariableKind.CATEGORICAL)
        self.discrete = np.flatnonzero(kinds == VariableKind.DISCRETE)
        self.continuous = np.flatnonzero(kinds == VariableKind.CONTINUOUS)
        self._codes = [_create_codes(count) for count in self.level_counts[self.categorical]]
        self.dim = len(self.ordered) + sum(codes.shape[1] for codes in self._codes)
        self.basin_distance = _BASIN_DISTANCE * len(kinds) ** 0.5
        """A row leads a basin if no better row is within this distance."""

    def encode(self, points: Array) -> Array:
        """Map points of the unit cube, along the last axis, to the models' coordinates."""
        if not self._codes:
            return points
        parts = [
            codes[np.minimum(points[..., j] * len(codes), len(codes) - 1).astype(int)]
            for j, codes in zip(self.categorical, self._codes, strict=True)
        ]
        return np.concatenate([points[..., self.ordered], *parts], axis=-1)


def _create_codes(level_count: int) -> Array:
    """Return one-hot codes, or nearly orthogonal shorter ones for many levels."""
    if level_count <= _MAX_CODE_LENGTH:
        return np.eye(level_count) * (_LEVEL_DISTANCE / 2**0.5)
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (level_count, _MAX_CODE_LENGTH))
    return signs * (_LEVEL_DISTANCE / (2 * _MAX_CODE_LENGTH) ** 0.5)
