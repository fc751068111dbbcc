"""A command's work that outlives the driver is collected, and is not paid for again."""

import signal
import sys
import threading

import pytest

# Like a scheduler's job, this is no descendant of the command and is in another process group.
JOB = """
import os, sys, time
if os.fork():
    sys.exit()
os.setsid()
with open("../../started", "a") as file:
    print(sys.argv[1], file=file)
while not os.path.exists("../../release"):
    time.sleep(0.02)
with open("result.txt", "w") as file:
    print(sys.argv[1], file=file)
with open("../../finished", "a") as file:
    print(file=file)
"""
SUBMIT = (
    f"'{sys.executable}' -S ../../job.py $1; until grep -qx $1 ../../started; do sleep 0.02; done"
)
WAIT = "until [ -s result.txt ]; do sleep 0.02; done"


@pytest.mark.parametrize(
    ("script", "settings", "method", "number", "is_finished"),
    [
        (f"{SUBMIT}; {WAIT}", "workers: 2", "uniform.py", signal.SIGTERM, True),
        (f"{SUBMIT}; {WAIT}", "workers: 2", "uniform.py", signal.SIGKILL, False),
        (f"{SUBMIT}; {WAIT}", "", "random", signal.SIGKILL, True),
        (SUBMIT, "workers: 2\nwait_for_output: true\ntimeout: 2 min", "uniform.py", 9, False),
    ],
    ids=["finished", "running", "run-method", "wait-for-output"],
)
def test_handed_over_work_is_collected(script, settings, method, number, is_finished, project):
    project.write_files({"job.py": JOB})
    project.write_problem(
        f"command: sh sim.sh\noutput: result.txt\nbudget: 3\n{settings}", script, method=method
    )
    driver, running_count = project.start(), 2 if settings else 1
    project.wait_for_lines("started", running_count)
    driver.send_signal(number)
    driver.wait(60)
    for index in range(running_count):
        project.wait_for_lines(f"problem.calls/000{index + 1}/.eldr-ended", 1)
    release = threading.Timer(0 if is_finished else 1.5, project.write_files, [{"release": ""}])
    release.start()
    project.wait_for_lines("finished", running_count * is_finished)
    project.run()
    rows = project.read_rows()
    assert all(row["value"] == row["a"] for row in rows)
    assert sorted(project.read_lines("started")) == sorted(row["a"] for row in rows)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_the_partial_output_of_a_killed_call_is_not_collected(number, project):
    script = (
        "echo value = 99 > result.txt; echo $1 >> ../../started\n"
        "until [ -e ../../release ]; do sleep 0.02; done; echo value = $1 >> result.txt"
    )
    project.write_problem("command: sh sim.sh\noutput: result.txt\nbudget: 1", script)
    driver = project.start()
    project.wait_for_lines("started", 1)
    driver.send_signal(number)
    driver.wait(60)
    project.wait_for_lines("problem.calls/0001/.eldr-ended", 1)
    project.write_files({"release": ""})
    project.run()
    (row,) = project.read_rows()
    assert project.read_lines("started") == [row["value"]] * 2


def test_output_that_never_appears_is_a_timeout(project):
    settings = "command: sh sim.sh\noutput: result.txt\nwait_for_output: true\ntimeout: 0.5"
    project.write_problem(f"{settings}\nbudget: 1")
    assert "timed out after 0.5 s" in project.run(status=2)
