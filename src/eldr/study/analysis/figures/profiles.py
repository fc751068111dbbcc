"""The fraction of targets reached against the evaluations: ECDFs and data profiles."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from eldr.numerics.arrays import Array
from eldr.study.analysis import options, targets
from eldr.study.analysis.figures import layout
from eldr.study.analysis.figures.convergence import draw_steps
from eldr.study.analysis.figures.scales import set_plain_log_ticks
from eldr.study.analysis.figures.style import get_line_styles
from eldr.study.analysis.summaries import Results
from eldr.study.analysis.table import format_case_count
from eldr.study.config import Case

_GRID_SIZE = 400
_MISSING_RUNS_NOTE = "A panel shows the algorithms that ran all its cases, on their shared runs."

type _HittingTimes = dict[Case, dict[str, Array]]


def _compute_all_hitting_times(results: Results, rule: targets.TargetRule) -> _HittingTimes:
    return {
        case: targets.compute_hitting_times(results, case, rule) for case in results.study.cases
    }


def _select_groups(results: Results, groups: dict[str, list[Case]]) -> dict[str, list[Case]]:
    """Keep the control's cases, and prefer the groups that at least two algorithms completed."""
    control = [results.study.control]
    selected = {name: results.select_shared_cases(control, cases) for name, cases in groups.items()}
    selected = {name: cases for name, cases in selected.items() if cases}
    comparable = {n: c for n, c in selected.items() if len(results.select_complete_labels(c)) > 1}
    return comparable or selected


def _draw_profiles(
    axes: Axes,
    results: Results,
    times: _HittingTimes,
    grid: Array,
    get_unit: Callable[[Case], int],
) -> list[str]:
    """Draw the fraction of `times` within `grid` units of evaluations, averaged over cases."""
    labels = [label for label in results.labels if all(label in case for case in times.values())]
    styles = get_line_styles(results)
    for index, label in enumerate(labels):
        fractions = []
        for case, by_label in times.items():
            costs = by_label[label][: results.count_shared_runs(labels, case)] / get_unit(case)
            fractions.append(np.sort(costs, axis=None).searchsorted(grid, "right") / costs.size)
        phase, is_control = (index + 0.5) / len(labels), label == results.study.control
        draw_steps(axes, grid, np.mean(fractions, axis=0), styles[label], phase, is_control)
    axes.set_xlim(grid[0], grid[-1])
    axes.grid()
    return labels


def _label_figure(figure: Figure, results: Results, labels: Sequence[str], x_label: str) -> Figure:
    layout.add_algorithm_legend(figure, results, labels)
    layout.set_x_label(figure, x_label, _MISSING_RUNS_NOTE * results.has_missing_runs)
    return figure


def draw_ecdf(results: Results) -> Figure:
    """Draw COCO's empirical distribution of runtimes, with a panel for each group of cases."""
    times = _compute_all_hitting_times(results, targets.compute_absolute_targets)
    groups = _select_groups(results, options.group_cases(results.study))
    if len(groups) == 2 and len(set(map(tuple, groups.values()))) == 1:
        groups.popitem()  # the same cases as the first
    figure, panels = layout.create_panels(len(groups), 2 if len(groups) < 5 else 3, height=2.1)
    labels = []
    for axes, (name, cases) in zip(panels, groups.items(), strict=True):
        high = max(case.budget / case.dim for case in cases)
        grid = np.geomspace(min(1, high / 10), high, _GRID_SIZE)
        selected = {case: times[case] for case in cases}
        labels += _draw_profiles(axes, results, selected, grid, lambda case: case.dim)
        axes.set(xscale="log", ylim=(0, min(1.02, 1.05 * axes.get_ylim()[1])))
        set_plain_log_ticks(axes.xaxis, grid[0], high)
        layout.set_panel_title(axes, f"{name} ({format_case_count(len(cases))})")
    figure.supylabel("Fraction of targets reached")
    x_label = "Evaluations / $d$ (51 targets a run: errors from $10^{2}$ to $10^{-8}$)"
    return _label_figure(figure, results, labels, x_label)


def draw_data_profiles(results: Results) -> Figure:
    """Draw Moré and Wild's data profile at each tolerance, for the study or for each class."""
    times = _compute_all_hitting_times(results, targets.compute_relative_targets)
    groups = _select_groups(results, options.get_classes(results.study))
    groups = groups or _select_groups(results, {"": list(results.study.cases)})
    tolerance_count = len(targets.TOLERANCES)
    max_columns = tolerance_count if len(groups) > 1 else 2
    figure, panels = layout.create_panels(len(groups) * tolerance_count, max_columns)
    labels, remaining_panels = [], iter(panels)
    for name, cases in groups.items():
        grid = np.linspace(0, max(case.budget / (case.dim + 1) for case in cases), _GRID_SIZE)
        for index, tolerance in enumerate(targets.TOLERANCES):
            axes = next(remaining_panels)
            selected = {c: {label: t[:, index] for label, t in times[c].items()} for c in cases}
            labels += _draw_profiles(axes, results, selected, grid, lambda case: case.dim + 1)
            axes.set_ylim(-0.02, 1.02)
            suffix = f"{', ' * bool(name)}τ = {tolerance:g}"
            layout.set_panel_title(axes, name, suffix)
    figure.supylabel("Fraction of runs that reach $f_{best} + τ (f_0 - f_{best})$")
    return _label_figure(figure, results, labels, "Evaluations / ($d$ + 1)")
