import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

import eldr
from eldr.protocols import Proposal

BOX = [(0, 1)] * 3


def test_four_workers_run_four_distinct_points_at_once(sphere):
    # The barrier opens only while four calls overlap, so 16 calls take the time of 4.
    barrier = threading.Barrier(4, timeout=60)
    f = lambda x: 0 * barrier.wait() + sphere(x)  # noqa: E731
    # Unless told that there is no noise, LARK repeats a point to find out.
    result = eldr.minimize(f, BOX, 16, workers=4, seed=0)
    assert not result.failures and len(sphere.calls) == len(np.unique(result.X, axis=0)) == 16


def test_a_slow_call_blocks_no_other_worker(random_walk_method, sphere, wait_until):
    first = threading.Lock()

    def f(x):
        if first.acquire(blocking=False):
            wait_until(lambda: len(sphere.calls) == 9)
        return sphere(x)

    assert not eldr.minimize(f, BOX, 10, workers=2, method=random_walk_method).failures


def test_a_result_is_journalled_while_the_algorithm_is_proposing(
    create_plugin, journal, read_rows, wait_until
):
    is_proposing = threading.Event()

    def propose(archive, pending, rng, settings):
        if len(pending):
            is_proposing.set()
            wait_until(lambda: read_rows(journal))
        return Proposal(rng.random(3))

    method = create_plugin(propose=propose)
    eldr.minimize(
        lambda x: is_proposing.wait(60), BOX, 2, workers=2, method=method, journal=journal
    )
    assert len(read_rows(journal)) == 2


@pytest.mark.parametrize("error", [KeyboardInterrupt, MemoryError])
def test_running_calls_are_recorded_when_the_run_is_aborted(
    error, create_plugin, journal, read_rows
):
    has_raised = threading.Event()

    def propose(archive, pending, rng, settings):
        if len(pending) == 3:
            has_raised.set()
            raise error
        return Proposal(rng.random(3))

    f = lambda x: has_raised.wait(60) and (time.sleep(0.1) or 1.0)  # noqa: E731
    with pytest.raises(error):
        eldr.minimize(f, BOX, 9, workers=4, method=create_plugin(propose=propose), journal=journal)
    assert [row["value"] for row in read_rows(journal)] == ["1.0"] * 3


def test_running_calls_are_recorded_when_the_target_is_met(random_walk_method, recording_objective):
    f = recording_objective(lambda x: time.sleep(0.05) or 0.0)
    result = eldr.minimize(f, BOX, 50, workers=4, target=0, method=random_walk_method)
    assert result.stop == "target" and result.nfev == len(f.calls) < 50


def test_processes_take_a_lambda_and_draw_their_own_noise(random_walk_method):
    f = lambda x: (np.random.rand(), [-os.getpid()])  # noqa: E731, NPY002
    result = eldr.minimize(f, BOX, 6, workers=3, processes=True, method=random_walk_method)
    assert len(set(result.y)) == 6 and -os.getpid() not in result.G


def test_workers_start_while_other_threads_are_closing_theirs(random_walk_method):
    # Every call ends its worker, so each fork overlaps the other threads' use of their pipes.
    result = eldr.minimize(
        lambda x: 1.0 if (x == 1).all() else os._exit(3),
        BOX,
        24,
        x0=[1, 1, 1],
        workers=6,
        timeout=60,
        max_failures=24,
        method=random_walk_method,
    )
    assert [f.message for f in result.failures] == ["the process died with exit code 3"] * 23


def test_a_crash_of_the_interpreter_is_one_failed_evaluation(random_walk_method):
    def f(x):
        return os.kill(os.getpid(), signal.SIGKILL) if x[0] == 1 else 1.0

    result = eldr.minimize(
        f, BOX, 3, x0=[1, 1, 1], processes=True, method=random_walk_method, seed=0
    )
    assert result.nfev == 3 and "died with exit code -9" in result.failures[0].message


def test_a_timeout_ends_a_hanging_function_and_its_children(random_walk_method, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)

    def f(x):
        if x[0] == 1:
            subprocess.run(["sh", "-c", "echo up; sleep 600 & wait"], stdout=pipe.open("w"))
        return 1.0

    result = eldr.minimize(f, BOX, 3, x0=[1, 1, 1], timeout=2, method=random_walk_method, seed=0)
    assert [failure.message for failure in result.failures] == ["timed out after 2 s"]
    os.set_blocking(reader, True)
    with open(reader) as output:
        assert output.read() == "up\n"  # it ends only when no process holds the pipe


def test_forked_calls_die_with_a_killed_driver_and_release_the_journal_lock(journal, sphere):
    script = f"""if True:
        import os, time, eldr
        f = lambda x: os.write(1, b"up") and time.sleep(600)
        eldr.minimize(f, {BOX}, 9, workers=2, processes=True, journal={str(journal)!r})
    """
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as driver:
        started = driver.stdout.read(4)
        driver.kill()
        assert (started, driver.stdout.read()) == (b"upup", b"")
    assert eldr.minimize(sphere, BOX, 2, journal=journal).nfev == 2
