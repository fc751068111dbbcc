"""pycma, and the options under which it is silent, bounded and repeatable."""

import warnings
from typing import Any

import numpy as np

from eldr.plugins import import_optional

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "Could not import matplotlib")
    cma = import_optional("cma", extra="cma")


def create_options(dim: int, rng: np.random.Generator) -> dict[str, Any]:
    """Return the options for a search of the unit cube in `dim` variables."""
    return {
        "bounds": [0, 1],
        "seed": int(rng.integers(1, 2**31)),  # pycma takes 0 to mean the clock
        # With one variable, pycma raises when it enforces its default limit on the step size.
        "maxstd": np.inf if dim == 1 else None,
        "verbose": -9,
        "verb_log": 0,
        "signals_filename": "",
        # These two are absolute, and would stop it at once on an objective of tiny values.
        "tolfun": 0,
        "tolfunhist": 0,
    }
