import numpy as np
import pytest
from optproblems import cec2005, continuous
from scipy.optimize import rosen

from eldr import get_problem
from eldr.problems.cec2005 import draw_matrix
from eldr.problems.classic import CLASSICS

CEC = ["cec2005-f10", "cec2005-f16", "cec2005-f19"]


def draw_points(problem, n=6):
    return np.random.default_rng(0).uniform(*problem.bounds.T, (n, problem.dim))


@pytest.mark.parametrize("dim", [10, 30, 50])
@pytest.mark.parametrize("name", CEC)
def test_cec_functions_equal_optproblems(name, dim):
    problem, oracle = get_problem(name, dim), getattr(cec2005, name[-3:].upper())(dim)
    near_optimum = np.atleast_2d(oracle.offsets)[0, :dim] + 0.01
    X = np.vstack([draw_points(problem), near_optimum, np.zeros(dim)])
    expected = [oracle.objective_function(list(x)) for x in X]
    np.testing.assert_allclose(problem(X), expected, rtol=1e-10)


@pytest.mark.parametrize("dim", [20, 100])
@pytest.mark.parametrize("name", CEC)
def test_cec_functions_with_drawn_matrices_keep_their_optimum(name, dim):
    problem = get_problem(name, dim)
    shift = np.atleast_2d(getattr(cec2005, name[-3:].upper()).offsets)[0, :dim]
    assert problem(shift) == pytest.approx(problem.optimum)
    assert np.array_equal(
        problem(draw_points(problem)), get_problem(name, dim, 7)(draw_points(problem))
    )


def test_a_drawn_matrix_has_its_condition_number():
    assert np.linalg.cond(draw_matrix(np.random.default_rng(0), 20, 300)) == pytest.approx(300)


@pytest.mark.parametrize(
    ("name", "oracle"),
    [
        ("ellipsoid", lambda x: sum(j * v * v for j, v in enumerate(x, 1))),
        ("rosenbrock", rosen),
        ("ackley", continuous.ackley),
        ("griewank", continuous.griewank),
        ("rastrigin", continuous.RastriginFunction()),
    ],
)
def test_classics_equal_their_oracles(name, oracle):
    problem = get_problem(name, 7)
    X = draw_points(problem)
    np.testing.assert_allclose(problem(X), [oracle(list(x)) for x in X], rtol=1e-12)
    assert problem(X[2]) == problem(X)[2]


@pytest.mark.parametrize("name", CLASSICS)
@pytest.mark.parametrize(("prefix", "on_bound"), [("shifted", 0), ("bound", 3)])
def test_shifted_classics_have_their_optimum_where_documented(name, prefix, on_bound):
    problem, other = (get_problem(f"{prefix}-{name}", 10, instance) for instance in (1, 2))
    location = problem.function.args[1]
    assert problem(location) == 0 < other(location)
    assert np.count_nonzero(np.abs(location) > 0.8 * problem.bounds[:, 1]) == on_bound
    assert np.count_nonzero(np.abs(location) == problem.bounds[:, 1]) == on_bound


def test_invalid_arguments_are_named():
    with pytest.raises(ValueError, match="ellipsoid"):
        get_problem("elipsoid", 10)
    with pytest.raises(ValueError, match="at most 100"):
        get_problem("cec2005-f10", 101)
    with pytest.raises(ValueError, match="10 variables"):
        get_problem("ackley", 10)(np.zeros(9))
