"""`make bench`: CPU time on one thread for each part, and the paper's projected total.

`python -m benchmarks [surrogates] [problems] [untuned] [paper]` runs some sections. Each prints a
Markdown table.
"""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import partial

import numpy as np
from scipy.interpolate import RBFInterpolator

from benchmarks import aggregation
from benchmarks.report import print_header, print_row, run_sections
from benchmarks.variants import UNTUNED, Variant, time_run
from eldr import ELDR, get_problem
from eldr.study import config, jobs
from eldr.study.config import get_paper_budget
from eldr.study.runs import packs, plan
from eldr.study.store import Store
from eldr.surrogates.boosting import BoostedTrees
from eldr.surrogates.pairwise import PairwiseELDR
from eldr.surrogates.ranksvm import RankSVM
from eldr.surrogates.rbf import CubicRBF

PAPER = config.load(aggregation.PAPER)
METHODS = [entry.method for entry in PAPER.algorithms]
DIMS = sorted({case.dim for case in PAPER.cases})


def measure_seconds(function, repeats=7):
    """Return the median CPU time of several calls."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        function()
        times.append(time.process_time() - start)
    return float(np.median(times))


def measure_surrogates():
    # Not the models' seed, which would put each point on a neuron.
    problem, rng = get_problem("ellipsoid", 100), np.random.default_rng(1)
    X, T, large = (rng.uniform(-5, 5, (n, 100)) for n in (500, 1000, 5000))
    y = problem(X)
    print_header(
        "d = 100, N = 500, L = 1000", "fit (ms)", "predict 1,000 (ms)", "pairwise fit / this"
    )
    pairwise = measure_seconds(lambda: PairwiseELDR("gaussian", 1000, seed=0).fit(X, y), 3)
    print_row("ELDR, Gaussian, pairwise", 1e3 * pairwise, "", 1)
    models = {
        f"ELDR, {activation}": (ELDR(activation, 1000, seed=0), y)
        for activation in ("gaussian", "multiquadric", "sigmoid")
    }
    models["cubic RBF"], models["RankSVM"] = (CubicRBF(), y), (RankSVM(), y)
    models["boosted trees"] = BoostedTrees(100, rng), y.argsort().argsort() // 125
    for name, (model, target) in models.items():
        fit = measure_seconds(partial(model.fit, X, target), 15)
        print_row(name, 1e3 * fit, 1e3 * measure_seconds(partial(model.predict, T)), pairwise / fit)
    scipy_fit = partial(RBFInterpolator, X, y, kernel="cubic")
    fit = measure_seconds(scipy_fit, 15)
    print_row(
        "SciPy's RBFInterpolator",
        1e3 * fit,
        1e3 * measure_seconds(partial(scipy_fit(), T)),
        pairwise / fit,
    )
    tracemalloc.start()
    ELDR("gaussian", 1000, seed=0).fit(large, problem(large))
    print(f"\nELDR's fit at N = 5,000 allocates {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB.")
    tracemalloc.stop()


def measure_problems():
    print_header("one evaluation (µs)", *(f"d = {dim}" for dim in DIMS))
    for name in dict.fromkeys(case.problem for case in PAPER.cases):
        calls = (partial(get_problem(name, dim), np.full(dim, 0.7)) for dim in DIMS)
        print_row(name, *(1e6 * measure_seconds(call, 101) for call in calls))


def measure_untuned():
    print_header("Rosenbrock, d = 100", "evaluations", "tuned (s)", "untuned (s)", "ratio")
    for method, counterpart in UNTUNED.items():
        budget = 240 if method == "ca-llso" else 1000  # scikit-learn needs minutes for them all
        time_run(Variant(method), "rosenbrock", 10, 0)  # loads the compiled code
        after, before = (
            time_run(variant, "rosenbrock", 100, 0, budget)[1]
            for variant in (Variant(method), counterpart)
        )
        print_row(method, budget, after, before, before / after)


def measure_job(method, dim, problem):
    """Return a real run job's CPU seconds and its peak megabytes."""
    with tempfile.TemporaryDirectory() as store, contextlib.chdir(store):
        keys = {"algorithms": [method], "problems": [problem], "dims": [dim], "runs": 1}
        keys |= {"name": "bench", "store": store, "budget": {dim: get_paper_budget(dim)}}
        study = config.from_json(json.dumps(keys))
        (run,) = plan.plan_runs(study)
        (run_job,) = packs.create_single_jobs(study, [run])
        run_job.write_file(study)
        job_file = jobs.get_job_file(study, run_job.output)
        command = [sys.executable, "-m", "eldr.study.jobs", job_file]
        # A direct child would inherit this process's peak memory as its own.
        shell = ["sh", "-c", '"$@"; exit', "sh"]
        process = subprocess.Popen(shell + command, env={**os.environ, "OMP_NUM_THREADS": "1"})
        usage = os.wait4(process.pid, 0)[2]
        record = jobs.load_record(run, Store(store))
    return usage.ru_utime + usage.ru_stime, record["peak_mb"]


def measure_paper():
    print_header("one run (s)", *(f"d = {dim}" for dim in DIMS), "job start-up (s)", "peak (MB)")
    search_seconds = start_up_seconds = 0.0
    runs = PAPER.runs * len(PAPER.cases) / len(DIMS)
    for method in METHODS:
        time_run(Variant(method), "rosenbrock", 10, 0)
        costs = [time_run(Variant(method), "cec2005-f16", dim, 0)[1] for dim in DIMS]
        start_up = min(measure_job(method, 10, "cec2005-f16")[0] for _ in range(3)) - costs[0]
        print_row(method, *costs, start_up, measure_job(method, 100, "cec2005-f16")[1])
        search_seconds, start_up_seconds = (
            search_seconds + runs * sum(costs),
            start_up_seconds + runs * len(DIMS) * start_up,
        )
    steps = aggregation.measure()
    print_header("the whole paper", "CPU-hours")
    steps = {
        "the searches": search_seconds,
        "start-up, with a job for each run": start_up_seconds,
        **steps,
    }
    for step, cost in (
        *steps.items(),
        ("total, without the accuracy experiment", sum(steps.values())),
    ):
        print_row(step, cost / 3600)


if __name__ == "__main__":
    run_sections(measure_surrogates, measure_problems, measure_untuned, measure_paper)
