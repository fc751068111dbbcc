"""What the driver hands a `run` algorithm. Stored study results rely on this never changing."""

import contextlib

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import eldr
from eldr import algorithms
from eldr.driver import optimise

BOX = [(-5.12, 5.12), (-5.12, 5.12), (-5.12, 5.12)]


def sample_forever(evaluate, bounds, rng, settings):
    while True:
        evaluate(rng.uniform(*bounds.T))


def test_equal_ranges_points_values_and_generator_are_passed_on_bit_for_bit(create_plugin, sphere):
    seen = {}

    def run(evaluate, bounds, rng, settings):
        seen.update(bounds=bounds, budget=evaluate.budget, start=evaluate.start)
        seen["batch"] = evaluate(rng.uniform(*bounds.T, size=(4, 3)))
        seen["repeat"] = evaluate(evaluate.X[0])
        seen.update(X=evaluate.X, y=evaluate.y)
        evaluate(rng.uniform(*bounds.T, size=(4, 3)))

    result = optimise(sphere, BOX, budget=7, method=create_plugin(run=run), seed=12345)
    drawn = np.random.default_rng(12345).uniform(-5.12, 5.12, size=(8, 3))
    points = drawn[[0, 1, 2, 3, 0, 4, 5]]
    values = [sphere.function(x) for x in points]
    assert (seen["bounds"].tolist(), seen["budget"]) == ([[-5.12, 5.12]] * 3, 7)
    assert seen["start"] is None
    assert result.X.tolist() == np.array(sphere.calls).tolist() == points.tolist()
    assert result.y.tolist() == values
    assert [*seen["batch"], seen["repeat"]] == seen["y"].tolist() == values[:5]
    assert seen["X"].tolist() == points[:5].tolist()


def test_unequal_ranges_are_passed_on_as_the_unit_cube_without_fixed_variables(
    create_plugin, sphere
):
    def run(evaluate, bounds, rng, settings):
        assert bounds.tolist() == [[0, 1], [0, 1]]
        evaluate([[0.5, 0.5], [-3, 7]])

    result = optimise(sphere, [(2, 4), (9, 9), (1, 100)], 2, method=create_plugin(run=run), log=[2])
    np.testing.assert_allclose(result.X, [[3, 9, 10], [2, 9, 100]])


def test_an_objective_that_overwrites_its_argument_changes_nothing(create_plugin):
    def mutate_argument(x):
        x[:] = 99
        return 1.0

    assert (
        optimise(mutate_argument, BOX, 3, method=create_plugin(run=sample_forever)).X.max() <= 5.12
    )


def test_an_optimiser_that_swallows_exceptions_is_stopped_and_hides_no_error(create_plugin, sphere):
    def run(evaluate, bounds, rng, settings):
        while True:
            with contextlib.suppress(Exception):
                evaluate(rng.uniform(*bounds.T))

    assert optimise(sphere, BOX, 5, method=create_plugin(run=run)).nfev == len(sphere.calls) == 5
    with pytest.raises(ZeroDivisionError):
        optimise(sphere, BOX, 5, method=create_plugin(run=run), callback=lambda result: 1 / 0)


def test_an_algorithm_that_returns_early_restarts_elsewhere(create_plugin, sphere):
    def run(evaluate, bounds, rng, settings):
        evaluate(bounds.mean(axis=1) if evaluate.start is None else evaluate.start)

    assert len(np.unique(optimise(sphere, BOX, 5, method=create_plugin(run=run)).X, axis=0)) == 5
    with pytest.raises(RuntimeError, match="without evaluating"):
        optimise(sphere, BOX, 5, method=create_plugin(run=lambda *_: None))


def test_failures_reach_the_algorithm_as_finite_values_worse_than_any_so_far(create_plugin):
    received = []

    def run(evaluate, bounds, rng, settings):
        received.extend(evaluate([[1, 0, 0], [-1, 0, 0], [-2, 0, 0], [2, 0, 0]]))
        sample_forever(evaluate, bounds, rng, settings)

    f = lambda x: np.nan if x[0] > 0 else -1e-18 * x[0]  # noqa: E731
    result = optimise(f, BOX, 20, method=create_plugin(run=run), seed=0)
    assert received[1:3] == [1e-18, 2e-18]
    assert 0 < received[0] < 1e-16 and 2e-18 < received[3] < 1e-16
    assert np.isnan(result.y[0])


def test_algorithm_and_objective_each_keep_their_own_global_generator(create_plugin):
    def run(evaluate, bounds, rng, settings):
        while True:
            evaluate(np.random.rand(3))  # noqa: NPY002

    def reseed_generator(x):
        np.random.seed(7)  # noqa: NPY002
        return 0.0

    method = create_plugin(run=run)
    np.random.seed(3)  # noqa: NPY002
    noisy = optimise(lambda x: np.random.rand(), BOX, 5, method=method, seed=0)  # noqa: NPY002
    assert noisy.y.tolist() == np.random.RandomState(3).rand(5).tolist()
    assert noisy.X.tolist() == optimise(reseed_generator, BOX, 5, method=method, seed=0).X.tolist()


def test_blas_has_one_thread_in_the_algorithm_and_the_users_number_in_the_objective(create_plugin):
    def count_threads(x=None):
        return max(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")

    def run(evaluate, bounds, rng, settings):
        while True:
            evaluate([count_threads(), 0, 0])

    with threadpool_limits(2):
        result = optimise(count_threads, BOX, 2, method=create_plugin(run=run))
        assert (result.X[:, 0].tolist(), result.y.tolist(), count_threads()) == ([1, 1], [2, 2], 2)


@pytest.fixture(params=algorithms.names())
def method(request):
    try:
        algorithms.load_module(request.param)
    except ImportError as error:
        pytest.skip(str(error))
    return request.param


def test_every_method_makes_exactly_the_budgets_calls(method, recording_objective):
    for budget in (7, 110, 113):
        f = recording_objective()
        assert eldr.minimize(f, BOX, budget=budget, method=method, seed=0).nfev == budget
        assert len(f.calls) == budget


def test_every_method_evaluates_only_the_rest_of_a_raised_budget(
    method, recording_objective, journal
):
    before = np.empty((0, 3))
    for budget in (110, 200, 200, 205):
        f = recording_objective()
        result = eldr.minimize(f, BOX, budget=budget, method=method, seed=0, journal=journal)
        assert len(f.calls) == budget - len(before)
        assert result.X[: len(before)].tolist() == before.tolist()
        before = result.X


def test_every_method_survives_failures_and_never_reports_one(method):
    def f(x):
        return np.nan if x[0] > 3 else np.inf if x[1] > 4 else float(np.sum((x - 2.5) ** 2))

    result = eldr.minimize(f, BOX, budget=110, method=method, seed=0)
    assert (result.nfev, result.fun) == (110, f(result.x))


@pytest.mark.parametrize("method", ["eldr-saho", "ca-llso", "random", "lark"])
def test_the_methods_that_accept_ranks_only_ignore_an_increasing_transform(method, sphere):
    plain, transformed = (
        eldr.minimize(f, BOX, budget=110, method=method, seed=0, ranks_only=True)
        for f in (sphere, lambda x: sphere(x) ** 3)
    )
    assert plain.X.tolist() == transformed.X.tolist()


@pytest.mark.parametrize(
    "feature",
    [
        {"integers": [0]},
        {"constraints": 1},
        {"workers": 2},
        {"initial": "old.csv"},
        {"ranks_only": True},
        {"x0": [0, 0, 0]},
    ],
    ids=str,
)
def test_an_unsupported_feature_is_refused_before_any_call(feature, sphere):
    with pytest.raises(ValueError, match=r"'saho' does not support .*'lark' does"):
        eldr.minimize(sphere, BOX, budget=20, method="saho", **feature)
    assert not sphere.calls


def test_ask_tell_and_comparisons_are_refused_too():
    with pytest.raises(ValueError, match="lark"):
        eldr.Optimizer(BOX, budget=5, method="saho")
    with pytest.raises(ValueError, match="lark"):
        eldr.minimize_by_comparison(lambda a, b: 0, BOX, budget=5, method="eldr-saho")
