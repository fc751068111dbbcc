"""Each algorithm's error with the optimum at the centre, and with it shifted."""

import numpy as np
import pandas as pd

from eldr.study.analysis.plan import list_shifted_pairs
from eldr.study.analysis.summaries import Results
from eldr.study.analysis.table import Cell, Row, Table, format_ranked_numbers, rank_cells
from eldr.study.analysis.tables import captions
from eldr.study.analysis.tables.errors import format_error, format_ratio
from eldr.study.config import Case


def _compute_pair_errors(results: Results, pair: tuple[Case, Case]) -> pd.DataFrame:
    """Return the centred and the shifted median errors as two rows; NaN without runs."""
    labels = results.select_complete_labels(pair)
    errors = results.compute_median_errors(labels, pair) if labels else pd.DataFrame(index=[0, 1])
    return errors.reindex(columns=results.labels)


def _format_errors(errors: pd.Series) -> list[Cell]:
    return rank_cells((Cell(format_error(error)) for error in errors), errors)


def _format_mean_ranks(name: str, errors: pd.DataFrame) -> Row:
    ranks = errors.dropna(axis=1).rank(axis=1).mean().reindex(errors.columns)
    return ["Mean rank", "", name, *format_ranked_numbers(ranks, ".2f")]


def create_shifted_table(results: Results) -> Table:
    """Return the median errors of each centred case and its shifted version, and their ratio."""
    pairs = list_shifted_pairs(results.study)
    errors = pd.concat([_compute_pair_errors(results, pair) for pair in pairs], ignore_index=True)
    centred, shifted = (errors.iloc[start::2].reset_index(drop=True) for start in (0, 1))
    ratios = shifted / centred
    rows: list[Row] = []
    for index, (case, _) in enumerate(pairs):
        title = results.get_problem_title(case)
        rows += [
            [title, str(case.dim), "centred", *_format_errors(centred.loc[index])],
            ["", "", "shifted", *_format_errors(shifted.loc[index])],
            ["", "", "ratio", *map(format_ratio, ratios.loc[index])],
        ]
    mean_ratios = np.exp(np.log(ratios).mean(skipna=False))
    footer = [
        _format_mean_ranks("centred", centred),
        _format_mean_ranks("shifted", shifted),
        ["Geometric mean", "", "ratio", *map(format_ratio, mean_ratios)],
    ]
    cases = pd.MultiIndex.from_tuples([(case.problem, case.dim) for case, _ in pairs])
    columns = {"centred": centred, "shifted": shifted, "ratio": ratios}
    data = pd.DataFrame({name: table.set_axis(cases).stack() for name, table in columns.items()})
    data = data.rename_axis(["problem", "dim", "algorithm"]).reset_index()
    caption = captions.join_sentences(
        f"Median final error of {results.study.runs} runs with the optimum where the paper has it "
        "(centred) and moved at random (shifted); errors below 1e-8 count as 1e-8. A ratio well "
        "above 1 shows a bias towards the centre. The best is bold and the second best underlined.",
        results.has_missing_runs and "Each row uses only the runs that its algorithms share.",
    )
    header = ["Problem", "d", "Optimum", *results.titles.values()]
    return Table(caption, header, rows, data, stub_count=3, footer=footer)
