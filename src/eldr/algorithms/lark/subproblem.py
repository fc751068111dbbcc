"""The search for the acquisition function's best point, on variables of every kind."""

from collections.abc import Callable

import numpy as np

from eldr.algorithms.lark.acquisition import (
    Acquisition,
    compute_improvement_loss,
    compute_log_cdf,
    compute_loss,
)
from eldr.algorithms.lark.constraints import ConstraintModel
from eldr.algorithms.lark.dataset import Dataset
from eldr.algorithms.lark.lbfgs import minimize_acquisition
from eldr.algorithms.lark.sqp import ConstrainedStep
from eldr.numerics.arrays import Array
from eldr.surrogates.latent.model import LatentModel
from eldr.surrogates.latent.posterior import predict_moments

_MAX_NEIGHBOURS, _MAX_ATTEMPTS = 200, 50
_VIOLATION_LOSS = 100.0  # for a predicted violation of one radius


class Subproblem:
    """Expected improvement on row `centre` by `model`, subject to `constraints`.

    Its methods take and return points of the unit cube, and losses are -log(acquisition).
    """

    def __init__(
        self,
        data: Dataset,
        centre: int,
        model: LatentModel,
        constraints: list[ConstraintModel],
        pending: Array,
        exploration: float,
        radius: float,
    ) -> None:
        self._data, self._constraints, self._encoding = data, constraints, data.encoding
        self._origin = data.points[centre]
        self._pending = self._to_offsets(pending)
        failed = data.points[np.flatnonzero(np.isnan(data.y))[-len(model.keys) :]] - self._origin
        failed = failed[
            np.linalg.norm(failed @ model.parameters.whiten.T, axis=1) < 10 * model.lengths.max()
        ]
        posterior = model.build_posterior(np.vstack([self._pending, failed]))
        threshold, anchor = 0.0, np.zeros(len(self._origin))
        if data.violations[centre] > 0:
            # Any value is an improvement if it comes with feasibility.
            threshold = 3 * float(model.latent[-1]) + 1e-3
        elif len(pending):
            means = predict_moments(posterior, self._pending)[0]
            means[self._compute_log_feasibility(self._pending) < -1] = np.inf
            threshold = min(0.0, float(means.min()))
        noise = model.noise_deviation * data.noisy
        self.acquisition = Acquisition(
            posterior, threshold, exploration, noise, anchor, radius / model.unit_length
        )
        unwhiten = model.parameters.unwhiten * model.unit_length
        self._metric = unwhiten @ unwhiten.T

    def _to_offsets(self, points: Array) -> Array:
        return self._encoding.encode(points) - self._origin

    def compute_losses(self, points: Array) -> Array:
        """Return -log(expected improvement * probability of feasibility), with no trust region."""
        offsets, acquisition = self._to_offsets(points), self.acquisition
        means, deviations = predict_moments(acquisition.model, offsets)
        losses = [
            compute_improvement_loss(mean, deviation, acquisition.exploration, acquisition.noise)[0]
            for mean, deviation in zip(
                (means - acquisition.threshold).tolist(), deviations.tolist(), strict=True
            )
        ]
        return losses - self._compute_log_feasibility(offsets)

    def _compute_log_feasibility(self, offsets: Array) -> Array:
        total = np.zeros(len(offsets))
        for model, threshold, _ in self._constraints:
            means, deviations = predict_moments(model, offsets)
            total += [compute_log_cdf(t)[0] for t in ((threshold - means) / deviations).tolist()]
        return total

    def _is_allowed(self, point: Array) -> bool:
        """Return whether `point` is not pending and, unless there is noise, not evaluated."""
        if (self._pending == self._to_offsets(point)).all(axis=1).any():
            return False
        return self._data.noisy or not (point == self._data.archive.X).all(axis=1).any()

    def optimise(
        self, start: Array, variables: Array, recentre: bool = False
    ) -> tuple[Array, float]:
        """Minimise the loss over the ordered `variables`, as if they were continuous.

        With `recentre`, the trust region is centred on `start`.
        """
        offset, acquisition = self._to_offsets(start), self.acquisition
        if recentre:
            acquisition = acquisition._replace(centre=offset)
        if len(variables) == 0:
            return start, float(self.compute_losses(start[None])[0])
        free = self._encoding.ordered.searchsorted(variables)
        low, high = offset.copy(), offset.copy()
        low[free], high[free] = -self._origin[free], 1 - self._origin[free]

        def to_point(offset: Array) -> Array:
            point = start.copy()
            point[variables] = np.clip(self._origin[free] + offset[free], 0, 1)
            return point

        known = self._wrap_known_constraints(start, to_point)
        if self._constraints or known:
            step = ConstrainedStep(acquisition, self._constraints, offset, free)
            offset, violation = step.solve(low, high, known)
            loss = (
                compute_loss(acquisition._replace(centre=offset), offset)[0]
                + _VIOLATION_LOSS * violation
            )
        else:
            offset, loss = minimize_acquisition(acquisition, offset, low, high, self._metric)
        return to_point(offset), loss

    def _wrap_known_constraints(
        self, start: Array, to_point: Callable[[Array], Array]
    ) -> dict[str, Callable[[Array], Array]]:
        known = self._data.archive.known_constraints
        if known is None:
            return {}
        functions = {
            "ineq": lambda offset: -known.compute_inequalities(to_point(offset)),
            "eq": lambda offset: known.compute_equalities(to_point(offset)),
        }
        offset = self._to_offsets(start)
        return {kind: function for kind, function in functions.items() if len(function(offset))}

    def list_neighbours(self, point: Array, rng: np.random.Generator, categories: bool) -> Array:
        """Return the points that differ from `point` by one level of one variable."""
        counts = self._encoding.level_counts
        moves = [
            (j, point[j] + sign / counts[j]) for j in self._encoding.discrete for sign in (-1, 1)
        ]
        if categories:
            moves += [
                (j, (k + 0.5) / counts[j])
                for j in self._encoding.categorical
                for k in range(counts[j])
            ]
        neighbours = np.tile(point, (len(moves), 1))
        for neighbour, (j, value) in zip(neighbours, moves, strict=True):
            neighbour[j] = min(max(value, 0.0), 1.0)
        return self._data.archive.snap(rng.permutation(neighbours)[:_MAX_NEIGHBOURS])

    def select_candidate(self, candidates: Array, count: int) -> tuple[Array, float]:
        """Optimise the continuous variables of the `count` best snapped `candidates`."""
        results, candidates = [], np.unique(candidates, axis=0)
        for candidate in candidates[
            self.compute_losses(candidates).argsort(kind="stable")[:_MAX_ATTEMPTS]
        ]:
            point, loss = self.optimise(candidate, self._encoding.continuous, recentre=True)
            if (allowed := self._project(point)) is not None and self._is_allowed(allowed):
                results.append((allowed, loss))
            if len(results) == count:
                break
        return min(results, key=lambda result: result[1], default=(candidates[0], np.inf))

    def _project(self, point: Array) -> Array | None:
        known = self._data.archive.known_constraints
        return point if known is None else known.project(point)
