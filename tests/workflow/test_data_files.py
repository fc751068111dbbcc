"""What a plug-in reads decides whether its runs are current; provenance records its commit."""

import json
import subprocess

import pytest

PROBLEM = """
import functools, glob, importlib, os, subprocess, tempfile
from pathlib import Path
from eldr import Problem

{setup}

def make(dim, instance):
    return Problem(lambda X: 0 * X[:, 0] + float({expression}), [(0, 1)] * dim)
"""
SIMULATE = """
def simulate():
    Path("input.txt").write_text(str(os.getpid()))
    subprocess.run("sh simulator.sh output.txt", shell=True, check=True)
    with tempfile.TemporaryDirectory() as directory:
        subprocess.run(["cp", "output.txt", f"{directory}/copy.txt"], check=True)
        return Path(directory, "copy.txt").read_text().split()[0]
"""
# The file to change, its content for a value, module-level code, and the expression of the value.
DEPENDENCIES = {
    "at import": ("data.txt", "{}", "VALUE = open('data.txt').read()", "VALUE"),
    "in a cached evaluation": (
        *("data.txt", "{}"),
        *("read = functools.cache(lambda: open('data.txt').read())", "read()"),
    ),
    "module by name": ("offset.py", "V = {}", "", "importlib.import_module('offset').V"),
    "program": ("simulator.sh", "echo {} $$ > $1", SIMULATE, "simulate()"),
    "declared": (
        *("data.txt", "{}"),
        *("DATA_FILES = ['data.txt']", "subprocess.check_output('cat data.*', shell=True)"),
    ),
}


def use_problem(project, setup, expression, path="measured.py"):
    project.write_file(path, PROBLEM.format(setup=setup, expression=expression))
    project.config |= {"algorithms": ["random"], "problems": [path], "runs": 2, "budget": 2}


def compute_final_values(project):
    project.write_summaries()
    return {float(row["best"]) for row in project.read_rows()}


@pytest.mark.parametrize("kind", DEPENDENCIES)
def test_a_changed_input_makes_the_runs_stale(project, kind):
    name, content, setup, expression = DEPENDENCIES[kind]
    use_problem(project, setup, expression)
    for value in (1, 22):
        project.write_file(name, content.format(value))
        assert compute_final_values(project) == {value}
    assert len(project.list_stored_files()) == 4


def test_a_file_that_appears_makes_the_runs_stale(project):
    use_problem(project, "", "len(glob.glob('data/*.csv'))")
    for count in (1, 2):
        project.write_file(f"data/{count}.csv", "")
        assert compute_final_values(project) == {count}


def test_a_built_in_module_that_a_plugin_loads_by_name_is_recorded(project):
    use_problem(project, "import eldr.algorithms", "bool(eldr.algorithms.load_module('random'))")
    project.config["algorithms"] = ["probe.py"]
    project.write_summaries()
    (setup,) = json.loads((project.results / "provenance.json").read_text())["made_with"][:1]
    assert "<eldr>/algorithms/random.py" in setup["data_files"]


def test_equal_code_in_another_directory_has_its_own_data(project):
    for directory, value in [("a", 1), ("b", 2)]:
        expression = "Path(__file__).with_name('data.txt').read_text()"
        use_problem(project, "", expression, f"{directory}/measured.py")
        project.write_file(f"{directory}/data.txt", str(value))
        assert compute_final_values(project) == {value}


def test_summaries_of_changed_data_are_not_reused(project):
    use_problem(project, "", "open('data.txt').read()")
    project.write_file("data.txt", "1")
    project.write_summaries()
    project.remove_ignored_files()
    project.write_file("data.txt", "2")
    project.config["reuse"] = "any"
    assert compute_final_values(project) == {2}


def test_the_workflow_follows_the_data_and_returns_to_its_stored_runs(project):
    use_problem(project, "", "open('data.txt').read()")
    for value in ("1.0", "2.0", "1.0"):
        project.write_file("data.txt", value)
        project.run_snakemake("results/tiny/final_values.csv")
        assert {row["best"] for row in project.read_rows()} == {value}
    assert len(project.list_stored_files()) == 4


def test_provenance_records_a_plugins_commit_and_uncommitted_changes(project):
    def run_git(*arguments):
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org", *arguments]
        return subprocess.check_output(command, cwd=project.directory, text=True).strip()

    def describe_plugin():
        project.write_summaries()
        (setup,) = json.loads((project.results / "provenance.json").read_text())["made_with"]
        return setup["plugins"]["probe"]["commit"], setup["plugins"]["probe"]["uncommitted_changes"]

    run_git("init", "-q")
    run_git("add", "probe.py", "probe_constants.py")
    run_git("commit", "-qm", "Add the method")
    assert describe_plugin() == (run_git("rev-parse", "HEAD"), False)
    project.write_file("probe_constants.py", "SCALE = 0.5\n")
    assert describe_plugin() == (run_git("rev-parse", "HEAD"), True)
