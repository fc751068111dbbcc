"""Problems of one to six variables with several basins. docs/field-study.md lists the sources."""

from functools import partial

import numpy as np

from eldr.numerics.arrays import Array
from eldr.problems._fixed import FixedProblem, create_registry

# Each row is a term's amplitude, its coefficients of dx^2, dx dy and dy^2, and its centre.
_MULLER_BROWN_TERMS = (
    (-200, -1, 0, -10, 1, 0),
    (-100, -1, 0, -10, 0, 0.5),
    (-170, -6.5, 11, -6.5, -0.5, 1.5),
    (15, 0.7, 0.6, 0.7, -1, 1),
)
_SHEKEL_CENTRES = np.array(
    [
        [4, 4, 4, 4],
        [1, 1, 1, 1],
        [8, 8, 8, 8],
        [6, 6, 6, 6],
        [3, 7, 3, 7],
        [2, 9, 2, 9],
        [5, 5, 3, 3],
    ]
)
_SHEKEL_OFFSETS = np.array([0.1, 0.2, 0.2, 0.4, 0.4, 0.6, 0.3])
_HARTMANN_DEPTHS = np.array([1, 1.2, 3, 3.2])
_HARTMANN_6_RATES = np.array(
    [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
)
_HARTMANN_6_CENTRES = 1e-4 * np.array(
    [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
)


def sine_pair(x: Array) -> Array:
    return np.sin(x) + np.sin(10 * x / 3)


def shubert(x: Array) -> Array:
    return -np.sum([k * np.sin((k + 1) * x + k) for k in range(1, 6)], axis=0)


def muller_brown(x: Array, y: Array) -> Array:
    terms = [
        amplitude * np.exp(a * (x - x0) ** 2 + b * (x - x0) * (y - y0) + c * (y - y0) ** 2)
        for amplitude, a, b, c, x0, y0 in _MULLER_BROWN_TERMS
    ]
    return np.sum(terms, axis=0)


def bird(x: Array, y: Array) -> Array:
    sin, cos = np.sin(x), np.cos(y)
    return sin * np.exp((1 - cos) ** 2) + cos * np.exp((1 - sin) ** 2) + (x - y) ** 2


def alpine_2(*x: Array) -> Array:
    return -np.prod(np.sqrt(x) * np.sin(x), axis=0)


def shekel_7(*x: Array) -> Array:
    squares = (np.transpose(x)[:, None] - _SHEKEL_CENTRES) ** 2
    return -(1 / (squares.sum(axis=2) + _SHEKEL_OFFSETS)).sum(axis=1)


def styblinski_tang(*x: Array) -> Array:
    return np.sum([v**4 - 16 * v**2 + 5 * v for v in x], axis=0) / 2


def michalewicz(*x: Array) -> Array:
    return -np.sum([np.sin(v) * np.sin(i * v**2 / np.pi) ** 20 for i, v in enumerate(x, 1)], axis=0)


def hartmann(rates: Array, centres: Array, *x: Array) -> Array:
    squares = (np.transpose(x)[:, None] - centres) ** 2
    return -np.exp(-(rates * squares).sum(axis=2)) @ _HARTMANN_DEPTHS


hartmann_6 = partial(hartmann, _HARTMANN_6_RATES, _HARTMANN_6_CENTRES)

_DEFINITIONS = {
    "sine-pair": FixedProblem("Sine pair", sine_pair, [(2.7, 7.5)], -1.89959934915, "three basins"),
    "shubert": FixedProblem(
        "Shubert", shubert, [(-10, 10)], -12.0312494422, "many basins, periodic"
    ),
    "muller-brown": FixedProblem(
        "Müller-Brown",
        muller_brown,
        [(-1.5, 1.2), (-0.5, 2)],
        -146.69951721,
        "three basins, steep walls",
    ),
    "bird": FixedProblem(
        "Bird", bird, [(-2 * np.pi, 2 * np.pi)] * 2, -106.764536749, "two global minima"
    ),
    "alpine-2": FixedProblem("Alpine 2", alpine_2, [(0, 10)] * 3, -22.1438012665, "many basins"),
    "shekel-7": FixedProblem(
        "Shekel 7", shekel_7, [(0, 10)] * 4, -10.4029405668, "seven narrow basins"
    ),
    "styblinski-tang": FixedProblem(
        "Styblinski-Tang", styblinski_tang, [(-5, 5)] * 4, -156.664662815, "16 basins, separable"
    ),
    "michalewicz": FixedProblem(
        "Michalewicz", michalewicz, [(0, np.pi)] * 5, -4.68765817909, "narrow valleys, separable"
    ),
    "hartmann-6": FixedProblem(
        "Hartmann 6", hartmann_6, [(0, 1)] * 6, -3.32236801142, "two basins"
    ),
}
PROBLEMS, FIXED_DIM, SUITES = create_registry("basins", _DEFINITIONS)
