"""Suites, grids, budgets, instances, seeds, starts and selections, and the YAML of a study."""

from pathlib import Path

import numpy as np
import pytest
import yaml

from eldr.study import config, load_histories
from eldr.study.runs import plan
from eldr.study.runs.job import compute_run
from eldr.study.schedule import Schedule
from eldr.study.validation import ConfigError, validate_config

FAMILY = """
from functools import partial
from eldr import Problem

def make_power(dim, instance, power=2, name="plain"):
    return Problem(lambda X: (abs(X) ** power).sum(axis=1) + instance, [(-1, 3)] * dim, title=name)

PROBLEMS = {"power": make_power, "line": partial(make_power, power=1), "plane": make_power}
FIXED_DIM = {"line": 1, "plane": 2}
SUITES = {"small": ["line", "plane"]}
"""
UNDECLARED = "def run(evaluate, bounds, rng, settings):\n    evaluate(rng.uniform(*bounds.T))\n"
HEAD = "name: mine\nproblems: [ackley]\nruns: 2\n"


@pytest.fixture
def family(create_study):
    Path("family.py").write_text(FAMILY)


def list_cases(study):
    return [(case.problem, case.dim, case.budget) for case in study.cases]


@pytest.mark.parametrize(("suite", "size"), [("paper", 8), ("shifted", 5), ("BBOB", 24)])
def test_a_suite_stands_for_its_problems(create_study, suite, size):
    assert len({case.problem for case in create_study(problems=[suite]).cases}) == size


@pytest.mark.usefixtures("family")
def test_a_file_offers_problems_of_fixed_dimensions_beside_scalable_ones(create_study):
    study = create_study(problems=["family.py"], dims=[3, 4], budget="20 + 15d")
    expected = [("power", 3, 65), ("power", 4, 80), ("line", 1, 35), ("plane", 2, 50)]
    assert list_cases(study) == expected
    assert list_cases(create_study(problems=["family.py:small"], budget="20 + 15d")) == expected[2:]


@pytest.mark.parametrize(
    ("study_budget", "own_budget", "expected"),
    [
        ("50d", None, 150),
        ("10*d+5", None, 35),
        ({3: "2d + 30"}, None, 36),
        ("50d", 40, 40),
        ("50d", {2: 40}, 150),
    ],
)
def test_a_budget_follows_the_dimension_and_the_problem(
    create_study, study_budget, own_budget, expected
):
    entry = {"name": "ackley"} | ({"budget": own_budget} if own_budget else {})
    assert create_study(problems=[entry], dims=[3], budget=study_budget).cases[0].budget == expected


def test_a_grid_gives_a_labelled_entry_for_each_combination(create_study):
    entry = {"method": "saho", "settings": {"patience": 3}, "grid": {"F": [0.5, 1], "Cr": [0, 1]}}
    study = create_study(algorithms=[entry])
    assert [(a.label, a.settings) for a in config.from_json(study.to_json()).algorithms] == [
        (f"saho F={F} Cr={Cr}", {"patience": 3, "F": F, "Cr": Cr})
        for F in (0.5, 1)
        for Cr in (0, 1)
    ]


@pytest.mark.usefixtures("family")
def test_parameters_and_instances_reach_the_problem(run_study):
    entry = {"name": "family.py:power", "grid": {"power": [1, 2]}}
    study = run_study(algorithms=["random"], problems=[entry], dims=[1], runs=3, instances=[7, 40])
    table = load_histories(study)
    linear, quadratic = (table[table.problem == f"power power={power}"] for power in (1, 2))
    assert linear.groupby("run").instance.first().tolist() == [7, 40, 7]
    np.testing.assert_allclose(
        (linear.value - linear.instance) ** 2, quadratic.value - quadratic.instance, atol=1e-12
    )


def test_a_master_seed_changes_every_seed_and_zero_keeps_them(create_study):
    default, zero, other = (
        [run.seed for run in plan.plan_runs(create_study(dims=[10], **keys))]
        for keys in ({}, {"seed": 0}, {"seed": 1})
    )
    assert default == zero and default[0] == 2155516634 and set(default).isdisjoint(other)


def test_an_entry_may_have_its_own_problems_dims_and_runs(create_study):
    costly = {"method": "saho", "problems": ["shifted", "ack*"], "dims": [3], "runs": 4}
    problems = ["ackley", "griewank", "shifted-ackley"]
    cells = plan.plan_cells(
        create_study(algorithms=["random", costly], problems=problems, dims=[2, 3])
    )
    assert [cell.run_count for cell in cells] == [2] * 6 + [4] * 2
    assert [cell.key[1:] for cell in cells[6:]] == [("ackley", 3), ("shifted-ackley", 3)]


def test_a_problems_runs_cap_those_of_every_algorithm(create_study):
    problems = ["ackley", {"name": "ackley", "dims": [3], "runs": 3}]
    algorithms = ["random", {"method": "saho", "runs": 5}]
    cells = plan.plan_cells(create_study(algorithms=algorithms, problems=problems))
    assert [cell.run_count for cell in cells] == [2, 2, 5, 3]


def test_with_a_shared_start_the_methods_of_a_run_begin_at_one_random_point(run_study):
    study = run_study(algorithms=["random", "cma-es", "cobyqa"], start="shared", budget=8)
    first = load_histories(study).query("evaluation == 1").pivot(index="run", columns="algorithm")
    np.testing.assert_allclose(first.value.max(axis=1), first.value.min(axis=1))
    assert first.value["random"].nunique() == 2


def test_a_centre_start_reaches_a_plugin_or_is_refused(create_study):
    Path("silent.py").write_text(UNDECLARED)
    with pytest.raises(ConfigError, match=r"start: centre may not reach silent\.py"):
        create_study(algorithms=["silent.py"], start="centre")
    assert create_study(algorithms=[{"method": "silent.py", "start": "random"}], start="centre")
    run = plan.plan_runs(create_study(algorithms=["random"], start="centre"))[0]
    assert compute_run(run)["values"][0] == 0


@pytest.mark.usefixtures("family")
@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"budget": 10}, "budget of ackley at d = 2, 10, does not exceed the initial design of 10"),
        ({"budget": "d^2"}, "'d\\^2' is not a budget such as"),
        ({"budget": "60000d"}, "is 120000, not from 1 to 100000"),
        ({"problems": [{"name": "bbob", "label": "all"}]}, "is a suite"),
        ({"problems": ["paper", "ackley"]}, "ackley at d = 2 appears 2 times"),
        ({"problems": ["family.py:cube"]}, "unknown problem in family.py: 'cube'.*power"),
        ({"problems": [{"name": "family.py:line", "dims": [2]}]}, "fixed dimension of 1"),
        ({"problems": [{"name": "ackley", "parameters": {"k": 1}}]}, "unexpected keyword.* 'k'"),
        ({"problems": ["rosenbrock"], "dims": [1]}, "at least 2 variables"),
        ({"algorithms": [{"method": "saho", "problems": ["akley"]}]}, "unknown problem 'akley'"),
        ({"algorithms": [{"method": "saho", "dims": [3]}]}, "unknown dimension 3"),
        ({"algorithms": [{"method": "saho", "dims": [3]}], "dims": [2, 3]}, "no algorithm runs on"),
        ({"algorithms": [{"method": "saho", "grid": {"Cr": [0, 2]}}]}, r"\(saho Cr=2\)"),
        ({"algorithms": [{"method": "saho", "grid": {"F": [1]}, "settings": {"F": 1}}]}, "in both"),
        (
            {"algorithms": [{"method": "saho", "grid": {k: [*range(99)] for k in "abcdefghi"}}]},
            "the limit is 1000",
        ),
        ({"accuracy": {"surrogates": ["gp"]}}, "key accuracy: unknown surrogate 'gp'"),
        ({"reuse_from": ["nowhere"]}, "nowhere has no provenance.json"),
    ],
)
def test_an_impossible_study_is_refused_with_its_cause(create_study, changes, message):
    with pytest.raises(ConfigError, match=message):
        create_study(**changes)


def test_a_missing_declared_data_file_is_refused(create_study):
    Path("measured.py").write_text(f"{FAMILY}\nDATA_FILES = ['table.h5']")
    with pytest.raises(ConfigError, match=r"No such file.*table\.h5"):
        create_study(problems=["measured.py"])


def validate_text(root, text):
    Path("study.yaml").write_text(text)
    return validate_config(yaml.safe_load(text), root.joinpath, ["study.yaml"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dims: [2]\nproblems: [ellipsoid]", "line 6: the key problems is given twice.* line 2"),
        ("dims: [2]\nbudget: {2: 30, '2': 40}", "line 6: the key 2 is given twice"),
        ("dims: [010]", "line 5: YAML reads 010 as the number 8"),
        ("dims: [0x10]", "0x10 as the number 16"),
        ("dims: [2]\nbudget: 1:30", "1:30 as the number 90"),
        ("dims: [2]\nbudget: {2: 1,200}", "200 has no value"),
        ("dims: [2]\nstore: 2027-01-08", "2027-01-08 as a date"),
        ("  settings: {out_of_bounds: off}", "line 5: YAML reads off as false"),
        ("  grid: {F: [0,5, 0,9]}", "may have decimal commas"),
        ("  grid: {F: [0,5; 0,9]}", "may have decimal commas"),
    ],
)
def test_yaml_with_two_readings_is_refused_with_its_line(
    root, tmp_path, monkeypatch, text, message
):
    monkeypatch.chdir(tmp_path)
    entry = "algorithms: [saho]" if text[0] != " " else "algorithms:\n- method: saho"
    head = HEAD if text[0] != " " else HEAD.replace("runs: 2\n", "")
    with pytest.raises(ConfigError, match=message):
        validate_text(root, f"{head}{entry}\n{text}\n")
    with pytest.raises(ValueError, match=message):
        config.load("study.yaml")


@pytest.mark.usefixtures("family")
def test_ordinary_yaml_keeps_its_meaning(root):
    study = validate_text(
        root,
        "name: mine\nruns: 2\ndims: [2,3]\nbudget: 1_000\npack: yes\n"
        "algorithms: [&a {method: saho, settings: {F: 5e-1}}, {<<: *a, label: '010'}]\n"
        "problems: [{name: 'family.py:power', parameters: {name: '1e3', power: .5e1}}]\n",
    )
    assert [(a.label, a.settings) for a in study.algorithms] == [
        (label, {"F": 0.5}) for label in ("saho", "010")
    ]
    assert list_cases(study) == [("power", 2, 1000), ("power", 3, 1000)]
    assert study.cases[0].parameters == {"name": "1e3", "power": 5.0}


def test_a_quoted_number_is_a_number_where_the_default_is_one(root, create_study):
    text = f"{HEAD}dims: [2]\nalgorithms: [{{method: saho, settings: {{F: '0.5'}}}}]"
    assert plan.plan_cells(validate_text(root, text))[0].algorithm.settings == {"F": 0.5}


def test_a_file_that_is_not_utf_8_is_refused(tmp_path):
    (tmp_path / "study.yaml").write_bytes(f"{HEAD}control: Müller".encode("cp1252"))
    with pytest.raises(ValueError, match="line 4: the file is not UTF-8"):
        config.load(tmp_path / "study.yaml")


def test_snakemake_checks_the_file_that_it_was_given(project):
    project.config = None
    project.write_file("study.yaml", f"{HEAD}algorithms: [probe.py]\ndims: [010]\n")
    assert "study.yaml, line 5: YAML reads 010" in project.run_snakemake(succeeds=False)


def test_time_limits_grow_faster_than_the_budget_for_a_global_model(create_study):
    def get_seconds(method, budget):
        schedule = Schedule(create_study(algorithms=[method], dims=[10], budget=budget))
        return schedule.jobs[schedule.plan_runs(False)[0]].expected_seconds

    assert get_seconds("gors-sslpso", 2000) > 4 * get_seconds("gors-sslpso", 1000)
    assert get_seconds("random", 2000) == pytest.approx(2 * get_seconds("random", 1000))


def test_the_default_accuracy_experiment_is_the_papers(root):
    assert config.load(root / "config/config.yaml").accuracy == config.Accuracy()
