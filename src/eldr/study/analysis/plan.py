"""The outputs of a study. The Snakefile imports this module, so it loads no heavy package."""

import itertools
import math
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from eldr.study import fingerprint
from eldr.study.analysis.options import group_by_dimension
from eldr.study.analysis.trajectories import TRAJECTORIES_FILE
from eldr.study.config import Algorithm, Case, Study

HYBRIDS = ("saho", "eldr-saho")
MAX_PANELS_PER_PAGE = 24
_ALL_FORMATS, _NO_LATEX, _CSV_ONLY = ("csv", "md", "tex"), ("csv", "md"), ("csv",)
_FIGURE_FORMATS = ("pdf", "png")

# The keys are output groups: "always", "accuracy" and the entries of `analyses`.
_TABLES: dict[str, dict[str, tuple[str, ...]]] = {
    "always": {
        "table1": _ALL_FORMATS,
        "table3": _ALL_FORMATS,
        "tests": _CSV_ONLY,
        "ranks": _ALL_FORMATS,
        "wilcoxon": _ALL_FORMATS,
    },
    "accuracy": {"table2": _ALL_FORMATS, "best_settings": _NO_LATEX},
    "claims": {"claims": _NO_LATEX},
    "shifted": {"shifted": _ALL_FORMATS},
    "sensitivity": {"sensitivity": _ALL_FORMATS},
    "speedups": {"speedups": _ALL_FORMATS, "speedups_by_problem": _CSV_ONLY},
    "targets": {
        "targets": _ALL_FORMATS,
        "targets_by_peer": _ALL_FORMATS,
        "targets_by_problem": _CSV_ONLY,
    },
}
_FIGURES = {
    "always": ["fig5", "critical_difference"],
    "accuracy": ["fig3", "fig4"],
    **{
        name: [name]
        for name in (
            *("shifted", "speedups", "targets"),
            *("ecdf", "data_profile", "boxplots", "convergence"),
        )
    },
}


class FigurePage(NamedTuple):
    """One figure, which is saved in each format."""

    kind: str
    """Its key in `figures.FIGURES`, and the name of its caption in workflow/report/."""
    name: str
    cases: Sequence[Case] = ()
    """The panels of a figure that has one for each case."""


def _get_output_groups(study: Study) -> list[str]:
    return ["always", *(["accuracy"] if study.accuracy else []), *study.analyses]


def list_table_files(study: Study) -> list[Path]:
    """Return the path of each table in each of its formats."""
    return [
        study.results / f"{name}.{suffix}"
        for group in _get_output_groups(study)
        for name, suffixes in _TABLES.get(group, {}).items()
        for suffix in suffixes
    ]


def _paginate_cases(kind: str, name: str, cases: Sequence[Case]) -> Iterator[FigurePage]:
    page_size = math.ceil(len(cases) / math.ceil(len(cases) / MAX_PANELS_PER_PAGE))
    for number, page in enumerate(itertools.batched(cases, page_size, strict=False), 1):
        yield FigurePage(kind, name if number == 1 else f"{name}_{number}", page)


def _list_pages(study: Study, kind: str) -> Iterator[FigurePage]:
    by_dimension = group_by_dimension(study.cases)
    if kind == "fig5":
        yield from _paginate_cases(kind, kind, by_dimension[study.curve_dim])
    elif kind == "boxplots":
        yield from _paginate_cases(kind, kind, list(itertools.chain(*by_dimension.values())))
    elif kind == "convergence":
        for dim, cases in by_dimension.items():
            yield from _paginate_cases(kind, f"{kind}_d{dim}", cases)
    else:
        yield FigurePage(kind, kind)


def list_figure_files(study: Study) -> dict[Path, FigurePage]:
    """Return the path of each figure in each format, with the page that it holds."""
    kinds = [kind for group in _get_output_groups(study) for kind in _FIGURES.get(group, [])]
    files: dict[Path, FigurePage] = {}
    for kind in kinds:
        directory = study.figures if kind.startswith("fig") else study.results / "figures"
        for page in _list_pages(study, kind):
            files |= {directory / f"{page.name}.{suffix}": page for suffix in _FIGURE_FORMATS}
    return files


def get_notebook_file(study: Study) -> Path:
    """Return the path of the executed notebook."""
    return study.results / "explore.ipynb"


def get_export_file(study: Study) -> Path:
    """Return the path of the archive in IOHprofiler's format."""
    return study.results / "iohprofiler.zip"


def needs_trajectories(study: Study) -> bool:
    """Return whether an analysis of `study` reads `trajectories.csv.gz`."""
    if "speedups" in study.analyses:
        run_counts = {study.count_runs(a, case) for a in study.algorithms for case in study.cases}
        if len((run_counts | {study.runs}) - {0}) > 1:
            return True  # median curves must be recomputed on the shared runs
    return not {"ecdf", "data_profile", "targets", "iohprofiler"}.isdisjoint(study.analyses)


def list_summary_files(study: Study) -> list[Path]:
    """Return the summaries that the analysis reads."""
    names = ["final_values.csv", "curves.csv", "costs.csv"]
    if needs_trajectories(study):
        names.append(TRAJECTORIES_FILE)
    if study.accuracy:
        names += ["accuracy_scores.csv", "accuracy_taus.csv", "accuracy_times.csv"]
    return [study.results / name for name in names]


def get_stamp_file(study: Study, kind: str) -> Path:
    """Return a path that depends on the config, the external results and the code for `kind`."""
    excluded_package = {"tables": "figures", "figures": "tables"}.get(kind)
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    files = [path for path in sources if path.parent.name != excluded_package]
    files += map(Path, study.outside_results)
    state = [study.to_json(), [zlib.crc32(path.read_bytes()) for path in files]]
    return study.results / "runs" / f"{kind}-{fingerprint.compute_digest(state)}"


def list_shifted_pairs(study: Study) -> list[tuple[Case, Case]]:
    """Return (centred, shifted) for each case whose shifted version is in the study too."""
    cases = {(case.problem, case.dim): case for case in study.cases}
    pairs = [(case, cases.get((f"shifted-{case.problem}", case.dim))) for case in study.cases]
    return [(centred, shifted) for centred, shifted in pairs if shifted]


def _format_settings(entry: Algorithm) -> str:
    settings = {**entry.settings, **({"ranks_only": True} if entry.ranks_only else {})}
    return ", ".join(f"{key} = {value}" for key, value in sorted(settings.items())) or "default"


def group_by_settings(study: Study) -> dict[str, dict[str, str]]:
    """Return, for each variant of the settings, the label of each of `HYBRIDS` that uses it."""
    variants: dict[str, dict[str, str]] = {"default": {}}
    for entry in study.algorithms:
        if entry.method.lower() in HYBRIDS:
            variants.setdefault(_format_settings(entry), {})[entry.method.lower()] = entry.label
    return variants


def list_reference_labels(study: Study) -> list[str]:
    """Return the labels of the control and of the other entries with its method."""
    method = next((a.method for a in study.algorithms if a.label == study.control), None)
    return [a.label for a in study.algorithms if a.method == method] or [study.control]
