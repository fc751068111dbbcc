"""Extreme magnitudes, one variable and awkward starts, for every method but LARK."""

import numpy as np
import pytest

from eldr import algorithms
from eldr.driver import optimise

# Small designs leave most of the budget to the search itself.
OPTIONS = {"shpso": {"design": 20, "training": 20}, "ca-llso": {"level_size": 5, "stages": 10}}


@pytest.fixture(params=sorted(set(algorithms.names()) - {"lark", "random"}))
def method(request):
    try:
        algorithms.load_module(request.param)
    except ImportError as error:
        pytest.skip(str(error))
    return request.param


def compute_cost(unit):
    return float(np.arange(1, len(unit) + 1) @ (unit - 0.65) ** 2)


def measure_error(method, scale=1.0, low=-5.0, high=5.0):
    def objective(x):
        return scale * compute_cost((x - low) / (high - low))

    arguments = {"budget": 50, "method": method, "options": OPTIONS.get(method)}
    results = [optimise(objective, [(low, high)] * 3, seed=seed, **arguments) for seed in range(3)]
    return np.median([result.fun for result in results]) / scale


@pytest.mark.filterwarnings("ignore:::cma")
def test_the_magnitudes_of_the_values_and_the_box_do_not_stall_a_search(method):
    limit = max(100 * measure_error(method), 1e-7)
    for scale in (2.0**-30, 2.0**600):
        assert measure_error(method, scale) < limit
    for low, high in [(1e-12, 2e-12), (0, 1e12)]:
        assert measure_error(method, low=low, high=high) < limit


def test_ca_llso_classifies_in_a_box_narrower_than_single_precision():
    assert measure_error("ca-llso", low=2.0**30, high=2.0**30 + 10) == pytest.approx(
        measure_error("ca-llso"), rel=1e-3
    )


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_region_of_the_largest_finite_values_does_not_end_a_search(method):
    def objective(x):
        return 1.7e308 if x[0] < 0.25 else compute_cost(x)

    options = OPTIONS.get(method)
    result = optimise(objective, [(0, 1)] * 3, budget=50, method=method, seed=0, options=options)
    assert result.nfev == 50


@pytest.mark.filterwarnings("ignore:::cma")
def test_one_variable_with_the_minimum_near_a_bound(method):
    for seed in range(6):
        result = optimise(lambda x: (x[0] - 7.3) ** 2, [(2, 9)], 40, method=method, seed=seed)
        assert (result.nfev, result.fun < 0.1) == (40, True)


@pytest.mark.parametrize("x0", [[0.09, 0.88], [0.0, 1.0]])
def test_cobyqa_evaluates_a_start_near_a_bound_first_and_once(x0):
    X = optimise(compute_cost, [(0, 1)] * 2, 6, method="cobyqa", x0=x0, seed=0).X
    assert X[0].tolist() == x0
    assert len(np.unique(X, axis=0)) == 6


def test_cobyqas_first_radius_varies_by_seed_unless_fixed():
    def measure_radius(seed, **options):
        X = optimise(compute_cost, [(0, 1)] * 2, 2, method="cobyqa", seed=seed, options=options).X
        return np.abs(X[1] - X[0]).max()

    radii = [measure_radius(seed) for seed in range(20)]
    assert 0.2 / 1.5 <= min(radii) < 0.16
    assert 0.25 < max(radii) <= 0.2 * 1.5
    assert measure_radius(0, first_step_factor=1) == pytest.approx(0.2)


@pytest.mark.parametrize("scales", [(1, 1), (1e-9, 1e9), (1e12, 1e-6)])
def test_cobyqa_reaches_a_feasible_vertex_whatever_the_constraints_units(scales):
    def objective(x):
        return -x[0] - x[1], np.multiply(scales, [x @ x - 1, x[0] - 0.6])

    result = optimise(objective, [(-2, 2)] * 2, 30, method="cobyqa", seed=0)
    assert np.all(objective(result.x)[1] <= 0)
    np.testing.assert_allclose(result.x, [0.6, 0.8], atol=1e-4)
