"""Smooth problems with a sparse Hessian: discretised shapes, and chained sums of squares."""

import math

import numpy as np

from eldr.numerics.arrays import Array
from eldr.problems._problem import Problem, create_cube, require_min_dim

_ELASTICA_LOAD = 2.0  # P L^2 / (E I)
_TORSION_ANGLE = 5.0


def _add_ends(X: Array, first: float, last: float) -> Array:
    return np.pad(X, ((0, 0), (1, 1)), constant_values=((0, 0), (first, last)))


def _compute_descent_time(X: Array) -> Array:
    """Return the time on straight segments from (0, 0) to (pi, 2), y downwards, with g = 1."""
    depths = _add_ends(X, 0, 2)
    speeds, lengths = np.sqrt(2 * depths), np.hypot(np.pi / (X.shape[1] + 1), np.diff(depths))
    return (2 * lengths / (speeds[:, 1:] + speeds[:, :-1])).sum(axis=1)


def _create_brachistochrone(dim: int, instance: int) -> Problem:
    box = create_cube(0.1, 3, dim)
    return Problem(_compute_descent_time, box, None, "Brachistochrone", "tridiagonal Hessian")


def _compute_surface_area(X: Array) -> Array:
    """Return the area of the frusta between two rings of radius cosh(1/2), a distance 1 apart."""
    radii = _add_ends(X, math.cosh(0.5), math.cosh(0.5))
    slant_heights = np.hypot(1 / (X.shape[1] + 1), np.diff(radii))
    return np.pi * ((radii[:, 1:] + radii[:, :-1]) * slant_heights).sum(axis=1)


def _create_catenoid(dim: int, instance: int) -> Problem:
    box = create_cube(0.7, 1.2, dim)
    return Problem(_compute_surface_area, box, None, "Catenoid", "tridiagonal Hessian")


def _compute_elastica_energy(angles: Array) -> Array:
    """Return the potential energy of a cantilever with a tip load, by the trapezoidal rule."""
    dim, sines = angles.shape[1], np.sin(angles)
    bending = dim * (np.diff(angles, prepend=0) ** 2).sum(axis=1) / 2
    return bending - _ELASTICA_LOAD * (sines.sum(axis=1) - sines[:, -1] / 2) / dim


def _create_elastica(dim: int, instance: int) -> Problem:
    box = create_cube(0, np.pi / 2, dim)
    return Problem(_compute_elastica_energy, box, None, "Elastica", "tridiagonal Hessian")


def _compute_torsion_energy(X: Array) -> Array:
    """Return the objective of CUTEst's TORSION1, on the interior nodes of a square grid."""
    side = math.isqrt(X.shape[1])
    grid = np.pad(X.reshape(-1, side, side), ((0, 0), (1, 1), (1, 1)))
    differences = [grid - np.roll(grid, shift, axis) for shift in (-1, 1) for axis in (1, 2)]
    squares = np.square(differences)[..., 1:-1, 1:-1].sum(axis=(0, 2, 3))
    return squares / 4 - _TORSION_ANGLE * X.sum(axis=1) / (side + 1) ** 2


def _create_torsion(dim: int, instance: int) -> Problem:
    side = math.isqrt(dim)
    if side * side != dim:
        raise ValueError(f"torsion needs a square number of variables, not {dim}")
    nodes = np.arange(1, side + 1)
    to_edge = np.minimum(nodes, nodes[::-1]) / (side + 1)
    limits = np.minimum.outer(to_edge, to_edge).ravel()
    return Problem(
        _compute_torsion_energy,
        np.column_stack([-limits, limits]),
        None,
        "Elastic-plastic torsion",
        "quadratic on a grid, active bounds",
    )


def broyden_tridiagonal(X: Array) -> Array:
    padded = _add_ends(X, 0, 0)
    return (((3 - 2 * X) * X - padded[:, :-2] - 2 * padded[:, 2:] + 1) ** 2).sum(axis=1)


def _create_broyden_tridiagonal(dim: int, instance: int) -> Problem:
    box = create_cube(-2, 0, dim)
    return Problem(broyden_tridiagonal, box, 0.0, "Broyden tridiagonal", "pentadiagonal Hessian")


def powell_singular(X: Array) -> Array:
    a, b, c, d = (X[:, index::4] for index in range(4))
    return ((a + 10 * b) ** 2 + 5 * (c - d) ** 2 + (b - 2 * c) ** 4 + 10 * (a - d) ** 4).sum(axis=1)


def _create_powell_singular(dim: int, instance: int) -> Problem:
    if dim % 4:
        raise ValueError(f"powell-singular needs a multiple of 4 variables, not {dim}")
    box = create_cube(-4, 5, dim)
    return Problem(powell_singular, box, 0.0, "Powell singular", "blocks of 4, singular optimum")


def dixon_price(X: Array) -> Array:
    return (X[:, 0] - 1) ** 2 + (2 * X[:, 1:] ** 2 - X[:, :-1]) ** 2 @ np.arange(2, X.shape[1] + 1)


def _create_dixon_price(dim: int, instance: int) -> Problem:
    require_min_dim("dixon-price", dim, 2)
    return Problem(dixon_price, create_cube(-10, 10, dim), 0.0, "Dixon-Price", "chained, quartic")


PROBLEMS = {
    "brachistochrone": _create_brachistochrone,
    "catenoid": _create_catenoid,
    "elastica": _create_elastica,
    "torsion": _create_torsion,
    "broyden-tridiagonal": _create_broyden_tridiagonal,
    "powell-singular": _create_powell_singular,
    "dixon-price": _create_dixon_price,
}
SUITES = {"sparse": list(PROBLEMS)}
