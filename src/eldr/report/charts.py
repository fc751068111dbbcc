"""The report's charts, as inline SVG."""

import math
from collections.abc import Callable, Iterable, Sequence
from xml.etree.ElementTree import Element

import numpy as np

from eldr.numerics.arrays import Array
from eldr.report.markup import create_element
from eldr.report.model import Prediction

_LEFT, _RIGHT, _TOP, _BOTTOM = 68, 26, 12, 40
_MAX_MARKER_COUNT = 3000
type Ticks = Sequence[tuple[float, str]]


class Chart:
    """Axes on which x runs from 0 to 1, and y over `y_range`. Values beyond it are clipped."""

    def __init__(
        self, size: tuple[int, int], y_range: tuple[float, float], label: str, is_log: bool = False
    ) -> None:
        self._width, self._height = size
        self._scale: Callable[[Array], Array] = np.log10 if is_log else np.asarray
        low, high = self._scale(np.array(y_range))
        margin = 0.04 * (high - low) or 0.1 * abs(high) or 1.0
        self._low, self._high = low - margin, high + margin
        self.svg = create_element(
            "svg", viewBox=f"0 0 {size[0]} {size[1]}", role="img", aria_label=label
        )
        ticks = _choose_ticks(self._low, self._high, is_log)
        values = 10**ticks if is_log else ticks
        for y, text in zip(self._to_y(values), _format_ticks(values), strict=True):
            self._add("path", d=f"M{_LEFT} {y:.1f}H{self._width - _RIGHT}", class_="grid")
            self._add("text", text, x=_LEFT - 6, y=f"{y + 4:.1f}", text_anchor="end")

    def add_x_axis(self, ticks: Ticks, title: str) -> None:
        base = self._height - _BOTTOM
        self._add("path", d=f"M{_LEFT} {base}H{self._width - _RIGHT}", class_="axis")
        for position, text in ticks:
            x = f"{self._to_x(np.array(position)):.1f}"
            self._add("text", text, x=x, y=base + 16, text_anchor="middle")
        centre = (_LEFT + self._width - _RIGHT) // 2
        self._add("text", title, x=centre, y=base + 34, text_anchor="middle", class_="title")

    def add_line(self, x: Array, y: Array, style: str) -> None:
        self._add("path", d="M" + "L".join(self._format_points(x, y)), class_=style)

    def add_markers(self, x: Array, y: Array, style: str) -> None:
        step = math.ceil(len(x) / _MAX_MARKER_COUNT) or 1
        points = self._format_points(x[::step], y[::step])
        self._add("path", d="".join(f"M{point}h0" for point in points), class_=f"marker {style}")

    def add_rug(self, x: Array, style: str) -> None:
        base = self._height - _BOTTOM
        positions = np.unique(self._to_x(x).round(1))
        self._add("path", d="".join(f"M{p} {base}v-6" for p in positions), class_=style)

    def _add(self, tag: str, *children: str, **attributes: object) -> None:
        self.svg.append(create_element(tag, *children, **attributes))

    def _to_x(self, x: Array) -> Array:
        return _LEFT + x * (self._width - _LEFT - _RIGHT)

    def _to_y(self, y: Array) -> Array:
        fraction = np.clip((self._scale(y) - self._low) / (self._high - self._low), 0, 1)
        return _TOP + (1 - fraction) * (self._height - _TOP - _BOTTOM)

    def _format_points(self, x: Array, y: Array) -> Iterable[str]:
        return (f"{a:.1f} {b:.1f}" for a, b in zip(self._to_x(x), self._to_y(y), strict=True))


def draw_convergence(y: Array, is_feasible: Array, best_so_far: Array, label: str) -> Element:
    """Draw every value, the failures and the best feasible value so far."""
    finite = y[np.isfinite(y)]
    is_log = 0 < 100 * finite.min() < finite.max()
    low, high = finite.min(), finite.max()
    if not is_log and is_feasible.any():  # outliers must not flatten the curve
        first, third = np.quantile(finite, [0.1, 0.9])
        low = min(max(low, first - 3 * (third - first)), np.nanmin(best_so_far))
        high = max(min(high, third + 3 * (third - first)), np.nanmax(best_so_far))
    chart = Chart((860, 280), (low, high), f"{label} against the evaluation", is_log)
    x = np.arange(1, len(y) + 1) / len(y)
    counts = (count for count in _choose_ticks(0, len(y), False) if count.is_integer())
    chart.add_x_axis([(count / len(y), f"{count:.0f}") for count in counts], "evaluation")
    infeasible = np.isfinite(y) & ~is_feasible
    chart.add_markers(x[infeasible], y[infeasible], "infeasible")
    chart.add_markers(x[is_feasible], y[is_feasible], "feasible")
    chart.add_rug(x[np.isnan(y)], "failed")
    if is_feasible.any():
        rows = np.flatnonzero(
            np.isfinite(best_so_far) & (np.diff(best_so_far, prepend=np.nan) != 0)
        )
        chart.add_line(np.repeat([*x[rows], 1], 2)[1:-1], np.repeat(best_so_far[rows], 2), "best")
    return chart.svg


def draw_slice(
    name: str,
    x: Array,
    prediction: Prediction,
    ticks: Ticks,
    evaluated: Array,
    best: tuple[float, float],
    is_categorical: bool,
) -> Element:
    """Draw a prediction and its interval along one variable, with the answer and a rug of data."""
    median, low, high = prediction
    reach = np.ptp([*median, best[1]]) + np.median(high - low)
    y_range = max(low.min(), median.min() - reach), min(high.max(), median.max() + reach)
    chart = Chart(
        (286, 190), (min(y_range[0], best[1]), max(y_range[1], best[1])), f"slice along {name}"
    )
    chart.add_x_axis(ticks, name)
    if is_categorical:
        for position, interval in zip(x, np.column_stack([low, high]), strict=True):
            chart.add_line(np.full(2, position), interval, "interval")
        chart.add_markers(x, median, "feasible")
    else:
        chart.add_line(np.append(x, x[::-1]), np.append(low, high[::-1]), "band")
        chart.add_line(x, median, "model")
    chart.add_rug(evaluated, "rug")
    chart.add_markers(np.array(best[:1]), np.array(best[1:]), "answer")
    return chart.svg


def _choose_ticks(low: float, high: float, is_log: bool) -> Array:
    """Return at most about six multiples of 1, 2 or 5 times a power of ten."""
    rough = max((high - low) / 5.5, is_log)
    step = next(s for f in (1, 2, 5, 10) if (s := f * 10 ** math.floor(math.log10(rough))) >= rough)
    return np.arange(math.ceil(low / step), math.floor(high / step) + 1, dtype=float) * step


def _format_ticks(values: Array) -> list[str]:
    """Use the fewest digits that tell the ticks apart."""
    labels = ([f"{value:.{digits}g}" for value in values] for digits in range(4, 18))
    return next((texts for texts in labels if len(set(texts)) == len(texts)), [""] * len(values))
