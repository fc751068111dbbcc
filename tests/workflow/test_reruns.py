"""The real workflow on a tiny study: what is run again, and what is never lost."""

import json
import os
import shutil
import signal
import subprocess

import pytest

both_modes = pytest.mark.parametrize("pack", [False, True], ids=["single", "packed"])

NOISY = """
import numba
import numpy as np
import scipy.linalg
from threadpoolctl import threadpool_info

from eldr import Problem

def make(dim, instance):
    threads = {numba.config.NUMBA_NUM_THREADS, *(pool["num_threads"] for pool in threadpool_info())}
    with open("threads.txt", "w") as file:
        print(*threads, file=file)
    return Problem(lambda X: X.sum(axis=1) + np.random.normal(size=len(X)), [(0, 1)] * dim)
"""


def test_only_new_runs_are_made_when_the_study_grows_or_is_reordered(project):
    other = {"method": "probe.py", "label": "it's $(not) {code}", "settings": {"pause": 0.001}}
    project.run_snakemake("summaries")
    before = project.read_rows()
    project.config |= {"algorithms": [other, "probe.py"], "runs": 4, "significance": 0.01}
    assert project.count_scheduled_jobs("summaries")["optimise"] == 5
    project.run_snakemake("summaries")
    assert project.count_started_runs() == 8
    assert project.read_rows()[0]["algorithm"] == other["label"]
    assert project.read_rows()[4:7] == before


def test_stale_results_are_recomputed_without_snakemakes_metadata(project):
    def rerun_without_metadata():
        shutil.rmtree(project.directory / ".snakemake")
        project.run_snakemake("summaries")
        return project.read_rows()

    project.run_snakemake("summaries")
    original = project.read_rows()
    project.write_file("probe_constants.py", "SCALE = 0.125\n")
    assert [float(row["best"]) * 64 for row in rerun_without_metadata()] == [
        float(r["best"]) for r in original
    ]
    project.write_file("probe_constants.py", "SCALE = 1.0  # as it was\n")
    project.config["runs"] = 2
    assert rerun_without_metadata() == original[:2]
    assert project.count_started_runs() == 6


def test_values_and_threads_do_not_depend_on_cores_or_packing(project):
    project.write_file("noisy.py", NOISY)
    project.config |= {"problems": ["noisy.py"], "runs": 2}
    many = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"], "8")
    project.run_snakemake("summaries", cores=2, env=many)
    assert (project.directory / "threads.txt").read_text() == "1\n"
    separate = project.read_rows()
    shutil.rmtree(project.directory / "results")
    project.run_snakemake("summaries", "--config", "pack=true")
    assert (project.read_rows(), project.count_started_runs()) == (separate, 4)


@both_modes
def test_a_failing_run_costs_neither_the_others_nor_the_old_summaries(project, pack):
    project.config["pack"] = pack
    project.results.mkdir(parents=True)
    (project.results / "final_values.csv").write_text("committed")
    project.write_file("fail-1", "")
    assert "made to fail" in project.run_snakemake("summaries", succeeds=False)
    assert len(project.list_stored_files()) == 2
    assert (project.results / "final_values.csv").read_text() == "committed"
    (project.directory / "failing-run.txt").unlink()
    project.run_snakemake("summaries")
    assert (len(project.read_rows()), project.count_started_runs()) == (3, 4)


@both_modes
def test_a_missing_or_damaged_run_never_shortens_a_table(project, pack):
    project.config["pack"] = pack
    project.write_summaries()
    complete_rows = project.read_rows()
    missing, damaged, _ = project.list_stored_files()
    missing.unlink()
    damaged.write_bytes(damaged.read_bytes()[:-20])
    assert f"{damaged.name} is missing or damaged" in project.run_snakemake(
        "summaries", succeeds=False
    )
    assert project.read_rows() == complete_rows
    project.run_snakemake("summaries")
    assert (project.read_rows(), project.count_started_runs()) == (complete_rows, 5)


@both_modes
def test_finished_runs_survive_kill_9(project, pack):
    project.config["pack"] = pack
    project.write_file("hang-3", "")
    command = project.create_command("summaries")
    with subprocess.Popen(command, cwd=project.directory, start_new_session=True) as workflow:
        project.wait_for_started_runs(3, workflow)
        os.killpg(workflow.pid, signal.SIGKILL)
    saved_files = project.list_stored_files()
    assert len(saved_files) == 2
    project.run_snakemake("--unlock")
    assert "Progress: 2 of 3 runs finished" in project.run_snakemake("summaries")
    assert saved_files.items() < project.list_stored_files().items()
    assert (len(project.read_rows()), project.count_started_runs()) == (3, 4)


def test_studies_share_runs_and_publish_no_path(project):
    project.write_summaries()
    project.config |= {"name": "other", "pack": True}
    assert "optimise_pack" not in project.run_snakemake("summaries")
    assert (len(project.read_rows()), project.count_started_runs()) == (3, 3)
    text = (project.results / "provenance.json").read_text()
    assert "/" not in text
    assert json.loads(text)["made_with"][0]["runs"] == 3


def test_ctrl_c_ends_with_how_to_resume(project):
    project.write_file("hang-3", "")
    command = project.create_command("summaries")
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    # A test runner in the background ignores SIGINT, and its children would inherit that.
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, cwd=project.directory, process_group=0, **options) as workflow:
        project.wait_for_started_runs(3, workflow)
        os.killpg(workflow.pid, signal.SIGINT)
        output = workflow.communicate(timeout=60)[0]
    assert workflow.returncode != 0 and len(output.splitlines()) < 25, output
    assert output.rstrip().endswith("start the same command again to resume.")
    assert "Traceback" not in output
    assert "Progress: 2 of 3 runs finished" in project.run_snakemake("summaries")
    assert (len(project.read_rows()), project.count_started_runs()) == (3, 4)
