"""Problems with categorical, ordinal, integer and stepped variables."""

import numpy as np

from eldr.numerics.arrays import Array
from eldr.problems._fixed import FixedProblem, create_registry
from eldr.problems._functions import rosenbrock
from eldr.problems.basins import hartmann_6
from eldr.space import Categorical, Integer, Ordinal, Real

_MOMENTS_OF_INERTIA = np.array(
    [0.083, 0.139, 0.380, 0.080, 0.133, 0.363, 0.086, 0.136, 0.360, 0.092, 0.138, 0.369]
)
_HARTMANN_X5 = np.array([0.350, 0.257, 0.477, 0.312, 0.657])
_HARTMANN_X6 = np.array([0.150, 0.657, 0.512, 0.741])
_STEEL_AREAS = (6, 6.16, 6.32, 6.6, 7, 7.11, 7.2, 7.8, 7.9, 8, 8.4)


def _create_categorical(level_count: int) -> Categorical:
    return Categorical(list("ABCDEFGHIJKL"[:level_count]))


def ten_curves(x: Array, curve: Array) -> Array:
    cos, pi = np.cos, np.pi
    curves = [
        cos(3.6 * pi * (x - 2)) + x - 1,
        2 * cos(1.1 * pi * np.exp(x)) - x / 2 + 2,
        cos(2 * pi * x) + x / 2,
        x * (cos(3.4 * pi * (x - 1)) - (x - 1) / 2),
        -(x**2) / 2,
        2 * cos(pi / 4 * np.exp(-(x**4))) ** 2 - x / 2 + 1,
        x * cos(3.4 * pi * x) - x / 2 + 1,
        x * (-cos(3.5 * pi * x) - x / 2) + 2,
        1 - x**5 / 2,
        -(cos(2.5 * pi * x) ** 2) * np.sqrt(x) - np.log(x + 0.5) / 2 - 1.3,
    ]
    return np.choose(curve.astype(int), curves)


def beam_bending(length: Array, area: Array, profile: Array) -> Array:
    moment = _MOMENTS_OF_INERTIA[profile.astype(int)]
    return length**3 / (3 * area**2 * moment) + 60 * length * area


def concrete_beam(steel_area: Array, depth: Array, width: Array) -> Array:
    return 29.4 * steel_area + 0.6 * depth * width


def _list_concrete_beam_constraints(steel_area: Array, depth: Array, width: Array) -> list[Array]:
    return [depth / (4 * width) - 1, 1 + (7.375 * steel_area / width - depth) * steel_area / 180]


def gear_train(a: Array, b: Array, c: Array, d: Array) -> Array:
    return (1 / 6.931 - a * b / (c * d)) ** 2


def pressure_vessel(shell: Array, head: Array, radius: Array, length: Array) -> Array:
    material = 0.6224 * shell * radius * length + 1.7781 * head * radius**2
    return material + shell**2 * (3.1661 * length + 19.84 * radius)


def _list_vessel_constraints(
    shell: Array, head: Array, radius: Array, length: Array
) -> list[Array]:
    volume = np.pi * radius**2 * (length + 4 / 3 * radius)
    return [0.0193 * radius - shell, 0.00954 * radius - head, 1 - volume / 1_296_000]


def func_3c(x: Array, y: Array, *choices: Array) -> Array:
    valley = rosenbrock(np.column_stack([x, y])) / 300
    camel = ((4 - 2.1 * x**2 + x**4 / 3) * x**2 + x * y + 4 * (y**2 - 1) * y**2) / 10
    beale = sum((c - x + x * y**k) ** 2 for k, c in enumerate((1.5, 2.25, 2.625), 1)) / 50
    first, second, third = np.array(choices, dtype=int)
    return (
        np.choose(first, [valley, camel, beale])
        + np.choose(second, [valley, camel, beale, beale, beale])
        + np.choose(third, [5 * camel, 2 * valley, 2 * beale, 3 * beale])
    )


def mixed_hartmann(*x: Array) -> Array:
    return hartmann_6(*x[:4], _HARTMANN_X5[x[4].astype(int)], _HARTMANN_X6[x[5].astype(int)])


def mixed_rosenbrock(*x: Array) -> Array:
    return rosenbrock(np.transpose(x))


def _name_variables(*variables: object) -> dict[str, object]:
    return {f"x{number}": variable for number, variable in enumerate(variables, 1)}


_THICKNESS = Real(0.0625, 6.1875, step=0.0625)
PROBLEMS, FIXED_DIM, SUITES = create_registry(
    "mixed",
    {
        "ten-curves": FixedProblem(
            "Ten curves",
            ten_curves,
            {"x": (0, 1), "curve": _create_categorical(10)},
            -2.32960568489,
            "1 categorical",
        ),
        "beam-bending": FixedProblem(
            "Beam bending",
            beam_bending,
            {"length": (10, 20), "area": (1, 2), "profile": _create_categorical(12)},
            1286.96619915,
            "1 categorical",
        ),
        "concrete-beam": FixedProblem(
            "Concrete beam",
            concrete_beam,
            {"steel_area": Ordinal(_STEEL_AREAS), "depth": Integer(28, 40), "width": (5, 10)},
            359.208,
            "1 ordinal, 1 integer, 2 constraints",
            _list_concrete_beam_constraints,
        ),
        "gear-train": FixedProblem(
            "Gear train",
            gear_train,
            _name_variables(*[Integer(12, 60)] * 4),
            2.70085714889e-12,
            "4 integers",
        ),
        "pressure-vessel": FixedProblem(
            "Pressure vessel",
            pressure_vessel,
            {"shell": _THICKNESS, "head": _THICKNESS, "radius": (10, 200), "length": (10, 200)},
            6059.71433505,
            "2 stepped, 3 constraints",
            _list_vessel_constraints,
        ),
        "func-3c": FixedProblem(
            "Func-3C",
            func_3c,
            _name_variables((-2, 2), (-2, 2), *map(_create_categorical, (3, 5, 4))),
            -0.722139917443,
            "3 categorical",
        ),
        "mixed-hartmann": FixedProblem(
            "Mixed Hartmann",
            mixed_hartmann,
            _name_variables(*[(0, 1)] * 4, *map(_create_categorical, (5, 4))),
            -3.32235983557,
            "2 categorical",
        ),
        "mixed-rosenbrock": FixedProblem(
            "Mixed Rosenbrock",
            mixed_rosenbrock,
            _name_variables(*[Ordinal([-5, 0, 5, 10])] * 6, *[(-5, 10)] * 4),
            8.96989698971,
            "6 ordinal",
        ),
    },
)
