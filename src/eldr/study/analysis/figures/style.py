"""Matplotlib's parameters for all figures, and the line style of each algorithm."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from eldr.study.analysis.summaries import Results
from eldr.study.config import Study

WIDTH = 6.85  # inches: 174 mm, two columns
FONT_SIZE = 7.5
STYLE: list[Any] = [
    "default",  # a user's matplotlibrc must not change the published figures
    {
        "figure.figsize": (WIDTH, 4),
        "font.size": FONT_SIZE,
        "axes.titlesize": "medium",
        "figure.labelsize": "medium",
        "axes.linewidth": 0.6,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.formatter.use_mathtext": True,
        "xtick.major.width": 0.6,
        "ytick.major.width": 0.6,
        "xtick.minor.width": 0.4,
        "ytick.minor.width": 0.4,
        "lines.linewidth": 1.1,
        "lines.markersize": 3.5,
        "grid.color": "0.9",
        "grid.linewidth": 0.5,
        "axes.axisbelow": True,
        "legend.frameon": False,
        "figure.constrained_layout.use": True,
        "savefig.dpi": 200,
        "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    },
]
_MILLIMETRES_PER_INCH = 25.4


class LineStyle(NamedTuple):
    """An algorithm's appearance. The marker identifies it in greyscale too."""

    color: str
    marker: str
    linestyle: str = "-"


# The colours are from the colour-blind-safe sets of Okabe and Ito, and of Paul Tol.
_BUILT_IN_STYLES = {
    "eldr-saho": LineStyle("#D55E00", "o"),
    "saho": LineStyle("#0072B2", "s"),
    "gors-sslpso": LineStyle("#009E73", "^"),
    "fsapso": LineStyle("#E69F00", "v"),
    "shpso": LineStyle("#56B4E9", "D"),
    "ca-llso": LineStyle("#CC79A7", "P"),
    "lark": LineStyle("#000000", "*"),
    "lark-ranks": LineStyle("#555555", "X", "--"),
    "cobyqa": LineStyle("#332288", "<", "--"),
    "dycors": LineStyle("#882255", ">", "--"),
    "cma-es": LineStyle("#999933", "p", "--"),
    "lq-cma-es": LineStyle("#117733", "h", "--"),
    "random": LineStyle("#AAAAAA", "d", "--"),
}
_COLORS = [
    *("#000000", "#EE3377", "#009E73", "#E69F00", "#0072B2", "#D55E00", "#332288", "#56B4E9"),
    *("#882255", "#999933", "#AA4499", "#117733", "#663333", "#44AA99", "#CC6677", "#6699CC"),
]
_MARKERS = "DX^vsoP<>ph*d"
_LINE_STYLES = ["-", "-.", ":", "--"]


def get_study_style(study: Study) -> list[Any]:
    """Return `STYLE` followed by the config's `style`, for `matplotlib.style.context`."""
    style = study.raw.get("style", {})
    width = style["width_mm"] / _MILLIMETRES_PER_INCH if "width_mm" in style else WIDTH
    return [*STYLE, {"figure.figsize": (width, 4)}, style.get("matplotlib", {})]


def looks(
    labels: Sequence[str], overrides: Mapping[str, Mapping[str, Any]] | None = None
) -> dict[str, LineStyle]:
    """Assign a line style to each label.

    A built-in algorithm has the same style in every study. Each other label gets a solid line, a
    filled marker and a colour that is still unused. `overrides` replaces fields, by label.
    """
    fields = {
        label: (_BUILT_IN_STYLES[label]._asdict() if label in _BUILT_IN_STYLES else {})
        | {key: str(value) for key, value in (overrides or {}).get(label, {}).items()}
        for label in labels
    }
    used = {value for style in fields.values() for value in style.values()}
    colors = [color for color in _COLORS if color not in used] or _COLORS
    markers = itertools.cycle(sorted(_MARKERS, key=used.__contains__))
    lines = itertools.cycle(itertools.product(_LINE_STYLES, colors))
    styles = {}
    for label, style in fields.items():
        if label not in _BUILT_IN_STYLES:
            linestyle, color = next(lines)
            style = {"color": color, "marker": next(markers), "linestyle": linestyle} | style
        styles[label] = LineStyle(**style)
    return styles


def get_line_styles(results: Results) -> dict[str, LineStyle]:
    """Return the style of each algorithm in `results`, with the config's overrides."""
    return looks(results.labels, results.study.raw.get("style", {}).get("algorithms"))


def literal(text: str) -> str:
    """Escape a user's label, which Matplotlib would otherwise parse as a formula."""
    return text.replace("$", r"\$")
