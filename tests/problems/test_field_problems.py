import math

import numpy as np
import pytest
from scipy.optimize import minimize, rosen

from eldr import get_problem
from eldr.problems import list_suites

# Each problem's published minimum, its relative precision, and a published minimiser.
PUBLISHED_MINIMA = {
    "sine-pair": (-1.899599, 1e-6, [5.145735]),
    "shubert": (-12.03124, 1e-6, [-0.49139]),
    "muller-brown": (-146.70, 1e-4, [-0.558, 1.442]),
    "bird": (-106.764537, 1e-8, [4.70104, 3.15294]),
    "alpine-2": (-(2.808**3), 1e-3, [7.917] * 3),
    "shekel-7": (-10.4029, 1e-5, [4] * 4),
    "styblinski-tang": (-39.16617 * 4, 1e-6, [-2.903534] * 4),
    "michalewicz": (-4.687658, 1e-6, [2.2029, 1.5708, 1.2850, 1.9231, 1.7205]),
    "hartmann-6": (-3.32237, 1e-5, [0.20169, 0.150011, 0.476874, 0.275332, 0.311652, 0.6573]),
    "hs65": (0.9535288567, 1e-8, [3.650461821, 3.65046168, 4.6204170507]),
    "rosen-suzuki": (-44, 1e-9, [0, 1, 2, -1]),
    "g04": (-30665.53867, 1e-9, [78, 33, 29.995256, 45, 36.775813]),
    "transformer": (135.075961, 1e-7, [5.332666, 4.656744, 10.43299, 12.0823, 0.752607, 0.878651]),
    "speed-reducer": (2994.471066, 1e-8, [3.5, 0.7, 17, 7.3, 7.715320, 3.350215, 5.286654]),
    "reactor": (
        3.9511634396,
        1e-8,
        [6.465114, 2.232709, 0.6673975, 0.5957564, 5.932676, 5.527235, 1.013322, 0.4006682],
    ),
    "hexagon": (
        -0.8660254038,
        1e-8,
        [-0.65778, -0.15342, 0.32341, -0.94626, -0.65778, -0.75321, 0.32341, -0.34646, 0.59979],
    ),
    "g19": (
        32.6555929502,
        1e-8,
        [0, 0, 3.94599, 0, 3.28318, 10, 0, 0, 0, 0, 0.37076, 0.27846, 0.52384, 0.38862, 0.29816],
    ),
    "ten-curves": (-2.329, 1e-3, [0.808, 9]),
    "beam-bending": (1287.385, 1e-3, [10, 1.43, 2]),
    "concrete-beam": (359.208, 1e-8, [6.32, 34, 8.5]),
    "gear-train": (2.700857e-12, 1e-6, [16, 19, 43, 49]),
    "pressure-vessel": (6059.714335, 1e-8, [0.8125, 0.4375, 42.098446, 176.636596]),
    "func-3c": (7 * -0.10316, 1e-4, [0.0898, -0.7126, 1, 1, 0]),
    "mixed-hartmann": (-3.322, 1e-3, [0.202, 0.150, 0.477, 0.275, 3, 1]),
    "mixed-rosenbrock": (8.9699, 1e-5, [0] * 6 + [0.0101, 0.0102, 0.01, 0.0001]),
    "noisy-muller-brown": (-146.70, 1e-4, [-0.558, 1.442]),
    "noisy-hartmann-3": (-3.86278, 1e-5, [0.114614, 0.555649, 0.852547]),
    "noisy-styblinski-tang": (-39.16617 * 4, 1e-6, [-2.903534] * 4),
    "noisy-trid": (-50, 1e-9, [6, 10, 12, 12, 10, 6]),
    "noisy-powell-singular": (0, 0, [0] * 8),
    "noisy-levy": (0, 0, [1] * 10),
    "noisy-dixon-price": (0, 0, [2 ** (2 / 2**i - 1) for i in range(1, 13)]),
    "noisy-broyden-tridiagonal": (0, 0, [-0.57, -0.68, *[-0.707] * 15, -0.67, -0.6, -0.42]),
}


def find_local_minimum(problem, start):
    """Run SLSQP on the continuous variables, and return the point and its value."""
    start, box = np.array(start, dtype=float), problem.box.copy()
    if isinstance(problem.bounds, dict):
        is_discrete = [not isinstance(variable, tuple) for variable in problem.bounds.values()]
        box[is_discrete] = start[is_discrete, None]
    scale = max(abs(problem.function(start[None])[0]), 1)
    constraints = {"type": "ineq", "fun": lambda x: -problem.constraints(x[None])[0]}
    result = minimize(
        lambda x: problem.function(x[None])[0] / scale,
        start,
        method="SLSQP",
        jac="3-point",
        bounds=box,
        constraints=constraints if problem.constraints else (),
        options={"ftol": 1e-14, "maxiter": 500},
    )
    return result.x, problem.function(result.x[None])[0]


def test_every_problem_of_a_fixed_dimension_has_a_published_minimum():
    suites = list_suites()
    names = [
        name for suite in ("basins", "constrained", "mixed", "noisy") for name in suites[suite]
    ]
    assert names == list(PUBLISHED_MINIMA)


@pytest.mark.parametrize("name", PUBLISHED_MINIMA)
def test_the_optimum_is_the_published_one_at_the_published_point(name):
    expected, precision, minimiser = PUBLISHED_MINIMA[name]
    problem = get_problem(name)
    x, value = find_local_minimum(problem, minimiser)
    assert value == pytest.approx(expected, rel=precision, abs=1e-12 * (expected == 0))
    assert problem.optimum == pytest.approx(value, rel=1e-9, abs=1e-12 * (expected == 0))
    np.testing.assert_allclose(x, minimiser, atol=0.05)
    assert problem.constraints is None or problem.constraints(x[None]).max() < 1e-8


@pytest.mark.parametrize("name", PUBLISHED_MINIMA)
def test_random_points_are_finite_and_no_feasible_one_is_below_the_optimum(name):
    problem = get_problem(name)
    units = np.random.default_rng(0).random((200, problem.dim))
    X = np.vstack([problem.to_matrix(problem.decode_unit(unit)) for unit in units])
    values = problem.function(X)
    G = problem.constraints(X) if problem.constraints else np.zeros((len(X), 1))
    assert np.isfinite(values).all() and np.isfinite(G).all()
    assert (values[G.max(axis=1) <= 0] > problem.optimum).all()
    assert values[:3] == pytest.approx([problem.function(x[None])[0] for x in X[:3]])


def test_mixed_rosenbrock_equals_scipys_function():
    x = np.array([-5, 0, 5, 10, 0, 5, 0.3, -2, 7, 1.5])
    assert get_problem("mixed-rosenbrock").function(x[None])[0] == pytest.approx(rosen(x))


def test_additive_and_multiplicative_noise_have_their_stated_deviations():
    additive, relative = get_problem("noisy-trid"), get_problem("noisy-powell-singular")
    assert additive.noise == 5
    observed = relative.noise(np.full(4000, 300.0), np.random.default_rng(0))
    assert np.log(observed / 300).std() == pytest.approx(0.2, rel=0.05)


def solve_from_the_centre(name, dim):
    problem = get_problem(name, dim)
    return find_local_minimum(problem, problem.box.mean(axis=1))


def test_the_brachistochrone_converges_to_the_cycloids_time_from_above():
    coarse, fine = (solve_from_the_centre("brachistochrone", dim)[1] for dim in (12, 40))
    assert math.pi < fine < coarse < 1.01 * math.pi


def test_the_catenoid_has_the_profile_and_the_area_of_cosh():
    radii, area = solve_from_the_centre("catenoid", 20)
    np.testing.assert_allclose(radii, np.cosh(np.linspace(-0.5, 0.5, 22)[1:-1]), rtol=1e-3)
    assert area == pytest.approx(math.pi * (1 + math.sinh(1)), rel=1e-3)


def test_the_elasticas_tip_angle_is_mattiassons():
    angles, _ = solve_from_the_centre("elastica", 16)
    assert angles[-1] == pytest.approx(0.78175, rel=1e-3)


@pytest.mark.parametrize(("dim", "expected"), [(4, -0.51851852), (64, -0.49234185)])
def test_torsion_has_the_minima_of_cutests_torsion1(dim, expected):
    assert solve_from_the_centre("torsion", dim)[1] == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(
    ("name", "start", "expected"),
    [("broyden-tridiagonal", [-1] * 10, 21), ("powell-singular", [3, -1, 0, 1] * 3, 3 * 215)],
)
def test_the_value_at_the_standard_start_is_the_published_one(name, start, expected):
    assert get_problem(name, len(start))(start) == expected


@pytest.mark.parametrize(
    ("name", "dim", "message"),
    [("torsion", 10, "square"), ("powell-singular", 10, "multiple of 4"), ("dixon-price", 1, "2")],
)
def test_an_invalid_dimension_is_refused(name, dim, message):
    with pytest.raises(ValueError, match=message):
        get_problem(name, dim)
