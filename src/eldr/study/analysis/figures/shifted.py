"""Final errors with the optimum at the centre, beside those with it shifted."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from eldr.study.analysis.figures import layout
from eldr.study.analysis.figures.convergence import set_case_title
from eldr.study.analysis.figures.scales import ErrorScale
from eldr.study.analysis.figures.style import get_line_styles, literal
from eldr.study.analysis.plan import list_shifted_pairs
from eldr.study.analysis.speedup import ERROR_FLOOR
from eldr.study.analysis.summaries import Results
from eldr.study.analysis.trajectories import compute_quartiles
from eldr.study.config import Case


def _draw_pair(axes: Axes, results: Results, centred: Case, shifted: Case) -> None:
    quartiles = {
        (label, case): compute_quartiles(results.errors(label, case))
        for label in results.select_complete_labels([centred, shifted])
        for case in (centred, shifted)
    }
    are_errors = results.get_optimum(centred) is not None
    scale = ErrorScale(np.array(list(quartiles.values())), are_errors, ERROR_FLOOR, "$≤10^{-8}$")
    styles = get_line_styles(results)
    for (label, case), values in quartiles.items():
        q1, median, q3 = scale.transform(values)
        color = styles[label].color
        y = results.labels.index(label) + (-0.17 if case == centred else 0.17)
        axes.plot([q1, q3], [y, y], color=color)
        axes.plot(median, y, "o", color=color, mfc="white" if case == centred else color, ms=4)
    for row in range(1, len(results.labels), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="0.95", linewidth=0, zorder=0)
    scale.apply(axes, "x")
    set_case_title(axes, results, centred, show_dim=True)
    axes.set_yticks(range(len(results.labels)), map(literal, results.titles.values()))
    axes.set_ylim(len(results.labels) - 0.5, -0.5)
    is_first_column = axes.get_subplotspec().is_first_col()  # type: ignore[union-attr]
    axes.tick_params(axis="y", length=0, labelleft=is_first_column)


def draw_shifted_errors(results: Results) -> Figure:
    """Draw a row of panels for each problem, and a column for each dimension."""
    pairs = list_shifted_pairs(results.study)
    problems = list(dict.fromkeys(centred.problem for centred, _ in pairs))
    dims = sorted({centred.dim for centred, _ in pairs})
    figure = layout.create_figure(len(problems) * (0.5 + 0.17 * len(results.labels)) + 0.5)
    grid = figure.add_gridspec(len(problems), len(dims))
    for centred, shifted in pairs:
        cell = grid[problems.index(centred.problem), dims.index(centred.dim)]
        _draw_pair(figure.add_subplot(cell), results, centred, shifted)
    handles = [Line2D([], [], color="black", marker="o", mfc=face) for face in ("white", "black")]
    layout.add_legend(figure, handles, ["Optimum as in the paper (centred)", "Optimum shifted"])
    layout.set_x_label(
        figure,
        f"Final error (median and Q1 to Q3 of {results.study.runs} runs)",
        layout.describe_run_counts(results, [case for pair in pairs for case in pair]),
    )
    return figure
