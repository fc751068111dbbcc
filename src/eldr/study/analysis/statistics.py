"""Compare a control with baselines, within one case and across cases, with a sign for each."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from eldr.numerics.arrays import Array
from eldr.study.analysis import rank_tests
from eldr.study.analysis.options import BONFERRONI, HOLM, Correction

BETTER, WORSE, SIMILAR = "+", "-", "≈"
NO_SIGN = ""
"""The sign of a test whose sample is too small for any outcome to be significant."""


def adjust_p_values(p: ArrayLike, correction: Correction) -> Array:
    """Return the p-values of one family of tests after `correction`."""
    values = np.asarray(p, dtype=float)
    order = values.argsort()
    return correction.adjust(values[order]).clip(max=1)[order.argsort()]


def _assign_signs(
    p: ArrayLike, min_p: ArrayLike, is_control_better: Array, alpha: float, correction: Correction
) -> list[str]:
    """`min_p` holds the smallest p-value that each test's sample size allows."""
    is_impossible = adjust_p_values(min_p, correction) > alpha
    is_significant = adjust_p_values(p, correction) <= alpha
    conditions = [is_impossible, is_significant & is_control_better, is_significant]
    return np.select(conditions, [NO_SIGN, BETTER, WORSE], SIMILAR).tolist()


class Comparison(NamedTuple):
    """The Mann-Whitney test of the control against one baseline."""

    u: float
    """The number of pairs of runs in which the control is better, a tie counting half."""
    p: float
    p_bonferroni: float
    a12: float
    """Vargha and Delaney's effect size: `u` as a fraction of all pairs."""
    sign: str
    p_adjusted: float
    """`p` after the study's correction, which decides `sign`."""
    runs: int


def compare_samples(
    samples: Mapping[str, Array], control: str, alpha: float, correction: Correction = BONFERRONI
) -> dict[str, Comparison]:
    """Test `samples[control]` against each other sample, on the runs that the two share."""
    sizes = {name: min(len(s), len(samples[control])) for name, s in samples.items()}
    del sizes[control]
    if not sizes:
        return {}
    u, p = np.transpose(
        [
            rank_tests.compute_mann_whitney(samples[control][:size], samples[name][:size])
            for name, size in sizes.items()
        ]
    )
    a12 = u / np.square(list(sizes.values()))
    min_p = [2 / math.comb(2 * size, size) for size in sizes.values()]
    # The direction comes from the ranks, as the test does: means and medians can disagree with it.
    signs = _assign_signs(p, min_p, a12 > 0.5, alpha, correction)
    bonferroni, adjusted = adjust_p_values(p, BONFERRONI), adjust_p_values(p, correction)
    comparisons = map(
        Comparison, u, p, bonferroni, a12, signs, adjusted, sizes.values(), strict=True
    )
    return dict(zip(sizes, comparisons, strict=True))


def compare_in_each_case(
    finals: pd.DataFrame, control: str, alpha: float, correction: Correction = BONFERRONI
) -> pd.DataFrame:
    """Apply `compare_samples` to each case that has `control`; return a row per baseline."""
    rows = []
    for case, runs in finals.groupby(["problem", "dim"], sort=False):
        samples = {
            name: best.to_numpy() for name, best in runs.groupby("algorithm", sort=False).best
        }
        if control in samples:
            tests = compare_samples(samples, control, alpha, correction)
            rows += [(*case, control, baseline, *test) for baseline, test in tests.items()]
    return pd.DataFrame(rows, columns=["problem", "dim", "control", "rival", *Comparison._fields])


def compute_relative_differences(control: Array, baseline: Array) -> Array:
    """Return (baseline - control) / (|baseline| + |control|), which is ±1 beside an inf.

    For positive errors, these have the signs and the order of the logarithms of the ratios.
    """
    with np.errstate(invalid="ignore"):
        differences = (baseline - control) / (np.abs(baseline) + np.abs(control))
    signs = (baseline > control).astype(float) - (baseline < control)
    return np.where(np.isnan(differences), signs, differences)


def compare_signed_ranks(
    differences: Mapping[str, Array], alpha: float, correction: Correction = HOLM
) -> pd.DataFrame:
    """Apply Wilcoxon's test to each baseline's differences; positive ones favour the control."""
    rows = [
        (len(d), sum(d > 0), sum(d == 0), sum(d < 0), *rank_tests.compute_signed_rank(d))
        for d in differences.values()
    ]
    columns = ["cases", "wins", "ties", "losses", "r_plus", "r_minus", "p"]
    table = pd.DataFrame(rows, index=list(differences), columns=columns)
    min_p = [2.0 ** (1 - count) for count in table.cases]
    is_control_better = (table.r_plus > table.r_minus).to_numpy()
    return table.assign(
        p_adjusted=adjust_p_values(table.p, correction),
        sign=_assign_signs(table.p, min_p, is_control_better, alpha, correction),
    )


@dataclass(frozen=True)
class Ranking:
    """Mean ranks over cases, with their tests."""

    table: pd.DataFrame
    """By algorithm: mean_rank, and against the control z, p, p_holm, sign and p_adjusted."""
    cases: int
    friedman_p: float
    critical_difference: float
    """Nemenyi's: mean ranks further apart than this differ significantly."""

    def format_friedman_p(self) -> str:
        """Format `friedman_p`, as a bound if no random permutation was as extreme."""
        is_bound = self.friedman_p == 1 / (rank_tests.FRIEDMAN_RESAMPLES + 1)
        return f"{'≤ ' * is_bound}{self.friedman_p:.2g}"

    def to_dataframe(self) -> pd.DataFrame:
        """Return `table` with the other fields as columns."""
        names = ("cases", "friedman_p", "critical_difference")
        table = self.table.assign(**{name: getattr(self, name) for name in names})
        return table.assign(p_adjusted=table.pop("p_adjusted"))


def rank_algorithms(
    scores: pd.DataFrame, control: str, alpha: float, correction: Correction = HOLM
) -> Ranking:
    """Rank the columns within each row, lowest first, and test as Demšar (JMLR 7, 2006) does."""
    ranks = scores.rank(axis=1)
    case_count, algorithm_count = ranks.shape
    table = ranks.mean().to_frame("mean_rank")
    if algorithm_count < 2:
        table = table.assign(z=np.nan, p=np.nan, p_holm=np.nan, sign=NO_SIGN, p_adjusted=np.nan)
        return Ranking(table, case_count, 1.0, 0.0)
    friedman_p = rank_tests.compute_friedman_p(ranks.to_numpy())
    standard_error = rank_tests.compute_mean_rank_error(case_count, algorithm_count)
    z = (table.mean_rank.drop(control) - table.mean_rank[control]) / standard_error
    differences = (ranks.sum().drop(control) - ranks[control].sum()).to_numpy()
    p = rank_tests.compute_rank_sum_difference_p(ranks.to_numpy(), differences)
    # Friedman's test of one case cannot reject.
    min_p = 2 * (algorithm_count * (algorithm_count - 1)) ** -case_count if case_count > 1 else 1
    tested_p = p if friedman_p <= alpha else np.ones_like(p)
    tests = z.to_frame("z").assign(
        p=p,
        p_holm=adjust_p_values(p, HOLM),
        sign=_assign_signs(tested_p, np.full_like(p, min_p), differences > 0, alpha, correction),
        p_adjusted=adjust_p_values(p, correction),
    )
    critical = stats.studentized_range.ppf(1 - alpha, algorithm_count, np.inf) / np.sqrt(2)
    table = table.join(tests).fillna({"sign": NO_SIGN})
    return Ranking(table, case_count, friedman_p, critical * standard_error)
