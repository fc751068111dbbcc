"""The median and the worst speed-up over each baseline."""

import pandas as pd

from eldr.study.analysis.speedup_statistics import compute_speedups_by_group
from eldr.study.analysis.statistics import NO_SIGN
from eldr.study.analysis.summaries import Results
from eldr.study.analysis.table import MISSING_CELL, Cell, Row, Table
from eldr.study.analysis.tables import captions


def _format_row(results: Results, groups: pd.DataFrame) -> Row:
    overall = groups[groups.group == "all"].iloc[0]
    cells = {
        row.group: Cell(f"{row.median_speedup:.2f}", 0, row.sign, f"({row.worst_speedup:.2f})")
        for row in groups.itertuples()
    }
    return [
        *(results.titles[overall.algorithm], results.titles[overall.rival]),
        *(cells.get(group, MISSING_CELL) for group in results.groups),
        Cell(f"{overall.worst_problem},", detail=f"d = {overall.worst_dim}"),
    ]


def create_speedup_table(results: Results) -> Table:
    """Return a row per pair of algorithms, and a column for each of `results.groups`."""
    data = compute_speedups_by_group(results)
    pairs = data.groupby(["algorithm", "rival"], sort=False)
    rows = [_format_row(results, groups) for _, groups in pairs]
    footer = [["Cases", "", *(str(len(cases)) for cases in results.groups.values()), ""]]
    caption = captions.join_sentences(
        "Speed-up in evaluations: median (worst) over the cases. In a case, it is the evaluations "
        "that the baseline's median curve needs to reach the worse of the two final values, "
        "divided by the algorithm's.",
        captions.describe_rank_tests(results, "the algorithm"),
        results.has_missing_runs and f"{captions.SHARED_RUNS} {captions.COMPLETE_ALGORITHMS}",
        NO_SIGN in data.sign[data.p_adjusted.notna()].array and captions.TOO_FEW_CASES,
    )
    header = ["Algorithm", "Baseline", *results.groups, "Worst case"]
    return Table(caption, header, rows, data, stub_count=2, footer=footer)
