"""The fit of the latent function to one training set."""

import functools

import numpy as np
from scipy.linalg.lapack import dpotri

from eldr.numerics.arrays import Array
from eldr.surrogates.latent import gaps, kernel
from eldr.surrogates.latent.hyperparameters import Hyperparameters
from eldr.surrogates.latent.posterior import Posterior
from eldr.surrogates.latent.warp import ValueScale


class Design:
    """Offsets in a given order, in units of `unit_length`, and the covariance of their gaps."""

    def __init__(self, offsets: Array, parameters: Hyperparameters, unit_length: float) -> None:
        (count, dim), weights = offsets.shape, parameters.weights
        self.whiten = parameters.whiten / unit_length
        self.axis_scales = np.sqrt((self.whiten**2).sum(axis=0))
        self.Z, self.U = offsets @ self.whiten.T, offsets * self.axis_scales
        self.dots = self.Z @ self.Z.T
        self.norms = self.dots.diagonal().copy()
        self._rates = tuple(parameters.rates.tolist())
        self.monomials = factors, groups, _ = kernel.list_monomials(dim)
        independent, shared = weights[kernel.FIRST_MONOMIAL :].reshape(-1, 2).T
        self.feature_variances = np.concatenate([independent[groups], shared])
        self.features = np.zeros((count, len(self.feature_variances)))
        padded = np.ones((count, dim + 1))
        padded[:, :dim] = self.U
        kernel.fill_feature_matrix(padded, factors, groups, self.features)
        scaled = self.features * np.sqrt(self.feature_variances)
        K = scaled @ scaled.T
        self._add_terms(weights[: kernel.NOISE], K)
        self.origin_covariance = K[self.norms.argmin()].copy()
        self.noise = weights[kernel.NOISE] + weights[kernel.REMAINDER_NOISE] * self.norms**3
        K.flat[:: count + 1] += self.noise
        self.covariance = kernel.difference_covariance(K)

    def _add_terms(self, weights: Array, K: Array) -> None:
        w = tuple(weights.tolist())
        kernel.add_kernel_terms(self.dots, self.norms, self.U, self._rates, w, K)

    @functools.cached_property
    def terms(self) -> Array:
        """The unweighted (n, n) matrix of each term up to ADDITIVE."""
        terms = np.zeros((kernel.NOISE, *self.dots.shape))
        for weights, K in zip(np.eye(kernel.NOISE), terms, strict=True):
            self._add_terms(weights, K)
        return terms


class LatentModel:
    """A Gaussian process for a latent function that increases with `values`.

    Parameters
    ----------
    offsets : (n, d) array
        The training points less the origin, which must be one of them.
    values : (n,) array
        Finite values. With `ranks_only`, nothing but their order is read.
    keys : (n,) array of int
        Identify the points from one fit to the next.
    parameters : Hyperparameters
    ranks_only : bool
    """

    def __init__(
        self,
        offsets: Array,
        values: Array,
        keys: Array,
        parameters: Hyperparameters,
        ranks_only: bool = False,
    ) -> None:
        order = np.lexsort((keys, values))
        self.offsets, self.values, self.keys = offsets[order], values[order], keys[order]
        self.parameters, self.ranks_only = parameters, ranks_only
        Z = self.offsets @ parameters.whiten.T
        self.lengths = np.sqrt(np.vecdot(Z, Z))
        self.origin_index = int(self.lengths.argmin())
        self._sorted_lengths = np.sort(self.lengths[self.lengths > 0])
        self.unit_length = float(parameters.unit_length) or self.get_neighbour_distance(
            len(self._sorted_lengths) // 2 + 1
        )
        self.design = Design(self.offsets, parameters, self.unit_length)
        self.is_flat = self.values[0] == self.values[-1]
        if ranks_only:
            tied = self.values[1:] == self.values[:-1]
            self.gaps = gaps.fit_order(tied, self.design.covariance, self._guess_gaps())
            self.latent = np.append(0, self.gaps.sizes.cumsum())
        else:
            self.scale = ValueScale(self.values, parameters.warp)
            self.latent = self.scale.to_latent(self.values)
            self.gaps = gaps.fit_values(self.latent, self.design.covariance)
        self.coefficients = compute_coefficients(self.gaps)
        self.means = self.latent - self.design.noise * self.coefficients
        """The posterior mean of the latent function at each training point."""
        self.noise_deviation = float(np.sqrt(parameters.weights[kernel.NOISE] * self.gaps.variance))

    def refit(self, parameters: Hyperparameters) -> LatentModel:
        return LatentModel(self.offsets, self.values, self.keys, parameters, self.ranks_only)

    def compute_log_likelihood(self) -> float:
        """Return the marginal likelihood of the values' gaps, up to a constant."""
        fit = self.gaps
        log_determinant = 2 * np.log(fit.cholesky.diagonal()).sum() + len(fit.sizes) * np.log(
            fit.variance
        )
        return float(self.scale.compute_log_jacobian() - log_determinant / 2)

    def get_neighbour_distance(self, k: int) -> float:
        """Return the distance from the origin to its kth neighbour, or to the furthest one."""
        lengths = self._sorted_lengths[:k]
        return float(lengths[-1]) if len(lengths) else 1.0

    @functools.cached_property
    def precision(self) -> Array:
        """D' Q^-1 D: the points' inverse covariance, with a flat prior on the constant."""
        upper = dpotri(self.gaps.cholesky)[0]
        padded = np.zeros((len(upper) + 2,) * 2)
        padded[1:-1, 1:-1] = upper + upper.T
        np.fill_diagonal(padded[1:-1, 1:-1], upper.diagonal())
        return kernel.difference_covariance(padded)

    def compute_deviations(self) -> Array:
        """Return the posterior standard deviation of `means`."""
        noise = self.design.noise
        variances = np.maximum(noise - noise**2 * self.precision.diagonal(), noise / len(noise))
        return np.sqrt(self.gaps.variance * variances)

    def build_posterior(self, visited: Array | None = None) -> Posterior:
        """Return the posterior. At the offsets `visited`, the mean counts as observed."""
        design, cholesky, coefficients = self.design, self.gaps.cholesky, self.coefficients
        if visited is not None and len(visited):
            design = Design(np.vstack([self.offsets, visited]), self.parameters, self.unit_length)
            zeros = np.zeros(len(visited))
            cholesky = gaps.factorise(design.covariance, np.append(self.gaps.noise, zeros))
            coefficients = np.append(coefficients, zeros)
        return Posterior(
            design.whiten,
            design.axis_scales,
            design.Z,
            design.U,
            design.norms,
            design.features * design.feature_variances,
            design.feature_variances,
            design.monomials.factors,
            design.monomials.groups,
            tuple(self.parameters.weights[: kernel.NOISE].tolist()),
            float(self.parameters.rates[0]),
            float(self.parameters.rates[1]),
            design.origin_covariance,
            cholesky.T,
            coefficients,
            float(self.gaps.variance),
        )

    def _guess_gaps(self) -> Array | None:
        """Return the last fit's gaps, with new points spaced evenly between the old ones."""
        last = dict(zip(*self.parameters.latent.tolist(), strict=True))
        values = np.array([last.get(key, np.nan) for key in self.keys.tolist()])
        known = np.flatnonzero(np.isfinite(values))
        if len(known) < 3:
            return None
        sizes = np.diff(np.interp(np.arange(len(values)), known, values[known]))
        positive = np.sort(sizes[sizes > 0])
        return np.where(sizes > 0, sizes, positive[len(positive) // 2]) if len(positive) else None


def compute_coefficients(fit: gaps.Gaps) -> Array:
    """Return the points' weights in the posterior mean."""
    coefficients = np.zeros(len(fit.alpha) + 1)
    coefficients[1:] = fit.alpha
    coefficients[:-1] -= fit.alpha
    return coefficients
