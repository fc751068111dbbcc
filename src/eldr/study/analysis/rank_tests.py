"""Two-sided p-values of rank tests: exact for small samples, with or without ties.

Ranks are doubled, which makes tied mid-ranks integers. An exact p-value is twice the smaller tail
of the permutation distribution, as in `scipy.stats.permutation_test`.
"""

import functools

import numpy as np
from scipy import stats

from eldr.numerics.arrays import Array

MAX_EXACT_RUNS = 30
MAX_EXACT_CASES = 100
MAX_FRIEDMAN_PERMUTATION_CASES = 20
FRIEDMAN_RESAMPLES = 9999


def _double_ranks(ranks: Array) -> Array:
    return np.rint(2 * ranks).astype(int)


def _compute_two_sided_p(weights: Array, observed_index: int) -> float:
    smaller_tail = min(weights[: observed_index + 1].sum(), weights[observed_index:].sum())
    return min(1.0, float(2 * smaller_tail / weights.sum()))


@functools.lru_cache(maxsize=64)
def _count_subset_sums(ranks: tuple[int, ...], subset_size: int) -> Array:
    """Return the number of subsets of `subset_size` ranks with each sum."""
    counts = np.zeros((subset_size + 1, sum(ranks) + 1))
    counts[0, 0] = 1
    for rank in ranks:
        counts[1:, rank:] += counts[:-1, :-rank]
    return counts[-1].copy()


def compute_mann_whitney(first: Array, second: Array) -> tuple[float, float]:
    """Return U, the number of pairs in which `first` is lower (a tie counts half), and p."""
    ranks = _double_ranks(stats.rankdata(np.r_[second, first]))
    rank_sum = ranks[: len(second)].sum()
    u = (rank_sum - len(second) * (len(second) + 1)) / 2
    if max(len(first), len(second)) > MAX_EXACT_RUNS:
        return u, float(np.nan_to_num(stats.mannwhitneyu(second, first).pvalue, nan=1.0))
    counts = _count_subset_sums(tuple(sorted(ranks.tolist())), len(second))
    return u, _compute_two_sided_p(counts, rank_sum)


def compute_signed_rank(differences: Array) -> tuple[float, float, float]:
    """Return Wilcoxon's rank sums R+ and R-, and p. Differences of zero are discarded."""
    nonzero = differences[differences != 0]
    ranks = _double_ranks(stats.rankdata(np.abs(nonzero)))
    positive, negative = ranks[nonzero > 0].sum(), ranks[nonzero < 0].sum()
    if len(nonzero) > MAX_EXACT_CASES:
        return positive / 2, negative / 2, float(stats.wilcoxon(nonzero).pvalue)
    counts = np.zeros(positive + negative + 1)
    counts[0] = 1
    for rank in ranks:
        counts[rank:] += counts[:-rank]
    return positive / 2, negative / 2, _compute_two_sided_p(counts, positive)


def compute_friedman_p(ranks: Array) -> float:
    """Return the p-value of Friedman's test, for ranks with a row per case.

    Unlike `scipy.stats.friedmanchisquare`, this accepts two algorithms. With few cases, p comes
    from all permutations within the rows, or from `FRIEDMAN_RESAMPLES` seeded random ones.
    """
    centred = ranks - (ranks.shape[1] + 1) / 2
    centred = centred[centred.any(axis=1)]
    case_count, algorithm_count = centred.shape
    if case_count < 2:
        return 1.0
    if algorithm_count == 2:
        return float(stats.binomtest(int((centred[:, 0] > 0).sum()), case_count).pvalue)
    if case_count > MAX_FRIEDMAN_PERMUTATION_CASES:
        statistic = (algorithm_count - 1) * np.sum(centred.sum(axis=0) ** 2) / np.sum(centred**2)
        return float(stats.chi2.sf(statistic, algorithm_count - 1))
    result = stats.permutation_test(
        centred.T,
        lambda *columns, axis: sum(column.sum(axis) ** 2 for column in columns),
        permutation_type="samples",
        alternative="greater",
        n_resamples=FRIEDMAN_RESAMPLES,
        batch=1000,
        rng=0,
    )
    return float(result.pvalue)


def compute_mean_rank_error(case_count: int, algorithm_count: int) -> float:
    """Return the standard error of the difference of two mean ranks, without ties."""
    return float(np.sqrt(algorithm_count * (algorithm_count + 1) / (6 * case_count)))


def compute_rank_sum_difference_p(ranks: Array, differences: Array) -> Array:
    """Return the p-value of each difference between two columns' sums of Friedman's `ranks`."""
    case_count, algorithm_count = ranks.shape
    if case_count > MAX_EXACT_CASES:
        z = differences / case_count / compute_mean_rank_error(case_count, algorithm_count)
        return 2 * stats.norm.sf(np.abs(z))
    offset = 2 * (algorithm_count - 1)
    probabilities = np.ones(1)
    for row in _double_ranks(ranks):
        pairs = np.subtract.outer(row, row)[~np.eye(algorithm_count, dtype=bool)]
        case_probabilities = np.bincount(pairs + offset, minlength=2 * offset + 1) / len(pairs)
        probabilities = np.convolve(probabilities, case_probabilities)
    indices = _double_ranks(differences) + offset * case_count
    return np.array([_compute_two_sided_p(probabilities, index) for index in indices])
