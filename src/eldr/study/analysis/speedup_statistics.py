"""The speed-ups of the control's method over each baseline, by case and by group of cases."""

import functools
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from eldr.numerics.arrays import Array
from eldr.study.analysis.plan import list_reference_labels
from eldr.study.analysis.speedup import speedup
from eldr.study.analysis.statistics import NO_SIGN, Ranking
from eldr.study.analysis.summaries import Results
from eldr.study.config import Case


def _compute_case_speedups(results: Results, case: Case) -> Iterator[tuple]:
    @functools.cache
    def get_median_curve(label: str, run_count: int) -> Array:
        return results.compute_error_curve(label, case, run_count)["median"].to_numpy()

    references = list_reference_labels(results.study)
    baselines = [label for label in results.labels_with_curves if label not in references]
    is_held_out = case.problem in results.study.held_out
    for pair in itertools.product(references, baselines):
        if run_count := results.count_shared_runs(pair, case):
            reference, baseline = (get_median_curve(label, run_count) for label in pair)
            ratio = speedup(reference, baseline, results.get_error_floor(case))
            yield *pair, case.problem, case.dim, is_held_out, ratio


def compute_speedups_by_problem(results: Results) -> pd.DataFrame:
    """Return a row per reference algorithm, baseline and shared case."""
    rows = [row for case in results.study.cases for row in _compute_case_speedups(results, case)]
    return pd.DataFrame(
        rows, columns=["algorithm", "rival", "problem", "dim", "held_out", "speedup"]
    )


def _get_rank_columns(ranking: Ranking, reference: str, baseline: str) -> dict[str, Any]:
    test = ranking.table.reindex([baseline]).fillna({"sign": NO_SIGN}).iloc[0]
    is_ranked = baseline in ranking.table.index
    return {
        "mean_rank": ranking.table.mean_rank[reference] if is_ranked else np.nan,
        "rival_mean_rank": test.mean_rank,
        "friedman_p": ranking.friedman_p if is_ranked else np.nan,
        "p_holm": test.p_holm,
        "sign": test.sign,
        "p_adjusted": test.p_adjusted,
    }


def _summarize_group(results: Results, speedups: pd.DataFrame, cases: list[Case]) -> Iterator[dict]:
    keys = pd.DataFrame([(case.problem, case.dim) for case in cases], columns=["problem", "dim"])
    for reference, reference_rows in speedups.merge(keys).groupby("algorithm", sort=False):
        ranking = results.rank_algorithms(cases, reference)
        assert ranking is not None
        for baseline, rows in reference_rows.groupby("rival", sort=False):
            worst = rows.loc[rows.speedup.idxmin()]
            yield {
                "algorithm": reference,
                "rival": baseline,
                "cases": len(rows),
                "median_speedup": rows.speedup.median(),
                "worst_speedup": worst.speedup,
                "worst_problem": worst.problem,
                "worst_dim": worst.dim,
                **_get_rank_columns(ranking, reference, baseline),
            }


def compute_speedups_by_group(results: Results) -> pd.DataFrame:
    """Return the median and the worst speed-up in each of `results.groups`, with rank tests."""
    speedups = compute_speedups_by_problem(results)
    return pd.DataFrame(
        {"group": group, **record}
        for group, cases in results.groups.items()
        for record in _summarize_group(results, speedups, cases)
    )
