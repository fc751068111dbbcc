"""The first rows of an archive in the models' coordinates, and the choice of training sets."""

import numpy as np

from eldr.algorithms.lark.encoding import Encoding
from eldr.algorithms.lark.state import LocalSearch, State
from eldr.numerics.arrays import Array
from eldr.numerics.feasibility import compute_violation
from eldr.protocols import Archive
from eldr.surrogates.latent.hyperparameters import Hyperparameters
from eldr.surrogates.latent.model import LatentModel

# A row is redundant if a better one is this close: as a fraction of its distance from the centre
# in a local model, and of the cube's diagonal in the global one.
_LOCAL_RESOLUTION, _GLOBAL_RESOLUTION = 0.005, 0.007
_GLOBAL_SIZE = 150


def get_training_size(dim: int, noisy: bool = False) -> int:
    """Return the size of a local training set. The cap keeps the cost of a proposal flat."""
    return min(max(6 * dim, 250 if noisy else 60), max(350, 2 * dim))


class Dataset:
    """The rows of `archive` that `state` has processed. `points` is the encoded `archive.X`."""

    def __init__(self, archive: Archive, encoding: Encoding, points: Array, state: State) -> None:
        self.archive, self.encoding = archive, encoding
        self.isolation, self.noisy = state.isolation, state.noisy
        self.count = count = len(state.isolation)
        self._last_fit: tuple[int, LatentModel] | None = None
        self.points, self.y, self.G = points[:count], archive.y[:count], archive.constraints[:count]
        self.violations = compute_violations(archive, state)

    def select_local_rows(self, centre: int, radius: float, whiten: Array, values: Array) -> Array:
        """Return the rows nearest to row `centre` that have finite `values`."""
        size = get_training_size(len(self.encoding.level_counts), self.noisy)
        offsets = self.points - self.points[centre]
        distances = np.sqrt(np.vecdot(offsets, offsets))
        usable = self.isolation >= _LOCAL_RESOLUTION * np.maximum(distances, radius) * (
            not self.noisy
        )
        usable[centre], distances[centre] = True, -1
        rows = np.flatnonzero(usable & np.isfinite(values))
        if len(rows) < 2:
            rows = np.flatnonzero(np.isfinite(values))
        if len(rows) > 2 * size:
            rows = np.sort(rows[np.argpartition(distances[rows], 2 * size)[: 2 * size]])
        if len(rows) > size:
            Z = offsets[rows] @ whiten.T
            rows = rows[np.lexsort((rows != centre, np.vecdot(Z, Z)))[:size]]
        return rows

    def select_global_rows(self, centre: int, values: Array) -> Array:
        """Return row `centre` and the most isolated rows that have finite `values`."""
        isolation = np.where(np.isfinite(values), self.isolation, -1.0)
        isolation[centre] = np.inf
        resolution = _GLOBAL_RESOLUTION * len(self.encoding.level_counts) ** 0.5 * (not self.noisy)
        rows = np.argsort(-isolation, kind="stable")[:_GLOBAL_SIZE]
        kept = max(2, np.count_nonzero(isolation[rows] >= resolution))
        return rows[:kept]

    def compute_spread(self, centre: int) -> float:
        """Return half the median difference of the isolated rows' values from that of `centre`."""
        differences = np.abs(
            self.y[self.select_global_rows(centre, self.y)] / 2 - self.y[centre] / 2
        )
        return float(np.sort(differences)[len(differences) // 2])

    def fit_objective(self, search: LocalSearch) -> LatentModel:
        last = self._last_fit
        if (
            last is None
            or last[0] != search.incumbent
            or last[1].parameters is not search.parameters
        ):
            model = self.fit_model(search.incumbent, search.radius, search.parameters)
            last = self._last_fit = search.incumbent, model
        return last[1]

    def select_best_mean(self, model: LatentModel) -> int:
        """Return the index in `model` of the feasible row with the lowest upper bound."""
        bounds = model.means + model.compute_deviations()
        return int(np.where(self.violations[model.keys] == 0, bounds, np.inf).argmin())

    def fit_model(
        self, centre: int, radius: float, parameters: Hyperparameters, column: int | None = None
    ) -> LatentModel:
        """Fit the objective, or constraint `column`, with row `centre` as the origin."""
        values = self.y if column is None else self.G[:, column]
        if not np.isfinite(values[centre]) or np.isfinite(values).sum() < 2:
            values = np.zeros(self.count)  # a flat model, which only provides the metric
        if parameters.is_stationary:
            rows = self.select_global_rows(centre, values)
        else:
            rows = self.select_local_rows(centre, radius, parameters.whiten, values)
        offsets = self.points[rows] - self.points[centre]
        ranks_only = self.archive.ranks_only and column is None
        return LatentModel(offsets, values[rows], rows, parameters, ranks_only)


def compute_violations(archive: Archive, state: State) -> Array:
    """Return each row's total violation; infinite for a failure that no constraint explains."""
    count = len(state.known_violations)
    violations = compute_violation(archive.constraints[:count])
    is_usable = (violations > 0) | (np.isfinite(archive.y[:count]) & (violations == 0))
    return np.where(is_usable, violations + state.known_violations, np.inf)
