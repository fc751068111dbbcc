"""The acquisition function: log expected improvement, with a soft trust region."""

import math
from typing import NamedTuple

import numpy as np

from eldr.numerics.arrays import Array
from eldr.numerics.jit import jit
from eldr.surrogates.latent.posterior import Posterior, add_scaled, dot, matvec, predict

_LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)


class Acquisition(NamedTuple):
    model: Posterior
    threshold: float  # the latent value to improve on, relative to the origin's
    exploration: float  # multiplies the standard deviation
    noise: float  # the standard deviation of an observation; 0 if there is no noise
    centre: Array  # of the trust region, as an offset
    radius: float  # in the model's metric


@jit
def compute_log_cdf(t: float) -> tuple[float, float]:
    """log P(N(0, 1) < t), and its derivative."""
    log_density = -t * t / 2 - _LOG_ROOT_TWO_PI
    if t < -20:
        return log_density - math.log(-t), -t - 1 / t
    probability = math.erfc(-t / math.sqrt(2)) / 2
    return math.log(probability), math.exp(log_density) / probability


@jit
def compute_log_improvement(t: float) -> tuple[float, float]:
    """log E max(t - N(0, 1), 0), and its derivative."""
    if t < -20:
        return -t * t / 2 - _LOG_ROOT_TWO_PI - math.log(t * t + 3), -t - 2 * t / (t * t + 3)
    log_p, gradient = compute_log_cdf(t)
    return log_p + math.log(t + gradient), 1 / (t + gradient)


@jit
def compute_improvement_loss(
    mean: float, deviation: float, exploration: float, noise: float
) -> tuple[float, float, float]:
    """Return -log(expected improvement on 0), and its derivatives by `mean` and `deviation`.

    Only the part of the deviation that one noisy observation can resolve counts.
    """
    signal_fraction = 1 / (1 + (noise / deviation) ** 2)
    spread = exploration * deviation * math.sqrt(signal_fraction)
    t = -mean / spread
    value, derivative = compute_log_improvement(t)
    by_deviation = (derivative * t - 1) * (2 - signal_fraction) / deviation
    return -value - math.log(spread), derivative / spread, by_deviation


@jit
def compute_loss(acquisition: Acquisition, offset: Array) -> tuple[float, Array]:
    """Return -log(expected improvement) plus a quartic trust-region penalty, and the gradient."""
    d, whiten = len(offset), acquisition.model.whiten
    gradients, gradient, step = np.empty((2, d)), np.zeros(d), np.empty(d)
    mean, deviation = predict(acquisition.model, offset, gradients)
    loss, by_mean, by_deviation = compute_improvement_loss(
        mean - acquisition.threshold, deviation, acquisition.exploration, acquisition.noise
    )
    add_scaled(gradient, by_mean, gradients[0])
    add_scaled(gradient, by_deviation, gradients[1])
    for j in range(d):
        step[j] = (offset[j] - acquisition.centre[j]) / acquisition.radius
    z = matvec(whiten, step)
    square = dot(z, z)
    for j in range(d):
        add_scaled(gradient, 4 * square * z[j] / acquisition.radius, whiten[j])
    return loss + square * square, gradient
