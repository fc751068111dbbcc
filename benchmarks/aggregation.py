"""CPU time and memory to collect and draw a study: the paper's, and one at two sizes.

The runs are random numbers, generated for the timing alone and deleted afterwards.
"""

import contextlib
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from eldr.study import config
from eldr.study.accuracy.collect import collect_measurements
from eldr.study.accuracy.eldr_grid import FORMS
from eldr.study.accuracy.plan import TIMES, Measurement, plan_measurements
from eldr.study.analysis import export, figures, tables
from eldr.study.runs import collect, plan
from eldr.study.store import Store
from eldr.surrogates.hidden_layer import ACTIVATIONS

PAPER = Path(__file__).parents[1] / "config" / "config.yaml"
_METADATA = {"cpu_seconds": 1.0, "peak_mb": 1, "finished": "", "requires": {}, "made_with": {}}
# 5,000 runs for each dimension.
_SCALING_CONFIG = {
    "name": "scaling",
    "algorithms": ["lark", {"method": "saho", "grid": {"F": [0.1 * i for i in range(1, 10)]}}],
    "problems": ["bbob", "ackley"],
    "budget": 200,
    "runs": 20,
    "analyses": [
        *("boxplots", "convergence", "data_profile", "ecdf"),
        *("iohprofiler", "speedups", "targets"),
    ],
}

type Step = Callable[[config.Study], None]


def _store_runs(study: config.Study, store: Store, rng: np.random.Generator) -> None:
    optima = {case: case.create_problem().optimum or 0.0 for case in study.cases}
    for run in plan.plan_runs(study):
        errors = np.exp(rng.normal(-0.005, 0.05, run.case.budget).cumsum())
        values = (optima[run.case] + errors).tolist()
        store.save(run.fingerprint, {**_METADATA, "optimum": optima[run.case], "values": values})


def _get_shapes(job: Measurement) -> dict[str, tuple[int, ...]]:
    if job.surrogate:
        return {job.model_name: (job.arguments["repeats"],)}
    repeats, sizes = job.arguments["repeats"], len(job.arguments["hidden"])
    if job.kind == TIMES:
        return dict.fromkeys(FORMS, (repeats, sizes))
    return dict.fromkeys(ACTIVATIONS, (repeats, sizes, len(job.arguments["log2_C"])))


def _store_accuracy(study: config.Study, store: Store, rng: np.random.Generator) -> None:
    for job in plan_measurements(study):
        values = {model: rng.random(shape).tolist() for model, shape in _get_shapes(job).items()}
        record = {**_METADATA, "dim": job.dim, **job.arguments, job.kind: values}
        store.save(job.fingerprint, record)


def _store_results(study: config.Study) -> None:
    store, rng = Store(study.store), np.random.default_rng(0)
    _store_runs(study, store, rng)
    if study.accuracy:
        _store_accuracy(study, store, rng)


def _time_step(step: Step, config_json: str) -> tuple[float, float]:
    started = time.process_time()
    step(config.from_json(config_json))
    units_per_megabyte = 2**20 if sys.platform == "darwin" else 2**10
    peak_megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / units_per_megabyte
    return time.process_time() - started, peak_megabytes


def _measure_steps(keys: dict, steps: dict[str, Step]) -> dict[str, tuple[float, float]]:
    """Return each step's CPU seconds, without imports, and the peak megabytes of its process."""
    # Generated runs must never reach a real store, whichever one the config names.
    config_json = config.to_json({**keys, "store": "generated"})
    with (
        tempfile.TemporaryDirectory() as directory,
        contextlib.chdir(directory),
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as executor,
    ):
        executor.submit(_time_step, _store_results, config_json).result()
        return {
            name: executor.submit(_time_step, step, config_json).result()
            for name, step in steps.items()
        }


def measure() -> dict[str, float]:
    """Return the CPU seconds of each step for a study of the paper's design."""
    steps = {
        "collect the runs": collect.collect_runs,
        "collect the accuracy experiment": collect_measurements,
        "write the tables": tables.write_outputs,
        "draw the figures": figures.write_outputs,
    }
    costs = _measure_steps(dict(config.load(PAPER).raw), steps)
    return {name: seconds for name, (seconds, _) in costs.items()}


def print_scaling() -> None:
    """Print each step's cost for 5,000 and for 50,000 runs, with every general analysis."""
    steps = {
        "collect the runs": collect.collect_runs,
        "write the tables": tables.write_outputs,
        "draw the figures": figures.write_outputs,
        "export the runs": export.write_outputs,
    }
    small, large = (
        _measure_steps({**_SCALING_CONFIG, "dims": list(range(2, 2 + dim_count))}, steps)
        for dim_count in (1, 10)
    )
    print("| step | 5,000 runs | 50,000 runs | CPU ratio | memory ratio |\n|---|--:|--:|--:|--:|")
    for name in steps:
        costs = ["{:.1f} s, {:.0f} MB".format(*size[name]) for size in (small, large)]
        ratios = [f"{ratio:.1f}" for ratio in np.divide(large[name], small[name])]
        print("|", " | ".join([name, *costs, *ratios]), "|")


if __name__ == "__main__":
    print_scaling()
