import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from eldr.study.analysis.figures.ranks import find_cliques
from eldr.study.analysis.options import CORRECTIONS
from eldr.study.analysis.speedup import speedup
from eldr.study.analysis.statistics import (
    adjust_p_values,
    compare_samples,
    compare_signed_ranks,
    compute_relative_differences,
    rank_algorithms,
)


def compare_with_first(control, *baselines):
    samples = {"control": np.array(control), **dict(enumerate(map(np.array, baselines)))}
    return compare_samples(samples, "control", 0.05)[0]


def test_all_tied_samples_do_not_differ():
    test = compare_with_first([0.0] * 20, [0.0] * 20)
    assert (test.sign, test.p, test.a12) == ("≈", 1, 0.5)


def test_samples_with_equal_medians_get_the_sign_of_their_ranks():
    low, high = [0.0] * 9 + [1.0] * 11, [1.0] * 11 + [2.0] * 9
    assert np.median(low) == np.median(high)
    assert (compare_with_first(low, high).sign, compare_with_first(high, low).sign) == ("+", "-")


def test_one_outlier_does_not_reverse_the_sign():
    assert compare_with_first([*range(19), 1e9], range(100, 120)).sign == "+"


def test_the_correction_counts_the_baselines_of_a_case():
    low, high = range(5), range(5, 10)
    alone, of_six, of_seven = (
        compare_with_first(low, *[high] * baselines) for baselines in (1, 6, 7)
    )
    assert (alone.u, alone.a12, alone.p) == (25, 1, pytest.approx(2 / 252))
    assert of_six.p_bonferroni == pytest.approx(12 / 252)
    assert (of_six.sign, of_seven.sign) == ("+", "")
    assert compare_with_first(low, *[range(2, 7)] * 6).sign == "≈"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("bonferroni", [0.03, 0.09, 0.12]),
        ("holm", [0.03, 0.06, 0.06]),
        ("hochberg", [0.03, 0.04, 0.04]),
        ("benjamini-hochberg", [0.03, 0.04, 0.04]),
        ("none", [0.01, 0.03, 0.04]),
    ],
)
def test_corrections_match_their_definitions(name, expected):
    adjusted = adjust_p_values([0.04, 0.01, 0.03], CORRECTIONS[name])
    np.testing.assert_allclose(adjusted[[1, 2, 0]], expected)


def test_benjamini_hochberg_agrees_with_scipy():
    p = np.random.default_rng(0).random(30) ** 3
    adjusted = adjust_p_values(p, CORRECTIONS["benjamini-hochberg"])
    np.testing.assert_allclose(adjusted, stats.false_discovery_control(p))


def test_only_shared_runs_are_compared():
    test = compare_with_first([1, 2, 3, 4, 100, 100, 100], [5, 6, 7, 8])
    assert (test.runs, test.a12, test.p, test.sign) == (4, 1, pytest.approx(2 / 70), "+")


def test_relative_differences_order_like_log_ratios_and_accept_infeasible_runs():
    control, baseline = np.array([[1, 1e6, 3, 0, np.inf, 1], [100, 2e6, 1, 0, np.inf, np.inf]])
    expected = [99 / 101, 1 / 3, -1 / 2, 0, 0, 1]
    np.testing.assert_allclose(compute_relative_differences(control, baseline), expected)


def test_signed_ranks_have_no_sign_below_six_cases():
    tables = [compare_signed_ranks({"a": -np.arange(1.0, n + 1)}, 0.05) for n in (5, 6)]
    assert [(table.p.a, table.sign.a) for table in tables] == [(1 / 16, ""), (1 / 32, "-")]


@pytest.mark.parametrize("seed", range(5))
def test_friedman_agrees_with_scipy_under_ties(seed):
    scores = np.random.default_rng(seed).integers(4, size=(40, 3 + seed))
    ranking = rank_algorithms(pd.DataFrame(scores), 0, 0.05)
    assert ranking.friedman_p == pytest.approx(stats.friedmanchisquare(*scores.T).pvalue)


def test_holm_and_the_critical_difference_by_hand():
    # Ranks 2, 1, 3, 4 in six cases: the standard error is sqrt(4 * 5 / 36).
    ranking = rank_algorithms(pd.DataFrame([[2, 1, 3, 4]] * 6, columns=list("abcd")), "a", 0.05)
    # Of the 12 ordered pairs of ranks, 3 differ by 1, 2 by 2 and 1 by 3, in each direction.
    probabilities = (np.polynomial.Polynomial([1, 2, 3, 0, 3, 2, 1]) / 12) ** 6
    near, far = (2 * probabilities.coef[18 + total :].sum() for total in (6, 12))
    np.testing.assert_allclose(ranking.table.z[1:], np.array([-1, 1, 2]) / np.sqrt(20 / 36))
    np.testing.assert_allclose(ranking.table.p_holm[1:], [2 * near, 2 * near, 3 * far])
    assert list(ranking.table.sign) == ["", "≈", "≈", "+"]
    # 2.569 is the tabulated Nemenyi value for four algorithms at 5 %.
    assert ranking.critical_difference == pytest.approx(2.569 * np.sqrt(20 / 36), abs=1e-3)


def test_ranks_of_two_algorithms_and_of_complete_ties():
    two = rank_algorithms(pd.DataFrame([[2, 1]] * 9), 0, 0.05)
    assert two.friedman_p == pytest.approx(2 / 2**9)
    assert two.table.sign[1] == "-"
    assert rank_algorithms(pd.DataFrame(np.ones((4, 3))), 0, 0.05).friedman_p == 1


def test_four_wins_of_four_have_no_sign():
    ranking = rank_algorithms(pd.DataFrame([[1, 2]] * 4), 0, 0.05)
    assert (ranking.friedman_p, ranking.table.sign[1]) == (pytest.approx(1 / 8), "")


def test_bars_join_only_the_longest_runs_of_close_ranks():
    assert find_cliques([1, 1.5, 2, 2.8, 5], 1) == [(1, 2), (2, 2.8)]


def test_speedup_compares_evaluations_at_the_worse_final_value():
    reference, baseline = [9, 4, 3, 2, 1, 1], [9, 8, 7, 6, 4, 4]
    assert speedup(reference, baseline) == 5 / 2
    assert speedup(baseline, reference) == 2 / 5
    assert speedup(reference, reference) == 1


def test_speedup_counts_tiny_errors_as_solved_but_not_raw_values():
    assert speedup([1, 1e-9, 1e-9, 1e-9], [1, 1, 1, 1e-30]) == 2
    assert speedup([-1, -2, -3], [-1, -1, -2], floor=-np.inf) == 3 / 2


def test_a_curve_that_starts_late_has_reached_nothing_before():
    assert speedup([3, 2, 1], [np.nan, np.nan, 2]) == 3 / 2


def test_a_curve_that_is_never_feasible_costs_twice_the_budget():
    assert speedup([np.inf, 2, 1], [np.inf] * 3) == 6 / 2
    assert speedup([np.nan] * 3, [np.inf] * 3) == 1


def test_speedup_and_the_workflows_plan_load_no_heavy_package():
    code = (
        "import sys, eldr.study.analysis.speedup, eldr.study.analysis.validation;"
        "sys.exit(any(name in sys.modules for name in ('pandas', 'matplotlib', 'scipy.stats')))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
