"""Evaluations to reach targets, run by run, and their ratios between algorithms.

The relative targets are those of Moré and Wild (SIAM J. Optim. 20, 2009), and the absolute ones
are COCO's.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from eldr.numerics.arrays import Array
from eldr.study.analysis.options import get_classes
from eldr.study.analysis.plan import list_reference_labels
from eldr.study.analysis.speedup import ERROR_FLOOR, FAILURE_BUDGET_FACTOR
from eldr.study.analysis.summaries import Results
from eldr.study.analysis.trajectories import Trajectory
from eldr.study.config import Case

TOLERANCES = np.array([1e-1, 1e-2, 1e-3, 1e-4])
TARGET_ERRORS = np.logspace(2, -8, 51)
CONFIDENCE_LEVEL = 0.95
BOOTSTRAP_RESAMPLES = 4000
ALL, HELD_OUT = "all", "held out"

type TargetRule = Callable[[Sequence[Trajectory], float], Array]
"""Maps every algorithm's trajectory in one run, and the optimum or NaN, to target values."""


def compute_relative_targets(trajectories: Sequence[Trajectory], optimum: float) -> Array:
    """Return f_best + tau (f_0 - f_best) for each tau in `TOLERANCES`.

    f_best is the best final value of any algorithm. f_0 is the median of their first feasible
    values, which is the value at the start if they share a feasible one.
    """
    feasible = [trajectory.values for trajectory in trajectories if len(trajectory.values)]
    if not feasible:
        return np.full(len(TOLERANCES), -np.inf)
    best = min(values[-1] for values in feasible)
    return best + TOLERANCES * (np.median([values[0] for values in feasible]) - best)


def compute_absolute_targets(trajectories: Sequence[Trajectory], optimum: float) -> Array:
    """Return `optimum` plus `TARGET_ERRORS`. The best final value replaces an unknown optimum."""
    best = min(trajectory.final_value for trajectory in trajectories)
    return (best if np.isnan(optimum) else optimum) + TARGET_ERRORS


def compute_hitting_times(results: Results, case: Case, rule: TargetRule) -> dict[str, Array]:
    """Return each algorithm's evaluations by run and target; inf for an unreached target."""
    runs = {
        label: results.trajectories[label, case]
        for label in results.labels_with_curves
        if (label, case) in results.run_counts
    }
    targets = [
        rule([trajectory for trajectory in run if trajectory is not None], optimum)
        for run, optimum in zip(
            itertools.zip_longest(*runs.values()), results.run_optima[case], strict=False
        )
    ]
    return {
        label: np.array(
            list(map(Trajectory.get_hitting_times, trajectories, targets, strict=False))
        )
        for label, trajectories in runs.items()
    }


def _compute_true_errors(results: Results, case: Case) -> dict[str, Array]:
    """Return the errors of the answers. An infeasible one counts as twice the largest error."""
    errors = {
        label: (values - results.run_optima[case][: len(values)]).clip(ERROR_FLOOR)
        for label in results.labels
        if (values := results.samples.get((label, case))) is not None
    }
    pooled = np.concatenate([[ERROR_FLOOR], *errors.values()])
    return {label: e.clip(max=2 * pooled[np.isfinite(pooled)].max()) for label, e in errors.items()}


def _list_pairs(results: Results) -> list[tuple[str, str]]:
    """Pair the control with every other algorithm, and its variants with the other methods."""
    references = list_reference_labels(results.study)
    return [
        (reference, peer)
        for reference in references
        for peer in results.labels
        if peer not in references or reference == results.study.control != peer
    ]


def _compute_case_ratios(results: Results, case: Case) -> Iterator[dict]:
    is_noisy = results.problems[case].noisy
    if is_noisy:
        costs = _compute_true_errors(results, case)
    else:
        costs = compute_hitting_times(results, case, compute_relative_targets)
    for pair in _list_pairs(results):
        if not costs.keys() >= set(pair):
            continue
        run_count = results.count_shared_runs(pair, case)
        shared = np.array([costs[label][:run_count].ravel() for label in pair])
        reached = [np.nan] * 2 if is_noisy else np.isfinite(shared).mean(axis=1)
        log_costs = np.log(np.nan_to_num(shared, posinf=FAILURE_BUDGET_FACTOR * case.budget))
        yield {
            "algorithm": pair[0],
            "peer": pair[1],
            "problem": case.problem,
            "dim": case.dim,
            "held_out": case.problem in results.study.held_out,
            "noisy": is_noisy,
            "runs": run_count,
            "ratio": np.exp(np.mean(log_costs[1] - log_costs[0])),
            "reached": reached[0],
            "peer_reached": reached[1],
        }


def compute_ratios_by_problem(results: Results) -> pd.DataFrame:
    """Return the geometric mean of a peer's cost over the algorithm's, for each shared case.

    The cost is the evaluations to reach each target in each shared run, or on a noisy problem the
    true error of each answer. `reached` and `peer_reached` are fractions of the targets.
    """
    return pd.DataFrame(
        row for case in results.study.cases for row in _compute_case_ratios(results, case)
    )


def _bootstrap_log_ratio(rows: pd.DataFrame) -> Array:
    """Resample whole problems, since the cases of one problem are not independent."""
    _, indices = np.unique(rows.problem.to_numpy(), return_inverse=True)
    sums, counts = np.bincount(indices, np.log(rows.ratio)), np.bincount(indices)
    if len(sums) < 2:
        return np.full(2, np.nan)
    draws = np.random.default_rng(0).integers(len(sums), size=(BOOTSTRAP_RESAMPLES, len(sums)))
    return sums[draws].sum(axis=1) / counts[draws].sum(axis=1)


def _summarize_pair(rows: pd.DataFrame) -> dict:
    resamples = _bootstrap_log_ratio(rows)
    tail = (1 - CONFIDENCE_LEVEL) / 2
    low, high = np.exp(np.quantile(resamples, [tail, 1 - tail]))
    return {
        "noisy": rows.noisy.all(),
        "problems": rows.problem.nunique(),
        "cases": len(rows),
        "min_runs": rows.runs.min(),
        "ratio": np.exp(np.log(rows.ratio).mean()),
        "ratio_low": low,
        "ratio_high": high,
        "log_standard_error": resamples.std(ddof=1),
        "reached": rows.reached.mean(),
        "peer_reached": rows.peer_reached.mean(),
    }


def _split_classes(results: Results) -> Iterator[tuple[str, str, list[Case]]]:
    """Yield (class, subset, cases). Ratios of errors are never averaged with those of counts."""
    classes = get_classes(results.study) | {ALL: list(results.study.cases)}
    for name, cases in classes.items():
        noisy = [case for case in cases if results.problems[case].noisy]
        deterministic = [case for case in cases if not results.problems[case].noisy]
        parts = {name: cases}
        if noisy and deterministic:
            parts = {f"{name}, deterministic": deterministic, f"{name}, noisy": noisy}
        for part_name, part in parts.items():
            yield part_name, ALL, part
            yield part_name, HELD_OUT, [c for c in part if c.problem in results.study.held_out]


def compute_ratios_by_class(results: Results) -> pd.DataFrame:
    """Average `compute_ratios_by_problem` over each class, and over its held-out problems.

    `is_best_peer` marks the algorithm with the lowest ratio among those of other methods.
    """
    by_problem = compute_ratios_by_problem(results)
    case_index = pd.MultiIndex.from_frame(by_problem[["problem", "dim"]])
    table = pd.DataFrame(
        {"algorithm": reference, "class": name, "subset": subset, "peer": peer}
        | {"class_cases": len(cases), **_summarize_pair(rows)}
        for name, subset, cases in _split_classes(results)
        for (reference, peer), rows in by_problem[
            case_index.isin([(case.problem, case.dim) for case in cases])
        ].groupby(["algorithm", "peer"], sort=False)
    )
    references = list_reference_labels(results.study)
    groups = table[~table.peer.isin(references)].groupby(["algorithm", "class", "subset"])
    table["is_best_peer"] = table.index.isin(groups.ratio.idxmin())
    return table.sort_values(
        "algorithm", key=lambda labels: labels.map(references.index), kind="stable"
    )
