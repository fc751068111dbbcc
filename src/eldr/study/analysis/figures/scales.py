"""Logarithmic axes, and a separate position on them for errors of zero."""

import math
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter, NullLocator
from numpy.typing import ArrayLike

from eldr.numerics.arrays import Array

_ZERO_GAP_FRACTION = 0.18


def _get_ticks(low: float, high: float) -> tuple[list[float], list[str]]:
    """Return ticks within the range and their labels: powers of ten, or else plain numbers."""
    if high / low >= 100:
        exponents = MaxNLocator(6, integer=True, steps=[1, 2, 3, 4, 5, 10])
        powers = exponents.tick_values(math.log10(low), math.log10(high))
        ticks = {10.0**power: f"$\\mathdefault{{10^{{{power + 0:g}}}}}$" for power in powers}
    else:
        locator = LogLocator(subs=(1, 2, 5)) if high / low > 5 else MaxNLocator(4)
        ticks = {tick: f"{tick:g}" for tick in locator.tick_values(low, high)}
    ticks = {tick: label for tick, label in ticks.items() if low <= tick <= high}
    return list(ticks), list(ticks.values())


class ErrorScale:
    """The scale of one panel's errors, or of its raw values.

    It is logarithmic, unless raw values are not all positive. Errors at or below `floor` are drawn
    beyond a dotted line, at a tick labelled `floor_label`.
    """

    def __init__(
        self, values: ArrayLike, are_errors: bool, floor: float = 0.0, floor_label: str = "0"
    ) -> None:
        finite = np.asarray(values, dtype=float)[np.isfinite(values)]
        positive = finite[finite > (floor if are_errors else 0)]
        self._floor, self._floor_label = floor, floor_label
        self._is_empty = len(finite) == 0
        self._has_positive = len(positive) > 0
        self._has_floor = are_errors and len(positive) < len(finite)
        self._is_logarithmic = self._has_floor or 0 < len(positive) == len(finite)
        low, high = (positive.min(), positive.max()) if self._has_positive else (1.0, 1.0)
        span = max(math.log(high) - math.log(low), 0.01 if high > low else 1.0)
        self._low, self._high = low * math.exp(-0.05 * span), high * math.exp(0.05 * span)
        self._gap = math.exp(_ZERO_GAP_FRACTION * span / 2)

    def transform(self, values: ArrayLike) -> Array:
        """Return the coordinates at which to draw `values`."""
        array = np.asarray(values, dtype=float)
        return np.where(self._has_floor & (array <= self._floor), self._low / self._gap, array)

    def apply(self, axes: Axes, which: Literal["x", "y"]) -> None:
        """Set the scale, the limits and the ticks of one axis."""
        axis = axes.xaxis if which == "x" else axes.yaxis
        if self._is_empty:
            axis.set_ticks([])
        if not self._is_logarithmic:
            return
        ticks, labels = _get_ticks(self._low, self._high) if self._has_positive else ([], [])
        low = self._low
        if self._has_floor:
            ticks, labels = [self._low / self._gap, *ticks], [self._floor_label, *labels]
            draw_line = axes.axvline if which == "x" else axes.axhline
            draw_line(self._low / self._gap**0.35, color="0.4", linestyle=":", linewidth=0.6)
            low = self._low / self._gap**1.6
        axes.set(**{f"{which}scale": "log", f"{which}lim": (low, self._high)})
        axis.set_ticks(ticks, labels)
        axis.set_minor_locator(NullLocator())


def set_plain_log_ticks(axis: Axis, low: float, high: float) -> None:
    """Label a logarithmic axis from `low` to `high` with plain numbers, such as 0.5, 1 and 2."""
    subdivisions = (
        (1,) if high / low > 100 else (1, 2, 5) if high / low > 4 else (1, 1.5, 2, 3, 5, 7)
    )
    base = 10 if high / low < 1e4 else 100  # the labels of adjacent decades would touch
    axis.set_major_locator(LogLocator(base, subs=subdivisions, numticks=12))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())
    axis.set_minor_locator(NullLocator())
