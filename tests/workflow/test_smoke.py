"""The whole workflow on config/smoke.yaml, as shipped and as a researcher extends it."""

import re

import yaml


def find_documented_code(root, marker, page="extending.md"):
    """Return the first code block of a page that contains `marker`."""
    blocks = re.findall(r"```\w+\n(.*?)```", (root / "docs" / page).read_text(), re.DOTALL)
    return next(block for block in blocks if marker in block)


def test_it_writes_every_table_and_figure_and_then_has_nothing_to_do(finished_smoke):
    results = finished_smoke.results
    tables = [results / f"table{n}.{form}" for n in (1, 2, 3) for form in ("csv", "md", "tex")]
    figures = [results / f"figures/fig{n}.{form}" for n in (3, 4, 5) for form in ("pdf", "png")]
    assert all(path.stat().st_size for path in [*tables, *figures])
    assert len(finished_smoke.read_rows()) == 6 * 2 * 2
    assert {path.name for path in results.parent.iterdir()} == {"_store", "smoke"}
    assert not (finished_smoke.directory / "paper_figures").exists()
    assert "Nothing to be done" in finished_smoke.run_snakemake()


def test_the_documented_baseline_and_outside_results_join_table_3(root, smoke):
    example = find_documented_code(root, "def run(")
    assert example == (root / "examples/one_plus_one.py").read_text()
    assert len(example.splitlines()) < 30
    smoke.write_file("one_plus_one.py", example)
    smoke.config["algorithms"].append("one_plus_one.py")
    rows = [f"Matlab DE;{p};10;{run};{run},5" for p in smoke.config["problems"] for run in (1, 2)]
    smoke.write_file("matlab.csv", "\n".join(["algorithm;problem;dim;run;best", *rows]))
    smoke.config["outside_results"] = ["matlab.csv"]
    before = smoke.list_stored_files()
    smoke.run_snakemake("tables")
    assert len(smoke.list_stored_files().items() - before.items()) == 2 * 2
    header = next(
        line for line in (smoke.results / "table3.md").read_text().splitlines() if "|" in line
    )
    assert "(1+1)-ES" in header.replace("\\", "") and "Matlab DE" in header


def test_the_documented_problem_runs(root, project):
    project.write_file("zakharov.py", find_documented_code(root, "def make(", "problems.md"))
    project.config["problems"] = ["zakharov.py"]
    project.write_summaries()
    assert [row["problem"] for row in project.read_rows()] == ["zakharov"] * 3


def test_the_documented_family_of_problems_runs(root, run_study, tmp_path):
    (tmp_path / "mine.py").write_text(find_documented_code(root, "def make_can(", "problems.md"))
    study = run_study(**yaml.safe_load(find_documented_code(root, "mine.py:can", "problems.md")))
    assert len((study.results / "final_values.csv").read_text().splitlines()) == 1 + (3 + 2) * 2


def test_a_baseline_added_in_a_clone_is_all_that_runs(smoke):
    smoke.remove_ignored_files()
    committed_rows = smoke.read_rows()
    smoke.config["algorithms"].append("random")
    smoke.run_snakemake("tables")
    assert len(smoke.list_stored_files()) == 2 * 2
    assert smoke.read_rows()[: len(committed_rows)] == committed_rows
    assert "Random search" in (smoke.results / "table3.md").read_text()
    assert {"optimise", "measure_accuracy", "collect"}.isdisjoint(smoke.count_scheduled_jobs())
    jobs = smoke.count_scheduled_jobs("--config", "reuse=never")
    assert jobs["optimise"] == 6 * 2 * 2 and jobs["measure_accuracy"]


def test_a_clone_with_summaries_alone_can_redraw_but_still_schedules_every_run(smoke):
    smoke.remove_ignored_files()
    table = smoke.results / "table3.md"
    original = table.read_text()
    table.write_text("old")
    smoke.run_snakemake("--config", "redraw=true", "--forceall")
    assert (table.read_text(), smoke.list_stored_files()) == (original, {})
    assert smoke.count_scheduled_jobs()["optimise"] == 6 * 2 * 2
