"""What the evaluations say about the objective, as far as a validated model supports it."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from eldr.driver.result import Result
from eldr.numerics.arrays import Array
from eldr.protocols import VariableKind
from eldr.report.model import GaussianProcess, Prediction, Warp, fit_model

MIN_CLUSTER_COUNT, MIN_R_SQUARED, MIN_RANK_CORRELATION = 10, 0.5, 0.7
_MAX_TRAINING_SIZE, _FOLD_COUNT = 250, 5
_CLUSTER_RADIUS = 0.02  # the root mean square of the differences, as fractions of the ranges
_SAMPLE_COUNT, _SLICE_POINT_COUNT = 256, 60
_MAX_BASINS, _MIN_BASIN_DISTANCE = 5, 0.1


class Validation(NamedTuple):
    """How well the model predicted points whose whole cluster it had not seen."""

    point_count: int
    r_squared: float
    rank_correlation: float
    coverage: float
    """The fraction of the values inside their 95 % intervals."""

    @property
    def is_sufficient(self) -> bool:
        return self.r_squared >= MIN_R_SQUARED and self.rank_correlation >= MIN_RANK_CORRELATION


class Landscape:
    """A model of the successful evaluations. Its analyses need `validation.is_sufficient`.

    Attributes
    ----------
    validation
        None if there are too few distinct points or values to test a model.
    """

    def __init__(self, result: Result) -> None:
        self._space = space = result.spec.space
        self._sign = result.spec.sign
        self._rows = np.flatnonzero(np.isfinite(result.y))
        self._X, values = space.to_unit(result.X[self._rows]), self._sign * result.y[self._rows]
        self._unit = float(np.abs(values).max()) or 1.0  # keeps squares from overflowing
        self._y = values / self._unit
        self._is_feasible = np.array([result.trials[row].status == "ok" for row in self._rows])
        self._best = space.to_unit(space.encode_point(result.x, "x"))
        is_category = [kind is VariableKind.CATEGORICAL for kind in space.kinds]
        self._category_counts = np.where(is_category, space.level_counts, 0)
        self._training, cluster_count = self._select_spread_points()
        self._centres = self._training[:cluster_count]
        if (
            not result.fun_std
        ):  # without noise, a cluster adds nothing and biases the choice of warp
            self._training = self._centres
        self.validation: Validation | None = None
        if cluster_count >= MIN_CLUSTER_COUNT and np.ptp(self._y[self._centres]):
            X, y = self._X[self._training], self._y[self._training]
            self._model = fit_model(X, y, self._category_counts)
            self.validation = self._cross_validate(X, y, cluster_count)

    def compute_importances(self) -> Array:
        """Return each free variable's total Sobol' index over the explored ranges, summing to 1."""
        low, high = self._X.min(axis=0), self._X.max(axis=0)
        rng, shape = np.random.default_rng(0), (2, _SAMPLE_COUNT, self._space.dim)
        samples = rng.uniform(low, high, shape)
        for index in np.flatnonzero(self._category_counts):
            samples[..., index] = rng.choice(np.unique(self._X[:, index]), shape[:2])
        base, other = self._space.snap(samples)

        def predict(X: Array) -> Array:
            return self._model.predict_median(X).clip(self._y.min(), self._y.max())

        values = predict(base)
        changes = (
            predict(np.where(mask, other, base)) - values for mask in np.eye(len(low), dtype=bool)
        )
        effects = np.array([change @ change for change in changes])
        return effects / (effects.sum() or 1.0)

    def compute_slice(self, index: int) -> tuple[Array, Prediction]:
        """Return unit coordinates and predictions over one free variable's explored range."""
        evaluated = self._X[:, index]
        positions = np.linspace(evaluated.min(), evaluated.max(), _SLICE_POINT_COUNT)
        positions = evaluated if self._category_counts[index] else positions
        X = np.tile(self._best, (len(positions), 1))
        X[:, index] = positions
        X = np.unique(self._space.snap(X), axis=0)
        median, low, high = (self._sign * self._unit * part for part in self._model.predict(X))
        return X[:, index], Prediction(median, np.minimum(low, high), np.maximum(low, high))

    def find_basins(self) -> list[int]:
        """Return the rows of good feasible points from which the model must climb to improve."""
        feasible = np.flatnonzero(self._is_feasible)
        order = feasible[np.argsort(self._y[feasible], kind="stable")]
        threshold = np.median(self._y[self._centres])
        good = order[(self._y[order] < threshold) & np.isin(order, self._training)]
        basins = [
            row for rank, row in enumerate(good) if rank and self._is_separated(row, good[:rank])
        ]
        return self._rows[basins[:_MAX_BASINS]].tolist()

    def _is_separated(self, row: int, better_rows: Array) -> bool:
        x, others = self._X[row], self._X[better_rows]
        distances = np.abs(others - x).max(axis=1)
        if distances.min() < _MIN_BASIN_DISTANCE:
            return False
        for other in others[np.argsort(distances)[: 2 * len(x) + 5]]:
            path = np.linspace(x, other, 20)
            path = self._space.snap(np.where(self._category_counts, other, path))
            if (
                self._model.predict(path, deviations=1).low.max()
                <= self._model.predict(x[None], 1).high[0]
            ):
                return False
        return True

    def _select_spread_points(self) -> tuple[Array, int]:
        """Order the rows by farthest-point sampling. The first ones are the clusters' centres."""
        rows = [int(np.abs(self._X - self._best).max(axis=1).argmin())]
        distances, cluster_count = np.full(len(self._X), np.inf), 1
        while len(rows) < min(len(self._X), _MAX_TRAINING_SIZE):
            distances = np.minimum(distances, cdist(self._X, self._X[rows[-1:]])[:, 0])
            distances[rows[-1]] = -1
            rows.append(int(distances.argmax()))
            cluster_count += distances.max() > _CLUSTER_RADIUS * math.sqrt(self._space.dim)
        return np.array(rows), int(cluster_count)

    def _cross_validate(self, X: Array, y: Array, cluster_count: int) -> Validation:
        """Refit without each fold of clusters, and predict the centres of those clusters."""
        folds = cdist(X, X[:cluster_count]).argmin(axis=1) % _FOLD_COUNT
        predictions = np.empty((3, cluster_count))
        for fold in range(_FOLD_COUNT):
            kept, centres = folds != fold, np.flatnonzero(folds[:cluster_count] == fold)
            warp = Warp.fit(y[kept], self._model.warp.pole)
            model = GaussianProcess(X[kept], y[kept], self._category_counts, warp)
            predictions[:, centres] = model.predict(X[centres], with_noise=True)
        (median, low, high), y = predictions, y[:cluster_count]
        expected, actual = self._model.warp.apply(median), self._model.warp.apply(y)
        ranks = [np.unique(values, return_inverse=True)[1] for values in (median, y)]
        return Validation(
            cluster_count,
            float(1 - np.mean((expected - actual) ** 2) / actual.var()),
            float(np.corrcoef(ranks[0], ranks[1]).flat[1]) if ranks[0].any() else 0.0,
            float(np.mean((low <= y) & (y <= high))),
        )
