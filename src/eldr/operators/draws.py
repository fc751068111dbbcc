"""Random numbers in bulk. A search on a surrogate draws millions of step lengths a second."""

import math

import numpy as np

from eldr.numerics.arrays import Array
from eldr.numerics.jit import jit


def draw_uint16(rng: np.random.Generator, *shape: int) -> Array:
    """Return uniform 16-bit integers of the given `shape`; k represents (k + 0.5) / 65536."""
    words = np.empty((math.prod(shape) + 3) // 4, np.uint64)
    words[0] = rng.bit_generator.random_raw()
    _fill_split_mix(words)
    return np.ndarray(shape, np.uint16, words)


@jit
def _fill_split_mix(words: Array) -> None:
    """SplitMix64 (Steele, Lea and Flood, 2014), seeded by `words[0]`; faster than NumPy's."""
    state = words[0]
    for i in range(len(words)):
        state += np.uint64(0x9E3779B97F4A7C15)
        z = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        words[i] = z ^ (z >> np.uint64(31))
