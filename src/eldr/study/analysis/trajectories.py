"""The best-so-far values of single runs, in the compact form of `trajectories.csv.gz`."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from eldr.numerics.arrays import Array

TRAJECTORIES_FILE = "trajectories.csv.gz"
TRAJECTORY_COLUMNS = ("algorithm", "problem", "dim", "run", "evaluations", "values")
SIGNIFICANT_DIGITS = 4


class Trajectory(NamedTuple):
    """The evaluations at which a run improved, and its values there. Empty if never feasible."""

    evaluations: Array
    values: Array

    @classmethod
    def from_values(cls, evaluations: ArrayLike, values: ArrayLike) -> Self:
        """Keep the strict improvements among `values`, which are inf or NaN where infeasible."""
        best = np.fmin.accumulate(np.r_[np.inf, values])
        improved = best[1:] < best[:-1]
        return cls(np.asarray(evaluations)[improved], best[1:][improved])

    @property
    def final_value(self) -> float:
        """The best value of the run; inf if it was never feasible."""
        return float(self.values.min(initial=np.inf))

    def get_best_so_far(self, evaluations: ArrayLike) -> Array:
        """Return the best value after each of `evaluations`; inf before the first feasible one."""
        return np.r_[np.inf, self.values][self.evaluations.searchsorted(evaluations, "right")]

    def get_hitting_times(self, targets: Array) -> Array:
        """Return the first evaluation with a value at or below each target; inf if none has."""
        return np.r_[self.evaluations, np.inf][(-self.values).searchsorted(-targets)]


def _round_value(value: float, final_value: float) -> float:
    distance = value - final_value
    if not distance:
        return value
    return round(value, SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(distance)))


def encode_trajectory(values: Sequence[float] | Array) -> tuple[str, str]:
    """Encode a run as the cells `evaluations` and `values` of `trajectories.csv.gz`.

    Parameters
    ----------
    values
        The value of each evaluation in order; inf where the point is infeasible.

    Returns
    -------
    tuple of str
        The evaluations that improved on the best value, and their values, separated by spaces.
        The final value is exact. The others keep `SIGNIFICANT_DIGITS` digits of their distance
        from it.
    """
    evaluations, improvements = Trajectory.from_values(np.arange(len(values)) + 1, values)
    exact = improvements.tolist()
    rounded = Trajectory.from_values(evaluations, [_round_value(v, exact[-1]) for v in exact])
    return (
        " ".join(map(str, rounded.evaluations.tolist())),
        " ".join(map(str, rounded.values.tolist())),
    )


def decode_trajectory(evaluations: str, values: str) -> Trajectory:
    """Invert `encode_trajectory`."""
    return Trajectory(np.array(evaluations.split(), np.int32), np.array(values.split(), float))


def compute_quartiles(best_so_far: ArrayLike) -> Array:
    """Return Q1, the median and Q3 along the first axis, as the first axis of the result.

    This is `numpy.quantile`, except that a quartile that involves an infinite value is inf.
    """
    values = np.asarray(best_so_far, dtype=float)
    fractions = [0.25, 0.5, 0.75]
    upper = np.quantile(values, fractions, axis=0, method="higher")
    finite = np.nan_to_num(values, posinf=np.max(values, where=np.isfinite(values), initial=0))
    return np.where(np.isinf(upper), np.inf, np.quantile(finite, fractions, axis=0))
