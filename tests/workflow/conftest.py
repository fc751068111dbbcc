import csv
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml

from eldr.study import config, jobs
from eldr.study.runs import collect, packs, plan
from eldr.study.store import Store
from eldr.study.validation import validate_config

ROOT = Path(__file__).parents[2]

# A cheap method that logs the start of each run, and fails or hangs if a control file says so.
PROBE = """
import os, time
from dataclasses import dataclass
from pathlib import Path

from probe_constants import SCALE

@dataclass(frozen=True)
class Settings:
    pause: float = 0.0

def run(evaluate, bounds, rng, settings):
    with open("started.txt", "a") as log:
        print(os.getpid(), file=log)
    count = len(Path("started.txt").read_text().split())
    failing = Path("failing-run.txt")
    if Path(f"fail-{count}").exists():
        failing.write_text(str(rng.bit_generator.state))
    if failing.exists() and failing.read_text() == str(rng.bit_generator.state):
        raise RuntimeError("made to fail")
    time.sleep(300 if Path(f"hang-{count}").exists() else settings.pause)
    while True:
        evaluate(SCALE * rng.uniform(*bounds.T))
"""
TINY = {
    "name": "tiny",
    "algorithms": ["probe.py"],
    "problems": ["ellipsoid"],
    "dims": [2],
    "runs": 3,
    "untracked_files": ["failing-run.txt"],
}
SMALL = {"name": "mine", "algorithms": ["saho"], "problems": ["ackley"], "dims": [2], "runs": 2}

# What the workflow does for `summaries`, without the seconds that Snakemake takes to start.
SUMMARISE = """
import subprocess, sys
from eldr.study import config, jobs
from eldr.study.runs.collect import collect_runs
from eldr.study.schedule import Schedule

schedule = Schedule(config.load("study.yaml"))
outputs = schedule.plan_runs(pack_by_default=True)
missing = [path for path in outputs if not schedule.jobs[path].output.exists()]
print(*schedule.describe_reuse(), sep="\\n")
for job in schedule.write_job_files(missing):
    job_file = jobs.get_job_file(schedule.study, job.output)
    subprocess.run([sys.executable, "-m", "eldr.study.jobs", job_file], check=True)
if not jobs.Stamp(schedule.study, "runs").path.exists():
    collect_runs(schedule.study, schedule.reuse_mode)
"""


class Project:
    """A user's directory, in which the real workflow runs."""

    def __init__(self, directory, config):
        self.directory, self.config = directory, config
        self.write_file("probe.py", PROBE)
        self.write_file("probe_constants.py", "SCALE = 1.0\n")
        self.write_file("started.txt", "")

    def write_file(self, name, text):
        (self.directory / name).parent.mkdir(parents=True, exist_ok=True)
        (self.directory / name).write_text(text)

    def create_command(self, *arguments, cores=1):
        if self.config is not None:
            self.write_file("study.yaml", yaml.safe_dump(self.config))
        snakemake = [sys.executable, "-m", "snakemake", *map(str, arguments), f"-c{cores}"]
        if (self.directory / "Snakefile").exists():
            return snakemake
        return [*snakemake, f"-s{ROOT / 'Snakefile'}", "--configfile=study.yaml"]

    def run_command(self, command, succeeds=True, env=None):
        process = subprocess.run(
            command,
            cwd=self.directory,
            env={**os.environ, **(env or {})},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=1200,
        )
        assert (process.returncode == 0) == succeeds, process.stdout
        return process.stdout

    def run_snakemake(self, *arguments, succeeds=True, cores=1, prefix=(), env=None):
        command = [*prefix, *self.create_command(*arguments, cores=cores)]
        return self.run_command(command, succeeds, env)

    def write_summaries(self, succeeds=True):
        self.write_file("study.yaml", yaml.safe_dump(self.config))
        return self.run_command([sys.executable, "-c", SUMMARISE], succeeds)

    def count_scheduled_jobs(self, *arguments):
        """Return the number of jobs of each rule in a dry run."""
        table = re.findall(r"^(\w+) +(\d+)$", self.run_snakemake(*arguments, "-n"), re.MULTILINE)
        return {rule: int(count) for rule, count in table}

    @property
    def results(self):
        return self.directory / "results" / self.config["name"]

    def read_rows(self, name="final_values.csv"):
        return list(csv.DictReader((self.results / name).read_text().splitlines()))

    def count_started_runs(self):
        return len((self.directory / "started.txt").read_text().split())

    def wait_for_started_runs(self, count, process):
        deadline = time.monotonic() + 300
        while self.count_started_runs() < count:
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.1)

    def list_stored_files(self):
        """Return each result's file, with the time at which it was written."""
        files = (self.directory / "results" / "_store").glob("*.json.gz")
        return {path: path.stat().st_mtime_ns for path in files}

    def remove_ignored_files(self):
        """Leave what a fresh clone has."""
        for path in (self.directory / ".snakemake", self.directory / "results/_store"):
            shutil.rmtree(path, ignore_errors=True)
        shutil.rmtree(self.results / "runs")


def read_config(name):
    return yaml.safe_load((ROOT / "config" / f"{name}.yaml").read_text())


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path, dict(TINY))


@pytest.fixture
def paper():
    return read_config("config")


@pytest.fixture
def create_study(tmp_path, monkeypatch):
    """Return a function that validates `SMALL` with changes, in an empty working directory."""
    monkeypatch.chdir(tmp_path)
    return lambda **changes: validate_config(SMALL | changes, ROOT.joinpath)


@pytest.fixture
def run_study(create_study):
    """Return a function that computes and summarises a study's runs in this process."""

    def run(**changes):
        study = config.from_json(create_study(**changes).to_json())
        for job in packs.create_packs(study, plan.plan_runs(study)):
            jobs.run_job(job, Store(study.store), study.untracked_files)
        collect.collect_runs(study)
        return study

    return run


@pytest.fixture
def smoke(finished_smoke, tmp_path):
    """A copy of the finished smoke study, free to be changed."""
    shutil.copytree(finished_smoke.directory, tmp_path, symlinks=True, dirs_exist_ok=True)
    return Project(tmp_path, read_config("smoke"))


@pytest.fixture(scope="session")
def finished_smoke(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("smoke"), read_config("smoke"))
    project.run_snakemake(cores=2)
    return project
