"""Each case's speed-up over each baseline."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from eldr.study.analysis.figures import layout
from eldr.study.analysis.figures.scales import set_plain_log_ticks
from eldr.study.analysis.figures.style import get_line_styles, literal
from eldr.study.analysis.speedup_statistics import compute_speedups_by_problem
from eldr.study.analysis.summaries import Results


def _draw_strip(axes: Axes, row: int, cases: pd.DataFrame, color: str) -> None:
    heights = row + (np.linspace(-0.27, 0.27, len(cases)) if len(cases) > 1 else 0)
    faces = np.where(cases.held_out, "white", color)
    axes.scatter(cases.speedup, heights, s=7, c=faces, edgecolors=color, linewidths=0.6)
    median = cases.speedup.median()
    axes.plot([median] * 2, [row - 0.38, row + 0.38], color="black", linewidth=1.6)
    transform = axes.get_yaxis_transform()
    axes.text(1.01, row, f"{median:.2f}", transform=transform, va="center", weight="bold")


def _draw_panel(axes: Axes, results: Results, speedups: pd.DataFrame, baselines: list[str]) -> None:
    axes.set_xscale("log")
    axes.axvline(1, color="0.3", linewidth=0.7, zorder=0.9)
    styles = get_line_styles(results)
    for baseline, cases in speedups.groupby("rival"):
        _draw_strip(axes, baselines.index(baseline), cases, styles[baseline].color)
    axes.set_yticks(range(len(baselines)), [literal(results.titles[name]) for name in baselines])
    axes.set_ylim(len(baselines) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0, labelleft=axes.get_subplotspec().is_first_col())  # type: ignore[union-attr]
    axes.grid(axis="x")


def draw_speedups(results: Results) -> Figure:
    """Draw a panel for the control and for each other entry with its method."""
    speedups = compute_speedups_by_problem(results)
    references = speedups.groupby("algorithm", sort=False)
    baselines = list(speedups.groupby("rival").speedup.median().sort_values(kind="stable").index)
    figure, panels = layout.create_panels(references.ngroups, 2, 0.5 + 0.3 * len(baselines))
    low, high = min(speedups.speedup.min(), 1) / 1.2, max(speedups.speedup.max(), 1) * 1.2
    for axes, (reference, rows) in zip(panels, references, strict=True):
        _draw_panel(axes, results, rows, baselines)
        axes.set_xlim(low, high)
        set_plain_log_ticks(axes.xaxis, low, high)
        layout.set_panel_title(axes, results.titles[reference])
    dot: dict[str, Any] = {"color": "0.3", "marker": "o", "linestyle": "", "markersize": 3}
    keys = {"One case": Line2D([], [], **dot)}
    if speedups.held_out.any():
        keys["Held out of tuning"] = Line2D([], [], mfc="white", **dot)
    keys["Median"] = Line2D([], [], color="black", marker="|", linestyle="", ms=9, mew=1.6)
    layout.add_legend(figure, list(keys.values()), list(keys))
    layout.set_x_label(
        figure,
        "Speed-up in evaluations over the baseline (above 1, the baseline needs more)",
        "Shared cases and runs only." * results.has_missing_runs,
    )
    return figure
