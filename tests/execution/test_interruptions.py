"""A call that a signal ended is no failure, whichever process gets the signal first."""

import os
import signal
import subprocess
import time

import pytest

import eldr

# It exits as simulators do that catch the signal: with an ordinary status, or with NaN.
SIMULATOR = """
trap '{reaction}' TERM INT
echo $$ >> "{directory}/pids"
until [ -e "{directory}/release" ]; do sleep 0.05; done
echo "$1"
"""
SCRIPT = """
import subprocess, eldr
simulate = lambda x: float(subprocess.check_output(["sh", "sim.sh", str(x[0])]))
eldr.minimize(simulate, [(0, 1)], 3, journal="problem.csv", seed=0, {arguments})
"""


def interrupt_calls_then_driver(project, driver, call_count, number):
    pids = project.wait_for_lines("pids", call_count)
    time.sleep(0.6)
    for pid in pids:
        os.kill(int(pid), number)
    time.sleep(0.06)  # the simulators notice within 0.05 s
    driver.send_signal(number)
    assert driver.wait(60) != 0


@pytest.mark.parametrize(
    ("method", "workers", "reaction"),
    [("uniform.py", 3, "exit 1"), ("uniform.py", 1, "echo nan; exit"), ("random", 1, "exit 143")],
)
def test_a_scheduler_that_signals_commands_first_costs_no_budget(
    method, workers, reaction, project
):
    script = SIMULATOR.format(reaction=reaction, directory=project.directory)
    project.write_problem(
        f"command: sh sim.sh\nbudget: 3\nworkers: {workers}", script, method=method
    )
    interrupt_calls_then_driver(project, project.start(), workers, signal.SIGTERM)
    assert not project.read_rows()
    project.write_files({"release": ""})
    project.run()
    assert [row["status"] for row in project.read_rows()] == ["ok"] * 3


@pytest.mark.parametrize(
    ("arguments", "workers", "number"),
    [
        ("method='uniform.py', workers=3", 3, signal.SIGINT),
        ("method='uniform.py', workers=2, processes=True", 2, signal.SIGTERM),
        ("method='random'", 1, signal.SIGINT),
    ],
)
def test_a_function_whose_subprocess_is_signalled_first_costs_no_budget(
    arguments, workers, number, project
):
    project.write_files(
        {"sim.sh": SIMULATOR.format(reaction="exit 1", directory=project.directory)}
    )
    driver = project.start("-c", SCRIPT.format(arguments=arguments))
    interrupt_calls_then_driver(project, driver, workers, number)
    assert not project.read_rows()


@pytest.mark.parametrize("method", ["uniform.py", "random"])
def test_a_command_that_is_killed_once_is_repeated(method, project):
    script = 'echo "$1" >> ../../points; mkdir ../../killed 2> /dev/null && kill $$; echo "$1"'
    project.write_problem("command: sh sim.sh\nbudget: 2", script, method=method)
    project.run()
    first, second = (row["value"] for row in project.read_rows())
    assert project.read_lines("points") == [first, first, second]


def test_a_call_that_is_always_killed_fails_after_three_attempts(project):
    calls = []

    def simulate(x):
        calls.append(x[0])
        try:
            subprocess.run(["sh", "-c", "kill $$" if x[0] == 1 else ":"], check=True)
        except subprocess.CalledProcessError as error:
            raise RuntimeError("the solver failed") from error
        return 1.0

    result = eldr.minimize(simulate, [(0, 1)], 2, x0=[1], workers=2, method="uniform.py")
    assert calls.count(1) == 3 and result.nfev == 2
    assert result.failures[0].message.endswith("interrupted 3 times")


def test_a_segmentation_fault_is_not_repeated(project):
    project.write_problem("command: sh sim.sh\nbudget: 1", "echo >> ../../calls; kill -SEGV $$")
    assert "killed by signal 11" in project.run(status=2)
    assert len(project.read_lines("calls")) == 1
