"""Validation of scalar arguments, and the limits on them."""

import math
from numbers import Real
from typing import Any

import numpy as np

MAX_BUDGET = 100_000
MAX_CONSTRAINTS = 1000
MAX_WORKERS = 256


def validate_integer(name: str, value: Any, low: int, high: float = math.inf) -> int:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and low <= value <= high and value % 1 == 0):
        limits = f"from {low} to the limit of {high}" if high < math.inf else f"of at least {low}"
        raise ValueError(f"{name} must be an integer {limits}, not {value!r}")
    return int(value)


def validate_limit(name: str, value: Any, low: int) -> float:
    """Return an integer of at least `low`, or infinity for None."""
    return math.inf if value is None else validate_integer(name, value, low)


def validate_float(name: str, value: Any, above: float = -math.inf) -> float | None:
    """Return a float greater than `above`, or None for None."""
    if value is not None and not (isinstance(value, Real) and float(value) > above):
        expected = "a number" if above == -math.inf else f"a number above {above}"
        raise ValueError(f"{name} must be {expected}, not {value!r}")
    return None if value is None else float(value)


def validate_flag(name: str, value: Any) -> bool:
    """Reject text, since `"false"` is truthy."""
    if not (value is None or (isinstance(value, int | np.integer | np.bool_) and value in (0, 1))):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def validate_callable(name: str, value: Any) -> None:
    if not callable(value):
        raise TypeError(f"{name} must be callable, not {value!r}")
