"""The critical-difference diagram (Demšar, JMLR 7, 2006)."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from eldr.study.analysis.figures import layout
from eldr.study.analysis.figures.style import get_line_styles, literal
from eldr.study.analysis.statistics import Ranking
from eldr.study.analysis.summaries import Results
from eldr.study.analysis.table import format_case_count, format_percent

_BAR_SPACING = 0.45  # in rows of labels


def find_cliques(ranks: Sequence[float], critical: float) -> list[tuple[float, float]]:
    """Return the maximal intervals of two or more sorted `ranks` no wider than `critical`."""
    cliques, covered_index = [], 0
    for first, low in enumerate(ranks):
        last = max(index for index, rank in enumerate(ranks) if rank - low <= critical)
        if last > max(first, covered_index):
            cliques.append((low, ranks[last]))
            covered_index = last
    return cliques


def _draw_labels(axes: Axes, results: Results, ranking: Ranking, top: float) -> None:
    ranks, styles = ranking.table.mean_rank.sort_values(kind="stable"), get_line_styles(results)
    for i, (label, rank) in enumerate(ranks.items()):
        is_left, (color, marker, _) = i < len(ranks) / 2, styles[label]
        edge, depth = (0.8, top + i) if is_left else (len(ranks) + 0.2, top + len(ranks) - 1 - i)
        axes.plot([rank, rank, edge], [0, depth, depth], color=color, clip_on=False)
        axes.plot(rank, 0, marker=marker, color=color, clip_on=False, zorder=4)
        text = f"{literal(results.titles[label])} ({rank:.2f})"
        offset: dict[str, Any] = {
            "xytext": (-3 if is_left else 3, 0),
            "textcoords": "offset points",
        }
        axes.annotate(text, (edge, depth), ha="right" if is_left else "left", va="center", **offset)


def draw_critical_difference(results: Results) -> Figure:
    """Draw the mean ranks over all cases, with bars over algorithms that do not differ."""
    study = results.study
    ranking = results.rank_algorithms(study.cases, study.control)
    assert ranking is not None
    count = len(ranking.table)
    # Unless Friedman's test rejects, no pair differs.
    critical = ranking.critical_difference if ranking.friedman_p <= study.significance else count
    bars = find_cliques(sorted(ranking.table.mean_rank), critical)
    top = (len(bars) + 1) * _BAR_SPACING + 0.4
    depth = top + (count + 1) // 2 - 0.5
    figure = layout.create_figure(1.1 + 0.17 * (depth + results.has_missing_runs))
    axes = figure.add_subplot(xlim=(0.8, count + 0.2), ylim=(depth, 0), yticks=[])
    _draw_labels(axes, results, ranking, top)
    for i, bar in enumerate(bars, 1):
        axes.plot(bar, [i * _BAR_SPACING + 0.1] * 2, color="black", lw=2.4, solid_capstyle="round")
    axes.xaxis.set_major_locator(MaxNLocator(16, integer=True, min_n_ticks=1))
    axes.xaxis.tick_top()
    axes.spines[:].set_visible(False)
    axes.spines["top"].set(visible=True, bounds=(1, count))
    axes.set_title(f"Mean rank over {format_case_count(ranking.cases)}")
    layout.set_x_label(
        figure,
        f"A bar joins algorithms that do not differ at the {format_percent(study.significance)} "
        f"level.",
        f"Friedman's $p$: {ranking.format_friedman_p()}; Nemenyi's critical difference: "
        f"{ranking.critical_difference:.2f}.",
        "Only algorithms that ran all cases, on their shared runs." * results.has_missing_runs,
    )
    return figure
