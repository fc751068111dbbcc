"""Table 3."""

import json
import math
import statistics
from typing import Any

import numpy as np
import pandas as pd

from eldr.io.text import read_text
from eldr.numerics.arrays import Array
from eldr.study.analysis.options import get_within_case_correction
from eldr.study.analysis.statistics import BETTER, NO_SIGN, SIMILAR, WORSE
from eldr.study.analysis.summaries import Results
from eldr.study.analysis.table import MISSING_CELL, Cell, Row, Table, rank_cells
from eldr.study.analysis.tables import captions
from eldr.study.config import Case

_SIGNS = (BETTER, WORSE, SIMILAR)

type _Record = dict[str, Any]


def _describe_tests(results: Results) -> str:
    study = results.study
    control = results.titles[study.control]
    if results.tests.empty:
        return ""
    if (results.tests.sign == NO_SIGN).all():
        return "There are no signs: with so few runs, no Mann-Whitney U test could be significant."
    return captions.join_sentences(
        f"Signs: two-sided Mann-Whitney U test of the control, {control}, against each baseline "
        f"{captions.describe_level(results, get_within_case_correction(study))} over the baselines "
        f"of a case. {captions.describe_signs(control)}",
        NO_SIGN in results.tests.sign.array and captions.TOO_FEW_RUNS,
    )


def _describe_sources(results: Results) -> str:
    path = results.study.results / "provenance.json"
    outdated = json.loads(read_text(path)).get("outdated_algorithms") if path.exists() else None
    unused_count, columns = results.external.unused_run_count, results.external.unused_columns
    return captions.join_sentences(
        bool(outdated) and f"Some runs of {', '.join(outdated or [])} were made by older code.",
        unused_count > 0
        and f"External runs beyond the study's cases and runs, and so unused: {unused_count}.",
        bool(columns) and f"Unused columns of the external results: {', '.join(columns)}.",
    )


def _create_caption(results: Results) -> str:
    return captions.join_sentences(
        f"The final best value: mean (standard deviation) of {results.study.runs} runs. The best "
        "mean is bold and the second best underlined.",
        set(results.run_counts.values()) != {results.study.runs}
        and "[n] marks another number of runs; a test uses shared runs only.",
        bool(np.isinf(results.finals.best).any())
        and "[k of n] is a mean of the k runs that found a feasible point; the rest rank last.",
        any(problem.noisy for problem in results.problems.values())
        and "Under noise, the value is the true one at the returned point.",
        _describe_tests(results),
        _describe_sources(results),
    )


def _summarize_sample(values: Array) -> _Record:
    feasible = values[np.isfinite(values)].tolist()
    return {
        "mean": statistics.fmean(feasible) if feasible else math.nan,
        "std": statistics.stdev(feasible) if len(feasible) > 1 else math.nan,  # exact arithmetic
        "runs": len(values),
        "feasible": len(feasible),
    }


def _format_number(value: float, format_spec: str) -> str:
    return format(value, format_spec) if value else "0"


def _format_cell(record: _Record, expected_runs: int) -> Cell:
    if not record["runs"]:
        return MISSING_CELL
    details = [] if math.isnan(record["std"]) else [f"({_format_number(record['std'], '.1e')})"]
    if record["feasible"] < record["runs"]:
        details.append(f"[{record['feasible']} of {record['runs']}]")
    elif record["runs"] != expected_runs:
        details.append(f"[{record['runs']}]")
    text = _format_number(record["mean"], ".2e") if record["feasible"] else "infeasible"
    return Cell(text, sign=record["sign"], detail=" ".join(details))


def _get_sort_key(record: _Record) -> tuple[float, float] | None:
    """Order by the fraction of feasible runs, and then by the mean."""
    return (-record["feasible"] / record["runs"], record["mean"]) if record["feasible"] else None


def _create_dataframe(results: Results, records: dict[tuple[str, Case], _Record]) -> pd.DataFrame:
    cases, control = results.study.cases, results.study.control
    names = ["mean", "std", "sign"]
    if any(record["feasible"] != results.study.runs for record in records.values()):
        names += ["runs", "feasible"]
    columns = {
        f"{label} {name}": [records[label, case][name] for case in cases]
        for label in results.labels
        for name in names
        if (label, name) != (control, "sign")
    }
    keys = {"problem": [case.problem for case in cases], "dim": [case.dim for case in cases]}
    return pd.DataFrame(keys | columns)


def _count_signs(results: Results, label: str) -> str:
    if label == results.study.control:
        return "control"
    signs = results.tests.sign[results.tests.rival == label]
    if (signs == NO_SIGN).all():
        return MISSING_CELL.text
    return " / ".join(str((signs == sign).sum()) for sign in _SIGNS)


def create_final_value_table(results: Results) -> Table:
    """Return each algorithm's mean and standard deviation in each case, with the tests' signs."""
    study, labels = results.study, results.labels
    signs = results.tests.set_index(["rival", "problem", "dim"]).sign.to_dict()
    records = {
        (label, case): _summarize_sample(results.samples.get((label, case), np.empty(0)))
        | {"sign": signs.get((label, case.problem, case.dim), NO_SIGN)}
        for case in study.cases
        for label in labels
    }
    rows: list[Row] = []
    for case in study.cases:
        cells = [_format_cell(records[label, case], study.runs) for label in labels]
        ranked = rank_cells(cells, (_get_sort_key(records[label, case]) for label in labels))
        rows.append([results.get_problem_title(case), str(case.dim), *ranked])
    totals = [" / ".join(_SIGNS), "", *(_count_signs(results, label) for label in labels)]
    return Table(
        _create_caption(results),
        ["Problem", "d", *results.titles.values()],
        rows,
        _create_dataframe(results, records),
        stub_count=2,
        footer=[totals] if any(signs.values()) else [],
    )
