import csv
from pathlib import Path

import pytest

from eldr.cli import main


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Write problem.yaml and sim.sh in a working directory whose name a shell would split."""
    (directory := tmp_path / "my project; $x").mkdir()
    monkeypatch.chdir(directory)

    def write_project(settings, script=""):
        Path("problem.yaml").write_text(f"variables:\n  a: [0, 1]\n  b: [-2, 3]\n{settings}\n")
        Path("sim.sh").write_text(script)

    return write_project


@pytest.fixture
def sampling_method(project):
    """The problem file's line for a method that supports everything and fits no model."""
    Path("sample.py").write_text(
        "from eldr.protocols import Feature, Proposal\n"
        "SUPPORTS = frozenset(Feature)\n"
        "def propose(archive, pending, rng, settings):\n"
        "    return Proposal(rng.random(archive.X.shape[1]), '')\n"
    )
    return "method: sample.py\n"


@pytest.fixture
def eldr(capsys):
    """Run a command line, check its exit status, and return what it printed."""

    def run_command(line, status=0):
        returned = main(line.split())
        printed = capsys.readouterr()
        assert returned == status, printed.err
        return printed.err if status == 2 else printed.out

    return run_command


@pytest.fixture
def rows():
    return lambda: list(csv.DictReader(Path("problem.csv").read_text().splitlines()))
