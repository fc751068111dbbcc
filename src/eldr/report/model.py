"""The report's model of the whole box: a Gaussian process with a length scale for each variable."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from eldr.numerics.arrays import Array

_LOG_SCALE_SPREAD = 2.0  # the prior's standard deviation of a log length scale
_MAX_ITERATIONS = 40
_LOG_OFFSET = 0.3  # of the distance from the lowest value to the median


class Prediction(NamedTuple):
    median: Array
    low: Array
    high: Array


@dataclass(frozen=True)
class Warp:
    """Standardises the values, after a logarithm if `pole` is finite."""

    pole: float
    mean: float = 0.0
    scale: float = 1.0

    @classmethod
    def fit(cls, y: Array, pole: float) -> Warp:
        warped = cls(pole).apply(y)
        return cls(pole, float(warped.mean()), float(warped.std()) or 1.0)

    def apply(self, y: Array) -> Array:
        if math.isfinite(self.pole):
            y = np.log(np.maximum(y - self.pole, 1e-300))
        return (y - self.mean) / self.scale

    def invert(self, z: Array) -> Array:
        y = z * self.scale + self.mean
        return self.pole + np.exp(np.minimum(y, 700)) if math.isfinite(self.pole) else y

    def compute_log_jacobian(self, y: Array) -> float:
        log_slopes = -np.log(y - self.pole).sum() if math.isfinite(self.pole) else 0.0
        return float(log_slopes) - len(y) * math.log(self.scale)


class GaussianProcess:
    """A Matérn 5/2 process with noise, fitted by its posterior mode.

    Parameters
    ----------
    X, y
        Points of the unit cube, and their values.
    category_counts
        The number of levels of each categorical variable; 0 for the others.
    """

    def __init__(self, X: Array, y: Array, category_counts: Array, warp: Warp) -> None:
        self.warp, self._z, self._category_counts = warp, warp.apply(y), category_counts
        self._owners = np.repeat(range(X.shape[1]), np.maximum(category_counts, 1))
        self._features = self._encode(X)
        self._prior_mean = math.log(math.sqrt(X.shape[1]) / 2)
        start = [*[self._prior_mean] * X.shape[1], 0.0, -6.0]
        bounds = [*[(-5, 9)] * X.shape[1], (-4, 12), (-16, 1)]
        options = {"maxiter": _MAX_ITERATIONS, "ftol": 1e-5}
        fit = minimize(self._compute_loss, start, jac=True, bounds=bounds, options=options)
        self.log_evidence = warp.compute_log_jacobian(y) - self._compute_loss(fit.x)[0]

    def predict(self, X: Array, deviations: float = 1.96, with_noise: bool = False) -> Prediction:
        """Return the median and an interval of so many standard deviations."""
        covariances = self._compute_covariances(X)
        mean = covariances @ self._alpha
        explained = (solve_triangular(self._cholesky, covariances.T, lower=True) ** 2).sum(axis=0)
        margin = deviations * np.sqrt(
            np.maximum(self._variance - explained, 0) + self._noise * with_noise
        )
        return Prediction(*map(self.warp.invert, (mean, mean - margin, mean + margin)))

    def predict_median(self, X: Array) -> Array:
        return self.warp.invert(self._compute_covariances(X) @ self._alpha)

    def _compute_covariances(self, X: Array) -> Array:
        distances = cdist(self._encode(X) / self._scales, self._features / self._scales)
        return self._variance * _compute_matern(distances)[0]

    def _encode(self, X: Array) -> Array:
        """A category is one-hot, so that any two levels are equally far apart."""
        columns = (
            np.eye(count)[np.minimum(x * count, count - 1).astype(int)] / 2 if count else x[:, None]
            for x, count in zip(X.T, self._category_counts, strict=True)
        )
        return np.hstack(list(columns))

    def _compute_loss(self, parameters: Array) -> tuple[float, Array]:
        """Adopt the log length scales, variance and noise. Return the loss and its gradient."""
        log_scales, identity = parameters[:-2], np.eye(len(self._z))
        self._scales = np.exp(log_scales[self._owners])
        self._variance, self._noise = np.exp(parameters[-2:])
        scaled = self._features / self._scales
        correlation, slope = _compute_matern(cdist(scaled, scaled))
        signal = self._variance * (correlation + 1e-11 * identity)
        self._cholesky = cholesky(signal + self._noise * identity, lower=True)
        self._alpha = cho_solve((self._cholesky, True), self._z)
        residual = cho_solve((self._cholesky, True), identity) - np.outer(self._alpha, self._alpha)
        weights = residual * slope * self._variance
        by_feature = weights.sum(axis=1) @ scaled**2 - ((weights @ scaled) * scaled).sum(axis=0)
        deviations = (log_scales - self._prior_mean) / _LOG_SCALE_SPREAD
        loss = self._z @ self._alpha / 2 + np.log(np.diag(self._cholesky)).sum()
        gradient = [
            *(np.bincount(self._owners, by_feature) + deviations / _LOG_SCALE_SPREAD),
            (residual * signal).sum() / 2,
            self._noise * np.trace(residual) / 2,
        ]
        return float(loss + deviations @ deviations / 2), np.array(gradient)


def fit_model(X: Array, y: Array, category_counts: Array) -> GaussianProcess:
    """Fit the values and their logarithm, and return the likelier model."""
    offset = _LOG_OFFSET * (float(np.median(y) - y.min()) or float(np.ptp(y)))
    poles = [math.nan, *([y.min() - offset] if y.min() - offset < y.min() else [])]
    models = (GaussianProcess(X, y, category_counts, Warp.fit(y, pole)) for pole in poles)
    return max(models, key=lambda model: model.log_evidence)


def _compute_matern(distances: Array) -> tuple[Array, Array]:
    """Return the correlation, and minus its derivative divided by the distance."""
    r = math.sqrt(5) * distances
    decay = np.exp(-r)
    return (1 + r + r * r / 3) * decay, 5 / 3 * (1 + r) * decay
