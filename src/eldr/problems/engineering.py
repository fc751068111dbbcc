"""Three problems from applications. They have no instances, and tables show their raw values."""

from functools import partial

import numpy as np

from eldr.numerics.arrays import Array
from eldr.problems._problem import Problem, create_cube, require_min_dim

_WAVELENGTH = 600.0  # nm
_HIGH_INDEX, _LOW_INDEX, _SUBSTRATE_INDEX = 1.8, 1.4, 1.8


def _compute_transmittance(thicknesses: Array) -> Array:
    """Return 1 - reflectance, by the transfer-matrix method from the substrate upwards."""
    electric = np.ones(len(thicknesses), dtype=complex)
    magnetic = _SUBSTRATE_INDEX * electric
    for layer in reversed(range(thicknesses.shape[1])):
        index = _LOW_INDEX if layer % 2 else _HIGH_INDEX
        phase = 2 * np.pi * index * thicknesses[:, layer] / _WAVELENGTH
        cos, sin = np.cos(phase), 1j * np.sin(phase)
        electric, magnetic = (
            cos * electric + sin * magnetic / index,
            sin * electric * index + cos * magnetic,
        )
    return 4 * _SUBSTRATE_INDEX / np.abs(electric + magnetic) ** 2


def _create_mirror(dim: int, instance: int) -> Problem:
    if dim % 2:
        raise ValueError(f"mirror needs an even number of layers, not {dim}")
    return Problem(
        _compute_transmittance,
        create_cube(40, 220, dim),
        None,
        "Bragg mirror",
        "multimodal, periodic",
    )


def _compute_cluster_energy(X: Array) -> Array:
    atoms = X.reshape(len(X), -1, 3)
    first, second = np.triu_indices(atoms.shape[1], 1)
    squares = ((atoms[:, first] - atoms[:, second]) ** 2).sum(axis=2)
    # At the centre of the box all atoms coincide, and the energy must be finite there.
    inverse_sixth = np.maximum(squares, 1e-4) ** -3
    return (inverse_sixth * (inverse_sixth - 2)).sum(axis=1)


def _create_lennard_jones(dim: int, instance: int) -> Problem:
    if dim % 3 or dim < 6:
        raise ValueError(f"lennard-jones needs 6, 9, 12, ... variables, three an atom, not {dim}")
    title = "Lennard-Jones cluster"
    return Problem(
        _compute_cluster_energy, create_cube(-2, 2, dim), None, title, "multimodal, steep walls"
    )


def _compute_largest_sidelobe(dim: int, X: Array) -> Array:
    # Lobe k = 1..2d-1 sums cos S(|k - j|, j) over j > k / 2: k is 2i - 1 and 2i in the sources.
    k, j = np.arange(1, 2 * dim)[:, None], np.arange(1, dim + 1)
    sums = np.pad(X.cumsum(axis=1), ((0, 0), (1, 0)))
    phases = sums[:, None, j] - sums[:, np.minimum(np.abs(k - j), dim)]
    lobes = (np.cos(phases) * (2 * j > k)).sum(axis=2) + 0.5 * (k[:, 0] % 2 == 0)
    return np.abs(lobes).max(axis=1)


def _create_radar(dim: int, instance: int) -> Problem:
    require_min_dim("radar", dim, 2)
    function, box = partial(_compute_largest_sidelobe, dim), create_cube(0, 2 * np.pi, dim)
    return Problem(function, box, None, "Radar polyphase code", "multimodal, not smooth")


PROBLEMS = {
    "mirror": _create_mirror,
    "lennard-jones": _create_lennard_jones,
    "radar": _create_radar,
}
