"""The class `Problem`."""

import numpy as np
import pytest

from eldr import Categorical, Integer, Problem, get_problem


def compute_sum(X):
    return X.sum(axis=1)


def test_noise_has_its_standard_deviation_and_repeats_for_a_seed():
    first, second = (Problem(compute_sum, [(0, 1)], noise=2.0, seed=3) for _ in range(2))
    values = first(np.ones((4000, 1)))
    assert (values.mean(), values.std()) == pytest.approx((1, 2), abs=0.1)
    np.testing.assert_array_equal(values, second(np.ones((4000, 1))))
    assert first.compute_true_values([1.0]).tolist() == [1.0]


def test_noise_may_be_a_function_of_the_values():
    problem = Problem(compute_sum, [(0, 9)], noise=lambda y, rng: y * rng.uniform(1, 2, len(y)))
    assert problem.noisy and problem([0.0]) == 0 and 3 < problem([3.0]) < 6


def test_a_constrained_problem_returns_what_minimize_expects():
    problem = Problem(compute_sum, [(0, 9)] * 2, constraints=lambda X: X - 2)
    value, constraints = problem([1, 5])
    assert (value, constraints.tolist(), problem.constraint_count) == (6, [-1, 3], 2)


def test_a_typed_point_reaches_the_function_as_codes():
    problem = Problem(compute_sum, {"n": Integer(3, 20), "metal": Categorical(["steel", "brass"])})
    assert problem({"metal": "brass", "n": 7}) == 8
    assert problem.box.tolist() == [[3, 20], [0, 1]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"function": np.sum}, "one value for each row"),
        ({"constraints": lambda X: [X[:, 0], X[:, 0]]}, "one row for each row"),
        ({"noise": -1}, "noise must be"),
        ({"x0": [2]}, "x0.* outside the bounds"),
    ],
)
def test_an_invalid_definition_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        Problem(**{"function": compute_sum, "bounds": [(0, 1)], **arguments})([0.5])


def test_one_variable_is_allowed_where_the_function_has_one():
    assert get_problem("rastrigin", 1)([1.0]) == pytest.approx(1)
    for name in ("shifted-rosenbrock", "cec2005-f10", "bbob-f1", "radar"):
        with pytest.raises(ValueError, match="at least 2 variables"):
            get_problem(name, 1)
