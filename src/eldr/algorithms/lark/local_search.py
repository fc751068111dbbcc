"""One step of a local search: expected improvement within a trust region."""

import math
from typing import NamedTuple

import numpy as np

from eldr.algorithms.lark.constraints import build_constraint_models
from eldr.algorithms.lark.dataset import Dataset
from eldr.algorithms.lark.settings import Settings
from eldr.algorithms.lark.state import LocalSearch, State
from eldr.algorithms.lark.subproblem import Subproblem
from eldr.numerics.arrays import Array
from eldr.surrogates.latent.model import LatentModel

# Factors on the exploration.
_NOISY_EXPLORATION, _PENDING_EXPLORATION, _MEAN_ONLY_EXPLORATION = 1.5, 1.3, 0.03
_TIE_DEVIATIONS = 2.0  # of the noise, within which a mean ties with the incumbent's
_RADIUS_FACTOR, _WIDE_RADIUS_FACTOR = 1.05, 1.5
_CATEGORY_MOVE_PROBABILITY, _REFINED_COUNT = 0.5, 3


class Step(NamedTuple):
    x: Array
    gain: float  # the expected improvement, in latent units; 0 if no new point was found
    spacing: float  # the distance from the incumbent to its (d/2)th neighbour
    model: LatentModel


def propose_local_step(
    data: Dataset,
    state: State,
    search: LocalSearch,
    pending: Array,
    rng: np.random.Generator,
    settings: Settings,
    exploit: bool = False,
) -> Step:
    """Return the best step from the incumbent of `search`; with `exploit`, by the mean alone."""
    encoding, centre, model = data.encoding, search.incumbent, data.fit_objective(search)
    origin = data.archive.X[centre]
    spacing = model.get_neighbour_distance(max(3, len(origin) // 2 + 1))
    radius = max(_RADIUS_FACTOR * spacing, search.radius, _get_noise_radius(data, model))
    if rng.random() < settings.wide_share * (2 if len(pending) else 1):
        radius = max(radius, model.unit_length)
    constraints = build_constraint_models(data, state, centre, search.radius, state.margin)
    if constraints or data.archive.known_constraints:
        radius *= _WIDE_RADIUS_FACTOR  # SLSQP's trust region is a hard limit
    exploration = settings.exploration * math.exp(settings.learn_boldness * search.log_exploration)
    exploration *= _NOISY_EXPLORATION if data.noisy else 1
    exploration *= _PENDING_EXPLORATION if len(pending) else 1
    exploration = _MEAN_ONLY_EXPLORATION if exploit else exploration
    problem = Subproblem(data, centre, model, constraints, pending, exploration, radius)

    start, scale = origin.copy(), 0.3 * min(radius, model.unit_length) / encoding.dim**0.5
    direction = model.parameters.unwhiten @ rng.standard_normal(encoding.dim)
    start[encoding.ordered] += scale * direction[: len(encoding.ordered)]
    x, loss = problem.optimise(np.clip(start, 0, 1), encoding.ordered)
    if len(encoding.continuous) < len(origin):
        roundings = _list_roundings(data, origin, x)
        categories = rng.random() < _CATEGORY_MOVE_PROBABILITY
        candidates = np.vstack([roundings, problem.list_neighbours(roundings[0], rng, categories)])
        x, loss = problem.select_candidate(candidates, _REFINED_COUNT)
    gain = 0.0 if loss == np.inf else math.exp(min(max(-loss, -600), 600))
    return Step(x, gain, spacing, model)


def _get_noise_radius(data: Dataset, model: LatentModel) -> float:
    """Return the distance below which differences from the incumbent are lost in the noise."""
    if not data.noisy:
        return 0.0
    ceiling = model.means[model.origin_index] + _TIE_DEVIATIONS * model.noise_deviation
    return _WIDE_RADIUS_FACTOR * float(np.median(model.lengths[model.means <= ceiling]))


def _list_roundings(data: Dataset, origin: Array, x: Array) -> Array:
    """Round the step to `x`, also stretched in its discrete variables until one of them moves."""
    discrete, step = data.encoding.discrete, x - origin
    level_moves = np.abs(step[discrete]) * data.encoding.level_counts[discrete]
    stretches = np.ones((8, len(x)))
    stretches[:, discrete] = np.geomspace(1, max(1, 1.4 / level_moves.max(initial=1e-12)), 8)[
        :, None
    ]
    return data.archive.snap(np.clip(origin + step * stretches, 0, 1))
