"""The models that a proposal must satisfy: of the simulated constraints and of failures."""

from typing import NamedTuple

import numpy as np

from eldr.algorithms.lark.dataset import Dataset
from eldr.algorithms.lark.state import State
from eldr.numerics.arrays import Array
from eldr.surrogates.latent import kernel
from eldr.surrogates.latent.hyperparameters import create_local_prior
from eldr.surrogates.latent.model import LatentModel
from eldr.surrogates.latent.posterior import Posterior

_MAX_CONSTRAINT_MODELS = 30
_MAX_BAND_WIDTH = 0.01  # of an equality, as a fraction of the range of its values
_MAX_SLACK = 3.0  # in multiples of the largest increase of the constraint that has been seen
_MAX_FAILURE_RATE = 0.3


class ConstraintModel(NamedTuple):
    """Requires mean + margin * standard deviation <= threshold."""

    model: Posterior
    threshold: float
    margin: float


def build_constraint_models(
    data: Dataset, state: State, centre: int, radius: float | None, margin: float
) -> list[ConstraintModel]:
    """Model the constraints around row `centre`, with `margin` in standard deviations.

    `radius` is that of the local search, or None for a global step.
    """
    models = []
    for column in _select_columns(data, centre):
        model = data.fit_model(
            centre, 1.0 if radius is None else radius, state.constraint_parameters[column], column
        )
        if model.is_flat or np.isnan(data.G[centre, column]):
            continue
        # An equality's band is narrower than any margin, so steps keep off its edges instead.
        width = _find_band_width(data.G[np.isfinite(data.G).all(axis=1)], column)
        threshold = model.scale.to_latent(-width / 10) - model.means[model.origin_index]
        models.append(
            ConstraintModel(model.build_posterior(), float(threshold), 0.0 if width else margin)
        )
    if np.isinf(data.violations).any():
        models += _build_failure_model(data, centre, margin, is_global=radius is None)
    return models


def _select_columns(data: Dataset, centre: int) -> Array:
    """Return the constraints that are nearest to being violated, relative to their spread."""
    G = data.G[np.isfinite(data.G).all(axis=1)]
    if G.size == 0:
        return np.empty(0, int)
    with np.errstate(all="ignore"):
        slack = -data.G[centre] / (G.max(axis=0) - data.G[centre])
    slack[data.G[centre] >= 0] = 0
    columns = np.argsort(np.abs(slack), kind="stable")[:_MAX_CONSTRAINT_MODELS]
    return (
        columns
        if len(G) < 2 * data.encoding.dim + 2
        else columns[np.abs(slack[columns]) < _MAX_SLACK]
    )


def _find_band_width(G: Array, column: int) -> float:
    """Return the width of the thin band that `column` and its negative enclose, or 0."""
    sums, spread = G + G[:, [column]], np.ptp(G[:, column])
    widths = -sums[0, np.ptp(sums, axis=0) <= 1e-9 * spread]
    return float(widths[(widths > 0) & (widths < _MAX_BAND_WIDTH * spread)].max(initial=0))


def _build_failure_model(
    data: Dataset, centre: int, margin: float, is_global: bool
) -> list[ConstraintModel]:
    """Regress on 0 for success and 1 for failure, with noise that explains random failures.

    A local step uses only the nearest points, so that the model's scale is that of the steps.
    """
    offsets, dim = data.points - data.points[centre], data.encoding.dim
    rows = np.argsort(np.vecdot(offsets, offsets), kind="stable")[: 4 * dim + 10]
    if is_global:
        rows = data.select_global_rows(centre, np.zeros(data.count))
    has_failed = np.isinf(data.violations[rows])
    if not has_failed.any():
        return []
    prior = create_local_prior(dim)
    weights = np.zeros_like(prior.weights)
    weights[[kernel.LINEAR, kernel.RATIONAL_QUADRATIC, kernel.NOISE]] = 3.0, 1.0, 0.02
    parameters = prior._replace(weights=weights, rates=np.ones(2))
    model = LatentModel(offsets[rows], 1.0 * has_failed, rows, parameters)
    return [ConstraintModel(model.build_posterior(), _MAX_FAILURE_RATE, margin)]
