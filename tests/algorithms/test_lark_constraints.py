import numpy as np
import pytest
from scipy.optimize import LinearConstraint

import eldr


def test_constraint_values_guide_it_while_the_objective_is_nan():
    optimum = np.array([0.05, 0.1, 0.2, 0.4, 0.6, 0.9])

    def compute_cost(x):
        constraints = -np.diff(x)
        return np.nan if (constraints >= 0).any() else np.sum((x - optimum) ** 2), constraints

    assert eldr.minimize(compute_cost, [(0, 1)] * 6, 50, seed=0, constraints=5).fun < 1e-3


def test_it_follows_a_curved_active_constraint():
    result = eldr.minimize(lambda x: (x.sum(), [x @ x - 1]), [(-1, 2)] * 4, 35, seed=0)
    assert result.fun == pytest.approx(-2, abs=1e-3)


def test_a_simulated_equality_is_met_within_its_tolerance():
    result = eldr.minimize(
        lambda x: (x @ x, [x.prod() - 1]),
        [(0.2, 3)] * 3,
        40,
        seed=0,
        constraints=["volume"],
        equality_tolerances={"volume": 1e-4},
    )
    assert abs(result.x.prod() - 1) <= 1e-4 and result.fun == pytest.approx(3, abs=0.01)


def test_it_leaves_a_plateau_of_a_yes_or_no_constraint():
    result = eldr.minimize(lambda x: (x @ x, [float(x[0] < 0.8)]), [(0, 1)] * 2, 20, seed=0)
    assert result.x[0] >= 0.8


def test_a_mixture_is_optimised_on_its_simplex():
    optimum = np.array([0.5, 0.3, 0.2, 0])
    result = eldr.minimize(
        lambda x: np.sum(np.cosh(3 * (x - optimum))) + x[3],
        [(0, 1)] * 4,
        25,
        seed=0,
        known_constraints=[LinearConstraint(np.ones((1, 4)), 1, 1)],
    )
    np.testing.assert_allclose(result.X.sum(axis=1), 1, atol=1e-9)
    np.testing.assert_allclose(result.x, optimum, atol=0.01)


def test_a_two_sided_limit_is_not_mistaken_for_an_equality():
    def compute_cost(x):
        return x[0] + 2 * x[1] + (x[0] - x[1]) ** 2, [x.sum() - 1.1, 0.9 - x.sum()]

    result = eldr.minimize(compute_cost, [(0, 1)] * 2, 25, seed=0)
    assert result.x.sum() == pytest.approx(0.9, abs=1e-3)


def test_a_linear_constraint_is_met_soon_also_when_the_first_points_run_along_it():
    for seed in range(20):
        result = eldr.minimize(lambda x: (x @ x, [0.5 - x[0]]), [(-1, 1)] * 2, 8, seed=seed)
        assert result.feasible, seed
