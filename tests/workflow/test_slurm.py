"""The smoke study through a real one-node SLURM, which local-slurm.sh starts."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

SCRIPT = Path(__file__).with_name("local-slurm.sh")
PROGRAMS = ("slurmctld", "slurmd", "slurmdbd", "sbatch", "munged", "mariadbd", "ip")
AVAILABLE = os.geteuid() == 0 and all(
    shutil.which(program, path=f"{os.defpath}:/usr/sbin") for program in PROGRAMS
)

pytestmark = pytest.mark.skipif(
    not AVAILABLE and "ELDR_REQUIRE_SLURM" not in os.environ,
    reason="SLURM is not installed, or we are not root; see docs/cluster.md",
)


@pytest.fixture
def cluster():
    """The prefix of a command that is to use the cluster."""
    # Not tmp_path: sockets need a short path, and munge a directory that everyone may search.
    with tempfile.TemporaryDirectory(prefix="slurm-") as directory:
        os.chmod(directory, 0o755)
        subprocess.run([SCRIPT, "start", directory], check=True)
        yield [SCRIPT, "exec", directory]
        subprocess.run([SCRIPT, "stop", directory], check=True)


def list_submissions(cluster):
    """Return the time limit, the memory and the state of each job so far."""
    command = [*cluster, "sacct", "-XnP", "--partition=main", "--format=TimelimitRaw,ReqMem,State"]
    return [line.split("|") for line in subprocess.check_output(command, text=True).splitlines()]


def get_slurm_arguments(root):
    polling = ["--slurm-init-seconds-before-status-checks=3", "--seconds-between-status-checks=1"]
    return ["summaries", f"--profile={root}/profiles/slurm", *polling]


def test_a_cluster_gives_the_local_values_and_loses_no_finished_run(
    root, cluster, project, finished_smoke
):
    # The probe's pack takes much longer than the others, and its second run fails.
    probe = {"method": "probe.py", "settings": {"pause": 3}}
    project.config = finished_smoke.config | {
        "algorithms": [*finished_smoke.config["algorithms"], probe]
    }
    project.write_file("fail-2", "")
    slurm = [*get_slurm_arguments(root), "--retries=1"]

    project.run_snakemake(*slurm, prefix=cluster, succeeds=False)
    saved_files, jobs = project.list_stored_files(), list_submissions(cluster)
    first, retry = (job for job in jobs if job[2] == "FAILED")
    assert (len(saved_files), len(jobs)) == (7 * 2 * 2 - 1, 7 + 1)
    assert int(retry[0]) == 2 * int(first[0]) and retry[1] != first[1]

    (project.directory / "failing-run.txt").unlink()
    project.run_snakemake(*slurm, prefix=cluster)
    assert len(project.list_stored_files().items() - saved_files.items()) == 1
    assert len(list_submissions(cluster)) == len(jobs) + 1
    assert [
        row for row in project.read_rows() if row["algorithm"] != "probe"
    ] == finished_smoke.read_rows()


def test_a_job_is_retried_after_a_preemption_and_a_time_limit_while_the_config_is_broken(
    root, cluster, project
):
    def run_slurm(*command):
        return subprocess.check_output([*cluster, *command], text=True, cwd=project.directory)

    project.write_file("hang-2", "")
    project.write_file("hang-4", "")
    command = [*cluster, *project.create_command(*get_slurm_arguments(root))]
    log_path = project.directory / "snakemake.log"
    with (
        log_path.open("w") as log,
        subprocess.Popen(command, cwd=project.directory, stdout=log, stderr=log) as workflow,
    ):
        try:
            project.wait_for_started_runs(2, workflow)
            project.write_file("study.yaml", "name: [edited while a job is queued")
            run_slurm("sbatch", "--partition=urgent", "--exclusive", "--wrap=true")
            project.wait_for_started_runs(4, workflow)
            job_id = run_slurm("squeue", "-h", "--partition=main", "--format=%i").strip()
            run_slurm("scontrol", "update", f"JobId={job_id}", "TimeLimit=1")
            workflow.wait(timeout=400)
        finally:
            workflow.kill()
    assert workflow.returncode == 0, log_path.read_text()
    assert [job[2] for job in list_submissions(cluster)] == ["PREEMPTED", "TIMEOUT", "COMPLETED"]
    assert (len(project.read_rows()), project.count_started_runs()) == (3, 5)
