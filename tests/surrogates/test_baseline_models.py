import numpy as np
import pytest
from scipy.interpolate import RBFInterpolator
from scipy.optimize import approx_fprime, minimize
from scipy.spatial.distance import cdist, pdist
from sklearn.ensemble import GradientBoostingClassifier

from eldr.surrogates.boosting import BoostedTrees
from eldr.surrogates.gaussian_rbf import GaussianRBF, compute_diameter
from eldr.surrogates.ranksvm import RankSVM
from eldr.surrogates.rbf import CubicRBF
from eldr.surrogates.rbf_scorer import create_rbf_scorer


def create_sample(n, d, seed=0):
    X = np.random.default_rng(seed).uniform(-3, 5, (n, d))
    return X, ((X - 1) ** 2).sum(axis=1) + np.sin(X[:, 0])


def test_cubic_rbf_equals_scipys_whether_fitted_or_extended():
    (X, y), (T, _) = create_sample(130, 4), create_sample(20, 4, seed=1)
    growing = CubicRBF()
    for n in [3, 4, *range(6, 100), 103, 130]:
        growing.extend(X[:n], y[:n])
        if n in (6, 40, 99, 130):
            expected = RBFInterpolator(X[:n], y[:n], kernel="cubic")(T)
            np.testing.assert_allclose(growing.predict(T), expected, rtol=1e-8)
    np.testing.assert_allclose(CubicRBF().fit(X, y).predict(T), expected, rtol=1e-9)


@pytest.mark.parametrize("degeneracy", ["too few points", "constant variable", "repeated point"])
def test_cubic_rbf_interpolates_degenerate_data(degeneracy):
    X, y = create_sample(5 if degeneracy == "too few points" else 30, 6)
    if degeneracy == "constant variable":
        X[:, 1] = 2.0
    if degeneracy == "repeated point":
        X[-1], y[-1] = X[0], y[0]
    np.testing.assert_allclose(CubicRBF().fit(X, y).predict(X), y, rtol=1e-7)
    np.testing.assert_allclose(CubicRBF().fit(X[:-1], y[:-1]).extend(X, y).predict(X), y, rtol=1e-6)


def test_cubic_rbf_gradient_equals_finite_differences():
    model, x = CubicRBF().fit(*create_sample(30, 4)), np.full(4, 0.3)
    value, gradient = model.predict_with_gradient(x)
    assert value == pytest.approx(model.predict(x)[0])
    np.testing.assert_allclose(gradient, approx_fprime(x, lambda z: model.predict(z)[0]), atol=1e-4)


@pytest.mark.parametrize("depth", [1, 1e-2, 1e-4])
def test_the_fast_scorer_resolves_a_converged_cluster(depth):
    rng = np.random.default_rng(0)
    X = 3 + np.vstack([rng.normal(size=(40, 5)) * s for s in np.geomspace(2, depth, 4)])
    y, T = ((X - 3) ** 2).sum(axis=1), 3 + depth * rng.normal(size=(30, 5))
    model = CubicRBF().fit(X, y)
    expected = model.predict(T) - y.min()
    assert np.abs(create_rbf_scorer(model, y, True)(T) - expected).max() < 1e-3 * np.ptp(expected)


def test_the_fast_scorer_is_right_far_from_a_tight_training_set():
    X, y = create_sample(40, 5)
    model, far = CubicRBF().fit(X, y), 3000 * create_sample(20, 5, seed=1)[0]
    np.testing.assert_allclose(
        create_rbf_scorer(model, y, True)(far), model.predict(far) - y.min(), 1e-3
    )


def test_gaussian_rbf_interpolates_with_one_unused_centre():
    (X, y), (T, _) = create_sample(25, 4), create_sample(5, 4, seed=1)
    model = GaussianRBF(X, y, width=3.0)
    np.testing.assert_allclose(model.predict(X), y, rtol=1e-9)
    assert np.count_nonzero(model.weights) == 24
    expected = 2 ** -(cdist(T, X, "sqeuclidean") / 9) @ model.weights + model.constant
    np.testing.assert_allclose(model.predict(T), expected)
    assert compute_diameter(X) == pytest.approx(pdist(X).max())


def test_gaussian_rbf_is_exact_to_rounding_however_far_the_point():
    model, x = GaussianRBF(np.zeros((1, 1)), np.ones(1), width=1.0), np.linspace(0, 40, 4001)
    expected = np.exp2(-np.minimum(x * x, 1000))
    np.testing.assert_allclose(model.compute_basis(x[:, None])[:, 0], expected, rtol=1e-15)


@pytest.mark.parametrize("cost", [1e6, 0.5])
def test_ranksvm_equals_a_general_solver_on_its_dual(cost):
    (X, y), (T, _) = create_sample(10, 6), create_sample(7, 6, seed=1)
    ordered = X[np.argsort(y)]

    def compute_margins(A):
        K = np.exp(-cdist(A, ordered, "sqeuclidean") / (2 * pdist(X).mean() ** 2))
        return K[:, :-1] - K[:, 1:]

    Q = compute_margins(ordered[:-1]) - compute_margins(ordered[1:])
    alpha = minimize(
        lambda a: (a @ Q @ a / 2 - a.sum(), Q @ a - 1),
        np.zeros(9),
        jac=True,
        bounds=[(0, cost * (9 - i) ** 2) for i in range(1, 10)],
        tol=1e-15,
    ).x
    np.testing.assert_allclose(
        RankSVM(cost).fit(X, y).predict(T), -compute_margins(T) @ alpha, atol=1e-4
    )


@pytest.mark.parametrize(("decimals", "n"), [(1, 200), (6, 200), (6, 150)])
def test_boosted_trees_equal_scikit_learns(decimals, n):
    X, y = create_sample(n, 5)
    X, labels = X[np.argsort(y)].round(decimals), np.arange(n) // 50
    reference = GradientBoostingClassifier(n_estimators=8, random_state=0).fit(X, labels)
    expected = reference.decision_function(X) + np.log(50 / n)
    # Both break ties between splits at random, so one of our outcomes must be theirs.
    fits = [BoostedTrees(8, np.random.default_rng(seed)).fit(X, labels) for seed in range(60)]
    assert min(np.abs(fit.decision_function(X) - expected).max() for fit in fits) < 1e-9
