"""One step of hyperparameter learning from a fit, up the marginal likelihood."""

import numpy as np

from eldr.numerics.arrays import Array
from eldr.surrogates.latent import gaps, kernel, metric
from eldr.surrogates.latent.hyperparameters import Hyperparameters, get_prior_rates
from eldr.surrogates.latent.kernel import (
    ADDITIVE,
    FIRST_MONOMIAL,
    ISOTROPIC_QUADRATIC,
    LINEAR,
    NOISE,
    RATIONAL_QUADRATIC,
)
from eldr.surrogates.latent.model import LatentModel, compute_coefficients
from eldr.surrogates.latent.warp import NO_WARP, ValueScale

_PRIOR_STRENGTH = 0.02  # degrees of freedom for each e-fold from a weight's prior value
_STATIONARY_PRIOR_STRENGTH = 0.1
_RESTART_STEPS = 4
_OVER_RELAXATION = 2.0
_MAX_WEIGHT_STEPS, _MIN_LIKELIHOOD_GAIN = 2, 3.0
_RATE_PRIOR_STRENGTH, _MAX_RATE_STEP = 0.4, 0.4  # in log(rate)
_SQUARES, _SHARED_SQUARES = FIRST_MONOMIAL, FIRST_MONOMIAL + 1
_CURVED = [ISOTROPIC_QUADRATIC, kernel.QUADRATIC, kernel.CUBIC, _SQUARES, _SHARED_SQUARES]


def update_hyperparameters(
    model: LatentModel, *, warp: bool = True, weights: bool = True, stretch: bool = True
) -> Hyperparameters:
    """Return the hyperparameters after one step on the warp, the weights and the metric."""
    parameters, fit = model.parameters, model.gaps
    if model.is_flat or len(model.keys) < 3:
        return parameters
    if warp and not model.ranks_only:
        parameters = parameters._replace(warp=model.scale.select_warp(fit.cholesky))
        if (parameters.warp != model.parameters.warp).any():
            latent = ValueScale(model.values, parameters.warp).to_latent(model.values)
            fit = gaps.fit_values(latent, model.design.covariance)
    first_model, coefficients = model, compute_coefficients(fit) / np.sqrt(fit.variance)
    W = np.outer(coefficients, coefficients) - model.precision
    rate, columns = parameters.rates[1], model.design.U.T.copy()
    additive = np.array([kernel.sum_additive_derivatives(u, rate, W) for u in columns])
    additive *= parameters.weights[ADDITIVE]
    for step in range(_MAX_WEIGHT_STEPS if weights else 0):
        if step:
            model = model.refit(_store_latent(parameters, model, 1.0))
            coefficients = model.coefficients / np.sqrt(model.gaps.variance)
        parameters, gain, freedom = _update_weights(parameters, model, coefficients)
        if not step:
            parameters = _update_rates(parameters, model, W, additive.sum(), freedom)
        if gain < _MIN_LIKELIHOOD_GAIN:
            break
    if stretch:
        whiten, unwhiten = metric.update_metric(first_model, W, additive)
        parameters = parameters._replace(whiten=whiten, unwhiten=unwhiten)
    # Only the weights' ratios matter, so they and the latent values are kept near 1.
    return _store_latent(parameters, model, parameters.weights.max())


def restart_learning(model: LatentModel) -> Hyperparameters:
    """Learn the weights again from the prior, with no warp, and return the likelier result.

    The warp and the weights adapt to each other, which can hide an exact polynomial.
    """
    parameters = model.parameters
    if model.is_flat or model.ranks_only:
        return parameters
    challenger = model.refit(parameters._replace(weights=parameters.prior_weights, warp=NO_WARP))
    for _ in range(_RESTART_STEPS):
        coefficients = challenger.coefficients / np.sqrt(challenger.gaps.variance)
        challenger = model.refit(
            _update_weights(challenger.parameters, challenger, coefficients)[0]
        )
    return max(model, challenger, key=LatentModel.compute_log_likelihood).parameters


def _store_latent(parameters: Hyperparameters, model: LatentModel, scale: float) -> Hyperparameters:
    if model.ranks_only:
        parameters = parameters._replace(latent=np.array([model.keys, model.latent / scale**0.5]))
    return parameters._replace(weights=parameters.weights / scale)


def _decompose_fit(model: LatentModel, coefficients: Array) -> Array:
    """Return each term's explained variance and degrees of freedom, as two rows."""
    design, precision, weights = model.design, model.precision, model.parameters.weights
    by_term = np.empty((2, len(weights)))
    by_term[0, :NOISE] = design.terms @ coefficients @ coefficients
    by_term[1, :NOISE] = design.terms.reshape(NOISE, -1) @ precision.ravel()
    diagonals = np.array([coefficients**2, precision.diagonal()])
    by_term[:, NOISE] = diagonals.sum(axis=1)
    by_term[:, kernel.REMAINDER_NOISE] = diagonals @ design.norms**3
    by_term[:, :FIRST_MONOMIAL] *= weights[:FIRST_MONOMIAL]
    F, groups = design.features, design.monomials.groups
    by_feature = np.array([(coefficients @ F) ** 2, np.einsum("ij,ij->j", F, precision @ F)])
    by_feature = np.maximum(by_feature * design.feature_variances, 0)
    by_monomial = by_feature[:, : len(groups)]
    by_term[:, FIRST_MONOMIAL::2] = [np.bincount(groups, row) for row in by_monomial]
    by_term[:, FIRST_MONOMIAL + 1 :: 2] = by_feature[:, len(groups) :]
    return np.maximum(by_term, 0)


def _update_weights(
    parameters: Hyperparameters, model: LatentModel, coefficients: Array
) -> tuple[Hyperparameters, float, Array]:
    """Apply MacKay's update: a term grows if it explains more than the freedom that it uses.

    Also returns the first-order gain in log likelihood, and each term's degrees of freedom.
    """
    weights, prior = parameters.weights, parameters.prior_weights
    explained, freedom = _decompose_fit(model, coefficients)
    explained *= (freedom[1:].sum() + 0.1) / (explained[1:].sum() + 0.1)
    drift = np.log(weights / prior)
    if parameters.is_stationary:
        pull = _STATIONARY_PRIOR_STRENGTH * (drift[[RATIONAL_QUADRATIC, ADDITIVE]].max() - drift)
    else:
        pull = _PRIOR_STRENGTH * (drift[[ISOTROPIC_QUADRATIC, _SHARED_SQUARES]].max() - drift)
    ratios = (explained + np.maximum(pull, 0) + 1e-3) / (freedom + np.maximum(-pull, 0) + 1e-3)
    relaxation = 1.0 if parameters.is_stationary else _OVER_RELAXATION
    moves = np.clip(relaxation * np.log(ratios), -2, 2)
    weights, gain = weights * np.exp(moves), (explained - freedom)[1:] @ moves[1:] / 2
    if not parameters.is_stationary:
        # A search flattens the gradient in the directions that it has tried. Learning from those
        # would stop it from trying the others.
        weights[LINEAR] = max(weights[LINEAR], prior[LINEAR] * weights[_CURVED].max())
    weights = np.maximum(weights, 1e-30 * weights.max())
    return parameters._replace(weights=weights), gain, freedom


def _update_rates(
    parameters: Hyperparameters, model: LatentModel, W: Array, additive: float, freedom: Array
) -> Hyperparameters:
    """Step the length scales up the gradient. `W` is twice that by the covariance."""
    rates, design = parameters.rates, model.design
    decay = np.sqrt(np.abs(1 + design.terms[RATIONAL_QUADRATIC]))  # 1 / (1 + t)
    radial = -model.parameters.weights[RATIONAL_QUADRATIC] * np.vdot(W, decay * decay * (1 - decay))
    prior = get_prior_rates(len(design.whiten), parameters.is_stationary)
    gradient = np.array([radial, additive]) - _RATE_PRIOR_STRENGTH * np.log(
        (rates + 1e-100) / (prior + 1e-100)
    )
    steps = np.clip(
        gradient / (1 + np.sqrt(freedom[[RATIONAL_QUADRATIC, ADDITIVE]])),
        -_MAX_RATE_STEP,
        _MAX_RATE_STEP,
    )
    return parameters._replace(rates=np.maximum(rates * np.exp(steps), prior / 100))
