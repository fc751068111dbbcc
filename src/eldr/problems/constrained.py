"""Problems with inequality constraints, each divided by its limit or a like magnitude.

"HS" numbers are those of Hock and Schittkowski (1981), and "g" numbers those of CEC 2006.
"""

import numpy as np

from eldr.numerics.arrays import Array
from eldr.problems._fixed import FixedProblem, create_registry

_COLVILLE_A = np.array(
    [
        [-16, 0, -3.5, 0, 0, 2, -1, -1, 1, 1],
        [2, -2, 0, -2, -9, 0, -1, -2, 2, 1],
        [0, 0, 2, 0, -2, -4, -1, -3, 3, 1],
        [1, 0.4, 0, -4, 1, 0, -1, -2, 4, 1],
        [0, 2, 0, -1, -2.8, 0, -1, -1, 5, 1],
    ]
)
_COLVILLE_B = np.array([-40, -2, -0.25, -4, -4, -1, -40, -60, 5, 1])
_COLVILLE_C = np.array(
    [
        [30, -20, -10, 32, -10],
        [-20, 39, -6, -31, 32],
        [-10, -6, 10, -6, -10],
        [32, -31, -6, 39, -20],
        [-10, 32, -10, -20, 30],
    ]
)
_COLVILLE_D = np.array([4, 8, 10, 6, 2])
_COLVILLE_E = np.array([-15, -27, -36, -18, -12])


def hs65(x1: Array, x2: Array, x3: Array) -> Array:
    return (x1 - x2) ** 2 + (x1 + x2 - 10) ** 2 / 9 + (x3 - 5) ** 2


def _list_hs65_constraints(x1: Array, x2: Array, x3: Array) -> list[Array]:
    return [(x1**2 + x2**2 + x3**2) / 48 - 1]


def rosen_suzuki(x1: Array, x2: Array, x3: Array, x4: Array) -> Array:
    return x1**2 + x2**2 + 2 * x3**2 + x4**2 - 5 * x1 - 5 * x2 - 21 * x3 + 7 * x4


def _list_rosen_suzuki_constraints(x1: Array, x2: Array, x3: Array, x4: Array) -> list[Array]:
    return [
        (x1**2 + x2**2 + x3**2 + x4**2 + x1 - x2 + x3 - x4) / 8 - 1,
        (x1**2 + 2 * x2**2 + x3**2 + 2 * x4**2 - x1 - x4) / 10 - 1,
        (2 * x1**2 + x2**2 + x3**2 + 2 * x1 - x2 - x4) / 5 - 1,
    ]


def g04(x1: Array, x2: Array, x3: Array, x4: Array, x5: Array) -> Array:
    return 5.3578547 * x3**2 + 0.8356891 * x1 * x5 + 37.293239 * x1 - 40792.141


def _list_g04_constraints(x1: Array, x2: Array, x3: Array, x4: Array, x5: Array) -> list[Array]:
    u = 85.334407 + 0.0056858 * x2 * x5 + 0.0006262 * x1 * x4 - 0.0022053 * x3 * x5
    v = 80.51249 + 0.0071317 * x2 * x5 + 0.0029955 * x1 * x2 + 0.0021813 * x3**2
    w = 9.300961 + 0.0047026 * x3 * x5 + 0.0012547 * x1 * x3 + 0.0019085 * x3 * x4
    return [-u / 92, u / 92 - 1, 1 - v / 90, v / 110 - 1, 1 - w / 20, w / 25 - 1]


def _compute_winding_terms(x1: Array, x2: Array, x3: Array, x4: Array) -> tuple[Array, Array]:
    return x1 * x4 * (x1 + x2 + x3), x2 * x3 * (x1 + 1.57 * x2 + x4)


def transformer(*x: Array) -> Array:
    first, second = _compute_winding_terms(*x[:4])
    return (0.0204 + 0.0607 * x[4] ** 2) * first + (0.0187 + 0.0437 * x[5] ** 2) * second


def _list_transformer_constraints(*x: Array) -> list[Array]:
    first, second = _compute_winding_terms(*x[:4])
    return [
        1 - np.prod(x, axis=0) / 2070,
        0.00062 * x[4] ** 2 * first + 0.00058 * x[5] ** 2 * second - 1,
    ]


def speed_reducer(*x: Array) -> Array:
    width, module, teeth, length1, length2, diameter1, diameter2 = x
    return (
        0.7854 * width * module**2 * (3.3333 * teeth**2 + 14.9334 * teeth - 43.0934)
        - 1.508 * width * (diameter1**2 + diameter2**2)
        + 7.4777 * (diameter1**3 + diameter2**3)
        + 0.7854 * (length1 * diameter1**2 + length2 * diameter2**2)
    )


def _list_speed_reducer_constraints(*x: Array) -> list[Array]:
    width, module, teeth, length1, length2, diameter1, diameter2 = x
    pitch = module * teeth
    ratios = [
        27 / (width * module * pitch),
        397.5 / (width * pitch**2),
        1.93 * length1**3 / (pitch * diameter1**4),
        1.93 * length2**3 / (pitch * diameter2**4),
        np.sqrt((745 * length1 / pitch) ** 2 + 16.9e6) / (110 * diameter1**3),
        np.sqrt((745 * length2 / pitch) ** 2 + 157.5e6) / (85 * diameter2**3),
        pitch / 40,
        5 * module / width,
        width / (12 * module),
        (1.5 * diameter1 + 1.9) / length1,
        (1.1 * diameter2 + 1.9) / length2,
    ]
    return [ratio - 1 for ratio in ratios]


def reactor(*x: Array) -> Array:
    return 0.4 * (x[0] / x[6]) ** 0.67 + 0.4 * (x[1] / x[7]) ** 0.67 + 10 - x[0] - x[1]


def _list_reactor_constraints(*x: Array) -> list[Array]:
    x1, x2, x3, x4, x5, x6, x7, x8 = x
    return [
        0.0588 * x5 * x7 + 0.1 * x1 - 1,
        0.0588 * x6 * x8 + 0.1 * x1 + 0.1 * x2 - 1,
        (4 * x3 + 2 * x3**-0.71) / x5 + 0.0588 * x3**-1.3 * x7 - 1,
        (4 * x4 + 2 * x4**-0.71) / x6 + 0.0588 * x4**-1.3 * x8 - 1,
        1 - reactor(*x),
        reactor(*x) / 4.2 - 1,
    ]


def hexagon(*x: Array) -> Array:
    x1, x2, x3, x4, x5, x6, x7, x8, x9 = x
    return -(x1 * x4 - x2 * x3 + x3 * x9 - x5 * x9 + x5 * x8 - x6 * x7) / 2


def _list_hexagon_constraints(*x: Array) -> list[Array]:
    x1, x2, x3, x4, x5, x6, x7, x8, x9 = x
    diagonals: list[tuple[Array | int, Array]] = [
        *((x3, x4), (0, x9), (x5, x6), (x1, x2 - x9), (x1 - x5, x2 - x6), (x1 - x7, x2 - x8)),
        *((x3 - x5, x4 - x6), (x3 - x7, x4 - x8), (x7, x8 - x9)),
    ]
    negated_areas = [x2 * x3 - x1 * x4, -x3 * x9, x5 * x9, x6 * x7 - x5 * x8]
    return [dx**2 + dy**2 - 1 for dx, dy in diagonals] + negated_areas


def g19(*x: Array) -> Array:
    linear, cubic = np.split(np.array(x), [10])
    quadratic = (cubic * (_COLVILLE_C @ cubic)).sum(axis=0)
    return quadratic + 2 * _COLVILLE_D @ cubic**3 - _COLVILLE_B @ linear


def _list_g19_constraints(*x: Array) -> list[Array]:
    linear, cubic = np.split(np.transpose(x), [10], axis=1)
    excess = linear @ _COLVILLE_A.T - 2 * cubic @ _COLVILLE_C - 3 * _COLVILLE_D * cubic**2
    return list((1 - excess / _COLVILLE_E).T)


PROBLEMS, FIXED_DIM, SUITES = create_registry(
    "constrained",
    {
        "hs65": FixedProblem(
            "HS65",
            hs65,
            [(-4.5, 4.5), (-4.5, 4.5), (-5, 5)],
            0.953528856805,
            "convex, 1 constraint",
            _list_hs65_constraints,
        ),
        "rosen-suzuki": FixedProblem(
            "Rosen-Suzuki",
            rosen_suzuki,
            [(-3, 3)] * 4,
            -44.0,
            "convex, 3 constraints",
            _list_rosen_suzuki_constraints,
        ),
        "g04": FixedProblem(
            "CEC 2006 g04",
            g04,
            [(78, 102), (33, 45), *[(27, 45)] * 3],
            -30665.5386718,
            "quadratic, 6 constraints",
            _list_g04_constraints,
        ),
        "transformer": FixedProblem(
            "Transformer",
            transformer,
            [(1, 15)] * 4 + [(0.1, 2)] * 2,
            135.075962829,
            "posynomial, 2 constraints",
            _list_transformer_constraints,
        ),
        "speed-reducer": FixedProblem(
            "Speed reducer",
            speed_reducer,
            [(2.6, 3.6), (0.7, 0.8), (17, 28), (7.3, 8.3), (7.3, 8.3), (2.9, 3.9), (5, 5.5)],
            2994.47106615,
            "optimum at a vertex, 11 constraints",
            _list_speed_reducer_constraints,
        ),
        "reactor": FixedProblem(
            "Reactor",
            reactor,
            [(0.1, 10)] * 8,
            3.9511634401,
            "signomial, 6 constraints",
            _list_reactor_constraints,
        ),
        "hexagon": FixedProblem(
            "Largest hexagon",
            hexagon,
            [(-1, 1)] * 8 + [(0, 1)],
            -0.866025403784,
            "several basins, 13 constraints",
            _list_hexagon_constraints,
        ),
        "g19": FixedProblem(
            "CEC 2006 g19",
            g19,
            [(0, 10)] * 15,
            32.6555929502,
            "cubic, 5 constraints",
            _list_g19_constraints,
        ),
    },
)
