"""Every table, by the name of its files."""

import functools
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from eldr.io.atomic import write_atomically
from eldr.study.analysis import plan
from eldr.study.analysis.claims import create_claims_table
from eldr.study.analysis.latex import format_latex
from eldr.study.analysis.speedup_statistics import compute_speedups_by_problem
from eldr.study.analysis.summaries import Results
from eldr.study.analysis.table import Table, format_dataframe, markdown
from eldr.study.analysis.tables import (
    accuracy,
    final_values,
    problems,
    ranks,
    sensitivity,
    shifted,
    speedups,
    targets,
)
from eldr.study.analysis.targets import compute_ratios_by_problem
from eldr.study.config import Study

TABLES: dict[str, Callable[[Results], Table | pd.DataFrame]] = {
    "table1": problems.create_problem_table,
    "table2": accuracy.create_tau_table,
    "table3": final_values.create_final_value_table,
    "tests": lambda results: results.tests,
    "ranks": ranks.create_mean_rank_table,
    "wilcoxon": ranks.create_signed_rank_table,
    "best_settings": accuracy.create_best_settings_table,
    "claims": create_claims_table,
    "shifted": shifted.create_shifted_table,
    "sensitivity": sensitivity.create_sensitivity_table,
    "speedups": speedups.create_speedup_table,
    "speedups_by_problem": compute_speedups_by_problem,
    "targets": targets.create_best_peer_table,
    "targets_by_peer": targets.create_peer_table,
    "targets_by_problem": compute_ratios_by_problem,
}


def _format_table(table: Table | pd.DataFrame, path: Path, study: Study) -> str:
    if isinstance(table, pd.DataFrame):
        return format_dataframe(table)
    if path.suffix == ".tex":
        return format_latex(table, f"tab:{study.name}-{path.stem}".replace("_", "-"))
    return markdown(table) if path.suffix == ".md" else format_dataframe(table.data)


def write_outputs(study: Study) -> None:
    """Write every table of `study` in each of its formats."""
    results = Results(study)
    create_table = functools.cache(lambda name: TABLES[name](results))
    for path in plan.list_table_files(study):
        write_atomically(path, _format_table(create_table(path.stem), path, study).encode())
