"""The workflow as a module or an include of a Snakefile outside the checkout."""

import re
import shutil
import zipfile

import pytest

from eldr.study import load_histories

TUTORIAL_FILES = ("Snakefile", "matern.py", "study.yaml")


@pytest.mark.parametrize("name", TUTORIAL_FILES)
def test_the_tutorial_shows_its_example_files(root, name):
    text = (root / "examples/tutorial" / name).read_text()
    assert f"\n{text}```" in (root / "docs/tutorial.md").read_text()


def test_the_tutorial_runs_as_a_module(root, project, tmp_path, monkeypatch):
    (tmp_path / "eldr").symlink_to(root)
    project.directory = shutil.copytree(root / "examples/tutorial", tmp_path / "my-paper")
    project.config = None
    project.run_snakemake("--config", "runs=2")
    results = project.directory / "results/matern"
    assert "Matérn" in (results / "table2.md").read_text()
    assert "SAHO-Matérn F=0.5" in (results / "table3.md").read_text().replace("\\", "")
    for name in ("ecdf", "data_profile", "boxplots", "fig4", "fig5"):
        assert (results / f"figures/{name}.pdf").stat().st_size
    with zipfile.ZipFile(results / "iohprofiler.zip") as export:
        assert sum(name.endswith(".json") for name in export.namelist()) == 4 * 5
    assert "Nothing to be done" in project.run_snakemake("--config", "runs=2")

    monkeypatch.chdir(project.directory)
    with pytest.raises(ValueError, match="saho on shifted-ellipsoid, d = 4, run 3"):
        load_histories("study.yaml")
    study = project.directory / "study.yaml"
    study.write_text(study.read_text().replace("runs: 8", "runs: 2"))
    assert len(load_histories("study.yaml")) == 4 * 5 * 2 * 60


def test_an_including_workflow_keeps_its_own_keys_rules_and_handlers(root, project):
    project.config = {"started": "2027-01-08", "eldr": project.config}
    project.write_file(
        "Snakefile",
        f"""
configfile: "study.yaml"
onstart:
    print("own handler")
include: "{root}/Snakefile"
rule count:
    input: "results/tiny/final_values.csv"
    output: "count.txt"
    shell: "wc -l <{{input}} >{{output}}"
""",
    )
    assert "own handler" in project.run_snakemake("count")
    assert (project.directory / "count.txt").read_text().strip() == "4"


def test_the_only_lint_is_the_documented_one(project):
    project.config |= {"accuracy": {}, "analyses": ["iohprofiler"]}
    output = project.run_snakemake("--lint=text", succeeds=False)
    assert set(re.findall(r"^ +\* (.*):$", output, re.MULTILINE)) == {
        "Specify a conda environment or container for each rule."
    }
