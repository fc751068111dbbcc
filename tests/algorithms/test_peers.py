import importlib.util
import logging
import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import eldr

BOX = [(-1.0, 3.0), (0.0, 10.0), (2.0, 2.5)]
MINIMISER = np.array([0.3, 8.0, 2.2])
LIBRARIES = {
    "py-bobyqa": "pybobyqa",
    "pybads": "pybads",
    "optuna-tpe": "optuna",
    "optuna-gp": "torch",
}


def skip_without_library(method):
    if method in LIBRARIES and not importlib.util.find_spec(LIBRARIES[method]):
        pytest.skip(f"{LIBRARIES[method]} is not installed")


def compute_quadratic(x):
    return float((((x - MINIMISER) / np.ptp(BOX, axis=1)) ** 2) @ [1, 2, 3])


@pytest.mark.parametrize(
    ("method", "budget", "tolerance"),
    [
        ("l-bfgs-b", 50, 1e-10),
        ("py-bobyqa", 40, 1e-10),
        ("cobyla", 80, 1e-7),
        ("pybads", 50, 1e-5),
        ("optuna-gp", 20, 2e-3),
    ],
)
def test_a_peer_solves_a_quadratic_without_output(method, budget, tolerance, capfd):
    skip_without_library(method)
    handlers = list(logging.root.handlers)
    result = eldr.minimize(compute_quadratic, BOX, budget, method=method, seed=0, progress=False)
    assert result.fun < tolerance
    assert (tuple(capfd.readouterr()), logging.root.handlers) == (("", ""), handlers)


@pytest.mark.parametrize("method", ["cobyla", "l-bfgs-b"])
def test_the_units_of_the_objective_change_no_point(method):
    plain, scaled = (
        eldr.minimize(objective, BOX, 30, method=method, seed=0)
        for objective in (compute_quadratic, lambda x: 2.0**-40 * compute_quadratic(x))
    )
    assert plain.X.tolist() == scaled.X.tolist()


def test_cobyla_evaluates_its_first_simplex_once_from_a_corner():
    result = eldr.minimize(compute_quadratic, BOX, 12, method="cobyla", x0=[3, 0, 2.5], seed=0)
    assert pdist(result.X).min() > 1e-6
    assert np.count_nonzero(np.ptp(result.X[:4], axis=0)) == 3


def test_cobyla_ends_feasible_at_the_optimum_of_rosen_suzuki():
    problem = eldr.get_problem("rosen-suzuki")
    result = eldr.minimize(problem, problem.bounds, 120, constraints=3, method="cobyla", seed=0)
    assert problem.compute_constraints(result.x).max() <= 0
    assert result.fun == pytest.approx(-44, abs=0.01)


def test_pybads_answers_with_its_own_point_under_noise():
    skip_without_library("pybads")
    noise = np.random.default_rng(0)

    def compute_noisy_quadratic(x):
        return 30 * compute_quadratic(x) + noise.normal()

    result = eldr.minimize(compute_noisy_quadratic, BOX, 70, method="pybads", noisy=True, seed=0)
    assert result.x.tolist() != result.X[result.y.argmin()].tolist()
    assert 30 * compute_quadratic(result.x) < 0.5


@pytest.mark.parametrize(("method", "budget"), [("optuna-tpe", 50), ("optuna-gp", 20)])
def test_optuna_finds_the_best_feasible_levels(method, budget):
    skip_without_library(method)
    costs = {"steel": 3, "brass": 0, "oak": 5}
    space = {"material": eldr.Categorical(list(costs)), "turns": eldr.Integer(1, 20)}

    def objective(point):
        return costs[point["material"]] + point["turns"], [6.5 - point["turns"]]

    result = eldr.minimize(objective, space, budget, constraints=1, method=method, seed=0)
    assert result.x == {"material": "brass", "turns": 7}


def test_a_missing_library_is_named_with_its_extra():
    script = f"""
import sys
sys.modules.update(dict.fromkeys({list(LIBRARIES.values())}))
from eldr.algorithms import load_module
for method in {list(LIBRARIES)}:
    try:
        load_module(method)
    except ImportError as error:
        print(error)
"""
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    extras = [line.rpartition("install ")[2] for line in process.stdout.splitlines()]
    assert extras == ["'.[py-bobyqa]'", "'.[pybads]'", "'.[optuna]'", "'.[optuna]'"]
