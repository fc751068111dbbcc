import numpy as np
import pytest

import eldr

BOX = [(-1, 2)] * 3


def compute_mean(x):
    return float(np.sum((x - 0.3) ** 2))


def minimize_noisy(seed, budget=60, **arguments):
    rng = np.random.default_rng(seed)
    return eldr.minimize(
        lambda x: compute_mean(x) + 0.1 * rng.normal(), BOX, budget, seed=seed, **arguments
    )


def count_replicates(result):
    return len(result.X) - len(np.unique(result.X, axis=0))


def test_noise_is_detected_and_the_result_estimates_the_mean():
    results = [minimize_noisy(seed) for seed in range(5)]
    errors = np.array([result.fun - compute_mean(result.x) for result in results])
    assert abs(errors.mean()) < 0.05
    assert (np.abs(errors) < 4 * np.array([result.fun_std for result in results])).all()
    assert all(result.fun > result.y.min() and result.fun_std < 0.1 for result in results)
    assert np.median([compute_mean(result.x) for result in results]) < 0.02


def test_a_rugged_deterministic_objective_gets_its_exact_best_value():
    result = eldr.minimize(lambda x: compute_mean(x) + 0.1 * np.sin(1e6 * x.sum()), BOX, 60, seed=0)
    assert result.fun == result.y.min() and result.fun_std == 0
    assert count_replicates(result) <= 1


def test_a_smooth_deterministic_objective_is_never_evaluated_twice():
    assert count_replicates(eldr.minimize(compute_mean, BOX, 50, seed=0)) == 0


def test_noisy_false_forbids_replicates():
    result = minimize_noisy(0, 40, noisy=False)
    assert count_replicates(result) == 0 and result.fun == result.y.min()


def test_a_noisy_search_of_a_finite_space_replicates_the_best_levels():
    rng, means = np.random.default_rng(0), {"a": 1.0, "b": 0.0, "c": 3.0}
    space = {"level": eldr.Categorical(list(means))}
    result = eldr.minimize(
        lambda x: means[x["level"]] + 0.3 * rng.normal(), space, 25, seed=0, noisy=True
    )
    assert result.x == {"level": "b"} and result.nfev == 25
    assert result.fun == pytest.approx(0, abs=0.25)
