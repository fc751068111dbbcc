import numpy as np
import pytest
from scipy import stats

from eldr.study.analysis.summaries import Results
from eldr.study.analysis.targets import compute_ratios_by_class, compute_ratios_by_problem
from eldr.study.analysis.validation import validate_analysis


def create_step(case, solved_at):
    return np.where(np.arange(1, case.budget + 1) >= solved_at, 0.0, 1.0)


def test_ratios_equal_a_direct_computation_from_the_raw_runs(make_summaries):
    rng = np.random.default_rng(0)
    runs = {
        (label, number): np.exp(np.r_[0, rng.normal(-rate, 0.4, 39)].cumsum())
        for label, rate in {"lark": 0.35, "saho": 0.2, "shpso": 0.3}.items()
        for number in range(1, 6)
    }
    study = make_summaries(
        lambda label, _, number: runs[label, number],
        algorithms=["lark", {"method": "saho", "runs": 3}, "shpso"],
        problems=["cec2005-f10"],
        budget=40,
        analyses=["targets"],
    )

    def count_evaluations(label, number, tau):
        labels = ["lark", "shpso", *["saho"] * (number <= 3)]
        best = min(runs[other, number].min() for other in labels)
        hits = [
            i for i, value in enumerate(runs[label, number], 1) if value <= best + tau * (1 - best)
        ]
        return hits[0] if hits else 80

    rows = compute_ratios_by_problem(Results(study)).set_index("peer")
    for peer, run_count in {"saho": 3, "shpso": 5}.items():
        pairs = [(n, tau) for n in range(1, run_count + 1) for tau in (1e-1, 1e-2, 1e-3, 1e-4)]
        own, other = (np.array([count_evaluations(x, *p) for p in pairs]) for x in ("lark", peer))
        expected = run_count, stats.gmean(other / own), np.mean(own < 80), np.mean(other < 80)
        actual = rows.loc[peer, ["runs", "ratio", "reached", "peer_reached"]]
        assert tuple(actual) == pytest.approx(expected)
    assert rows.peer_reached.min() < 1


def test_each_class_has_its_best_peer_for_all_and_for_held_out_problems(make_summaries):
    solved_at = {
        "saho": {"ellipsoid": 40, "ackley": 10, "griewank": 5},
        "shpso": {"ellipsoid": 15, "ackley": 60, "griewank": 80},
    }

    def compute_errors(label, case, number):
        by_problem = solved_at.get(label, {case.problem: 10 if label == "lark" else 2})
        return create_step(case, by_problem[case.problem])

    study = make_summaries(
        compute_errors,
        algorithms=["lark", {"method": "lark", "label": "variant"}, "saho", "shpso"],
        problems=list(solved_at["saho"]),
        budget=100,
        analyses=["targets"],
        classes={"A": ["ell*", "ackley"], "B": {"problems": ["griewank"], "dims": [2]}},
        held_out=["ellipsoid"],
    )
    table = compute_ratios_by_class(Results(study))
    best = table[table.is_best_peer & (table.algorithm == "lark")]
    assert best[["class", "subset", "peer", "ratio"]].round(6).to_numpy().tolist() == [
        ["A", "all", "saho", 2],
        ["A", "held out", "shpso", 1.5],
        ["B", "all", "saho", 0.5],
        ["all", "all", "saho", round(2 ** (1 / 3), 6)],
        ["all", "held out", "shpso", 1.5],
    ]
    # Two problems resample to the ratios 1, 2 and 4. One problem gives no interval.
    np.testing.assert_allclose(best[["ratio_low", "ratio_high"]][:2], [[1, 4], [np.nan] * 2])
    assert best.log_standard_error.iloc[0] == pytest.approx(np.log(2) / np.sqrt(2), rel=0.05)
    assert set(table.peer[table.algorithm == "variant"]) == {"saho", "shpso"}


def test_the_dimensions_of_one_problem_are_resampled_together(make_summaries):
    study = make_summaries(
        lambda label, case, _: create_step(case, case.dim if label == "saho" else 2),
        dims=[2, 3, 4],
        analyses=["targets"],
    )
    (row,) = compute_ratios_by_class(Results(study)).itertuples()
    assert (row.cases, row.problems) == (3, 1) and np.isnan(row.ratio_low)


def test_noisy_problems_compare_true_errors_apart_from_the_others(make_summaries, problem_files):
    study = make_summaries(
        lambda label, case, n: np.r_[
            100, np.full(case.budget - 1, n * (3 if label == "saho" else 1))
        ],
        problems=["ellipsoid", problem_files["noisy"]],
        analyses=["targets"],
    )
    table = compute_ratios_by_class(Results(study)).set_index("class")
    assert list(table.index) == ["all, deterministic", "all, noisy"]
    assert table.ratio["all, noisy"] == pytest.approx(3) and np.isnan(table.reached["all, noisy"])


def test_a_noisy_problem_without_an_optimum_is_refused(make_study, problem_files):
    with pytest.raises(ValueError, match="noisy problem noisy_slope, whose `optimum` is None"):
        validate_analysis(make_study(problems=[problem_files["noisy_slope"]], analyses=["targets"]))


def test_runs_that_are_never_feasible_reach_no_target(make_summaries, problem_files):
    def compute_errors(label, case, number):
        errors = np.full(case.budget, np.inf)
        if label == "eldr-saho" and number == 1:
            errors[[4, 10]] = 5, 1
        return errors

    keys = {"problems": [problem_files["constrained"]], "runs": 2, "analyses": ["targets"]}
    (row,) = compute_ratios_by_problem(Results(make_summaries(compute_errors, **keys))).itertuples()
    assert (row.ratio, row.reached, row.peer_reached) == (pytest.approx(np.sqrt(44 / 11)), 0.5, 0)
