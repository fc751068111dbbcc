"""Every figure, by its kind."""

import io
import itertools
from collections.abc import Callable
from pathlib import Path

import matplotlib.style
from matplotlib.figure import Figure

from eldr.io.atomic import write_atomically
from eldr.study.analysis import plan
from eldr.study.analysis.figures import (
    accuracy,
    boxplots,
    convergence,
    profiles,
    ranks,
    shifted,
    speedups,
    targets,
)
from eldr.study.analysis.figures.style import get_study_style
from eldr.study.analysis.summaries import Results
from eldr.study.config import Study

FIGURES: dict[str, Callable[..., Figure]] = {
    "fig3": accuracy.draw_score_grids,
    "fig4": accuracy.draw_training_times,
    "fig5": convergence.draw_convergence,
    "convergence": convergence.draw_convergence,
    "critical_difference": ranks.draw_critical_difference,
    "shifted": shifted.draw_shifted_errors,
    "speedups": speedups.draw_speedups,
    "targets": targets.draw_target_ratios,
    "ecdf": profiles.draw_ecdf,
    "data_profile": profiles.draw_data_profiles,
    "boxplots": boxplots.draw_boxplots,
}
"""Each takes a `Results`. Those with a panel for each case also take the cases to draw."""

# Without a date or a version in the file, equal results give equal bytes.
_OMITTED_METADATA = {".pdf": ("CreationDate", "Creator", "Producer"), ".png": ("Software",)}


def _save_figure(figure: Figure, path: Path) -> None:
    content = io.BytesIO()
    metadata = dict.fromkeys(_OMITTED_METADATA[path.suffix])
    figure.savefig(content, format=path.suffix[1:], metadata=metadata)
    write_atomically(path, content.getvalue())


def write_outputs(study: Study) -> None:
    """Draw every figure of `study`, and save it in each format."""
    results, pages = Results(study), plan.list_figure_files(study)
    with matplotlib.style.context(get_study_style(study)):
        for page, paths in itertools.groupby(pages, pages.__getitem__):
            figure = FIGURES[page.kind](results, *([page.cases] if page.cases else []))
            for path in paths:
                _save_figure(figure, path)
                figure.set_layout_engine("none")  # the next format reuses the computed layout
            figure.clear()
