"""Tests across cases: Friedman's mean ranks, and Wilcoxon's signed ranks."""

import pandas as pd

from eldr.study.analysis.options import get_across_case_correction
from eldr.study.analysis.statistics import (
    NO_SIGN,
    Ranking,
    compare_signed_ranks,
    compute_relative_differences,
)
from eldr.study.analysis.summaries import Results
from eldr.study.analysis.table import Cell, Row, Table, format_ranked_numbers
from eldr.study.analysis.tables import captions
from eldr.study.config import Case


def _format_ranking(results: Results, ranking: Ranking) -> list[Cell]:
    table = ranking.table.reindex(results.labels)
    cells = format_ranked_numbers(table.mean_rank, ".2f")
    signs = table.sign.fillna(NO_SIGN)
    return [cell._replace(sign=sign) for cell, sign in zip(cells, signs, strict=True)]


def create_mean_rank_table(results: Results) -> Table:
    """Return the mean ranks, with a column for each of `results.groups`."""
    control = results.study.control
    rankings = {
        group: ranking
        for group, cases in results.groups.items()
        if (ranking := results.rank_algorithms(cases, control))
    }
    columns = [_format_ranking(results, ranking) for ranking in rankings.values()]
    rows = [list(row) for row in zip(results.titles.values(), *columns, strict=True)]
    footer = [
        ["Cases", *(str(ranking.cases) for ranking in rankings.values())],
        ["Friedman's p", *(ranking.format_friedman_p() for ranking in rankings.values())],
    ]
    frames = {group: ranking.to_dataframe() for group, ranking in rankings.items()}
    data = pd.concat(frames, names=["group", "algorithm"]).reset_index()
    caption = captions.join_sentences(
        "Mean rank of the median final value over the cases; lower is better, and errors below "
        "1e-8 tie.",
        results.has_missing_runs and captions.COMPLETE_ALGORITHMS,
        captions.describe_rank_tests(results, f"the control ({results.titles[control]})"),
        NO_SIGN in data.sign[data.algorithm != control].array and captions.TOO_FEW_CASES,
    )
    return Table(caption, ["Algorithm", *rankings], rows, data, footer=footer)


def _compute_differences(results: Results, baseline: str) -> dict[Case, float]:
    pair = [results.study.control, baseline]
    cases = results.select_shared_cases(pair, results.study.cases)
    differences = compute_relative_differences(*results.compute_median_errors(pair, cases).values.T)
    return dict(zip(cases, differences, strict=True))


def _compare_in_each_group(results: Results) -> pd.DataFrame:
    study, frames = results.study, {}
    by_case = {b: _compute_differences(results, b) for b in results.labels if b != study.control}
    for group, cases in results.groups.items():
        differences = {
            baseline: pd.Series([values[case] for case in cases if case in values]).to_numpy()
            for baseline, values in by_case.items()
            if any(case in values for case in cases)
        }
        correction = get_across_case_correction(study)
        frames[group] = compare_signed_ranks(differences, study.significance, correction)
    data = pd.concat(frames, names=["group", "algorithm"]).reset_index()
    data.insert(1, "control", study.control)
    return data.astype(dict.fromkeys(["cases", "wins", "ties", "losses"], int))


def create_signed_rank_table(results: Results) -> Table:
    """Return Wilcoxon's test of the control against each baseline, in each of `results.groups`."""
    data, control = _compare_in_each_group(results), results.titles[results.study.control]
    rows: list[Row] = [
        [
            *(test.group, results.titles[test.algorithm]),
            f"{test.wins} / {test.ties} / {test.losses}",
            *(f"{test.r_plus:g}", f"{test.r_minus:g}", f"{test.p:.2g}"),
            Cell(f"{test.p_adjusted:.2g}", sign=test.sign),
        ]
        for test in data.itertuples()
    ]
    level = captions.describe_level(results, get_across_case_correction(results.study))
    caption = captions.join_sentences(
        f"Wilcoxon's two-sided signed-rank test across the cases, of {control} against each "
        f"baseline, {level} over the baselines of a group. It ranks the relative differences of "
        f"the median final errors; R+ sums the ranks of the cases that {control} wins.",
        captions.describe_signs(control),
        results.has_missing_runs and captions.SHARED_RUNS,
        NO_SIGN in data.sign.array and captions.TOO_FEW_CASES,
    )
    header = ["Cases", "Baseline", "Wins / ties / losses", "R+", "R-", "p", "Adjusted p"]
    return Table(caption, header, rows, data, stub_count=2)
