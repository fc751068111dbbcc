from dataclasses import replace

import numpy as np
import pytest

import eldr
from eldr.algorithms import lark

BOX = [(0, 1)] * 5


def compute_quadratic(x):
    return float((np.arange(1, len(x) + 1) * (x - 0.3) ** 2).sum() + 5 * (x[0] - x[1]) ** 2)


@pytest.mark.parametrize("transform", [np.log, lambda v: v**5, lambda v: -1 / v])
def test_on_ranks_an_increasing_transform_changes_no_point(transform):
    plain, transformed = (
        eldr.minimize(f, BOX, budget=70, seed=0, ranks_only=True)
        for f in (compute_quadratic, lambda x: transform(compute_quadratic(x)))
    )
    assert np.array_equal(plain.X, transformed.X)
    assert plain.fun < compute_quadratic(plain.X[0]) / 100


@pytest.mark.parametrize("ranks_only", [False, True])
def test_a_proposal_depends_on_the_journal_alone(monkeypatch, ranks_only):
    def compute_or_fail(x):
        return np.nan if x[0] < 0.25 else (compute_quadratic(x), [0.4 - x[2]])

    arguments = {"budget": 35, "seed": 1, "ranks_only": ranks_only}
    cached, propose = eldr.minimize(compute_or_fail, BOX[:3], **arguments), lark.propose
    monkeypatch.setattr(
        lark, "propose", lambda old, *rest: propose(replace(old, cache={}, checkpoint={}), *rest)
    )
    assert np.array_equal(eldr.minimize(compute_or_fail, BOX[:3], **arguments).X, cached.X)


def test_a_quadratic_is_solved_to_full_precision():
    assert eldr.minimize(compute_quadratic, BOX, budget=60, seed=0).fun < 1e-10


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_the_scale_of_the_values_does_not_matter(scale):
    assert (
        eldr.minimize(lambda x: scale * (compute_quadratic(x) - 1), BOX, 60, seed=0).fun
        < -0.999 * scale
    )


def test_huge_penalty_values_do_not_prevent_convergence():
    assert (
        eldr.minimize(lambda x: 1e20 if x[3] > 0.55 else compute_quadratic(x), BOX, 90, seed=0).fun
        < 1e-3
    )


def test_one_variable_is_enough():
    assert eldr.minimize(lambda x: abs(x[0] - 0.123), [(0, 1)], budget=40, seed=0).fun < 1e-3


def test_it_finds_a_deeper_basin_away_from_the_start():
    def compute_two_basins(x):
        return min(((x - 0.55) ** 2).sum(), 4 * ((x - 0.05) ** 2).sum() - 0.1)

    assert (
        eldr.minimize(compute_two_basins, BOX[:2], budget=200, seed=0, target=-0.099).fun <= -0.099
    )


def test_an_optimum_at_the_edge_of_a_failing_region_is_approached_from_outside_it():
    def f(x):
        return np.nan if x[0] > 0.8 else float(((x - [0.9, 0.3, 0.3, 0.3, 0.3]) ** 2).sum())

    results = [eldr.minimize(f, BOX, budget=120, seed=seed) for seed in range(3)]
    assert np.mean([np.isnan(result.y[60:]) for result in results]) < 0.45
    assert np.median([result.fun for result in results]) < 0.015


def test_integers_keep_moving_after_the_continuous_variables_settle():
    optimum = np.array([17, 3, 12, 0.3, 0.7])
    bounds = [(0, 20)] * 3 + [(0, 1)] * 2
    for seed in range(3):
        f = lambda x: float((np.abs(x - optimum) ** 1.5 * [0.01, 0.01, 0.01, 9, 9]).sum())  # noqa: E731
        result = eldr.minimize(f, bounds, budget=120, integers=[0, 1, 2], seed=seed)
        np.testing.assert_allclose(result.x, optimum, atol=0.02)


def test_it_finds_the_deeper_of_two_basins_in_one_variable():
    def compute_forrester(x):
        return (6 * x[0] - 2) ** 2 * np.sin(12 * x[0] - 4)

    for seed in range(10):
        assert eldr.minimize(compute_forrester, [(0, 1)], 30, seed=seed, target=-6).fun <= -6


def test_a_converged_warm_start_moves_on_when_the_bounds_are_widened(tmp_path):
    def compute_cost(x):
        return float(np.sum((x - [1.3, 1.6]) ** 2))

    for seed in range(3):
        journal = tmp_path / f"{seed}.csv"
        eldr.minimize(compute_cost, BOX[:2], 40, seed=seed, journal=journal)
        assert eldr.minimize(compute_cost, [(0, 2)] * 2, 20, seed=seed, initial=journal).fun < 1e-3


def test_a_straight_line_is_followed_to_its_bound():
    assert all(eldr.minimize(lambda x: x[0], BOX[:1], 12, seed=seed).fun == 0 for seed in range(20))


def test_values_near_the_largest_float_do_not_overflow():
    assert eldr.minimize(lambda x: 1.7e308 * (2 * x[0] - 1), BOX[:2], 25, seed=1).fun == -1.7e308


@pytest.mark.parametrize("ranks_only", [False, True])
def test_it_finds_the_category_whose_optimum_is_best(ranks_only):
    optima = {"a": (0.2, 0.5), "b": (0.8, 0.3), "c": (0.1, 0.0), "d": (0.6, 0.7)}
    space = {"kind": eldr.Categorical(list(optima)), "x": eldr.Real(0, 1), "n": eldr.Integer(1, 9)}

    def compute_cost(point):
        position, cost = optima[point["kind"]]
        return cost + 4 * (point["x"] - position) ** 2 + 0.05 * (point["n"] - 7) ** 2

    result = eldr.minimize(compute_cost, space, 60, seed=0, ranks_only=ranks_only)
    assert result.x == {"kind": "c", "x": pytest.approx(0.1, abs=0.03), "n": 7}


@pytest.mark.parametrize("noise", [0, 0.05])
def test_a_checkpoint_continues_as_the_cache_does(monkeypatch, noise):
    def search():
        rng = np.random.default_rng(0)

        def compute_cost(x):
            return np.sin(12 * x).sum() + noise * rng.normal(), [x.sum() - 1.5]

        return eldr.minimize(compute_cost, BOX[:2], 45, seed=0).X

    expected, propose = search(), lark.propose
    monkeypatch.setattr(lark, "propose", lambda old, *rest: propose(replace(old, cache={}), *rest))
    assert np.array_equal(search(), expected)
