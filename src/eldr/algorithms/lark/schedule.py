"""The choice between a step of the main search, a global step and a secondary search."""

import math

import numpy as np

from eldr.algorithms.lark.dataset import Dataset
from eldr.algorithms.lark.local_search import Step
from eldr.algorithms.lark.state import NO_ROW, LocalSearch, State

# The probability of leaving the main search: at first, later, and once it has converged.
_EARLY_PROBABILITY, _BASE_PROBABILITY, _CONVERGED_PROBABILITY = 0.7, 0.3, 0.9
_CONSTRAINED_FACTOR = 0.3  # on the first two, since much of the cube is infeasible
_SECONDARY_FRACTION = 0.5  # of those steps, once it has converged
# Between these log10 fractions of the values' spread, the expected gain goes from large to small.
_LARGE_GAIN, _SMALL_GAIN = -2.0, -4.5
# Between these numbers of ordered variables, only stagnation remains as a reason to leave.
_FEW_VARIABLES, _MANY_VARIABLES = 6, 8
_FINAL_FRACTION = 0.06  # of the budget, which refines the best point
_MIN_SPACING, _MIN_SECONDARY_SPACING = 1e-9, 1e-3
_MIN_SECONDARY_GAIN = 0.02  # as a fraction of the difference from the best value


def get_exploration_probabilities(
    data: Dataset, state: State, step: Step, remaining: int
) -> tuple[float, float]:
    """Return the probability of not taking `step`, and then that of a secondary search."""
    dim, idle_count, encoding = len(step.x), state.main.idle_count, data.encoding
    secondary_fraction = 0.0 if state.noisy else _SECONDARY_FRACTION
    if step.gain == 0 or step.spacing < _MIN_SPACING:
        return 1.0, secondary_fraction
    if remaining < min(_FINAL_FRACTION * data.archive.budget, 5 * dim + 5):
        return 0.0, 0.0
    if data.violations[state.main.incumbent] > 0:
        return 0.5 * (idle_count > dim + 2), 0.0
    weight = _interpolate(len(encoding.ordered), _MANY_VARIABLES, _FEW_VARIABLES)
    weight = max(weight, 0.5 * bool(len(encoding.categorical)))
    convergence = 0.0 if state.noisy else _interpolate(idle_count, dim + 5, 2 * dim + 10)
    if weight:
        log_gain = math.log10(_compute_relative_gain(data, state, step) + 1e-300)
        convergence = max(convergence, weight * _interpolate(log_gain, _LARGE_GAIN, _SMALL_GAIN))
    base = weight * (_EARLY_PROBABILITY if data.count < 3 * dim + 3 else _BASE_PROBABILITY)
    if data.G.shape[1]:
        base *= _CONSTRAINED_FACTOR
    return base + (_CONVERGED_PROBABILITY - base) * convergence, secondary_fraction * convergence


def _interpolate(value: float, at_zero: float, at_one: float) -> float:
    return min(max((value - at_zero) / (at_one - at_zero), 0.0), 1.0)


def _compute_relative_gain(data: Dataset, state: State, step: Step) -> float:
    """Return the expected improvement of `step` as a fraction of the values' spread."""
    model = step.model
    if model.is_flat:
        return 0.0
    if model.ranks_only:
        # Ranks do not show how small a gain is, but near a minimum it is quadratic in the spacing.
        return min(step.gain / model.latent[-1], step.spacing**2)
    mean = model.means[model.origin_index]
    value, improved = model.scale.to_values(np.array([mean, mean - step.gain])) / 2
    return float(value - improved) / (data.compute_spread(state.main.incumbent) + 1e-320)


def select_secondary_row(data: Dataset, state: State) -> int:
    """Return the best feasible row that leads a basin in which no search has ended, or NO_ROW."""
    is_candidate = (data.isolation > data.encoding.basin_distance) & (data.violations == 0)
    is_candidate[state.exhausted] = is_candidate[state.main.incumbent] = False
    rows = np.flatnonzero(is_candidate)
    return int(rows[data.y[rows].argmin()]) if len(rows) else NO_ROW


def is_search_promising(search: LocalSearch, step: Step, best_value: float) -> bool:
    """Return whether the secondary `search`, whose next step is `step`, may reach `best_value`."""
    model = step.model
    best = model.latent[0] if model.ranks_only else model.scale.to_latent(best_value)
    return bool(
        step.gain > _MIN_SECONDARY_GAIN * (model.latent[model.origin_index] - best)
        and step.spacing > _MIN_SECONDARY_SPACING
        and search.idle_count < 3 + len(step.x)
    )
