"""Table 1."""

from collections import defaultdict

import numpy as np
import pandas as pd

from eldr.study.analysis.summaries import Results
from eldr.study.analysis.table import Table
from eldr.study.config import Case


def _format_range(results: Results, cases: list[Case]) -> str:
    ranges = np.unique(np.concatenate([results.problems[case].box for case in cases]), axis=0)
    return "[{:g}, {:g}]".format(*ranges[0]) if len(ranges) == 1 else "varies"


def _format_optimum(results: Results, case: Case) -> str:
    if (optimum := results.get_optimum(case)) is not None:
        return f"{optimum:g}"
    return "unknown" if np.isnan(results.run_optima[case]).any() else "varies"


def _describe_problem(results: Results, cases: list[Case]) -> list[str]:
    optima = [_format_optimum(results, case) for case in cases]
    return [
        results.get_problem_title(cases[0]),
        results.problems[cases[0]].character,
        ", ".join(str(case.dim) for case in cases),
        _format_range(results, cases),
        optima[0] if len(set(optima)) == 1 else ", ".join(optima),
    ]


def create_problem_table(results: Results) -> Table:
    """Return a row per problem, with its dimensions, range and optimal value."""
    cases = defaultdict(list)
    for case in results.study.cases:
        cases[case.problem].append(case)
    rows = [_describe_problem(results, group) for group in cases.values()]
    data = pd.DataFrame(rows, columns=["title", "landscape", "dims", "range", "optimum"])
    data.insert(0, "problem", list(cases))
    header = ["Problem", "Landscape", "d", "Range", "Optimal value"]
    return Table("The benchmark problems, all minimised.", header, rows, data, stub_count=2)
