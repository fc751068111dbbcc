"""RankSVM with the settings of Tong, Huang, Minku and Yao (Information Sciences, 2021)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import lsq_linear, nnls

from eldr.numerics.arrays import Array
from eldr.numerics.distances import (
    augment_points,
    compute_mutual_squared_distances,
    compute_squared_distances,
    create_centre_matrix,
)
from eldr.surrogates._checks import validate_training_data

TITLE = "RankSVM"
RANKS_ONLY = True


def _solve_dual(Q: Array, costs: Array) -> Array:
    """Minimise a'Qa / 2 - sum(a) on 0 <= a <= costs, as a bounded least-squares problem."""
    # The jitter keeps Q positive definite when points repeat.
    R = cholesky(Q + 1e-12 * np.eye(len(Q)))
    target = solve_triangular(R, np.ones(len(Q)), trans="T")
    alpha = nnls(R, target, maxiter=30 * len(Q))[0]
    if (alpha <= costs).all():  # the usual case, since the costs are huge
        return alpha
    return lsq_linear(R, target, bounds=(0, costs), method="bvls").x


class RankSVM:
    """Constrains each point to outscore the next best by 1, with a Gaussian kernel."""

    def __init__(self, cost: float = 1e6) -> None:
        self.cost = cost

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn the order of `y` at the rows of `X`; lower is better."""
        points, values = validate_training_data(X, y)
        points = points[np.argsort(values, kind="stable")]
        n, self._origin = len(points), points.mean(axis=0)
        squares = compute_mutual_squared_distances(augment_points(points, self._origin, 1.0))
        sigma = np.sqrt(squares).sum() / (n * (n - 1)) or 1.0
        self._scale = 1 / (np.sqrt(2) * sigma)
        self._matrix = create_centre_matrix((points - self._origin) * self._scale)
        K = np.exp(-squares * self._scale**2)
        # Constraint i costs (N - 1 - i)^2, so the one between the two worst points is omitted.
        costs = self.cost * np.arange(n - 2, 0, -1.0) ** 2
        Q = np.diff(np.diff(K[:-1, :-1], axis=0), axis=1)
        alpha = np.append(_solve_dual(Q, costs) if n > 2 else [], 0.0)
        self._weights = -np.diff(alpha, prepend=0, append=0)
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Return a score for each row of `X`; lower is better."""
        augmented = augment_points(np.atleast_2d(X), self._origin, self._scale)
        return np.exp(-compute_squared_distances(augmented, self._matrix)) @ self._weights


def make(dim: int, rng: np.random.Generator) -> RankSVM:
    """Return the surrogate `ranksvm`."""
    return RankSVM()
