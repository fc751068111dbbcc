"""The long checks that the algorithms are what they claim to be: `make validate`.

`python -m benchmarks.validate [originals] [sphere] [tuning] [large]` runs some of them. Each
prints its evidence, and the exit status is 1 if any fails.
"""

import csv
import sys
from pathlib import Path

import numpy as np
from scipy.stats import gmean, mannwhitneyu

from benchmarks.report import run_sections
from benchmarks.variants import UNTUNED, Variant, time_run

RUNS = 20
# Nishihara and Nakata's mean for SAHO at d = 100 is 6.16e3.
SPHERE_LIMITS = {30: (0, 1e-10), 50: (0, 1e-3), 100: (6.16e2, 6.16e4)}
TUNING_CASES = [
    *[(problem, 10) for problem in ("ellipsoid", "rosenbrock", "ackley", "cec2005-f10")],
    *[(problem, 30) for problem in ("ellipsoid", "ackley")],
]


def compute_final_values(variant, problem, dim, seeds=range(RUNS), budget=None):
    return [time_run(variant, problem, dim, seed, budget)[0] for seed in seeds]


def compare_samples(label, values, reference):
    """Print and return the ratio of the medians and a rank test's p-value."""
    ratio, p = np.median(values) / np.median(reference), mannwhitneyu(values, reference).pvalue
    medians = f"{np.median(values):10.3g} against {np.median(reference):10.3g}"
    print(
        f"  {label:32} {medians}  p = {p:.3f}{'  <- rejects at 1 %' * bool(p < 0.01)}", flush=True
    )
    return ratio, p


def check_originals():
    """Each baseline's medians are within a factor of 1.6 of its authors' program's, on average."""
    print(check_originals.__doc__)
    ratios = {}
    with Path(__file__).with_name("original_programs.csv").open() as file:
        for method, problem, dim, values in list(csv.reader(file))[1:]:
            values = compute_final_values(Variant(method), problem, int(dim))
            reference = np.array(values.split(), dtype=float)
            ratio, _ = compare_samples(f"{method} {problem} {dim}", values, reference)
            ratios.setdefault(method, []).append(ratio)
    means = {method: gmean(cells) for method, cells in ratios.items()}
    print("  geometric means:", ", ".join(f"{name} {mean:.2f}" for name, mean in means.items()))
    return all(1 / 1.6 <= mean <= 1.6 for mean in means.values())


def check_sphere():
    """SAHO converges as deeply on the shifted sphere as published."""
    print(check_sphere.__doc__)
    is_in_range = []
    for dim, (low, high) in SPHERE_LIMITS.items():
        values = compute_final_values(
            Variant("saho"), "benchmarks.shifted_sphere", dim, budget=1000
        )
        above = f"{np.greater(values, high).sum()} of {RUNS} runs above {high:g}"
        print(f"  d = {dim}: median {np.median(values):.3g}, {above}", flush=True)
        is_in_range.append(low <= np.median(values) <= high)
    return all(is_in_range)


def check_tuning():
    """No tuned algorithm differs from its untuned counterpart (5 %, Bonferroni-corrected)."""
    print(check_tuning.__doc__)
    p_values = []
    for method, untuned in UNTUNED.items():
        # With scikit-learn's classifier, each case at d = 30 takes ten minutes.
        for problem, dim in TUNING_CASES[:-1] if method == "ca-llso" else TUNING_CASES:
            tuned = compute_final_values(Variant(method), problem, dim)
            before = compute_final_values(untuned, problem, dim, range(RUNS, 2 * RUNS))
            p_values.append(compare_samples(f"{method} {problem} {dim}", tuned, before)[1])
    return min(p_values) * len(p_values) > 0.05


def check_large():
    """At d = 100, one untuned run ends within a factor of 2 of the range of five tuned ones."""
    print(check_large.__doc__)
    is_in_range = []
    for method, untuned in UNTUNED.items():
        tuned = [time_run(Variant(method), "ellipsoid", 100, seed) for seed in range(5)]
        values, seconds = np.transpose(tuned)
        before, slow = time_run(untuned, "ellipsoid", 100, 5)
        span = f"{values.min():.3g} to {values.max():.3g} in {np.median(seconds):.1f} s"
        print(f"  {method:12} {span}, against {before:.3g} in {slow:.1f} s", flush=True)
        is_in_range.append(values.min() / 2 <= before <= values.max() * 2)
    return all(is_in_range)


if __name__ == "__main__":
    results = run_sections(check_originals, check_sphere, check_tuning, check_large)
    failed = [name for name, passed in results.items() if not passed]
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
