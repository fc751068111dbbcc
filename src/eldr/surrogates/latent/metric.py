"""One step of learning the metric, from the model's curvature and the likelihood's gradient."""

import numpy as np

from eldr.numerics.arrays import Array
from eldr.surrogates.latent import kernel
from eldr.surrogates.latent.model import LatentModel
from eldr.surrogates.latent.posterior import predict_batch

_CURVATURE_RATE = 0.2
_CURVATURE_FLOOR = 0.7  # of the median squared curvature, so flat directions grow slowly
_GRADIENT_RATE = 0.08
# The metric forgets what later data do not confirm: its d scales slowly, its d^2 angles fast.
_SCALE_DECAY, _ROTATION_DECAY = 0.02, 0.06
_MAX_CONDITION = 1e4
_LENGTH_PRIOR_STRENGTH = 2.0
_DIFFERENCE_STEP = 0.1  # in the model's unit length


def update_metric(model: LatentModel, W: Array, additive: Array) -> tuple[Array, Array]:
    """Return the new `whiten` and `unwhiten`.

    `W` is twice the likelihood's gradient by the covariance, and `additive` its gradient by the
    logarithm of each variable's rate in the additive term.
    """
    parameters, dim = model.parameters, model.offsets.shape[1]
    if parameters.is_stationary:
        return _update_length_scales(model, W, additive)
    if len(W) <= 2 * dim + 1:
        return parameters.whiten, parameters.unwhiten
    hessian = compute_hessian(model, _DIFFERENCE_STEP)
    curvatures, axes = np.linalg.eigh(hessian / (np.abs(hessian).max() or 1.0))
    floor = _CURVATURE_FLOOR * np.sort(curvatures**2)[dim // 2] + 1e-30
    log_stretch = (axes * np.log(curvatures**2 + floor)) @ axes.T * (_CURVATURE_RATE / 4)
    gradient = _compute_likelihood_gradient(model, W)
    gradient -= np.eye(dim) * (gradient.trace() / dim)
    log_stretch += _GRADIENT_RATE * gradient / max(1, np.linalg.norm(gradient) / dim**0.5)
    logs, axes = np.linalg.eigh(log_stretch)
    stretched = (axes * np.exp(logs - logs.mean())).T @ parameters.whiten
    scales = np.linalg.norm(stretched, axis=0)
    spectrum, axes = np.linalg.eigh((stretched / scales).T @ (stretched / scales))
    stretch = _shrink_factors(np.sqrt(np.abs(spectrum)), _ROTATION_DECAY)
    scales = _shrink_factors(scales, _SCALE_DECAY)
    unwhiten = np.ascontiguousarray(axes / stretch / scales[:, None])
    return np.ascontiguousarray((axes * stretch).T * scales), unwhiten


def _update_length_scales(model: LatentModel, W: Array, additive: Array) -> tuple[Array, Array]:
    """A stationary model's metric is diagonal, with a log-normal prior."""
    logs = np.log(model.parameters.whiten.diagonal())
    gradient = _compute_likelihood_gradient(model, W).diagonal() + 2 * additive
    gradient -= _LENGTH_PRIOR_STRENGTH * logs
    steps = (gradient - gradient.mean()) / (4 + len(W) / len(logs))
    scales = _shrink_factors(np.exp(logs + np.clip(steps, -0.3, 0.3)), 0.0)
    return np.diag(scales), np.diag(1 / scales)


def compute_hessian(model: LatentModel, step: float) -> Array:
    """Return the mean's Hessian by z at the origin, from central differences of its gradient."""
    unwhiten = model.parameters.unwhiten * model.unit_length
    dim = len(unwhiten)
    gradients, offsets = np.empty((2 * dim, 1, dim)), step * np.vstack([unwhiten.T, -unwhiten.T])
    predict_batch(model.build_posterior(), np.ascontiguousarray(offsets), gradients)
    hessian = (gradients[:dim, 0] - gradients[dim:, 0]) @ unwhiten / (4 * step)
    return hessian + hessian.T


def _compute_likelihood_gradient(model: LatentModel, W: Array) -> Array:
    """Return the radial terms' part of the gradient by S, where z becomes exp(S) z."""
    design, parameters, B = model.design, model.parameters, np.empty(W.shape)
    weights = (0.0, *parameters.weights[1 : kernel.NOISE].tolist())
    kernel.fill_metric_derivatives(design.dots, parameters.rates[0], weights, W, B)
    return design.Z.T @ B @ design.Z


def _shrink_factors(factors: Array, decay: float) -> Array:
    logs = np.log(np.maximum(factors, factors.max() / _MAX_CONDITION))
    return np.exp((logs - logs.mean()) * (1 - decay))
