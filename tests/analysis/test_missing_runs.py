"""Studies in which algorithms skip cases, have fewer runs, or never find a feasible point."""

import numpy as np
import pytest

from eldr.study.analysis import export, figures, plan, tables
from eldr.study.analysis.summaries import Results
from eldr.study.analysis.table import markdown
from eldr.study.analysis.tables import TABLES
from eldr.study.analysis.validation import validate_analysis


def compute_errors(label, case, number):
    """The control is best in runs 1 to 4, and worst in the later ones."""
    level = {"eldr-saho": 1 if number <= 4 else 99, "saho": 2}.get(label, 3) + number / 100
    errors = level / np.arange(1, case.budget + 1) * case.budget
    if case.problem == "constrained":
        errors[: None if label == "shpso" or number == 2 else 5] = np.inf
    return errors


@pytest.fixture
def make_results(make_summaries, problem_files):
    def create_results(**keys):
        problems = ["ackley", "shifted-ackley", {"name": problem_files["constrained"], "dims": [3]}]
        algorithms = [
            "eldr-saho",
            {"method": "saho", "runs": 4},
            {"method": "shpso", "problems": ["ackley", "constrained"]},
        ]
        keys = {"algorithms": algorithms, "problems": problems, "runs": 9} | keys
        return Results(make_summaries(compute_errors, **keys))

    return create_results


def test_table_3_marks_skipped_cases_fewer_runs_and_infeasible_runs(make_results):
    table = TABLES["table3"](make_results(correction="none"))
    assert markdown(table).splitlines()[5:7] == [
        r"| Shifted Ackley | 2 | <ins>5.55e+01 (5.2e+01)</ins> "
        r"| **2.02e+00 (1.3e-02) \[4\]** + | – |",
        r"| constrained | 3 | **6.23e+01 (5.1e+01) \[8 of 9\]** "
        r"| <ins>2.03e+00 (1.5e-02) \[3 of 4\]</ins> ≈ | infeasible \[0 of 9\] + |",
    ]
    assert "shared runs only" in table.caption


def test_ranks_use_the_algorithms_with_all_cases_on_their_shared_runs(make_results):
    table = TABLES["ranks"](make_results())
    ranks = table.data.set_index(["group", "algorithm"]).mean_rank
    assert ranks["all"].to_dict() == {"eldr-saho": 1, "saho": 2}
    assert ranks["d = 3"].to_dict() == {"eldr-saho": 1, "saho": 2, "shpso": 3}
    assert "whose cases it all ran" in table.caption


def test_wilcoxon_and_speedups_compare_each_pair_on_what_it_shares(make_results):
    results = make_results(analyses=["speedups"])
    tests = TABLES["wilcoxon"](results).data.query("group == 'all'")
    assert tests[["algorithm", "wins", "losses"]].to_numpy().tolist() == [
        ["saho", 3, 0],
        ["shpso", 1, 1],
    ]
    speedups = TABLES["speedups_by_problem"](results).set_index(["problem", "rival"]).speedup
    assert speedups["ackley", "saho"] == 22 / 12
    assert speedups["constrained", "shpso"] == 2 * 33 / 6
    assert ("shifted-ackley", "shpso") not in speedups


@pytest.mark.filterwarnings("error")
def test_every_output_is_written(make_results, problem_files):
    study = make_results(
        algorithms=[
            {"method": "eldr-saho", "dims": [2, 3]},
            {"method": "saho", "runs": 4, "dims": [2, 3, 4]},
            {"method": "saho", "label": "variant", "settings": {"F": 0.5}, "problems": ["ackley"]},
            {"method": "shpso", "problems": ["ackley", "constrained"]},
        ],
        problems=[
            *("ackley", "shifted-ackley", problem_files["noisy"], problem_files["moving"]),
            {"name": problem_files["constrained"], "dims": [3, 5]},
            {"name": problem_files["slope"], "dims": [4]},
        ],
        held_out=["slope", "noisy", "constrained"],
        style={"matplotlib": {"savefig.dpi": 30}},
        analyses=[
            *("boxplots", "claims", "data_profile", "ecdf", "iohprofiler"),
            *("sensitivity", "shifted", "speedups", "targets"),
        ],
    ).study
    validate_analysis(study)
    for module in (tables, figures, export):
        module.write_outputs(study)
    paths = [*plan.list_table_files(study), *plan.list_figure_files(study)]
    assert all(path.stat().st_size for path in [*paths, plan.get_export_file(study)])
    assert not any("nan" in path.read_text().split() for path in paths if path.suffix == ".md")
