"""What is learnt about a function and carried from one fit to the next."""

from typing import NamedTuple

import numpy as np

from eldr.numerics.arrays import Array
from eldr.surrogates.latent import kernel
from eldr.surrogates.latent.warp import NO_WARP

_ADDITIVE_WEIGHT = 0.1


class Hyperparameters(NamedTuple):
    prior_weights: Array
    weights: Array  # of the kernel's terms, in their order
    rates: Array  # length^-2 of the rational quadratic term and of the additive one
    whiten: Array  # takes an offset to the learnt metric; its determinant is about 1
    unwhiten: Array
    warp: Array
    latent: Array  # (2, n): the keys and latent values of the last fit to ranks
    unit_length: Array  # of a stationary model; 0 if it is the offsets' median length

    @property
    def is_stationary(self) -> bool:
        return bool(self.unit_length > 0)


def get_prior_rates(dim: int, is_stationary: bool) -> Array:
    """Return the prior `rates`. A rate of 0 switches the additive term off."""
    additive = (11.0 if is_stationary else 1.0) * dim
    return np.array([11.0, additive if dim <= kernel.MAX_FULL_DIM else 0.0])


def create_local_prior(dim: int, noise: float = 1e-4) -> Hyperparameters:
    """Return the prior of a Taylor-like model, whose scale follows its training set."""
    weights = [200 / dim, 1, 0.3 / dim, 0.1, 0.01, _ADDITIVE_WEIGHT / dim, noise, 3e-3]
    return _create_prior(dim, np.append(weights, kernel.list_monomials(dim).initial_weights), 0.0)


def create_stationary_prior(dim: int) -> Hyperparameters:
    """Return the prior of a model of the whole unit cube, with a weak polynomial trend."""
    weights = [0.1, 10, 1e-2, 1e-2, 1, 10 * _ADDITIVE_WEIGHT / dim, 1e-3, 1e-9]
    monomials = kernel.list_monomials(dim).initial_weights
    return _create_prior(dim, np.append(weights, monomials), 1.3 * dim**0.5)


def _create_prior(dim: int, weights: Array, unit_length: float) -> Hyperparameters:
    return Hyperparameters(
        prior_weights=weights,
        weights=weights,
        rates=get_prior_rates(dim, unit_length > 0),
        whiten=np.eye(dim),
        unwhiten=np.eye(dim),
        warp=NO_WARP,
        latent=np.empty((2, 0)),
        unit_length=np.array(unit_length),
    )
