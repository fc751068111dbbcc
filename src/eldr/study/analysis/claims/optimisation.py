"""Claims 8 to 11, on the optimisation experiment. The rules were fixed before the full run."""

import pandas as pd

from eldr.study.analysis.claims.finding import CEC, CLASSICS, Finding
from eldr.study.analysis.statistics import BETTER, WORSE, compare_in_each_case
from eldr.study.analysis.summaries import Results
from eldr.study.config import PAPER_PROBLEMS

CONTROL = "eldr-saho"
ALGORITHMS = [CONTROL, "saho", "gors-sslpso", "fsapso", "shpso", "ca-llso"]
DIMS, LOW_DIMS, HIGH_DIM = [10, 20, 30, 50, 100], [10, 20, 30], 100
EARLY_EVALUATION, STALL_EVALUATION = 300, 400


class Evidence:
    """The paper's algorithms, cases and significance level, whatever else the study has."""

    def __init__(self, results: Results) -> None:
        finals = results.finals
        finals = finals[
            finals.algorithm.isin(ALGORITHMS)
            & finals.problem.isin(PAPER_PROBLEMS)
            & finals.dim.isin(DIMS)
        ]
        means = finals.pivot_table("best", ["problem", "dim"], "algorithm")
        self.ranks = means.rank(axis=1, method="min")
        tests = compare_in_each_case(finals, CONTROL, 0.05)
        self.signs = tests.pivot(index=["problem", "dim"], columns="rival", values="sign")
        high = [c for c in results.study.cases if c.dim == HIGH_DIM and c.problem in PAPER_PROBLEMS]
        curves = {case.problem: results.median_errors(case)[ALGORITHMS] for case in high}
        self.leads_early = pd.Series(
            {
                name: curves[name].loc[EARLY_EVALUATION].idxmin() == CONTROL
                for name in PAPER_PROBLEMS
            }
        )
        self.stalls = pd.Series(
            {
                name: curves[name][CONTROL].iloc[-1]
                > 0.9 * curves[name].at[STALL_EVALUATION, CONTROL]
                for name in PAPER_PROBLEMS
            }
        )


def _check_problem_count(rule: str, holds: pd.Series, min_count: int) -> Finding:
    measurement = f"{holds.sum()} of {len(holds)}: {', '.join(holds.index[holds]) or 'none'}"
    return Finding(rule, measurement, holds.sum() >= min_count)


def _check_best_means(evidence: Evidence) -> list[Finding]:
    first_counts = (evidence.ranks == 1).sum()
    first, second, baselines = (
        first_counts[CONTROL],
        (evidence.ranks[CONTROL] == 2).sum(),
        first_counts.drop(CONTROL),
    )
    return [
        Finding(
            "It has the best mean in more cases than any baseline",
            f"{first} against {baselines.max()} of {baselines.idxmax()}",
            first > baselines.max(),
        ),
        Finding("It has the best mean in 18 to 24 cases", f"in {first}", 18 <= first <= 24),
        Finding(
            "It is best or second in 20 to 26 cases",
            f"in {first + second}",
            20 <= first + second <= 26,
        ),
    ]


def _check_weak_cases(evidence: Evidence) -> list[Finding]:
    weak = (evidence.ranks[CONTROL] > 2) & (evidence.signs == WORSE).any(axis=1)
    counts = weak.unstack("dim")[LOW_DIMS].sum(axis=1)
    rule = (
        "On Griewank it is weak (outside the best two means, and significantly worse than a "
        "baseline) at two or more of d = 10, 20, 30"
    )
    return [
        Finding(rule, f"at {counts.griewank}", counts.griewank >= 2),
        Finding("So it is on Rastrigin", f"at {counts.rastrigin}", counts.rastrigin >= 2),
        _check_problem_count(
            "So it is on another problem", counts.drop(["griewank", "rastrigin"]) >= 2, 1
        ),
        _check_problem_count(
            "On at least two problems SAHO is significantly better at some dimension",
            (evidence.signs.saho == WORSE).groupby("problem").any(),
            2,
        ),
    ]


def _check_high_dimension(evidence: Evidence) -> list[Finding]:
    signs = evidence.signs.xs(HIGH_DIM, level="dim")
    rosenbrock = signs.at["rosenbrock", "saho"]
    outcome = {BETTER: "SAHO is worse", WORSE: "SAHO is better"}.get(rosenbrock, "no difference")
    return [
        _check_problem_count(
            "It is significantly better than all five baselines on at least five problems",
            (signs == BETTER).all(axis=1),
            5,
        ),
        Finding("SAHO is significantly better on Rosenbrock", outcome, rosenbrock == WORSE),
        _check_problem_count(
            f"On at least two other problems it stalls (its median error falls by less than 10 % "
            f"after evaluation {STALL_EVALUATION}) and ends significantly worse than a baseline",
            (evidence.stalls & (signs == WORSE).any(axis=1)).drop("rosenbrock"),
            2,
        ),
    ]


def _check_convergence(evidence: Evidence) -> list[Finding]:
    leads, keeps_improving = evidence.leads_early, ~evidence.stalls
    return [
        _check_problem_count(
            f"On all five classics it has the lowest median error after {EARLY_EVALUATION} "
            "evaluations",
            leads[CLASSICS],
            5,
        ),
        _check_problem_count(
            "On all five its median error falls by at least 10 % after evaluation "
            f"{STALL_EVALUATION}",
            keeps_improving[CLASSICS],
            5,
        ),
        _check_problem_count("Both hold on a CEC problem too", (leads & keeps_improving)[CEC], 1),
    ]


CLAIMS = [
    (
        "ELDR-SAHO has the best mean on 21 of the 40 cases, and the second best on 2.",
        _check_best_means,
    ),
    (
        "It is weak on low-dimensional Griewank, Rastrigin and a third problem, and loses to SAHO "
        "on some problems.",
        _check_weak_cases,
    ),
    (
        "At d = 100 it is significantly better than the baselines, except on Rosenbrock, where "
        "SAHO wins, and on two problems on which it stalls after about 400 evaluations.",
        _check_high_dimension,
    ),
    (
        "At d = 100 it improves rapidly at first and does not stall, on the five classics and one "
        "more problem.",
        _check_convergence,
    ),
]
