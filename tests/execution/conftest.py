import csv
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from eldr.cli import main

# A `propose` method that imports and compiles nothing, which keeps subprocesses quick.
UNIFORM_METHOD = """
from eldr.protocols import Proposal

def propose(archive, pending, rng, settings):
    return Proposal(rng.random(archive.X.shape[1]))
"""


class Project:
    """A directory with a problem file, in which `eldr` and Python scripts run."""

    def __init__(self, directory, capsys):
        self.directory, self._capsys, self._processes = directory, capsys, []
        self.write_files({"uniform.py": UNIFORM_METHOD})

    def write_files(self, files):
        for name, text in files.items():
            (self.directory / name).parent.mkdir(parents=True, exist_ok=True)
            (self.directory / name).write_text(text)

    def write_problem(self, settings, script="", variables="{a: [0, 1]}", method="uniform.py"):
        problem = f"variables: {variables}\nmethod: {method}\nseed: 0\n{settings}\n"
        self.write_files({"problem.yaml": problem, "sim.sh": script})

    def run(self, *options, status=0):
        """Run `eldr run` in this process, and return its standard error."""
        actual = main(["run", str(self.directory / "problem.yaml"), "-q", *options])
        stderr = self._capsys.readouterr().err
        assert actual == status, stderr
        return stderr

    def start(self, *arguments, prefix=()):
        """Start Python, by default with `eldr run`, as the leader of a process group."""
        process = subprocess.Popen(
            [*prefix, sys.executable, *(arguments or ["-m", "eldr", "run", "problem.yaml", "-q"])],
            cwd=self.directory,
            process_group=0,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        self._processes.append(process)
        return process

    def read_rows(self):
        with (self.directory / "problem.csv").open(newline="") as file:
            return list(csv.DictReader(file))

    def read_lines(self, name):
        path = self.directory / name
        return path.read_text().splitlines() if path.exists() else []

    def wait_for_lines(self, name, count):
        deadline = time.monotonic() + 120
        while len(lines := self.read_lines(name)) < count:
            assert time.monotonic() < deadline, f"{name} has only {lines}"
            has_failed = self._processes and self._processes[-1].poll() in (1, 2)
            assert not has_failed, "the driver ended with an error"
            time.sleep(0.02)
        return lines

    def close(self):
        (self.directory / "release").touch()
        for process in self._processes:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
            process.wait()


@pytest.fixture
def project(tmp_path, capsys, monkeypatch):
    (directory := Path(tmp_path, "my project")).mkdir()
    monkeypatch.chdir(directory)
    project = Project(directory, capsys)
    yield project
    project.close()
