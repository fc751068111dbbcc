"""Keep an objective of extreme magnitude within the range that a library's tolerances assume."""

from collections.abc import Callable

import numpy as np

from eldr.algorithms._external import UnitCube
from eldr.algorithms._scaling import compute_spread_exponent
from eldr.numerics.arrays import Array
from eldr.protocols import Evaluate

type Objective = Callable[[Array], float]

_MIN_RANGE, _MAX_SPREAD_EXPONENT, _SPREAD_EXPONENT = 2.0**-20, 60, 4
_MAX_VALUE = 1e50  # its fourth power is finite


class _ScaleChangedError(Exception):
    """The first values have shown that the objective must be rescaled."""


def _compute_shift(evaluate: Evaluate, sample_size: int) -> int:
    values = evaluate.y[:sample_size]
    if len(values) < sample_size:
        return 0
    exponent = compute_spread_exponent(values)
    is_extreme = exponent > _MAX_SPREAD_EXPONENT or 0 < np.ptp(values) < _MIN_RANGE
    return _SPREAD_EXPONENT - exponent if is_extreme else 0


def call_with_scaled_objective[T](
    search: Callable[[Objective], T], f: UnitCube, evaluate: Evaluate
) -> T:
    """Return `search(objective)`.

    If the first d + 1 values have an extreme spread, `search` is interrupted and called again on
    the values times a power of two. Without noise, no point is evaluated twice.
    """
    sample_size = len(f.bounds) + 1
    shift = _compute_shift(evaluate, sample_size)

    def evaluate_scaled(u: Array) -> float:
        value = f(u) if evaluate.noisy else f.evaluate_outputs(u)[0]
        if len(evaluate.y) == sample_size and _compute_shift(evaluate, sample_size) != shift:
            raise _ScaleChangedError
        with np.errstate(over="ignore"):
            return float(np.clip(np.ldexp(value, shift), -_MAX_VALUE, _MAX_VALUE))

    try:
        return search(evaluate_scaled)
    except _ScaleChangedError:
        return call_with_scaled_objective(search, f, evaluate)
