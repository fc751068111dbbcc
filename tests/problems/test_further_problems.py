import math

import ioh
import numpy as np
import pytest
import tmm

from eldr import get_problem


def draw_point(problem, seed=0):
    return np.random.default_rng(seed).uniform(*problem.bounds.T)


def test_the_mirror_equals_tmm_and_is_best_with_quarter_waves():
    problem, indices = get_problem("mirror", 10), [1.8, 1.4] * 5
    x = draw_point(problem)
    reflectance = tmm.coh_tmm("s", [1, *indices, 1.8], [np.inf, *x, np.inf], 0, 600)["R"]
    assert problem(x) == pytest.approx(1 - reflectance, rel=1e-12)
    quarter_waves = 150 / np.array(indices)
    assert (
        problem(quarter_waves) < problem(quarter_waves + np.vstack([np.eye(10), -np.eye(10)])).min()
    )


def test_four_atoms_in_a_tetrahedron_have_the_known_minimum():
    problem = get_problem("lennard-jones", 12)
    corners = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]) / math.sqrt(8)
    assert problem(corners.ravel()) == pytest.approx(-6)
    assert np.isfinite(problem(np.zeros(12)))


@pytest.mark.parametrize("seed", range(20))
def test_radar_equals_its_definition_term_by_term(seed):
    d = 7
    problem = get_problem("radar", d)
    x = draw_point(problem, seed)
    odd = [
        sum(math.cos(sum(x[abs(2 * i - j - 1) : j])) for j in range(i, d + 1))
        for i in range(1, d + 1)
    ]
    even = [
        0.5 + sum(math.cos(sum(x[abs(2 * i - j) : j])) for j in range(i + 1, d + 1))
        for i in range(1, d)
    ]
    assert problem(x) == pytest.approx(max(map(abs, odd + even)))


@pytest.mark.parametrize("number", range(1, 25))
def test_a_bbob_function_is_zero_at_its_instances_optimum(number):
    problem = get_problem(f"bbob-f{number}", 5, instance=3)
    assert problem(ioh.get_problem(number, 3, 5).optimum.x) == pytest.approx(0, abs=1e-9)
    assert problem(draw_point(problem)) > 0


@pytest.mark.parametrize(
    ("name", "message"), [("mirror", "even"), ("lennard-jones", "three an atom")]
)
def test_an_impossible_dimension_is_named(name, message):
    with pytest.raises(ValueError, match=message):
        get_problem(name, 7)
