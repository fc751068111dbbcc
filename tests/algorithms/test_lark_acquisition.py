import math

import numpy as np
import pytest
from scipy import integrate, optimize, stats

from eldr.algorithms.lark.acquisition import (
    Acquisition,
    compute_log_cdf,
    compute_log_improvement,
    compute_loss,
)
from eldr.algorithms.lark.lbfgs import minimize_acquisition
from eldr.surrogates.latent.hyperparameters import create_local_prior
from eldr.surrogates.latent.model import LatentModel

DIM = 4


@pytest.mark.parametrize("t", [-30.0, -19.0, -3.0, 0.0, 4.0])
def test_normal_tails_equal_scipys(t):
    assert compute_log_cdf(t)[0] == pytest.approx(stats.norm.logcdf(t), rel=1e-4)
    ratio = integrate.quad(lambda s: s * math.exp(t * s - s * s / 2), 0, np.inf)[0]
    expected = stats.norm.logpdf(t) + math.log(ratio)
    assert compute_log_improvement(t)[0] == pytest.approx(expected, rel=1e-4)


@pytest.fixture(params=[0.0, 0.2], ids=["exact", "noisy"])
def acquisition(request):
    X = np.random.default_rng(0).random((12, DIM))
    y = ((X - 0.4) ** 2).sum(axis=1) + 0.3 * np.sin(9 * X[:, 0])
    model = LatentModel(X - X[y.argmin()], y, np.arange(len(y)), create_local_prior(DIM))
    return Acquisition(model.build_posterior(), 0.0, 2.0, request.param, np.full(DIM, 0.02), 1.0)


def test_the_loss_has_the_gradient_of_finite_differences(acquisition):
    for offset in np.random.default_rng(0).normal(0, 0.2, (4, DIM)):
        expected = optimize.approx_fprime(offset, lambda p: compute_loss(acquisition, p)[0])
        np.testing.assert_allclose(compute_loss(acquisition, offset)[1], expected, 1e-3, 1e-4)


def test_scipy_cannot_improve_on_the_best_step_in_a_tight_box(acquisition):
    low, high = np.full(DIM, -0.15), np.full(DIM, 0.1)
    step, loss = minimize_acquisition(acquisition, np.full(DIM, 0.05), low, high, np.eye(DIM))
    polished = optimize.minimize(
        lambda p: compute_loss(acquisition, p), step, jac=True, bounds=np.c_[low, high]
    )
    assert (low <= step).all() and (step <= high).all()
    assert compute_loss(acquisition, step)[0] == loss < polished.fun + 0.02
