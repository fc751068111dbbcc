"""The rows that one cell contributes to each summary."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from eldr.numerics.arrays import Array
from eldr.study import provenance
from eldr.study.analysis import plan as analysis_plan
from eldr.study.analysis.trajectories import (
    TRAJECTORIES_FILE,
    TRAJECTORY_COLUMNS,
    compute_quartiles,
    encode_trajectory,
)
from eldr.study.config import Study
from eldr.study.runs.histories import compute_scores
from eldr.study.runs.plan import Cell
from eldr.study.store import Record

FINAL_VALUES, CURVES, COSTS = "final_values.csv", "curves.csv", "costs.csv"
SOURCES, PROVENANCE = "sources.csv", "provenance.json"
KEY_COLUMNS = ("algorithm", "problem", "dim")
COLUMNS = {
    FINAL_VALUES: (*KEY_COLUMNS, "run", "best"),
    CURVES: (*KEY_COLUMNS, "evaluation", "q1", "median", "q3"),
    TRAJECTORIES_FILE: TRAJECTORY_COLUMNS,
}
MAX_QUARTILE_ROWS = 50
_SIGNIFICANT_DIGITS = (4, 10, 4)  # of Q1, the median and Q3


class CellSummary(NamedTuple):
    """All that the summaries hold about one cell."""

    cell: Cell
    rows: Mapping[str, Sequence[Sequence[Any]]]
    """The rows of each file in `COLUMNS`, without `KEY_COLUMNS`."""
    origin: provenance.Origin
    peak_mb: int
    fingerprint: str
    """That of the runs behind the rows; empty if it was not recorded."""
    status: str = "computed"
    """`computed` from the store, `copied` from current summaries, or `outdated`."""


def list_row_files(study: Study) -> list[str]:
    """Return the names of the files in `COLUMNS` that `study` has."""
    needs_trajectories = analysis_plan.needs_trajectories(study)
    return [name for name in COLUMNS if name != TRAJECTORIES_FILE or needs_trajectories]


def _round_error(value: float, optimum: float, digits: int) -> float:
    """Keep `digits` digits of the distance from `optimum`, which is what the figures plot."""
    error = abs(value - optimum)
    return (
        round(value, digits - 1 - math.floor(math.log10(error))) if 0 < error < math.inf else value
    )


def _thin_curve(scores: Array, optimum: float) -> Iterator[Sequence[Any]]:
    """Yield a row wherever the median changes, and a few more for the quartiles."""
    quartiles = compute_quartiles(scores).T.tolist()
    step = math.ceil(len(quartiles) / MAX_QUARTILE_ROWS)
    last_row = [math.nan] * 3
    for evaluation, row in enumerate(quartiles, 1):
        is_due = evaluation == len(quartiles) or (evaluation % step == 0 and row != last_row)
        if is_due or row[1] != last_row[1]:
            last_row = row
            q1, median, q3 = map(_round_error, row, [optimum] * 3, _SIGNIFICANT_DIGITS, strict=True)
            yield evaluation, min(q1, median), median, max(q3, median)


def summarise_cell(study: Study, cell: Cell, records: Sequence[Record]) -> CellSummary:
    """Summarise the stored runs of `cell`, which `records` holds in order."""
    scores = np.array([compute_scores(record, cell.case.budget) for record in records])
    optimum = min(record["optimum"] or 0.0 for record in records)
    rows: dict[str, Sequence[Sequence[Any]]] = {
        FINAL_VALUES: list(enumerate(scores[:, -1].tolist(), 1)),
        CURVES: list(_thin_curve(scores, optimum)),
    }
    if TRAJECTORIES_FILE in list_row_files(study):
        # Under noise a score may rise again; a target counts as reached once it stays reached.
        held = np.maximum.accumulate(scores[:, ::-1], axis=1)[:, ::-1]
        rows[TRAJECTORIES_FILE] = [(n, *encode_trajectory(row)) for n, row in enumerate(held, 1)]
    origin = provenance.merge_origins(map(provenance.get_origin, records))
    peak_mb = max(record["peak_mb"] for record in records)
    return CellSummary(cell, rows, origin, peak_mb, cell.fingerprint)
