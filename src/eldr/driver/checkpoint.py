"""The key that ties a saved `Archive.checkpoint` to its rows, its options and its code."""

import hashlib
from pathlib import Path

import numpy as np

from eldr.algorithms import Algorithm
from eldr.numerics.arrays import Array
from eldr.protocols import Archive

_KEY, _ROW_COUNT = "eldr key", "eldr row count"
_PACKAGE_DIRECTORY = Path(__file__).parents[1]
_NUMERICAL_PACKAGES = ("algorithms", "numerics", "operators", "surrogates")


def pack_checkpoint(archive: Archive, algorithm: Algorithm, seed: int) -> dict[str, Array]:
    """Return `archive.checkpoint` with the entries by which `unpack_checkpoint` validates it."""
    row_count = len(archive.y)
    key = _compute_key(archive, row_count, algorithm, seed)
    return archive.checkpoint | {_KEY: key, _ROW_COUNT: np.array(row_count)}


def unpack_checkpoint(
    stored: dict[str, Array], archive: Archive, algorithm: Algorithm, seed: int
) -> dict[str, Array]:
    """Return the algorithm's arrays if `archive` extends the one they came from, otherwise none."""
    arrays = dict(stored)
    key, row_count = arrays.pop(_KEY), int(arrays.pop(_ROW_COUNT))
    is_valid = np.array_equal(key, _compute_key(archive, row_count, algorithm, seed))
    return arrays if is_valid else {}


def _compute_key(archive: Archive, row_count: int, algorithm: Algorithm, seed: int) -> Array:
    values = archive.y[:row_count]
    if archive.ranks_only:
        values = np.unique(values, return_inverse=True)[1]
    paths = [p for name in _NUMERICAL_PACKAGES for p in (_PACKAGE_DIRECTORY / name).rglob("*.py")]
    paths += [Path(m.__file__) for m in algorithm.modules if getattr(m, "__file__", None)]  # type: ignore[arg-type]
    options = algorithm.settings, seed, archive.ranks_only, archive.noisy, archive.kinds
    digest = hashlib.blake2b(repr([options, archive.notes[:row_count], np.__version__]).encode())
    for array in (archive.X[:row_count], values, archive.constraints[:row_count]):
        digest.update(array.tobytes())
    for path in sorted(paths):
        digest.update(path.read_bytes())
    return np.frombuffer(digest.digest(), dtype=np.uint8)
