"""Each p-value against an enumeration of all permutations, or against SciPy."""

import itertools

import numpy as np
import pytest
from scipy import stats

from eldr.study.analysis import rank_tests


def compute_two_sided_p(statistics, observed):
    statistics = np.array(statistics)
    return min(1, 2 * min(np.mean(statistics <= observed), np.mean(statistics >= observed)))


def count_wins(first, second):
    return sum((a < b) + (a == b) / 2 for a in first for b in second)


def test_three_tied_runs_against_three_are_not_significant():
    assert rank_tests.compute_mann_whitney(np.zeros(3), np.ones(3)) == (9, pytest.approx(0.1))


@pytest.mark.parametrize("seed", range(12))
def test_mann_whitney_equals_the_enumeration_under_ties(seed):
    rng = np.random.default_rng(seed)
    first, second = (rng.choice([0, 0, 1, 2, np.inf], rng.integers(2, 7)) for _ in range(2))
    pooled = np.r_[first, second]
    statistics = [
        count_wins(pooled[list(indices)], np.delete(pooled, indices))
        for indices in itertools.combinations(range(len(pooled)), len(first))
    ]
    u = count_wins(first, second)
    expected = u, pytest.approx(compute_two_sided_p(statistics, u))
    assert rank_tests.compute_mann_whitney(first, second) == expected


@pytest.mark.parametrize(("size", "method"), [(20, "exact"), (30, "exact"), (31, "asymptotic")])
def test_mann_whitney_equals_scipy_without_ties(size, method):
    first, second = np.random.default_rng(size).normal([[0], [1]], size=(2, size))
    expected = stats.mannwhitneyu(second, first, method=method)
    assert rank_tests.compute_mann_whitney(first, second) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("seed", range(8))
def test_the_signed_rank_test_equals_the_enumeration_under_ties_and_zeros(seed):
    differences = np.random.default_rng(seed).integers(-2, 4, 10).astype(float)
    nonzero = differences[differences != 0]
    ranks = stats.rankdata(abs(nonzero))
    statistics = [ranks @ signs for signs in itertools.product([0, 1], repeat=len(ranks))]
    positive = ranks[nonzero > 0].sum()
    expected = positive, ranks.sum() - positive, compute_two_sided_p(statistics, positive)
    assert rank_tests.compute_signed_rank(differences) == pytest.approx(expected)


@pytest.mark.parametrize(("size", "method"), [(40, "exact"), (101, "asymptotic")])
def test_the_signed_rank_test_equals_scipy_without_ties(size, method):
    differences = np.random.default_rng(size).normal(0.3, size=size)
    expected = stats.wilcoxon(differences, method=method).pvalue
    assert rank_tests.compute_signed_rank(differences)[2] == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(5))
def test_friedman_and_its_comparisons_equal_the_enumeration_under_ties(seed):
    scores = np.random.default_rng(seed).integers(3, size=(4, 3)) + np.array([0, 1, 1])
    ranks = stats.rankdata(scores, axis=1)
    sums = np.array(list(itertools.product(*map(itertools.permutations, ranks)))).sum(axis=1)
    observed = ranks.sum(axis=0)
    expected = np.mean((sums**2).sum(axis=1) >= observed @ observed)
    assert rank_tests.compute_friedman_p(ranks) == pytest.approx(expected)
    differences = observed[1:] - observed[0]
    np.testing.assert_allclose(
        rank_tests.compute_rank_sum_difference_p(ranks, differences),
        [compute_two_sided_p(sums[:, 1] - sums[:, 0], difference) for difference in differences],
    )


def test_random_permutations_and_the_normal_limit_agree_with_their_neighbours():
    scores = np.random.default_rng(1).normal(np.linspace(0, 0.5, 6), size=(101, 6))
    ranks = stats.rankdata(scores, axis=1)
    expected = stats.friedmanchisquare(*scores[:20].T).pvalue
    assert rank_tests.compute_friedman_p(ranks[:20]) == pytest.approx(expected, abs=0.02)
    exact, normal = (
        rank_tests.compute_rank_sum_difference_p(ranks[:count], np.array([50]))
        for count in (100, 101)
    )
    assert normal == pytest.approx(exact, rel=0.1)
