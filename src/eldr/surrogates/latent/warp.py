"""The Box-Cox warp from values to latent values, and its choice by likelihood."""

import numpy as np
from scipy.linalg.lapack import dtrtrs

from eldr.numerics.arrays import Array

# A warp (power, knee) takes the excess u over the lowest value, in medians, to
# ((1 + u / knee)^power - 1) / power, and is linear below u = 0.
NO_WARP = np.array([1.0, 1.0])
_POWERS, _KNEES = (-0.5, 1e-9, 0.25, 0.5, 0.75, 1.5, 2.0), (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)
_WARPS = np.array([NO_WARP, *((power, knee) for power in _POWERS for knee in _KNEES)])
_NO_WARP_BONUS = 2.0  # in log likelihood, since the others are the best of many


class ValueScale:
    """The map between the values of one training set, given in order, and latent values."""

    def __init__(self, ordered: Array, warp: Array) -> None:
        # Values are halved, or the largest floats would overflow.
        self._lowest, self._ordered, self._warp = ordered[0] / 2, ordered, warp
        excess = ordered / 2 - self._lowest
        positive = excess[excess.searchsorted(0, "right") :]
        self._median = float(positive[len(positive) // 2]) if len(positive) else 1.0

    def _normalise(self, values: Array | float) -> Array:
        limit = 1e30 * self._median
        return np.minimum(np.maximum(values / 2 - self._lowest, -limit), limit) / self._median

    def to_latent(self, values: Array | float) -> Array:
        power, knee = self._warp
        u = self._normalise(values) / knee
        return np.expm1(power * np.log1p(np.maximum(u, 0))) / power + np.minimum(u, 0)

    def to_values(self, latent: Array | float) -> Array:
        power, knee = self._warp
        base = np.maximum(power * np.maximum(latent, 0), -0.999)
        u = np.expm1(np.log1p(base) / power) + np.minimum(latent, 0)
        return 2 * (self._lowest + u * knee * self._median)

    def compute_log_jacobian(self) -> float:
        power, knee = self._warp
        logs = np.log1p(self._normalise(self._ordered[1:]) / knee)
        return float(((power - 1) * logs - np.log(knee)).sum())

    def select_warp(self, cholesky: Array) -> Array:
        """Return the likeliest warp, given the upper Cholesky factor of the gaps' covariance."""
        powers, knees = _WARPS.T
        logs = np.log1p(self._normalise(self._ordered)[:, None] / knees)
        latent = np.expm1(powers * logs) / powers
        whitened = dtrtrs(cholesky, latent[1:] - latent[:-1], trans=True)[0]
        log_jacobians = (powers - 1) * logs.sum(axis=0) - len(whitened) * np.log(knees)
        likelihoods = log_jacobians - len(whitened) / 2 * np.log((whitened**2).sum(axis=0))
        likelihoods[0] += _NO_WARP_BONUS
        return _WARPS[likelihoods.argmax()]
