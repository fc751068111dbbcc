"""Take cells from existing summaries, such as the committed ones, in place of their runs."""

import csv
import io
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from eldr.io.text import read_text
from eldr.study.config import Study
from eldr.study.data_files import FileChecker
from eldr.study.provenance import Origin
from eldr.study.runs.plan import Cell, CellKey
from eldr.study.runs.summaries import (
    COSTS,
    CURVES,
    FINAL_VALUES,
    PROVENANCE,
    SOURCES,
    CellSummary,
    list_row_files,
)
from eldr.study.summary_files import SummaryFiles

type SourceRow = dict[str, str]


def _group_rows(text: str) -> dict[CellKey, list[list[str]]]:
    csv.field_size_limit(sys.maxsize)  # a trajectory is one cell
    groups = defaultdict(list)
    for label, problem, dim, *row in list(csv.reader(io.StringIO(text)))[1:]:
        groups[label, problem, int(dim)].append(row)
    return groups


def _get_key(row: SourceRow) -> CellKey:
    return row["algorithm"], row["problem"], int(row["dim"])


class ExistingSummaries:
    """The summaries in one directory.

    Raises
    ------
    ValueError
        If they are incomplete or do not match their checksums.
    """

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._files = SummaryFiles.read(directory, PROVENANCE, (FINAL_VALUES, CURVES, COSTS))
        self._rows: dict[str, dict[CellKey, list[list[str]]]] = {}
        self._checker = FileChecker()
        self._setups = {
            setup.get("id", "unrecorded"): {
                "requires": self._files.provenance["required_packages"],
                **{key: value for key, value in setup.items() if key not in ("id", "runs")},
            }
            for setup in self._files.provenance["made_with"]
        }
        has_sources = SOURCES in self._files.texts
        rows = self._read_table(SOURCES) if has_sources else list(self._infer_sources())
        self.sources = {_get_key(row): row for row in rows}
        self._by_fingerprint = {row["fingerprint"]: row for row in rows}

    def _read_table(self, name: str) -> list[SourceRow]:
        return list(csv.DictReader(io.StringIO(self._files.texts[name])))

    def _get_rows(self, name: str, key: CellKey) -> list[list[str]]:
        if name not in self._rows:
            self._rows[name] = _group_rows(self._files.texts[name])
        return self._rows[name][key]

    def _infer_sources(self) -> Iterator[SourceRow]:
        """Yield what summaries without sources.csv show of each cell: no design, no fingerprint."""
        provenance = self._files.provenance
        if len(provenance["made_with"]) > 1:
            self._setups = {"unrecorded": {"requires": {}, "one_of": provenance["made_with"]}}
        costs = {(row["algorithm"], int(row["dim"])): row for row in self._read_table(COSTS)}
        for (label, problem, dim), rows in _group_rows(self._files.texts[FINAL_VALUES]).items():
            yield costs[label, dim] | {
                "problem": problem,
                "budget": self._get_rows(CURVES, (label, problem, dim))[-1][0],
                "runs": str(len(rows)),
                "design": "",
                "fingerprint": "",
                "first_finished": provenance["first_finished"],
                "last_finished": provenance["last_finished"],
                "made_with": f"unrecorded:{len(rows)}",
            }

    def list_missing_files(self, study: Study) -> list[str]:
        """Return the summaries that `study` needs and this directory lacks."""
        return [name for name in list_row_files(study) if name not in self._files.texts]

    def _get_origin(self, source: SourceRow) -> Origin:
        counts = {k: int(n) for k, n in (item.split(":") for item in source["made_with"].split())}
        return Origin(
            {key: self._setups[key] for key in counts},
            counts,
            float(source["cpu_seconds"]) * int(source["runs"]),
            source["first_finished"],
            source["last_finished"],
        )

    def _create_summary(self, study: Study, cell: Cell, row: SourceRow, status: str) -> CellSummary:
        rows = {name: self._get_rows(name, _get_key(row)) for name in list_row_files(study)}
        peak_mb = int(row["peak_mb"])
        return CellSummary(cell, rows, self._get_origin(row), peak_mb, row["fingerprint"], status)

    def find_current(self, study: Study, cell: Cell) -> CellSummary | None:
        """Return the rows of runs with the fingerprints of `cell` and unchanged data files."""
        if (row := self._by_fingerprint.get(cell.fingerprint)) is None:
            return None
        for setup in self._get_origin(row).setups.values():
            if not self._checker.is_current(setup, cell.plugins):
                return None
        return self._create_summary(study, cell, row, "copied")

    def find_outdated(self, study: Study, cell: Cell) -> CellSummary | None:
        """Return the rows of the same design by other code. A plug-in's rows never qualify."""
        row = self.sources.get(cell.key)
        if row is None or cell.plugins or row["design"] not in ("", cell.design):
            return None
        if (int(row["runs"]), int(row["budget"])) != (cell.run_count, cell.case.budget):
            return None
        return self._create_summary(study, cell, row, "outdated")


def read_cell_keys(directory: Path) -> set[CellKey]:
    """Return the cells in the final values of `directory`; none if these cannot be read."""
    try:
        return set(_group_rows(read_text(directory / FINAL_VALUES)))
    except OSError, ValueError:
        return set()


def open_summaries(study: Study) -> tuple[list[ExistingSummaries], list[str]]:
    """Return the usable summaries of the study and of `reuse_from`, and why others are not."""
    usable, reasons = [], []
    for directory in (study.results, *map(Path, study.reuse_from)):
        if (directory / PROVENANCE).exists():
            try:
                summaries = ExistingSummaries(directory)
                if missing := summaries.list_missing_files(study):
                    raise ValueError(f"{directory} has no {', '.join(missing)}")
                usable.append(summaries)
            except ValueError as error:
                reasons.append(str(error))
    return usable, reasons


def find_reusable(
    study: Study, cells: Sequence[Cell], sources: Sequence[ExistingSummaries], mode: str
) -> dict[CellKey, CellSummary]:
    """Return the summaries that `mode`, `current` or `any`, admits for some of `cells`."""
    finders = [source.find_current for source in sources]
    if mode == "any":
        finders += [source.find_outdated for source in sources]
    candidates = (
        next(filter(None, (find(study, cell) for find in finders)), None) for cell in cells
    )
    return {summary.cell.key: summary for summary in candidates if summary}
