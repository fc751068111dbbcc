"""The speed-up of one optimiser over another, in evaluations."""

import numpy as np
from numpy.typing import ArrayLike

ERROR_FLOOR = 1e-8
"""Smaller errors count as this one."""
FAILURE_BUDGET_FACTOR = 2
"""A target that a run does not reach costs this many times the budget."""


def speedup(reference: ArrayLike, baseline: ArrayLike, floor: float = ERROR_FLOOR) -> float:
    """Divide the evaluations that two curves need to reach the worse of their final values.

    Parameters
    ----------
    reference, baseline
        The median best-so-far error after 1, 2, 3, ... evaluations; inf or NaN while there is no
        feasible value. If a curve has none at its end, the target is any feasible value.
    floor
        Smaller errors count as this one. Pass `-np.inf` for raw values.

    Returns
    -------
    float
        The evaluations of `baseline` over those of `reference`.
    """
    curves = [
        np.maximum(np.nan_to_num(curve, nan=np.inf, posinf=np.inf), floor)
        for curve in (reference, baseline)
    ]
    target = min(max(curve[-1] for curve in curves), np.finfo(float).max)
    reference_cost, baseline_cost = (
        int(np.argmax(curve <= target)) + 1
        if curve[-1] <= target
        else FAILURE_BUDGET_FACTOR * len(curve)
        for curve in curves
    )
    return baseline_cost / reference_cost
