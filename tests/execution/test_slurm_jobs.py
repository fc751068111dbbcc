"""Searches through a real one-node SLURM, which tests/workflow/local-slurm.sh starts."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

LOCAL_SLURM = Path(__file__).parents[1] / "workflow" / "local-slurm.sh"
SIMULATOR = """
echo "$1 $SLURM_JOB_ID" >> ../../started
until [ -e ../../release ] || [ -e "../../release-$SLURM_JOB_ID" ]; do sleep 0.1; done
echo "$1" > result.txt
echo >> ../../finished
"""
SETTINGS = "command: sh sim.sh\noutput: result.txt\nworkers: 3\n"


@pytest.fixture(scope="module")
def cluster():
    """The prefix of a command that is to see the cluster."""
    has_slurm = os.geteuid() == 0 and shutil.which("slurmdbd", path="/usr/sbin")
    if not (has_slurm or "ELDR_REQUIRE_SLURM" in os.environ):
        pytest.skip("needs root and SLURM's packages; see docs/cluster.md")
    directory = tempfile.mkdtemp(prefix="jobs-")
    os.chmod(directory, 0o755)
    subprocess.check_call(
        [LOCAL_SLURM, "start", directory], env=os.environ | {"LOCAL_SLURM_CPUS": "8"}
    )
    yield [LOCAL_SLURM, "exec", directory]
    subprocess.check_call([LOCAL_SLURM, "stop", directory])
    shutil.rmtree(directory)


def wait_for_jobs(project, count):
    """Return the job id of each call that has started."""
    return [line.split()[1] for line in project.wait_for_lines("started", count)]


def list_started_points(project):
    return sorted(line.split()[0] for line in project.read_lines("started"))


def test_a_killed_driver_resumes_without_repeating_or_losing_a_job(cluster, project):
    block = "slurm: {partition: main, time: 5 min, memory: 300 MB, cores: 2}"
    project.write_problem(f"{SETTINGS}budget: 5\n{block}", SIMULATOR)
    driver = project.start(prefix=cluster)
    first_job = wait_for_jobs(project, 3)[0]
    description = subprocess.check_output(
        [*cluster, "scontrol", "show", "job", first_job], text=True
    )
    assert all(
        f" {field}" in description
        for field in ("TimeLimit=00:05:00", "CPUs/Task=2", "MinMemoryNode=300M")
    )
    driver.kill()
    driver.wait()

    # One job finishes while no driver runs. The next driver collects it, and gets SIGTERM.
    project.write_files({f"release-{first_job}": ""})
    project.wait_for_lines("finished", 1)
    driver = project.start(prefix=cluster)
    wait_for_jobs(project, 4)
    driver.terminate()
    assert driver.wait(60) == 130 and len(project.read_rows()) == 1

    driver = project.start(prefix=cluster)
    project.write_files({"release": ""})
    assert driver.wait(120) == 0
    rows = project.read_rows()
    assert len(rows) == 5 and all(row["value"] == row["a"] for row in rows)
    assert list_started_points(project) == sorted(row["a"] for row in rows)


def test_a_cancelled_or_requeued_job_is_no_failure(cluster, project):
    project.write_problem(f"{SETTINGS}budget: 2\nslurm: true", f"trap 'exit 1' TERM{SIMULATOR}")
    driver = project.start(prefix=cluster)
    cancelled, requeued = wait_for_jobs(project, 2)
    subprocess.check_call([*cluster, "scancel", cancelled])
    subprocess.check_call([*cluster, "scontrol", "requeue", requeued])
    wait_for_jobs(project, 3)
    # SLURM holds a requeued job back for two minutes.
    while subprocess.call([*cluster, "scontrol", "update", f"JobId={requeued}", "StartTime=now"]):
        time.sleep(0.5)
    assert requeued in wait_for_jobs(project, 4)[2:]
    project.write_files({"release": ""})
    assert driver.wait(120) == 0
    assert list_started_points(project) == sorted(2 * [r["value"] for r in project.read_rows()])


def test_a_job_that_the_command_submitted_itself_is_awaited(cluster, project):
    project.write_files({"job.sh": f"#!/bin/sh{SIMULATOR}"})
    project.write_problem(f"{SETTINGS}budget: 2", 'sbatch --wait ../../job.sh "$1"')
    driver = project.start(prefix=cluster)
    wait_for_jobs(project, 2)
    driver.send_signal(signal.SIGTERM)
    driver.wait(60)
    driver = project.start(prefix=cluster)
    with pytest.raises(subprocess.TimeoutExpired):
        driver.wait(4)
    project.write_files({"release": ""})
    assert driver.wait(120) == 0
    assert list_started_points(project) == sorted(row["value"] for row in project.read_rows())


def test_the_slurm_block_names_its_extra(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "submitit", None)
    project.write_problem("command: sh sim.sh\nslurm: {cores: 2}")
    assert "the extra 'slurm'" in project.run(status=2)
