"""Figure sizes, grids of panels, legends and axis labels. Sizes follow `matplotlib.rcParams`."""

import math
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from eldr.study.analysis.figures.style import FONT_SIZE, WIDTH, get_line_styles, literal
from eldr.study.analysis.summaries import Results
from eldr.study.config import Case

_CHARACTERS_PER_LINE = 108
_MAX_GRID_HEIGHT = 8.1  # inches, which leaves room on a page for a legend and a caption
_MIN_PANEL_HEIGHT = 1.35


def _get_font_scale() -> float:
    return rcParams["font.size"] / FONT_SIZE


def get_relative_width() -> float:
    """Return the figure's width in characters, relative to the default style's."""
    return rcParams["figure.figsize"][0] / WIDTH / _get_font_scale()


def create_figure(height: float) -> Figure:
    """Return a figure of the style's width. `height` is in inches at the default font size."""
    return Figure(figsize=(rcParams["figure.figsize"][0], height * _get_font_scale()))


def create_panels(count: int, max_columns: int, height: float = 1.9) -> tuple[Figure, list[Axes]]:
    """Return a figure with `count` panels in even rows, with room for a legend above.

    `max_columns` applies to the default width. Many rows get less than `height` each.
    """
    row_count = math.ceil(count / max(1, round(max_columns * get_relative_width())))
    column_count = math.ceil(count / row_count)
    if height <= 1.9:
        height = min(height, max(_MIN_PANEL_HEIGHT, _MAX_GRID_HEIGHT / row_count))
    figure = create_figure(height * row_count + 0.7)
    grid = figure.add_gridspec(row_count, column_count)
    return figure, [figure.add_subplot(grid[index]) for index in range(count)]


def wrap_text(text: str, column_count: int = 1) -> str:
    """Break `text` into lines that fit one of `column_count` columns."""
    line_length = _CHARACTERS_PER_LINE * get_relative_width() / column_count
    return textwrap.fill(text, max(10, round(line_length) - 3 * (column_count > 1)))


def set_panel_title(axes: Axes, title: str, suffix: str = "") -> None:
    """Set a user's text as the title, wrapped to the panel. `suffix` may hold a formula."""
    column_count = axes.get_gridspec().ncols  # type: ignore[union-attr]
    # A no-break space keeps a formula on one line.
    axes.set_title(wrap_text(literal(title) + suffix.replace(" = ", "\xa0=\xa0"), column_count))


def set_x_label(figure: Figure, label: str, *notes: str) -> None:
    """Label the x axes of all panels, with each non-empty note below."""
    figure.supxlabel("\n".join(wrap_text(text) for text in (label, *notes) if text))


def add_legend(figure: Figure, handles: Sequence[Any], titles: Sequence[str]) -> None:
    """Add a legend above the panels, and increase the figure's height if it has many rows."""
    line_length = _CHARACTERS_PER_LINE * get_relative_width()
    max_columns = max(1, int(line_length // (max(map(len, titles)) + 7)))
    row_count = math.ceil(len(titles) / max_columns)
    figure.set_figheight(figure.get_figheight() + 0.16 * (row_count - 1) * _get_font_scale())
    texts, column_count = list(map(literal, titles)), math.ceil(len(titles) / row_count)
    figure.legend(handles, texts, loc="outside upper center", ncols=column_count, columnspacing=1.4)


def add_algorithm_legend(figure: Figure, results: Results, labels: Iterable[str]) -> None:
    """Add a legend of `labels`, in the study's order."""
    styles, selected = get_line_styles(results), set(labels)
    ordered = [label for label in results.labels if label in selected]
    if ordered:
        handles = [Line2D([], [], **styles[label]._asdict()) for label in ordered]
        add_legend(figure, handles, [results.titles[label] for label in ordered])


def describe_run_counts(results: Results, cases: Sequence[Case]) -> str:
    """Return a note on the algorithms whose number of runs is not the study's, or ""."""
    notes = []
    for label, title in results.titles.items():
        counts = {results.run_counts.get((label, case), 0) for case in cases} - {0}
        if counts - {results.study.runs}:
            notes.append(f"{literal(title)} {' or '.join(map(str, sorted(counts)))}")
    return f"Runs: {results.study.runs}, but {', '.join(notes)}." if notes else ""
