"""Give a copy of a process random numbers of its own."""

import gc
import random
from collections.abc import Sequence

import numpy as np


def reseed_generators(entropy: Sequence[int]) -> None:
    """Reseed every NumPy and standard-library generator of this process, the global ones too.

    Each new state depends on the old one, so that different generators stay different.
    """
    for item in gc.get_objects():
        # `isinstance` would ask proxies and lazy modules for their `__class__`.
        if issubclass(kind := type(item), np.random.BitGenerator) and kind.__module__.startswith(
            "numpy."
        ):
            item.state = kind([int(item.random_raw()), *entropy]).state
        elif kind is random.Random:
            item.seed(repr([item.getrandbits(64), *entropy]))
    np.random.seed(np.random.randint(2**31))  # noqa: NPY002  (drops a cached normal variate)
