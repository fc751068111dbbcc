"""Worker processes: what they inherit, their random numbers and their threads."""

import os
import random
import threading

import numpy as np
import pytest

import eldr

BOX = [(0, 1)]


def run_script(project, script, **environment):
    project.write_files({"script.py": script})
    removals = [f"-u{name}" for name in os.environ if name.endswith("_NUM_THREADS")]
    prefix = ["env", *removals, *(f"{name}={value}" for name, value in environment.items())]
    assert project.start("script.py", prefix=prefix).wait(240) == 0


def test_a_timeout_does_not_change_the_noise():
    def search(**arguments):
        generator = np.random.default_rng(0)
        objective = lambda x: generator.normal()  # noqa: E731
        return eldr.minimize(objective, BOX, 5, method="random", **arguments).y.tolist()

    assert search(timeout=60) == search()


@pytest.mark.parametrize(
    "create_generator",
    [np.random.default_rng, np.random.RandomState, random.Random, lambda seed: np.random],
)
def test_each_worker_and_each_replacement_draws_its_own_noise(create_generator, project):
    generator, calls = create_generator(0), []

    def objective(x):
        calls.append(x)
        return os._exit(1) if len(calls) == 3 else generator.random()

    result = eldr.minimize(objective, BOX, 12, workers=2, processes=True, method="uniform.py")
    values = result.y[np.isfinite(result.y)]
    assert result.failures and len(set(values)) == len(values) >= 8


def test_an_objective_that_cannot_be_pickled_runs_in_processes():
    lock = threading.Lock()
    result = eldr.minimize(lambda x: 1 + lock.locked(), BOX, 2, processes=True, method="random")
    assert result.y.tolist() == [1, 1]


def test_gnu_openmp_that_ran_before_the_search_does_not_hang_the_workers(project):
    script = """
import numpy as np, eldr
from sklearn.cluster import KMeans
data = np.random.default_rng(0).random((2000, 2))
objective = lambda x: KMeans(2, n_init=1, random_state=0).fit(data * (1 + x[0])).inertia_
expected = objective([0.5])
result = eldr.minimize(objective, [(0, 1)], 2, x0=[0.5], timeout=60, method="random")
assert not result.failures and np.isclose(result.y[0], expected)
"""
    run_script(project, script, OMP_NUM_THREADS=2)


def test_a_runtime_that_forbids_forks_gets_new_processes_with_the_scripts_state(project):
    project.write_files({"model.py": "scale = 1\ndef get_scale():\n    return scale\n"})
    script = """
import numba, numpy as np, eldr, model
model.scale, generator = 100, np.random.default_rng(0)

@numba.njit(parallel=True)
def add(values):
    return values.sum()

objective = lambda x: model.get_scale() * add(np.ones(8)) + generator.random()
objective(0)
result = eldr.minimize(
    objective, [(0, 1)], 4, workers=2, timeout=120, max_failures=0, method="uniform.py"
)
assert numba.threading_layer() == "omp" and len(set(result.y)) == 4
assert result.y.astype(int).tolist() == [800] * 4
"""
    run_script(project, script, NUMBA_THREADING_LAYER="omp")


def test_workers_share_the_processors_between_their_blas_threads(project):
    script = """
import os, eldr, numpy, threadpoolctl
count_threads = lambda x: max(library["num_threads"] for library in threadpoolctl.threadpool_info())
before = count_threads(0)
for processes in (False, True):
    result = eldr.minimize(
        count_threads, [(0, 1)], 4, workers=2, processes=processes, method="uniform.py"
    )
    assert result.y.max() <= max(1, os.process_cpu_count() // 2)
assert count_threads(0) == before
"""
    run_script(project, script)
