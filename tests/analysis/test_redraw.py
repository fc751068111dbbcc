import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat

SNAKEFILE = Path(__file__).parents[2] / "Snakefile"


def run_snakemake(study, *arguments):
    """Redraw `study` with the workflow as a module of another one."""
    Path("study.json").write_text(study.to_json())
    Path("Snakefile").write_text(
        f"module eldr:\n    snakefile: {str(SNAKEFILE)!r}\n    config: config\n\n"
        "use rule * from eldr\n"
    )
    command = [sys.executable, "-m", "snakemake", "-c1", *arguments]
    return subprocess.run(
        [*command, "--configfile=study.json", "--config", "redraw=true"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def test_summaries_alone_give_the_tables_the_figures_the_notebook_and_the_report(make_summaries):
    rows = [f"MATLAB method,ellipsoid,2,{run},{run}" for run in range(1, 6)]
    Path("mine.csv").write_text("\n".join(["algorithm,problem,dim,run,best", *rows]))
    study = make_summaries(outside_results=["mine.csv"], analyses=["convergence", "iohprofiler"])
    process = run_snakemake(study, "--report-after-run", "--report=report.zip")
    assert process.returncode == 0, process.stdout
    assert "| MATLAB method |" in (study.results / "table3.md").read_text()
    cells = nbformat.read(study.results / "explore.ipynb", as_version=4).cells
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 2
    assert not any(output.get("name") == "stderr" for output in outputs)
    assert (study.results / "iohprofiler.zip").exists()
    assert "Nothing to be done" in run_snakemake(study).stdout
    logs = {path.stem for path in (study.results / "logs").iterdir()}
    assert logs >= {"tables", "figures", "notebook", "export"}
    with zipfile.ZipFile("report.zip") as report:
        assert any(name.endswith("fig5.png") for name in report.namelist())
        assert b"The median best value so far" in report.read("report/report.html")


def test_an_invalid_external_file_stops_the_workflow_before_any_job(make_summaries):
    Path("mine.csv").write_text("algorithm,problem,dim,run,best\nMine,ellipsoid,10,1,1\n")
    study = make_summaries(outside_results=["mine.csv"])
    process = run_snakemake(study)
    assert process.returncode != 0
    assert "'Mine' has no results for ellipsoid at d = 2" in process.stdout
    assert not (study.results / "table1.md").exists()
