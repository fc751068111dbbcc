"""Studies on problems with constraints, typed variables, noise and their own starting points."""

import csv
from pathlib import Path

import numpy as np
import pytest

import eldr
from eldr.study import jobs, load_histories
from eldr.study.runs import plan
from eldr.study.store import Store
from eldr.study.validation import ConfigError

PROBLEMS = """
import numpy as np
from eldr import Categorical, Integer, Ordinal, Problem

def sphere(X):
    return (X**2).sum(axis=1)

def make_constrained(dim, instance, limit=0.5):
    return Problem(sphere, [(-1, 1)] * dim, limit**2, constraints=lambda X: limit - X[:, 0])

def make_noisy(dim, instance):
    return Problem(sphere, [(-1, 2)] * dim, 0.0, noise=5.0)

def make_mixed(dim, instance):
    bounds = {"n": Integer(1, 2), "gauge": Ordinal([0.5, 4]), "metal": Categorical(["a", "b"])}
    return Problem(lambda X: X @ [1, 10, 100], bounds, 6.0, x0=[2, 4, "b"])

PROBLEMS = {"constrained": make_constrained, "noisy": make_noisy, "mixed": make_mixed}
FIXED_DIM = {"mixed": 3}
"""
PROPOSER = """
from eldr.protocols import Proposal

def propose(archive, pending, rng, settings):
    return Proposal(rng.random(len(archive.kinds)) if len(archive.y) else archive.start)
"""
# Evaluates a fixed sequence of points, and recommends the third, whatever it observes.
RECOMMENDER = """
def run(evaluate, bounds, rng, settings):
    for x in (2.0, 1.0, 0.5, 1.5, -1.0):
        evaluate([x] * len(bounds))
        evaluate.recommend(min(len(evaluate.y) - 1, 2))
"""


@pytest.fixture(autouse=True)
def problem_file(create_study):
    Path("kinds.py").write_text(PROBLEMS)


def read_column(study, name, column):
    rows = csv.DictReader((study.results / name).read_text().splitlines())
    return [float(row[column]) for row in rows]


def test_a_constrained_run_counts_feasible_points_only(run_study):
    study = run_study(algorithms=["random"], problems=["kinds.py:constrained"], dims=[1], budget=30)
    table = load_histories(study)
    assert table.value.min() < 0.25 <= table.best.min()
    feasible_best = table[table.feasible].groupby("run").value.min().tolist()
    assert read_column(study, "final_values.csv", "best") == feasible_best
    assert min(read_column(study, "curves.csv", "q1")) >= 0.25


def test_a_run_without_a_feasible_point_has_an_infinite_value(run_study):
    entry = {"name": "kinds.py:constrained", "parameters": {"limit": 2}}
    study = run_study(algorithms=["random"], problems=[entry], budget=4, analyses=["ecdf"])
    assert read_column(study, "final_values.csv", "best") == [np.inf] * 2
    assert set(read_column(study, "curves.csv", "median")) == {np.inf}


def test_a_noisy_run_is_scored_by_the_true_value_of_its_answer(run_study):
    Path("recommender.py").write_text(RECOMMENDER)
    study = run_study(
        algorithms=["recommender.py"], problems=["kinds.py:noisy"], dims=[1], budget=5
    )
    table = load_histories(study)
    assert read_column(study, "final_values.csv", "best") == [0.25, 0.25]
    assert table.value.nunique() == 10
    assert table.best[table.evaluation > 3].tolist() == [0.25] * 4
    assert set(table.best) <= {4.0, 1.0, 0.25}


def test_the_answer_of_a_noisy_run_is_that_of_minimize(run_study):
    study = run_study(algorithms=["lark"], problems=["kinds.py:noisy"], budget=15, start="centre")
    run = plan.plan_runs(study)[0]
    record = jobs.load_record(run, Store(study.store))
    observed = iter(record["values"])
    result = eldr.minimize(
        lambda x: next(observed), [(-1, 2)] * 2, budget=15, seed=run.seed, noisy=True
    )
    assert record["best_x"] == result.x.tolist()
    assert read_column(study, "final_values.csv", "best")[0] == (result.x**2).sum()


def test_typed_variables_and_the_own_start_reach_the_method_until_it_exhausts_them(run_study):
    Path("proposer.py").write_text(PROPOSER)
    study = run_study(algorithms=["proposer.py"], problems=["kinds.py:mixed"], budget=20)
    values = load_histories(study).query("run == 1").value.tolist()
    expected = {
        n + 10 * gauge + 100 * metal for n in (1, 2) for gauge in (0.5, 4) for metal in (0, 1)
    }
    assert (values[0], sorted(values)) == (142, sorted(expected))
    assert read_column(study, "curves.csv", "evaluation")[-1] == 20


@pytest.mark.parametrize(
    ("name", "features"), [("constrained", "constraints"), ("mixed", "integers, categories")]
)
def test_a_method_that_cannot_run_a_problem_is_refused_unless_restricted(
    create_study, name, features
):
    problems = ["ackley", f"kinds.py:{name}"]
    with pytest.raises(ConfigError, match=f"saho does not support {features}, which {name} has"):
        create_study(algorithms=["random", "saho"], problems=problems)
    restricted = {"method": "saho", "problems": ["ackley"]}
    study = create_study(algorithms=["random", restricted], problems=problems)
    assert len(plan.plan_cells(study)) == 3


def test_minimize_sees_a_problems_constraints():
    problem = eldr.get_problem("kinds.py:constrained", 2)
    assert eldr.minimize(problem, problem.bounds, budget=12, seed=0).x[0] >= 0.5
