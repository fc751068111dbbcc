"""Figs. 3 and 4."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from eldr.study.analysis.figures import layout
from eldr.study.analysis.figures.style import looks
from eldr.study.analysis.summaries import Results
from eldr.surrogates.hidden_layer import ACTIVATIONS

_MAX_ANNOTATED_COLUMNS = 14
_ELDR_TITLES = {"pairwise": "ELDR, pairwise", "closed-form": "ELDR, closed form"}
_BUILT_IN_STYLES: dict[str, dict[str, Any]] = {
    "pairwise": {"color": "#D55E00", "marker": "o", "mfc": "white", "linestyle": "--"},
    "closed-form": {"color": "#D55E00", "marker": "o"},
    "rbf": {"color": "#0072B2"},
    "ranksvm": {"color": "#555555", "linestyle": "-."},
}


def _draw_score_grid(axes: Axes, grid: pd.DataFrame, norm: Normalize) -> None:
    """A grid with too many columns for their numbers shows only colours and some of the ticks."""
    values = grid.to_numpy()
    axes.pcolormesh(*(np.arange(n) for n in values.shape[::-1]), values, norm=norm, cmap="viridis")
    best = np.unravel_index(values.argmax(), values.shape)
    step = math.ceil(grid.shape[1] / (_MAX_ANNOTATED_COLUMNS * layout.get_relative_width()))
    for (row, column), value in np.ndenumerate(values) if step == 1 else ():
        color = "black" if norm(value) > 0.55 else "white"
        text = axes.text(
            column, row, f"{value:.3f}", ha="center", va="center_baseline", color=color
        )
        text.set(weight="bold" if (row, column) == best else "normal", in_layout=False)
        text.set_fontsize(0.93 * float(text.get_fontsize()))
    corner = (best[1] - 0.5, best[0] - 0.5)
    axes.add_patch(Rectangle(corner, 1, 1, fill=False, linewidth=1.2, clip_on=False))
    powers = [f"$2^{{{power:g}}}$" for power in grid.columns]
    axes.set_xticks(range(0, len(powers), step), powers[::step])
    axes.set_yticks(range(len(grid)), [f"{size}$d$" for size in grid.index])
    axes.set(xlabel="Regularisation $C$", ylabel="Hidden neurons $L$")
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)


def draw_score_grids(results: Results) -> Figure:
    """Draw Eq. (10) over the grid of (L, C), for each activation."""
    accuracy = results.accuracy
    figure = layout.create_figure(3 * (0.7 + 0.17 * len(accuracy.settings.hidden_per_dim)))
    panels = figure.subplots(3)
    norm = Normalize(accuracy.scores.score.min(), accuracy.scores.score.max())
    for axes, letter, activation in zip(panels, "abc", ACTIVATIONS, strict=True):
        _draw_score_grid(axes, accuracy.get_score_grid(activation), norm)
        axes.set_title(f"({letter}) {activation.title()}", loc="left")
    label = "Fraction of comparisons won, Eq. (10); the best is boxed"
    figure.colorbar(panels[0].collections[0], ax=panels, label=label, aspect=45, pad=0.02)
    return figure


def _draw_times(axes: Axes, times: pd.DataFrame, style: dict[str, Any]) -> Line2D:
    if times.hidden.isna().all():
        return axes.axhline(times.cpu_seconds.item(), **style)
    times = times.sort_values("hidden")
    return axes.plot(times.hidden, times.cpu_seconds, **style)[0]


def draw_training_times(results: Results) -> Figure:
    """Draw ELDR's training time against L, with a horizontal line for each other surrogate."""
    titles = _ELDR_TITLES | results.accuracy.surrogate_titles
    plugins = looks([model for model in titles if model not in _BUILT_IN_STYLES])
    styles = _BUILT_IN_STYLES | {model: {"color": style.color} for model, style in plugins.items()}
    all_times = results.accuracy.times
    sizes = all_times[all_times.model.isin(titles)].groupby(["dim", "train"])
    figure, panels = layout.create_panels(sizes.ngroups, 2)
    for axes, ((dim, train), times) in zip(panels, sizes, strict=True):
        axes.set(title=f"$d$ = {dim}, $N$ = {train}", yscale="log")
        lines = [_draw_times(axes, times[times.model == model], styles[model]) for model in titles]
        axes.set_ylim(times.cpu_seconds.min() / 1.6, times.cpu_seconds.max() * 1.6)
        axes.grid(axis="y")
    layout.add_legend(figure, lines, list(titles.values()))
    figure.supxlabel("Hidden neurons $L$")
    figure.supylabel("Training time (CPU seconds, one thread)")
    return figure
