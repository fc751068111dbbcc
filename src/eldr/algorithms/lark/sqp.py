"""The best step under modelled and known constraints, by SciPy's SLSQP."""

from collections.abc import Callable, Sequence

import numpy as np
lazy from scipy.optimize import minimize

from eldr.algorithms.lark.acquisition import Acquisition
from eldr.algorithms.lark.constraints import ConstraintModel
from eldr.numerics.arrays import Array
from eldr.surrogates.latent.posterior import predict

_VIOLATION_PENALTY = 100.0  # with every function's gradient normalised at the start
_DEVIATIONS = 0.3  # in the bound, for each unit of exploration
_CLEARANCE = 1e-5  # in radii, or rounding would decide the feasibility where a model is exact
_OPTIONS = {"maxiter": 25, "ftol": 1e-7}


class ConstrainedStep:
    """Minimises a lower confidence bound over the coordinates `free`, within the trust radius.

    Unlike log expected improvement, the bound stays well scaled where the model is exact. The
    modelled constraints share one penalised slack variable, so they can always be satisfied.
    SLSQP's variables are the free coordinates' moves from `start`, in radii, and then the slack.
    """

    def __init__(
        self,
        acquisition: Acquisition,
        constraints: Sequence[ConstraintModel],
        start: Array,
        free: Array,
    ) -> None:
        self._acquisition, self._start, self._free = acquisition, start, free
        objective = ConstraintModel(acquisition.model, 0.0, -_DEVIATIONS * acquisition.exploration)
        self._functions = [objective, *constraints]
        self._scales = np.minimum(acquisition.radius / acquisition.model.axis_scales[free], 1.0)
        self._last: tuple[bytes, Array] = b"", np.empty(0)
        rows = self._predict(np.zeros(len(free) + 1))
        self._norms = np.linalg.norm(rows[:, 1:], axis=1) + 1e-3 * np.abs(rows[:, 0]) + 1e-100

    def solve(
        self, low: Array, high: Array, known: dict[str, Callable[[Array], Array]]
    ) -> tuple[Array, float]:
        """Return the best offset in a box, and its largest predicted violation, in radii.

        `known` maps SciPy's constraint types to functions of an offset.
        """
        limits = (np.array([low, high]) - self._start)[:, self._free] / self._scales
        specifications = [
            {
                "type": "ineq",
                "fun": lambda v: self._compute_slack(v)[0],
                "jac": lambda v: self._compute_slack(v)[1],
            },
            *(
                {"type": kind, "fun": lambda v, f=f: f(self._to_offset(v))}
                for kind, f in known.items()
            ),
        ]
        v = np.zeros(len(self._free) + 1)
        v[-1] = self._compute_violation(v)
        result = minimize(
            self._compute_merit,
            v,
            jac=True,
            method="SLSQP",
            bounds=np.vstack([limits.T, [0, np.inf]]),
            constraints=specifications,
            options=_OPTIONS,
        )
        v = result.x if np.isfinite(result.x).all() else v
        return np.clip(self._to_offset(v), low, high), self._compute_violation(v)

    def _to_offset(self, v: Array) -> Array:
        offset = self._start.copy()
        offset[self._free] += v[:-1] * self._scales
        return offset

    def _predict(self, v: Array) -> Array:
        """Return a row for each function: its excess over the threshold, then the gradient."""
        if self._last[0] != v[:-1].tobytes():
            offset, count = self._to_offset(v), len(self._functions)
            values, gradients = np.empty(count), np.empty((count, 2, len(offset)))
            for i, (model, threshold, margin) in enumerate(self._functions):
                mean, deviation = predict(model, offset, gradients[i])
                values[i] = mean + margin * deviation - threshold
                gradients[i, 0] += margin * gradients[i, 1]
            self._last = (
                v[:-1].tobytes(),
                np.column_stack([values, gradients[:, 0, self._free] * self._scales]),
            )
        return self._last[1]

    def _compute_violation(self, v: Array) -> float:
        return float((self._predict(v)[1:, 0] / self._norms[1:]).max(initial=0))

    def _compute_merit(self, v: Array) -> tuple[float, Array]:
        row = self._predict(v)[0] / self._norms[0]
        return row[0] + _VIOLATION_PENALTY * v[-1], np.append(row[1:], _VIOLATION_PENALTY)

    def _compute_slack(self, v: Array) -> tuple[Array, Array]:
        """Return the trust region's and each modelled constraint's slack, and the Jacobian."""
        rows, acquisition = self._predict(v) / -self._norms[:, None], self._acquisition
        z = (
            acquisition.model.whiten
            @ (self._to_offset(v) - acquisition.centre)
            / acquisition.radius
        )
        rows[:, 0] += v[-1] - _CLEARANCE
        rows[0, 0] = 1 - z @ z
        rows[0, 1:] = (
            -2 / acquisition.radius * (z @ acquisition.model.whiten)[self._free] * self._scales
        )
        return rows[:, 0], np.column_stack([rows[:, 1:], np.arange(len(rows)) > 0])
