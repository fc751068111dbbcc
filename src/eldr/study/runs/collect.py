"""`python -m eldr.study.runs.collect CONFIG_FILE REUSE` writes the summaries of a study's runs."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from eldr.io.tables import format_csv
from eldr.study import config, jobs, provenance
from eldr.study.runs import plan, reuse
from eldr.study.runs.summaries import (
    COLUMNS,
    COSTS,
    KEY_COLUMNS,
    PROVENANCE,
    SOURCES,
    CellSummary,
    list_row_files,
    summarise_cell,
)
from eldr.study.store import Store, UnreadableRunError
from eldr.study.summary_files import SummaryFiles

type Rows = Iterator[Sequence[Any]]


def list_outputs(study: config.Study) -> list[Path]:
    """Return the files that `write_summaries` writes."""
    return [study.results / name for name in (*list_row_files(study), COSTS, SOURCES, PROVENANCE)]


def _list_rows(name: str, summaries: Sequence[CellSummary]) -> Rows:
    yield COLUMNS[name]
    for summary in summaries:
        key = summary.cell.key
        yield from ((*key, *row) for row in summary.rows[name])


def _list_costs(summaries: Sequence[CellSummary]) -> Rows:
    yield "algorithm", "dim", "runs", "cpu_seconds", "peak_mb", "budget"
    groups = defaultdict(list)
    for summary in summaries:
        groups[summary.cell.algorithm.label, summary.cell.case.dim].append(summary)
    for key, group in groups.items():
        run_count = sum(summary.cell.run_count for summary in group)
        seconds = sum(summary.origin.cpu_seconds for summary in group) / run_count
        budget = sum(item.cell.run_count * item.cell.case.budget for item in group) / run_count
        peak_mb = max(summary.peak_mb for summary in group)
        yield *key, run_count, f"{seconds:.4g}", peak_mb, round(budget)


def _list_sources(summaries: Sequence[CellSummary]) -> Rows:
    yield (
        *(*KEY_COLUMNS, "budget", "runs", "status", "design", "fingerprint"),
        *("cpu_seconds", "peak_mb", "first_finished", "last_finished", "made_with"),
    )
    for cell, _, origin, peak_mb, fingerprint, status in summaries:
        design = cell.design if fingerprint else ""
        yield (
            *(*cell.key, cell.case.budget, cell.run_count, status, design, fingerprint),
            *(f"{origin.cpu_seconds / cell.run_count:.4g}", peak_mb),
            *(origin.first_finished, origin.last_finished),
            " ".join(f"{key}:{count}" for key, count in origin.counts.items()),
        )


def _describe_provenance(study: config.Study, summaries: Sequence[CellSummary]) -> dict[str, Any]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for summary in summaries:
        counts[summary.cell.algorithm.label][summary.status] += summary.cell.run_count
    origin = provenance.merge_origins(summary.origin for summary in summaries)
    return {
        "study": study.name,
        **provenance.summarise_origin(origin),
        "runs_by_status": counts,
        "outdated_algorithms": [label for label in counts if counts[label]["outdated"]],
    }


def write_summaries(study: config.Study, summaries: Sequence[CellSummary]) -> None:
    """Write the files of `list_outputs`."""
    texts = {name: format_csv(_list_rows(name, summaries)) for name in list_row_files(study)}
    texts[COSTS] = format_csv(_list_costs(summaries))
    texts[SOURCES] = format_csv(_list_sources(summaries))
    SummaryFiles(texts, _describe_provenance(study, summaries)).write(study.results, PROVENANCE)
    for name in COLUMNS.keys() - texts.keys():  # left by another config, and now stale
        (study.results / name).unlink(missing_ok=True)


def describe_reused(reused: Mapping[plan.CellKey, CellSummary]) -> list[Any]:
    """Return what identifies the reused rows, for the stamp."""
    return [[key, item.cell.fingerprint, item.fingerprint] for key, item in reused.items()]


def collect_runs(study: config.Study, reuse_mode: str = "never") -> None:
    """Write the summaries from the store and, as far as `reuse_mode` allows, from existing ones.

    Raises
    ------
    UnreadableRunError
        If a run is missing or damaged. The old summaries then stay.
    """
    cells, store = plan.plan_cells(study), Store(study.store)
    reused = {}
    if reuse_mode != "never":
        missing = [cell for cell in cells if not jobs.is_stored(cell.runs, store)]
        reused = reuse.find_reusable(study, missing, reuse.open_summaries(study)[0], reuse_mode)
    stored = [cell for cell in cells if cell.key not in reused]
    computed = jobs.summarise_groups(
        (cell.runs for cell in stored),
        store,
        lambda i, runs: summarise_cell(study, stored[i], runs),
    )
    summaries = reused | {summary.cell.key: summary for summary in computed}
    stamp = jobs.Stamp(study, "runs")
    stamp.remove_all()
    if reused:
        jobs.mark_reuse(study)
    write_summaries(study, [summaries[cell.key] for cell in cells])
    if reuse_mode == "never":
        jobs.get_reuse_marker(study).unlink(missing_ok=True)
    stamp.write((run for cell in stored for run in cell.runs), store, describe_reused(reused))


if __name__ == "__main__":
    try:
        collect_runs(config.from_json(Path(sys.argv[1]).read_text()), sys.argv[2])
    except UnreadableRunError as error:
        sys.exit(str(error))
