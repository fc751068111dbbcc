"""Claims 1 to 7, on the accuracy experiment. The rules were fixed before the full run."""

import numpy as np
import pandas as pd

from eldr.study.analysis.accuracy_summaries import (
    PAPER_MODEL_TITLES,
    AccuracyResults,
    compute_mean_ranks,
)
from eldr.study.analysis.claims.finding import CEC, CLASSICS, Finding


def _get_paper_taus(results: AccuracyResults) -> pd.DataFrame:
    return results.chosen_taus()[list(PAPER_MODEL_TITLES)]


def _check_increase(rule: str, values: pd.Series) -> Finding:
    rho = values.rank().corr(values.index.to_series().rank())
    return Finding(f"{rule} (Spearman's rho at least 0.7)", f"rho = {rho:.2f}", rho >= 0.7)


def _check_increase_with_neurons(grid: pd.DataFrame) -> Finding:
    return _check_increase("Fig. 3's row means rise with L", grid.mean(axis=1))


def _check_sigmoid_grid(results: AccuracyResults) -> list[Finding]:
    grid = results.get_score_grid("sigmoid")
    over_C, over_L = np.ptp(grid.mean(axis=0)), np.ptp(grid.mean(axis=1))
    rule = "The column means span less than half of what the row means span"
    measurement = f"{over_C:.3f} over C, {over_L:.3f} over L"
    return [_check_increase_with_neurons(grid), Finding(rule, measurement, over_C < over_L / 2)]


def _check_gaussian_grid(results: AccuracyResults) -> list[Finding]:
    grid = results.get_score_grid("gaussian")
    large_L_means = grid.tail(3).mean(axis=0)
    return [
        _check_increase_with_neurons(grid),
        _check_increase("The mean over the three largest L rises with C", large_L_means),
    ]


def _check_multiquadric_grid(results: AccuracyResults) -> list[Finding]:
    grid = results.get_score_grid("multiquadric")
    small = grid.idxmax(axis=1).isin(grid.columns[:3])
    sigmoid, gaussian, multiquadric = (
        np.ptp(results.get_score_grid(name).to_numpy())
        for name in ("sigmoid", "gaussian", "multiquadric")
    )
    return [
        Finding(
            "For every L the best C is one of the three smallest",
            f"for {small.sum()} of {len(small)} L",
            small.all(),
        ),
        Finding(
            "Sigmoid's values span at most two thirds of what each other activation's span",
            f"sigmoid {sigmoid:.2f}, Gaussian {gaussian:.2f}, multiquadric {multiquadric:.2f}",
            sigmoid <= 2 / 3 * min(gaussian, multiquadric),
        ),
    ]


def _check_mean_ranks(results: AccuracyResults) -> list[Finding]:
    ranks = compute_mean_ranks(_get_paper_taus(results))
    best, worst = ranks.drop("multiquadric").min(), ranks.drop("sigmoid").max()
    return [
        Finding(
            "Multiquadric has the lowest mean rank",
            f"{ranks.multiquadric:.2f}, the best other {best:.2f}",
            ranks.multiquadric < best,
        ),
        Finding(
            "Sigmoid has the highest mean rank",
            f"{ranks.sigmoid:.2f}, the worst other {worst:.2f}",
            ranks.sigmoid > worst,
        ),
    ]


def _check_sigmoid_by_problem(results: AccuracyResults) -> list[Finding]:
    taus = _get_paper_taus(results)
    classic = taus.loc[CLASSICS]
    behind = classic.drop(columns="sigmoid").median(axis=1) - classic.sigmoid >= 0.1
    large = taus.xs(100, level="dim").groupby("problem").mean().loc[CEC]
    wins = (large.sigmoid > large.gaussian).sum()
    return [
        Finding(
            "In at least 80 % of the classic cases, sigmoid's tau is at least 0.1 below the median "
            "of the other four models",
            f"in {behind.sum()} of {len(behind)}",
            behind.mean() >= 0.8,
        ),
        Finding(
            "At d = 100, averaged over the training sizes, it beats Gaussian on at least two CEC "
            "problems",
            f"on {wins} of {len(CEC)}",
            wins >= 2,
        ),
    ]


def _check_lead(name: str, lead: pd.Series) -> Finding:
    rule = f"{name.title()} beats both RBF and RankSVM in more than half of the cases"
    return Finding(rule, f"in {(lead > 0).sum()} of {len(lead)}", (lead > 0).mean() > 0.5)


def _check_against_baselines(results: AccuracyResults) -> list[Finding]:
    taus = _get_paper_taus(results)
    leads = taus[["gaussian", "multiquadric"]].sub(taus[["rbf", "ranksvm"]].max(axis=1), axis=0)
    per_dim = leads.index.get_level_values("train") / leads.index.get_level_values("dim")
    small, large = leads.mean(axis=1).groupby(per_dim).mean().iloc[[0, -1]]
    rule = (
        "Their mean lead in tau over the better of the two is positive with the smaller training "
        "set, and larger than with the larger one"
    )
    small_sample_finding = Finding(
        rule, f"{small:+.3f} against {large:+.3f}", small > max(large, 0)
    )
    return [*(_check_lead(name, leads[name]) for name in leads), small_sample_finding]


def _fit_time_exponent(times: pd.DataFrame) -> float:
    pairwise = times[times.model == "pairwise"]
    return np.polyfit(np.log(pairwise.hidden.astype(float)), np.log(pairwise.cpu_seconds), 1)[0]


def _check_training_times(results: AccuracyResults) -> list[Finding]:
    panels = [times for _, times in results.times.groupby(["dim", "train"])]
    exponent = np.median([_fit_time_exponent(times) for times in panels])
    first = panels[0].groupby("model").cpu_seconds.mean()
    last = panels[-1].sort_values("hidden").groupby("model").cpu_seconds.last()
    ratio = last.pairwise / last[["rbf", "ranksvm"]].mean()
    return [
        Finding(
            "The time grows as L to a power of 0.7 to 1.3 (the median of the panels' log-log fits)",
            f"power {exponent:.2f}",
            0.7 <= exponent <= 1.3,
        ),
        Finding(
            "In the smallest case its mean over L is below the times of RBF and RankSVM",
            f"{1e3 * first.pairwise:.2g} ms against {1e3 * first.rbf:.2g} and "
            f"{1e3 * first.ranksvm:.2g}",
            first.pairwise < first[["rbf", "ranksvm"]].min(),
        ),
        Finding(
            "In the largest case, at the largest L, it is 20 to 180 times their mean",
            f"{ratio:.0f} times",
            20 <= ratio <= 180,
        ),
    ]


CLAIMS = [
    ("Sigmoid: more neurons help, and C matters little.", _check_sigmoid_grid),
    (
        "Gaussian: more neurons help, and with many neurons so does a larger C.",
        _check_gaussian_grid,
    ),
    (
        "Multiquadric: a small C is best whatever L. Fig. 3's values spread little for sigmoid and "
        "widely for the other two.",
        _check_multiquadric_grid,
    ),
    ("Multiquadric has the best mean rank in Table 2, and sigmoid the worst.", _check_mean_ranks),
    (
        "Sigmoid is far behind on the five classic problems, yet beats Gaussian on two CEC "
        "problems at d = 100.",
        _check_sigmoid_by_problem,
    ),
    (
        "Gaussian and multiquadric beat RBF and RankSVM on most cases, notably with the smaller "
        "training set.",
        _check_against_baselines,
    ),
    (
        "Pairwise ELDR's training time grows about linearly in L, is the shortest of the three in "
        "the smallest case, and is about 60 times the others' in the largest.",
        _check_training_times,
    ),
]
