"""Box plots of the final errors."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from eldr.numerics.arrays import Array
from eldr.study.analysis.figures import layout
from eldr.study.analysis.figures.convergence import set_case_title
from eldr.study.analysis.figures.scales import ErrorScale
from eldr.study.analysis.figures.style import LineStyle, get_line_styles
from eldr.study.analysis.summaries import Results
from eldr.study.config import Case

_MAX_BOXES_PER_ROW = 56


def _draw_box(axes: Axes, position: int, quantiles: Array, style: LineStyle) -> None:
    low, q1, median, q3, high = quantiles
    left, right, color = position - 0.36, position + 0.36, style.color
    axes.fill(
        [left, right, right, left],
        [q1, q1, q3, q3],
        facecolor=to_rgba(color, 0.25),
        edgecolor=color,
        linewidth=0.7,
    )
    # One line with gaps holds both whiskers and the median.
    x = [position, position, np.nan, position, position, np.nan, left, right]
    axes.plot(x, [low, q1, np.nan, q3, high, np.nan, median, median], color=color, linewidth=0.8)
    axes.plot(position, median, marker=style.marker, color=color)


def _draw_case(axes: Axes, results: Results, case: Case) -> list[str]:
    labels, styles = results.select_complete_labels([case]), get_line_styles(results)
    optimum = results.get_optimum(case)
    quantiles, infeasible_counts = {}, {}
    for position, label in enumerate(labels):
        errors = results.samples[label, case] - (optimum or 0)
        if len(feasible := errors[np.isfinite(errors)]):
            quantiles[position] = np.quantile(feasible, [0, 0.25, 0.5, 0.75, 1])
        if len(feasible) < len(errors):
            infeasible_counts[position] = len(errors) - len(feasible)
    scale = ErrorScale(list(quantiles.values()), are_errors=optimum is not None)
    for position, values in quantiles.items():
        _draw_box(axes, position, scale.transform(values), styles[labels[position]])
    scale.apply(axes, "y")
    axes.set_xticks(list(infeasible_counts), list(map(str, infeasible_counts.values())))
    for text, position in zip(axes.get_xticklabels(), infeasible_counts, strict=True):
        text.set(color=styles[labels[position]].color, weight="bold")
    axes.set_xlim(-0.7, len(labels) - 0.3)
    axes.tick_params(axis="x", length=0)
    axes.grid(axis="y")
    set_case_title(axes, results, case, show_dim=True)
    return labels


def draw_boxplots(results: Results, cases: Sequence[Case] = ()) -> Figure:
    """Draw a panel for each of `cases`; by default, for each case of the study."""
    cases = cases or results.study.cases
    box_count = max(len(results.select_complete_labels([case])) for case in cases)
    max_columns = min(3 if len(cases) < 10 else 4, _MAX_BOXES_PER_ROW // max(box_count, 1))
    figure, panels = layout.create_panels(len(cases), max_columns)
    labels = [
        label
        for axes, case in zip(panels, cases, strict=True)
        for label in _draw_case(axes, results, case)
    ]
    layout.add_algorithm_legend(figure, results, labels)
    has_infeasible_runs = any(len(axes.get_xticks()) for axes in panels)
    layout.set_x_label(
        figure,
        "Box: Q1, median and Q3. Whiskers: the best and the worst run.",
        "A number counts the runs without a feasible point, which the box omits."
        * has_infeasible_runs,
        layout.describe_run_counts(results, cases),
    )
    figure.supylabel("Final error")
    return figure
