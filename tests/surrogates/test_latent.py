import numpy as np
import pytest
from scipy import optimize
from scipy.spatial.distance import cdist

from eldr.surrogates.latent import gaps, kernel
from eldr.surrogates.latent.hyperparameters import create_local_prior, create_stationary_prior
from eldr.surrogates.latent.learning import restart_learning, update_hyperparameters
from eldr.surrogates.latent.metric import compute_hessian
from eldr.surrogates.latent.model import LatentModel
from eldr.surrogates.latent.posterior import predict, predict_moments
from eldr.surrogates.latent.warp import NO_WARP, ValueScale

DIM = 4


def compute_objective(X):
    return (np.arange(1, DIM + 1) * (X - 0.4) ** 2).sum(axis=-1) + 0.1 * np.sin(9 * X[..., 0])


def compute_sphere(X):
    return ((X - 0.4) ** 2).sum(axis=1)


def fit_model(f=compute_objective, n=25, ranks_only=False, parameters=None):
    rng, prior = np.random.default_rng(0), create_local_prior(DIM)
    X, whiten = rng.random((n, DIM)), np.eye(DIM) + 0.3 * rng.random((DIM, DIM))
    weights = rng.uniform(0.05, 1, len(prior.weights))
    parameters = parameters or prior._replace(
        weights=weights, whiten=whiten, unwhiten=np.linalg.inv(whiten), rates=np.array([3.0, 2.0])
    )
    y = f(X)
    return LatentModel(X - X[y.argmin()], y, np.arange(n), parameters, ranks_only)


def compute_reference_kernel(model, A, B):
    """Each term is 0 at the origin."""
    design, (rate, additive_rate) = model.design, model.parameters.rates
    (ZA, UA), (ZB, UB) = ((P @ design.whiten.T, P * design.axis_scales) for P in (A, B))
    a, b, r = np.linalg.norm(ZA, axis=1)[:, None], np.linalg.norm(ZB, axis=1), cdist(ZA, ZB)
    dots = ZA @ ZB.T

    def compute_rational(rate, *distances):
        between, first, second = ((1 + rate * distance**2) ** -2.0 for distance in distances)
        return between - first - second + 1

    def list_groups(U):
        products = [U[:, :-lag] * U[:, lag:] for lag in range(1, DIM)]
        return [U**2, *products, U**3, products[0] * U[:, :-1], products[0] * U[:, 1:]]

    terms = [
        *(dots, (a * b) ** 2, dots**2),
        r**3 - a**3 - b**3 + 3 * (a + b) * dots,
        compute_rational(rate, r, a, b),
        compute_rational(additive_rate, UA[:, None] - UB, UA[:, None], UB).sum(axis=2),
        *(0 * dots, 0 * dots),
    ]
    for FA, FB in zip(list_groups(UA), list_groups(UB), strict=True):
        terms += [FA @ FB.T, np.outer(FA.sum(axis=1), FB.sum(axis=1))]
    return np.tensordot(model.parameters.weights, terms, axes=1)


def test_the_posterior_equals_a_textbook_gaussian_process():
    model, T = fit_model(), np.random.default_rng(1).normal(0, 0.3, (5, DIM))
    offsets, y, weights = model.offsets, model.values, model.parameters.weights
    lengths = np.linalg.norm(offsets @ model.design.whiten.T, axis=1)
    noise = np.diag(weights[kernel.NOISE] + weights[kernel.REMAINDER_NOISE] * lengths**6)
    prior = compute_reference_kernel(model, offsets, offsets) + 1e7  # a free constant
    k, u = compute_reference_kernel(model, T, offsets), (y - y[0]) / (y[13] - y[0])
    K = prior + noise
    means, deviations = predict_moments(model.build_posterior(), T)
    variances = np.diag(compute_reference_kernel(model, T, T) - k @ np.linalg.solve(K, k.T))
    np.testing.assert_allclose(means, k @ np.linalg.solve(K, u), 1e-4)
    np.testing.assert_allclose(deviations**2 / model.gaps.variance, variances, 1e-4)
    np.testing.assert_allclose(model.means, prior @ np.linalg.solve(K, u), atol=1e-4)
    expected = np.diag(noise - noise @ np.linalg.solve(K, noise)) * model.gaps.variance
    np.testing.assert_allclose(model.compute_deviations() ** 2, expected, 1e-3)


def test_the_gradients_equal_finite_differences():
    posterior, gradients = fit_model().build_posterior(), np.empty((2, DIM))
    for offset in np.random.default_rng(0).normal(0, 0.2, (4, DIM)):
        predict(posterior, offset, gradients)
        expected = optimize.approx_fprime(
            offset, lambda p: predict_moments(posterior, p[None])[:, 0]
        )
        np.testing.assert_allclose(gradients, expected, rtol=1e-3, atol=1e-4)


def test_a_pending_point_lowers_the_variance_and_keeps_the_mean():
    model, offsets = fit_model(), np.full((1, DIM), 0.6)
    before, after = (predict_moments(model.build_posterior(v), offsets) for v in (None, offsets))
    assert after[0] == pytest.approx(before[0])
    assert after[1] ** 2 < 0.9 * before[1] ** 2


def test_latent_gaps_equal_a_general_solvers():
    Q = fit_model(n=10).design.covariance
    precision, sizes = np.linalg.inv(Q), None
    for _ in range(6):
        sizes = gaps.fit_order(np.zeros(9, bool), Q, sizes).sizes
    expected = optimize.minimize(
        lambda s: np.exp(s) @ precision @ np.exp(s) / 2 - s.sum(), np.zeros(9)
    )
    np.testing.assert_allclose(sizes, np.exp(expected.x), rtol=1e-4)


def test_tied_points_get_one_latent_value():
    model = fit_model(lambda X: np.round(3 * compute_objective(X)), ranks_only=True)
    assert np.array_equal(model.gaps.sizes == 0, np.diff(model.values) == 0)


def test_the_hessian_equals_finite_differences_of_the_mean():
    parameters = fit_model().parameters
    parameters.weights[kernel.CUBIC] = 0  # its Hessian has a kink at the origin
    model = fit_model(parameters=parameters)
    hessian, unwhiten = compute_hessian(model, 1e-4), np.linalg.inv(model.design.whiten)
    for z in np.random.default_rng(0).normal(0, 1e-3, (4, DIM)):
        means = predict_moments(model.build_posterior(), np.outer([1, -1], unwhiten @ z))[0]
        assert means.sum() == pytest.approx(z @ hessian @ z, rel=1e-3)


def learn_hyperparameters(f, steps=40, create_prior=create_local_prior):
    parameters = create_prior(DIM)
    for _ in range(steps):
        parameters = update_hyperparameters(fit_model(f, 50, parameters=parameters))
    return parameters


def test_the_metric_learns_the_steep_direction():
    steep = np.array([0.5, 0.5, -0.5, 0.5])
    parameters = learn_hyperparameters(lambda X: compute_sphere(X) + 100 * ((X - 0.4) @ steep) ** 2)
    stretches, axes = np.linalg.svd(parameters.whiten)[1:]
    assert abs(axes[0] @ steep) > 0.99 and stretches[0] > 3 * stretches[1]
    np.testing.assert_allclose(parameters.whiten @ parameters.unwhiten, np.eye(DIM), atol=1e-9)


def test_a_stationary_model_learns_which_variables_matter():
    parameters = learn_hyperparameters(
        lambda X: np.sin(6 * X[:, 0] * X[:, 2]), create_prior=create_stationary_prior
    )
    scales = parameters.whiten.diagonal()
    assert scales[[0, 2]].min() > 3 * scales[[1, 3]].max()


def test_the_warp_undoes_an_exponential_and_leaves_a_quadratic_unchanged():
    assert learn_hyperparameters(lambda X: np.exp(6 * compute_sphere(X)), 5).warp[0] < 0.3
    assert np.array_equal(learn_hyperparameters(compute_sphere, 5).warp, NO_WARP)


def test_a_restart_of_learning_drops_a_warp_that_hides_a_quadratic():
    parameters = create_local_prior(DIM)._replace(warp=np.array([0.25, 0.1]))
    model = fit_model(compute_sphere, parameters=parameters)
    assert np.array_equal(restart_learning(model).warp, NO_WARP)


@pytest.mark.parametrize("warp", [(1, 1), (-0.5, 0.3), (1e-9, 0.01), (2, 10)])
def test_the_warp_is_invertible_also_below_the_lowest_value(warp):
    scale, values = ValueScale(np.array([2.0, 3, 7]), np.array(warp)), np.array([-1.0, 2, 5, 30])
    np.testing.assert_allclose(scale.to_values(scale.to_latent(values)), values, rtol=1e-6)
