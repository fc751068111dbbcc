"""The control's ratio of evaluations over each peer, by class of problems."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from eldr.study.analysis.figures import layout
from eldr.study.analysis.figures.scales import set_plain_log_ticks
from eldr.study.analysis.figures.style import get_line_styles, literal
from eldr.study.analysis.plan import list_reference_labels
from eldr.study.analysis.summaries import Results
from eldr.study.analysis.table import format_case_count, format_percent
from eldr.study.analysis.targets import ALL, CONFIDENCE_LEVEL, HELD_OUT, compute_ratios_by_class


def _draw_class(axes: Axes, results: Results, rows: pd.DataFrame) -> None:
    overall = rows[rows.subset == ALL].sort_values("ratio", kind="stable")
    positions, styles = {peer: y for y, peer in enumerate(overall.peer)}, get_line_styles(results)
    offset = 0.18 if (rows.subset == HELD_OUT).any() else 0
    for row in rows.itertuples():
        color, is_held_out = styles[row.peer].color, row.subset == HELD_OUT
        y = positions[row.peer] + (offset if is_held_out else -offset)
        axes.plot([row.ratio_low, row.ratio_high], [y, y], color=color)
        axes.plot(row.ratio, y, "o", color=color, mfc="white" if is_held_out else color)
    ratios = rows.pivot(index="peer", columns="subset", values="ratio")
    for peer, y in positions.items():
        text = f"{ratios.at[peer, ALL]:.2f}"
        if not math.isnan(held_out := ratios.loc[peer].get(HELD_OUT, math.nan)):
            text += f" ({held_out:.2f})"
        axes.text(1.02, y, text, transform=axes.get_yaxis_transform(), va="center")
    names = [
        literal(results.titles[row.peer])
        + (f" [{row.cases}/{row.class_cases}]" if row.cases < row.class_cases else "")
        for row in overall.itertuples()
    ]
    limits = np.append(rows[["ratio", "ratio_low", "ratio_high"]], 1)
    low, high = np.nanmin(limits) / 1.15, np.nanmax(limits) * 1.15
    axes.set(xscale="log", xlim=(low, high), ylim=(len(names) - 0.4, -0.6))
    set_plain_log_ticks(axes.xaxis, low, high)
    axes.set_yticks(range(len(names)), names)
    axes.tick_params(axis="y", length=0)
    axes.axvline(1, color="0.3", linewidth=0.7, zorder=0.9)
    axes.grid(axis="x")


def draw_target_ratios(results: Results) -> Figure:
    """Draw a panel for each class, with the peers in ascending order of their ratios."""
    study, table = results.study, compute_ratios_by_class(results)
    is_selected = (table.algorithm == study.control) & ~table.peer.isin(
        list_reference_labels(study)
    )
    table = table[is_selected]
    classes = table.groupby("class", sort=False)
    height = max(1.0, 0.6 + 0.2 * classes.peer.nunique().max())
    figure, panels = layout.create_panels(classes.ngroups, 2, height)
    for axes, (name, rows) in zip(panels, classes, strict=True):
        _draw_class(axes, results, rows)
        cases = format_case_count(rows.class_cases.max())
        suffix = f" ({cases}; ratio of errors)" if rows.noisy.all() else f" ({cases})"
        layout.set_panel_title(axes, name, suffix)
    keys = {"All problems": "0.3", "Held-out problems (in parentheses)": "white"}
    if (table.subset == HELD_OUT).any():
        handles = [Line2D([], [], color="0.3", marker="o", mfc=face) for face in keys.values()]
        layout.add_legend(figure, handles, list(keys))
    control = literal(results.titles[study.control])
    figure.get_layout_engine().set(wspace=0.08)  # type: ignore[union-attr, call-arg]
    layout.set_x_label(
        figure,
        f"Evaluations to reach the targets: peer / {control} (above 1, {control} is better)",
        f"Lines: {format_percent(CONFIDENCE_LEVEL)} bootstrap intervals over the problems.",
        "Shared runs only; [k/n] marks a peer that ran k of the n cases."
        * results.has_missing_runs,
    )
    return figure
