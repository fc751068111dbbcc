"""LARK beside itself and COBYQA: `python -m benchmarks.lark [SECTION ...]`.

The sections are ablation, batches, cost, growth and latency. The first two use the problems of
`lark_problems`, on which the defaults were chosen.
"""

import contextlib
import functools
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.optimize import minimize

import eldr
from benchmarks.lark_problems import CLASSES, create_task
from benchmarks.report import print_header, print_row, run_sections
from eldr.algorithms.lark import replay, schedule
from eldr.surrogates.latent import hyperparameters, kernel, learning, metric

TOLERANCES = np.array([1e-1, 1e-2, 1e-3, 1e-4])
RUN_COUNTS = {"smooth": 2, "sparse": 2, "basins": 5, "noisy": 2}
BATCH_PROBLEMS = [("smooth", "arrowhead"), ("sparse", "broyden"), ("sparse", "membrane")]


def list_squares(dim, list_monomials=kernel.list_monomials):
    factors, groups, weights = list_monomials(dim)
    return kernel.Monomials(factors[:dim], groups[:dim], weights[:2])


def get_radial_rate(*_):
    return np.array([11.0, 0.0])


# For each mechanism: its class, and the arguments or the (module, name, value) that remove it.
ABLATIONS = {
    "global and secondary steps": (
        "basins",
        [(schedule, "get_exploration_probabilities", lambda *_: (0, 0))],
    ),
    "the additive term": (
        "basins",
        [(module, "get_prior_rates", get_radial_rate) for module in (hyperparameters, learning)],
    ),
    "the noise model": ("noisy", {"noisy": False}),
    "monomials other than squares": ("sparse", [(kernel, "list_monomials", list_squares)]),
    "learnt kernel weights": ("smooth", {"options": {"learn_weights": False}}),
    "the learnt metric": ("smooth", {"options": {"learn_metric": False}}),
    "the metric's gradient step": ("smooth", [(metric, "_GRADIENT_RATE", 0.0)]),
    "restarts of learning": ("smooth", [(replay, "restart_learning", lambda m: m.parameters)]),
    "the warp": ("smooth", {"options": {"learn_warp": False}}),
    "adaptive exploration": ("smooth", {"options": {"learn_boldness": False}}),
    "wide steps": ("smooth", {"options": {"wide_share": 0}}),
    "adaptive exploration, ranks only": ("smooth", {"options": {"learn_boldness": False}}),
    "wide steps, ranks only": ("smooth", {"options": {"wide_share": 0}}),
    "the secondary search, 300 evaluations": ("basins", [(schedule, "_SECONDARY_FRACTION", 0.0)]),
}
# The arguments of both runs, by the end of the mechanism's label.
CONDITIONS = {"ranks only": {"ranks_only": True}, "300 evaluations": {"budget": 300}}


@functools.cache
def find_minimum(class_name, name, seed):
    """Return the best value of SLSQP from the start and, in few variables, from ten good points."""
    task, rng = create_task(class_name, name, seed), np.random.default_rng(0)
    dim, scale = len(task.start), abs(task.evaluate(task.start)[0]) + 1

    def compute_value(unit):
        return task.evaluate(unit)[0] / scale

    starts = [task.start, *sorted(rng.random((500 * (dim < 7), dim)), key=compute_value)[:10]]
    arguments = {"bounds": [(0, 1)] * dim, "options": {"ftol": 1e-11, "maxiter": 300}}
    return scale * min(minimize(compute_value, x, method="SLSQP", **arguments).fun for x in starts)


def compute_log_cost(class_name, name, seed, batch_size=1, budget=None, **arguments):
    """Return the mean log of the evaluations to each target; under noise, of the true error."""
    task, rng = create_task(class_name, name, seed), np.random.default_rng(seed)
    task = replace(task, budget=budget or task.budget)
    minimum, values = find_minimum(class_name, name, seed), []
    targets = minimum + TOLERANCES * (task.evaluate(task.start)[0] - minimum)
    bounds = [(0, 1)] * len(task.start)
    optimizer = eldr.Optimizer(bounds, task.budget, seed=seed, x0=task.start, **arguments)
    while len(values) < task.budget and (task.noise or min(values, default=np.inf) > targets[-1]):
        for x in optimizer.ask(min(batch_size, task.budget - len(values))):
            values.append(task.evaluate(x)[0])
            optimizer.tell(x, values[-1] + task.noise * rng.standard_normal())
    if task.noise:
        return np.log(max(task.evaluate(optimizer.result.x)[0], targets[-1]) - minimum)
    is_reached = np.array(values)[:, None] <= targets
    return np.log(np.where(is_reached.any(0), is_reached.argmax(0) + 1, 2 * task.budget)).mean()


def compute_log_costs(class_name, **arguments):
    runs = [(name, seed) for name in CLASSES[class_name] for seed in range(RUN_COUNTS[class_name])]
    return np.array([compute_log_cost(class_name, *run, **arguments) for run in runs])


def format_ratio(log_ratios):
    ratio = np.exp(np.mean(log_ratios))
    return f"{ratio:.2f} ± {ratio * np.std(log_ratios, ddof=1) / len(log_ratios) ** 0.5:.2f}"


def measure_ablation():
    print_header("without", "class", "runs", "ratio")
    compute_reference = functools.cache(compute_log_costs)
    for mechanism, (class_name, change) in ABLATIONS.items():
        condition = CONDITIONS.get(mechanism.rpartition(", ")[2], {})
        reference = compute_reference(class_name, **condition)
        with contextlib.ExitStack() as stack:
            for replacement in change if isinstance(change, list) else ():
                stack.enter_context(patch.object(*replacement))
            arguments = change if isinstance(change, dict) else {}
            costs = compute_log_costs(class_name, **condition, **arguments)
        print_row(mechanism, class_name, len(costs), format_ratio(costs - reference))


def measure_batches():
    print_header("batch size, d = 20", "evaluations / those of one worker")
    runs = [(*problem, seed) for problem in BATCH_PROBLEMS for seed in range(2)]
    serial = np.array([compute_log_cost(*run, budget=800) for run in runs])
    for size in (8, 32):
        costs = [compute_log_cost(*run, batch_size=size, budget=800) for run in runs]
        print_row(size, format_ratio(costs - serial))


def record_cpu_times(dim, budget, **arguments):
    """Return the CPU time at each evaluation of shifted Rosenbrock."""
    problem, times = eldr.get_problem("shifted-rosenbrock", dim), []

    def compute_value(x):
        times.append(time.process_time())
        return problem(x)

    eldr.minimize(compute_value, problem.bounds, budget, seed=0, **arguments)
    return np.array(times) - times[0]


def measure_cost():
    record_cpu_times(3, 40)  # loads the compiled code
    print_header("d", "evaluations", "LARK, s", "COBYQA, s", "ratio")
    for dim, budget in ((10, 110), (30, 330), (100, 1000)):
        lark, cobyqa = (record_cpu_times(dim, budget, method=m)[-1] for m in ("lark", "cobyqa"))
        print_row(dim, budget, lark, cobyqa, lark / cobyqa)


def measure_growth():
    times = record_cpu_times(10, 10_000)
    print_header("d = 10, ms a proposal", "second thousand", "tenth thousand")
    print_row("", times[1999] - times[999], times[-1] - times[-1001])


def time_process(code):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-c", code], check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return sum(after[:2]) - sum(before[:2])


def measure_latency():
    problem = eldr.get_problem("shifted-rosenbrock", 20)
    with tempfile.TemporaryDirectory() as directory:
        arguments = {"bounds": np.array(problem.bounds).tolist(), "budget": 2000, "seed": 0}
        arguments["journal"] = str(Path(directory, "journal.csv"))
        with eldr.Optimizer(**arguments) as optimizer:
            for _ in range(500):
                optimizer.tell(x := optimizer.ask(), problem(x))
        code = f"import eldr\nwith eldr.Optimizer(**{arguments}) as o: o.cancel(o.ask())"
        ratios = [time_process(code) / time_process("import numpy") for _ in range(5)]
    print_header("a new process, 500 rows, d = 20", "CPU time / that of importing NumPy")
    print_row("one proposal", float(np.median(ratios)))


if __name__ == "__main__":
    run_sections(measure_ablation, measure_batches, measure_cost, measure_growth, measure_latency)
