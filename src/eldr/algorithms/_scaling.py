"""Rescaling of the values and the variables, for methods that have absolute tolerances."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from eldr.numerics.arrays import Array
from eldr.protocols import Evaluate

type Run = Callable[[Any, Array, np.random.Generator, Any], None]

# The magnitudes for which the authors chose their tolerances, and those that replace all others.
_ORDINARY_SPREAD_EXPONENTS, _SPREAD_EXPONENT = range(-10, 41), 10
_MIN_WIDTH, _MAX_WIDTH, _MAX_BOUND_OVER_WIDTH, _BOX = 2**-4, 2**14, 2**7, (-5.0, 5.0)
_MAX_VALUE = 1e100  # its square is finite


def compute_spread_exponent(values: Array) -> int:
    """Return about log2 of the typical difference between `values`; an outlier has no effect."""
    deviations = np.abs(values - np.sort(values)[len(values) // 2])
    deviations = np.sort(deviations[deviations > 0])
    spread = deviations[(len(deviations) - 1) // 2] if len(deviations) else abs(values[0])
    return int(np.frexp(spread)[1])


def rescale_extremes(*, values: bool) -> Callable[[Run], Run]:
    """Decorate a `run` that begins with its initial design, so that it sees ordinary magnitudes.

    A very narrow, wide or distant box is mapped to [-5, 5]^d. With `values`, a very small or large
    objective is multiplied by a power of two, and clipped to 1e100 in magnitude. Any other problem
    is passed on unchanged.
    """

    def decorate(run: Run) -> Run:
        @functools.wraps(run)
        def run_rescaled(evaluate: Evaluate, bounds: Array, *arguments: Any) -> None:
            rescaled = _RescaledEvaluate(evaluate, bounds, values)
            run(rescaled, rescaled.bounds, *arguments)

        return run_rescaled

    return decorate


class _RescaledEvaluate:
    def __init__(self, evaluate: Evaluate, bounds: Array, scales_values: bool) -> None:
        self._evaluate, self._scales_values = evaluate, scales_values
        self._low, self._width = bounds[:, 0], np.ptp(bounds, axis=1)
        min_width = np.maximum(_MIN_WIDTH, np.abs(bounds).max(axis=1) / _MAX_BOUND_OVER_WIDTH)
        self._is_mapped = bool(((self._width < min_width) | (self._width > _MAX_WIDTH)).any())
        self.bounds = np.tile(_BOX, (len(bounds), 1)) if self._is_mapped else bounds
        self._X = np.empty((0, len(bounds)))
        self._shift: int | None = None

    @property
    def budget(self) -> int:
        return self._evaluate.budget

    @property
    def X(self) -> Array:
        return self._X if self._is_mapped else self._evaluate.X

    @property
    def y(self) -> Array:
        return self._scale_values(self._evaluate.y)

    def __call__(self, x: Array) -> Any:
        if self._is_mapped:
            self._X = np.vstack([self._X, x])
            x = self._low + (x - _BOX[0]) / (_BOX[1] - _BOX[0]) * self._width
        values = self._evaluate(x)
        if self._shift is None:
            exponent = compute_spread_exponent(values) if self._scales_values else 0
            self._shift = (
                0 if exponent in _ORDINARY_SPREAD_EXPONENTS else _SPREAD_EXPONENT - exponent
            )
        return self._scale_values(values)

    def _scale_values(self, values: Any) -> Any:
        if not self._scales_values:
            return values
        with np.errstate(over="ignore"):
            return np.ldexp(values, self._shift or 0).clip(-_MAX_VALUE, _MAX_VALUE)
