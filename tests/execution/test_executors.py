"""`executor=` with the standard library's pools, Dask and submitit's local jobs."""

import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, ThreadPoolExecutor

import distributed
import numpy as np
import pytest

import eldr

BOX = [(0, 1)]


def create_process_pool(size):
    return ProcessPoolExecutor(size, multiprocessing.get_context("spawn"))


def test_workers_defaults_to_the_size_of_the_pool_which_stays_open(project):
    barrier = threading.Barrier(3, timeout=60)
    with ThreadPoolExecutor(3) as pool:
        result = eldr.minimize(lambda x: barrier.wait(), BOX, 6, executor=pool, method="uniform.py")
        assert sorted(result.y) == [0, 0, 1, 1, 2, 2]
        assert eldr.minimize(lambda x: 1, BOX, 2, executor=pool, method="random").nfev == 2


def test_a_process_pool_takes_a_closure_with_noise_failures_and_a_timeout(project):
    generator = np.random.default_rng(0)

    def objective(x):
        time.sleep(600 * (x[0] == 1))
        return generator.random() / float(x[0]), [-os.getpid()]

    with create_process_pool(2) as pool:
        arguments = {"executor": pool, "method": "uniform.py"}
        plain = eldr.minimize(objective, BOX, 8, x0=[0], **arguments)
        limited = eldr.minimize(objective, BOX, 6, x0=[1], timeout=2, **arguments)
    assert [failure.message for failure in plain.failures + limited.failures] == [
        "ZeroDivisionError: division by zero",
        "timed out after 2 s",
    ]
    for result in (plain, limited):
        noise = (result.y * result.X[:, 0])[np.isfinite(result.y)].round(12)
        assert len(set(noise)) == result.nfev - 1 and -os.getpid() not in result.G


def test_a_broken_pool_is_an_error_and_no_failed_evaluation(project):
    with create_process_pool(1) as pool, pytest.raises(BrokenExecutor) as raised:
        eldr.minimize(lambda x: os._exit(1), BOX, 3, executor=pool, method="uniform.py")
    assert raised.value.result.nfev == 0


def test_a_bad_executor_or_objective_is_refused_before_any_call():
    lock = threading.Lock()
    with pytest.raises(TypeError, match="executor must be"):
        eldr.minimize(sum, BOX, 3, executor=ThreadPoolExecutor)
    with create_process_pool(1) as pool, pytest.raises(ValueError, match="cannot be pickled"):
        eldr.minimize(lambda x: lock.locked(), BOX, 3, executor=pool, method="random")


def test_a_dask_cluster_that_loses_a_worker_loses_no_evaluation(project):
    directory = project.directory

    def objective(x):
        with open(directory / "points", "a") as file:
            print(x[0], file=file)
        if x[0] == 1 and not (directory / "killed").exists():
            (directory / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return x[0]

    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        distributed.LocalCluster(host="127.0.0.1", **options) as cluster,
        cluster.get_client() as client,
    ):
        arguments = {"journal": "problem.csv", "method": "uniform.py"}
        eldr.minimize(objective, BOX, 6, x0=[1], executor=client, **arguments)
        result = eldr.minimize(objective, BOX, 8, executor=client.get_executor(), **arguments)
    assert result.nfev == 8 and result.y.tolist() == result.X[:, 0].tolist()
    assert sorted(map(float, project.read_lines("points"))) == sorted([*result.y, 1])


SCRIPT = """
import os, signal, sys, time, eldr, submitit

def objective(x):
    with open("started", "a") as file:
        print(x[0], file=file)
    while not os.path.exists("release"):
        time.sleep(0.02)
    return x[0]

class Executor(submitit.LocalExecutor):
    def submit(self, *arguments):
        job = super().submit(*arguments)
        if sys.argv[1:]:
            os.kill(os.getpid(), signal.SIGKILL)
        return job

executor = Executor("logs")
executor.update_parameters(timeout_min=10)
eldr.minimize(objective, [(0, 1)], 2, executor=executor, journal="problem.csv", method="uniform.py")
"""


def test_a_job_that_was_submitted_as_the_driver_died_is_evaluated_once(project):
    assert project.start("-c", SCRIPT, "die").wait(120) == -signal.SIGKILL
    resumed = project.start("-c", SCRIPT)
    project.wait_for_lines("started", 2)
    project.write_files({"release": ""})
    assert resumed.wait(120) == 0
    assert sorted(project.read_lines("started")) == sorted(r["value"] for r in project.read_rows())
