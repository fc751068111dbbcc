"""Fingerprints, run files and summaries, without Snakemake."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import eldr
from eldr import algorithms, problems
from eldr.study import config, fingerprint, jobs
from eldr.study.progress import Progress
from eldr.study.runs import job, packs, plan, summaries
from eldr.study.store import Store, UnreadableRunError, read_record

LOOP = "def run(evaluate, bounds, rng, settings):\n    evaluate(rng.uniform(*bounds.T))\n"
SMALL = {"name": "mine", "algorithms": ["saho"], "problems": ["ackley"], "dims": [2], "runs": 2}


def parse_study(**change):
    return config.from_json(json.dumps(SMALL | change))


def plan_runs_with(**change):
    return plan.plan_runs(parse_study(**change))


def write_plugin(path, text=LOOP):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return str(path)


def create_entry(**keys):
    return {"algorithms": [{"method": "saho", **keys}]}


@pytest.mark.parametrize(
    ("change", "same"),
    [
        ({"name": "other", "runs": 5, "dims": [2, 3]}, True),
        (create_entry(label="Mine"), True),
        (create_entry(settings={"F": 0.9}), True),
        (create_entry(settings={"F": 0.8}), False),
        (create_entry(ranks_only=True), False),
        ({"algorithms": ["fsapso"]}, False),
        ({"problems": ["griewank"]}, False),
        ({"dims": [3], "budget": 22}, False),
        ({"budget": 23}, False),
        ({"budget": "11d", "instances": [1, 1], "seed": 0}, True),
        ({"problems": [{"name": "ackley", "label": "Mine"}]}, True),
        ({"instances": [2]}, False),
        ({"seed": 1}, False),
        (create_entry(settings={"surrogate": "rbf"}), True),
        (create_entry(settings={"surrogate": "ranksvm"}), False),
    ],
)
def test_a_fingerprint_covers_what_decides_the_numbers_and_no_more(change, same):
    assert (plan_runs_with(**change)[0].fingerprint == plan_runs_with()[0].fingerprint) == same


def test_wording_and_location_are_ignored_but_code_is_not(tmp_path):
    reworded = '"""Doc."""\nTITLE = "Mine"\n# why\n' + LOOP.replace("(rng", "(\n  rng")
    original, moved, edited = (
        plan_runs_with(algorithms=[write_plugin(tmp_path / directory / "mine.py", text)])[
            0
        ].fingerprint
        for directory, text in [("a", LOOP), ("b", reworded), ("c", LOOP.replace(".T", ".T / 2"))]
    )
    assert original == moved != edited


def test_seeds_and_digests_are_pinned():
    source = "def f(x, /, *a, k=None):\n    return f'{x!r:>{k}} é', [y for y in a if y]"
    assert fingerprint.compute_source_digest(source.encode()) == "c91570525116c4d4"
    assert plan.compute_seed("ackley", 10, 1) == 2155516634


def test_imports_are_followed_through_eldr_but_not_into_the_driver():
    reached = {*fingerprint.find_sources(algorithms.load_module("saho"))}
    assert {"eldr.surrogates.rbf", "eldr.operators.tlbo", "eldr.operators.sampling"} < reached
    assert not any(word in name for name in reached for word in ("driver", "study", "fsapso"))
    assert "eldr.problems._functions" in fingerprint.find_sources(
        problems.load_definition("ackley").module
    )


def test_imports_are_followed_through_a_package_but_not_into_infrastructure():
    reached = {*fingerprint.find_sources(algorithms.load_module("lark"))}
    assert {"eldr.algorithms.lark.acquisition", "eldr.numerics.jit"} < reached
    excluded = ("eldr.space", "eldr.protocols", "eldr.io", "eldr.numerics.kernel_cache")
    assert not any(name.startswith(excluded) for name in reached)


def test_a_fingerprint_covers_the_code_of_the_surrogate_but_not_its_location(root, tmp_path):
    source = (root / "examples/quadratic_surrogate.py").read_text()
    original, moved, edited = (
        plan_runs_with(
            **create_entry(settings={"surrogate": write_plugin(tmp_path / name / "model.py", text)})
        )[0].fingerprint
        for name, text in [("a", source), ("b", source), ("c", source.replace("Z**2", "Z**4"))]
    )
    assert original == moved != edited


def test_a_plugin_that_looks_up_a_built_in_problem_covers_its_code(tmp_path):
    source = "import eldr\ndef make(dim, instance): return eldr.get_problem('ackley', dim)"
    module = problems.load_definition(write_plugin(tmp_path / "mine.py", source)).module
    assert "eldr.problems._functions" in fingerprint.find_sources(module)


@pytest.mark.parametrize("use", ["from eldr import ELDR", "import eldr\nMODEL = eldr.ELDR"])
def test_a_plugin_reaches_a_surrogate_through_its_public_name(tmp_path, use):
    module = algorithms.load_module(write_plugin(tmp_path / "mine.py", f"{use}\n{LOOP}"))
    assert {"eldr.surrogates.eldr", "eldr.surrogates.ranks"} < {*fingerprint.find_sources(module)}


def test_an_import_string_brings_its_own_package_but_no_library(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    write_plugin(tmp_path / "my_lab" / "__init__.py", "")
    write_plugin(tmp_path / "my_lab" / "steps.py", "import json, numpy")
    write_plugin(tmp_path / "my_lab" / "method.py", f"from . import steps\n{LOOP}")
    assert {*fingerprint.find_sources(algorithms.load_module("my_lab.method"))} == {
        "",
        "my_lab",
        "my_lab.steps",
    }


def test_a_run_is_what_minimize_gives_for_its_seed():
    run = plan_runs_with(problems=["shifted-ackley"])[1]
    problem = eldr.get_problem("shifted-ackley", 2, instance=2)
    result = eldr.minimize(problem, problem.bounds, budget=22, method="saho", seed=run.seed)
    record = job.compute_run(run)
    assert (record["values"], record["best_x"]) == (list(result.y), list(result.x))


def test_a_job_refuses_a_fingerprint_that_its_code_does_not_give(create_study, tmp_path, capsys):
    run = plan_runs_with()[0]._replace(fingerprint="0" * 16)
    (stale_job,) = packs.create_single_jobs(create_study(), [run])
    with pytest.raises(SystemExit, match="Failed: saho on ackley"):
        jobs.run_job(stale_job, Store(tmp_path))
    assert "changed after the workflow began" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_job_loads_no_heavy_library(create_study, tmp_path):
    study = create_study(algorithms=[write_plugin(tmp_path / "mine.py")])
    run_job = packs.create_single_jobs(study, plan.plan_runs(study))[0]
    run_job.write_file(study)
    code = "import sys; from eldr.study import jobs; jobs.main(sys.argv[1]); print(*sys.modules)"
    command = [sys.executable, "-c", code, jobs.get_job_file(study, run_job.output)]
    loaded = subprocess.check_output(command, text=True).split()
    assert not {"pandas", "matplotlib", "snakemake", "scipy.stats", "numba"} & {*loaded}
    assert read_record(run_job.output.resolve())["method"] == "mine"


def test_a_run_file_of_the_first_format_still_opens():
    (path,) = Path(__file__).with_name("format_1").iterdir()
    record = read_record(path)
    assert record == json.loads(gzip.decompress(path.read_bytes()))
    study = parse_study(runs=1)
    summary = summaries.summarise_cell(study, plan.plan_cells(study)[0], [record])
    assert summary.rows["final_values.csv"] == [(1, 0.4282438862775851)]


def test_a_renamed_or_newer_run_file_is_refused(tmp_path):
    renamed = Store(tmp_path).save("a", {}).rename(tmp_path / "b.json.gz")
    with pytest.raises(UnreadableRunError, match="another run"):
        read_record(renamed)
    renamed.write_bytes(gzip.compress(b'{"format": 2}'))
    with pytest.raises(ValueError, match="newer eldr"):
        read_record(renamed)


def test_the_thinned_curve_holds_the_median_at_every_evaluation():
    values = np.random.default_rng(0).exponential(size=(6, 400)) * np.geomspace(1e3, 1e-3, 400)
    shared = {"optimum": -330, "cpu_seconds": 1, "peak_mb": 1, "finished": ""}
    records = [{"values": row - 330, "made_with": {}, "requires": {}, **shared} for row in values]
    study = parse_study(runs=6, budget=400)
    summary = summaries.summarise_cell(study, plan.plan_cells(study)[0], records)
    evaluations, *quartiles = np.array(summary.rows["curves.csv"]).T
    best = np.array([values[:, : n + 1].min(axis=1) for n in range(400)])
    held = quartiles[1][np.searchsorted(evaluations, np.arange(1, 401), side="right") - 1]
    assert len(evaluations) < 300 and evaluations[-1] == 400
    np.testing.assert_allclose(held + 330, np.median(best, axis=1), rtol=1e-9, atol=1e-12)
    band = np.percentile(best[evaluations.astype(int) - 1], [25, 75], axis=1)
    np.testing.assert_allclose(np.array(quartiles)[[0, 2]] + 330, band, rtol=1e-3)


def test_time_left_follows_the_cost_of_jobs_and_their_start_up_from_the_first_line(tmp_path):
    runs = plan_runs_with(runs=4)
    run_jobs = [
        single_job._replace(expected_seconds=seconds)
        for single_job, seconds in zip(
            packs.create_single_jobs(parse_study(), runs), [59, 59, 539, 539], strict=True
        )
    ]
    progress = Progress(runs, run_jobs, tmp_path, worker_count=2)
    assert progress.format_line(0) == "Progress: 0 of 4 runs finished; about 0:10:00 left"
    for run in runs[:2]:
        Store(tmp_path).save(run.fingerprint, {})
    assert progress.format_line(60) == "Progress: 2 of 4 runs finished; about 0:09:00 left"
    assert progress.format_line(150) == "Progress: 2 of 4 runs finished; about 0:18:00 left"
