"""Median convergence curves: Fig. 5, and the same at every dimension."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from eldr.numerics.arrays import Array
from eldr.study.analysis.figures import layout
from eldr.study.analysis.figures.scales import ErrorScale
from eldr.study.analysis.figures.style import LineStyle, get_line_styles
from eldr.study.analysis.summaries import Results
from eldr.study.config import Case

_MARKER_COUNT = 4


def draw_steps(
    axes: Axes, x: Array, y: Array, style: LineStyle, phase: float, is_control: bool
) -> None:
    """Draw a step curve with a few markers. `phase`, from 0 to 1, staggers those of each curve."""
    is_corner = np.r_[True, y[1:] != y[:-1]]  # fewer vertices keep the PDF small
    is_corner[-1] = True
    common: dict[str, Any] = {"color": style.color, "zorder": 3 if is_control else 2}
    axes.step(x[is_corner], y[is_corner], where="post", linestyle=style.linestyle, **common)
    marked = ((np.arange(_MARKER_COUNT) + phase) / _MARKER_COUNT * len(x)).astype(int)
    axes.plot(x[marked], y[marked], marker=style.marker, linestyle="", **common)


def _draw_band(axes: Axes, x: Array, q1: Array, q3: Array, color: str) -> None:
    is_corner = np.r_[True, (q1[1:] != q1[:-1]) | (q3[1:] != q3[:-1])]
    is_corner[-1] = True
    band: dict[str, Any] = {"color": color, "alpha": 0.18, "linewidth": 0, "step": "post"}
    axes.fill_between(x[is_corner], q1[is_corner], q3[is_corner], **band)


def set_case_title(axes: Axes, results: Results, case: Case, show_dim: bool) -> None:
    """Name the problem, and say if the panel shows raw values."""
    suffix = " (raw value)" if results.get_optimum(case) is None else ""
    suffix += f", $d$ = {case.dim}" if show_dim else ""
    layout.set_panel_title(axes, results.get_problem_title(case), suffix)


def draw_case(axes: Axes, results: Results, case: Case) -> list[str]:
    """Draw the curves of one case, and return their labels."""
    curves, styles = results.compute_error_curves(case), get_line_styles(results)
    values = np.array(list(curves.values()))
    scale = ErrorScale(values, are_errors=results.get_optimum(case) is not None)
    top = np.fmax.reduce(values, axis=None, initial=np.nan)
    evaluations = np.arange(1, case.budget + 1)
    for index, (label, curve) in enumerate(curves.items()):
        # An infeasible Q3 extends the band to the top.
        q3 = curve.q3.mask(curve.q3.isna() & curve["median"].notna(), top)
        lower, upper = scale.transform([curve.q1, q3])
        _draw_band(axes, evaluations, lower, upper, styles[label].color)
        median, phase = scale.transform(curve["median"]), (index + 0.5) / len(curves)
        draw_steps(axes, evaluations, median, styles[label], phase, label == results.study.control)
    scale.apply(axes, "y")
    if np.isnan(top):
        axes.text(0.5, 0.5, "no feasible median", transform=axes.transAxes, ha="center")
    set_case_title(axes, results, case, show_dim=case.dim != case.nominal_dim)
    axes.set_xlim(0, case.budget)
    axes.grid(axis="y")
    return list(curves)


def draw_convergence(results: Results, cases: Sequence[Case] = ()) -> Figure:
    """Draw a panel for each of `cases`; by default, for each case at the study's `curve_dim`."""
    study = results.study
    cases = cases or [case for case in study.cases if case.nominal_dim == study.curve_dim]
    figure, panels = layout.create_panels(len(cases), 3 if len(cases) < 10 else 4)
    labels = [
        label
        for axes, case in zip(panels, cases, strict=True)
        for label in draw_case(axes, results, case)
    ]
    layout.add_algorithm_legend(figure, results, labels)
    is_constrained = any(results.problems[case].constraint_count for case in cases)
    layout.set_x_label(
        figure,
        f"Evaluations ($d$ = {cases[0].nominal_dim})",
        "A curve starts once more than half of the runs have a feasible point." * is_constrained,
        layout.describe_run_counts(results, cases),
    )
    figure.supylabel("Best error so far (median, Q1 to Q3)")
    return figure
