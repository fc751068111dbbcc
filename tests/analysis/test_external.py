from pathlib import Path

import numpy as np
import pytest

from eldr.study.analysis import plan
from eldr.study.analysis.figures import FIGURES
from eldr.study.analysis.summaries import Results
from eldr.study.analysis.tables import TABLES
from eldr.study.analysis.validation import validate_analysis

FINALS = "algorithm,problem,dim,run,best\nMine,ellipsoid,2,1,1.5\nMine,ellipsoid,2,2,2.5\n"
CURVES = """algorithm,problem,dim,run,evaluation,best
Mine,ellipsoid,2,1,1,8
Mine,ellipsoid,2,1,10,2
Mine,ellipsoid,2,1,22,5
Mine,ellipsoid,2,2,22,1
Mine,ellipsoid,2,2,3,4
"""


@pytest.fixture
def make_joined_study(make_summaries):
    def write_file(text, **keys):
        Path("mine.csv").write_text(text, encoding="utf-8")
        return make_summaries(runs=2, outside_results=["mine.csv"], **keys)

    return write_file


def get_legend_texts(results):
    return [text.get_text() for text in FIGURES["fig5"](results).legends[0].texts]


def test_final_values_join_the_tables_and_the_rank_diagram(make_joined_study):
    results = Results(make_joined_study(FINALS))
    assert list(TABLES["table3"](results).data["Mine mean"]) == [2]
    assert "Mine (3.00)" in [
        t.get_text() for t in FIGURES["critical_difference"](results).axes[0].texts
    ]
    assert get_legend_texts(results) == ["ELDR-SAHO", "SAHO"]


def test_curves_join_fig_5_as_the_best_so_far(make_joined_study):
    results = Results(make_joined_study(CURVES))
    median = results.median_errors(results.study.cases[0])["Mine"]
    np.testing.assert_array_equal(median[[2, 3, 9, 10, 21, 22]], [np.nan, 6, 6, 3, 3, 1.5])
    assert list(results.finals.query("algorithm == 'Mine'").best) == [2, 1]
    assert get_legend_texts(results) == ["ELDR-SAHO", "SAHO", "Mine"]


def test_an_external_algorithm_can_be_the_control(make_joined_study):
    study = make_joined_study(CURVES, control="Mine", analyses=["speedups"])
    validate_analysis(study)
    assert list(Results(study).tests.rival) == ["eldr-saho", "saho"]
    assert list(TABLES["speedups_by_problem"](Results(study)).speedup) == [1 / 22, 2 / 22]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffMy results\r\n\r\nBest;Run;DIM;Problem;Algorithm\r\n1,5;1;2;Ellipsoid;Mine\r\n"
        ";;;;\r\n2,5;2;2;ELLIPSOID ;MINE\r\n",
        FINALS.replace(",1,1.5", ",0,1.5").replace(",2,2.5", ",1,2.5"),
        FINALS + "Mine,ellipsoid,2,3,0.1\nMine,ackley,2,1,7\n",
        FINALS.replace("best", "best,budget").replace(".5", ".5,22"),
        FINALS.replace(",1,1.5", ",42,1.5").replace(",2,2.5", ",1234,2.5"),
        FINALS.replace("best", "best,Seed,Status,instance").replace("1.5", "1.5,7,OK,1")[:-1]
        + ",8,completed,2",
        FINALS.replace("algorithm", ",algorithm").replace("\nMine", "\n0,Mine"),
        FINALS + "Mine,ellipsoid,2,Mean,2\nTotal,,4,3,4\nAverage,,,,2\n",
    ],
    ids=[
        *("as a spreadsheet saves it", "runs from 0", "more than the study", "a stated budget"),
        *("seeds as run numbers", "annotations", "a row index", "summary rows"),
    ],
)
def test_other_spellings_give_the_same_result(make_joined_study, text):
    results = Results(make_joined_study(text))
    assert results.labels[2:] == ["Mine"]
    assert results.finals.query("algorithm == 'Mine'").best.tolist() == [1.5, 2.5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            CURVES.replace(",22,", ",1000,"),
            "ends after 1000 evaluations, but .* budget there is 22",
        ),
        (CURVES.replace(",22,1", ",20,1"), "run 2 of 'Mine' on ellipsoid at d = 2 ends after 20"),
        (FINALS.replace("ellipsoid", "ackley"), "'Mine' has no results for ellipsoid at d = 2"),
        (CURVES.replace("ellipsoid", "elipsoid", 1), "line 2: unknown problem 'elipsoid'"),
        (CURVES.replace("Mine", "Mien", 1), "'Mien' has 1 runs .* mine.csv, line 2"),
        (
            FINALS.replace("2,2,2.5", "3,2,2.5"),
            "has 1 runs on ellipsoid at d = 2, but the study has 2",
        ),
        (FINALS.replace("2,2,2.5", "2,1,2.5"), "line 3 repeats .* needs a column 'evaluation'"),
        (FINALS.replace("2.5", ""), "line 3: best must be a finite number"),
        (FINALS.replace("2.5", "Inf"), "line 3: best must be a finite number"),
        (FINALS.replace("2,2,2.5", "2.5,2,2.5"), "line 3: dim must be an integer"),
        (FINALS.replace("Mine", "SAHO"), "'SAHO' is also an algorithm of this study"),
        (FINALS.replace("best", "fitness"), "no column 'best'"),
        (FINALS.splitlines()[0], "no rows"),
        (FINALS.replace("2.5", "-0.001"), "line 3: best is -0.001, below .* optimal value 0"),
        (CURVES.replace(",10,2", ",10,-2"), "line 3: best is -2.0, below"),
        (
            FINALS.replace("best", "best,feasible").replace(".5", ".5,no"),
            "line 2: feasible is 'no', but best is 1.5",
        ),
        (
            FINALS.replace("best", "best,").replace(".5", ".5,3"),
            "line 2: column 6 has a value but no name",
        ),
        (FINALS.replace("best", "best,Max violation").replace(".5", ".5,3"), "'Max violation' may"),
        (FINALS.replace("best", "best,NFE").replace(".5", ".5,3"), "'NFE' may change what best"),
        (FINALS.replace("best", "best,budget").replace(".5", ".5,21"), "line 2: budget is 21"),
        (
            CURVES.replace("run,", "run,budget,").replace(",2,1,", ",2,1,9,", 1),
            "line 2: budget is 9",
        ),
        (CURVES.replace("best", "best,evaluations"), "'evaluation' and 'evaluations'"),
        (FINALS.replace("best", "best,instance").replace(".5", ".5,1"), "line 3: instance is 1"),
        (FINALS.replace(",2,2.5", ",3,2.5") + "Mine,ellipsoid,2,4,1\n", "has no run 2"),
        (CURVES.replace("Mine,ellipsoid,2,2,3,4\n", ""), "curves for all runs or for none"),
        (FINALS + "Average,ellipsoid,2,1,2\n", "line 4: 'Average' may be an algorithm or a stat"),
        (FINALS + ",,,,2\n", "line 4: the algorithm is blank"),
    ],
)
def test_a_file_that_does_not_fit_is_refused_with_the_cause(make_joined_study, text, message):
    with pytest.raises(ValueError, match=f"outside_results: .*{message}"):
        validate_analysis(make_joined_study(text))


def test_a_file_in_another_encoding_is_refused(make_joined_study):
    study = make_joined_study(FINALS)
    Path("mine.csv").write_text(FINALS.replace("Mine", "Müller"), encoding="cp1252")
    with pytest.raises(ValueError, match=r"mine\.csv, line 2: .*UTF-8"):
        validate_analysis(study)


def test_unused_runs_are_counted_in_the_caption(make_joined_study):
    study = make_joined_study(FINALS + "Mine,ellipsoid,2,3,0.1\nMine,ackley,2,1,7\n")
    assert TABLES["table3"](Results(study)).caption.endswith("unused: 2.")


def test_unused_columns_are_named_in_the_caption(make_joined_study):
    study = make_joined_study(FINALS.replace("best", "best,Remarks").replace(".5", ".5,slow"))
    assert TABLES["table3"](Results(study)).caption.endswith("external results: Remarks.")


def test_each_run_is_checked_against_the_optimum_of_its_instance(make_joined_study, problem_files):
    text = "algorithm,problem,dim,run,best\nMine,moving,2,1,15\nMine,moving,2,2,{}\n"
    validate_analysis(make_joined_study(text.format(20), problems=[problem_files["moving"]]))
    with pytest.raises(ValueError, match=r"line 3: best is 15\.0, below .* value 20"):
        validate_analysis(make_joined_study(text.format(15), problems=[problem_files["moving"]]))


def test_an_optimum_that_was_rounded_down_is_accepted(make_joined_study):
    Path("camel.py").write_text(
        "from eldr import Problem\n"
        "def make(dim, instance): return Problem(sum, [(0, 1)] * dim, -1.0316285)"
    )
    text = FINALS.replace("ellipsoid", "camel")
    validate_analysis(make_joined_study(text.replace("1.5", "-1.032"), problems=["camel.py"]))
    with pytest.raises(ValueError, match="below"):
        validate_analysis(make_joined_study(text.replace("1.5", "-1.033"), problems=["camel.py"]))


def test_a_run_on_a_constrained_problem_may_be_infeasible(make_joined_study, problem_files):
    text = FINALS.replace("ellipsoid", "constrained").replace("2.5", "inf")
    results = Results(make_joined_study(text, problems=[problem_files["constrained"]]))
    assert TABLES["table3"](results).rows[0][-1].detail == "[1 of 2]"


def test_a_missing_file_is_named(make_study):
    with pytest.raises(ValueError, match=r"outside_results: .*absent\.csv"):
        validate_analysis(make_study(outside_results=["absent.csv"]))


def test_an_edit_to_the_file_draws_the_tables_again(make_joined_study):
    assert plan.get_stamp_file(make_joined_study(FINALS), "tables") != plan.get_stamp_file(
        make_joined_study(CURVES), "tables"
    )
