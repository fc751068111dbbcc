import csv

import numpy as np
import pandas as pd
import pytest

from eldr.study.analysis import tables
from eldr.study.analysis.summaries import Results
from eldr.study.analysis.table import markdown
from eldr.study.analysis.tables import TABLES
from eldr.study.analysis.validation import validate_analysis

SPECIAL_LABELS = ["=1+1", r"a_b & 5% #1 $x$ {\bad} ~^", "[x]|<b>*y*", "(μ+λ)--ES 算法", "NA"]


def create_constant_errors(levels):
    """Return errors near the level for the (label, problem), or else for the label."""

    def compute_errors(label, case, number):
        level = levels.get((label, case.problem), levels.get(label))
        return np.full(case.budget, level * (1 + (number - 3) / 100))

    return compute_errors


def create_entries(labels):
    return [{"method": "saho", "label": label} for label in labels]


def test_table_3_marks_ranks_signs_and_totals(make_summaries):
    study = make_summaries(
        create_constant_errors({"saho": 2, "shpso": 3, "fsapso": 1, ("fsapso", "cec2005-f10"): 2}),
        algorithms=["shpso", "saho", "fsapso"],
        problems=["ellipsoid", "cec2005-f10"],
        control="saho",
    )
    assert markdown(TABLES["table3"](Results(study))).splitlines()[2:] == [
        "| Problem | d | SHPSO | SAHO | FSAPSO |",
        "|:--|:--|--:|--:|--:|",
        "| Ellipsoid | 2 | 3.00e+00 (4.7e-02) + | <ins>2.00e+00 (3.2e-02)</ins> "
        "| **1.00e+00 (1.6e-02)** - |",
        "| CEC 2005 F10 | 2 | -3.27e+02 (4.7e-02) + | **-3.28e+02 (3.2e-02)** "
        "| **-3.28e+02 (3.2e-02)** ≈ |",
        "| + / - / ≈ |  | 2 / 0 / 0 | control | 0 / 1 / 1 |",
    ]


def test_the_caption_explains_the_signs_and_the_p_values_are_in_a_csv(make_summaries):
    study = make_summaries(control="saho", significance=0.01)
    tables.write_outputs(study)
    for suffix in ("md", "tex"):
        text = (study.results / f"table3.{suffix}").read_text()
        for phrase in (
            "control, SAHO",
            "Mann-Whitney",
            "the 1 ",
            "Bonferroni",
            "+ means that SAHO",
        ):
            assert phrase in text
    (test,) = pd.read_csv(study.results / "tests.csv").itertuples()
    assert (test.rival, test.p, test.a12, test.sign) == (
        "eldr-saho",
        pytest.approx(2 / 252),
        0,
        "-",
    )


def test_the_caption_admits_when_no_difference_can_be_significant(make_summaries):
    assert "so few runs" in TABLES["table3"](Results(make_summaries(runs=3))).caption
    assert "so few runs" not in TABLES["table3"](Results(make_summaries(runs=4))).caption


def test_signs_that_cannot_be_significant_are_not_printed(make_summaries):
    results = Results(make_summaries(runs=3))
    for name in ("table3", "ranks", "wilcoxon"):
        body = markdown(TABLES[name](results)).split("--:|\n")[-1]
        assert not any(f" {sign} |" in body for sign in "+-≈")


def test_the_correction_decides_the_signs_and_is_named(make_summaries):
    algorithms = ["eldr-saho", "saho", "shpso"]
    default = Results(make_summaries(algorithms=algorithms, runs=4))
    chosen = Results(make_summaries(algorithms=algorithms, runs=4, correction="hochberg"))
    assert (list(default.tests.sign), list(chosen.tests.sign)) == (["", ""], ["+", "+"])
    np.testing.assert_allclose(chosen.tests[["p_adjusted", "p_bonferroni"]], [[2 / 70, 4 / 70]] * 2)
    assert all(
        "Hochberg" in TABLES[name](chosen).caption for name in ("table3", "ranks", "wilcoxon")
    )


def test_wilcoxon_ranks_ratios_and_not_raw_differences(make_summaries):
    ratios = dict(zip(range(2, 8), [0.9, 2, 3, 4, 5, 6], strict=True))

    def compute_errors(label, case, number):
        scale = 1e9 if case.dim == 2 else 1
        return np.full(case.budget, scale * (ratios[case.dim] if label == "saho" else 1))

    data = TABLES["wilcoxon"](Results(make_summaries(compute_errors, dims=list(ratios)))).data
    columns = ["group", "wins", "ties", "losses", "r_plus", "r_minus", "p", "sign"]
    assert data[columns].iloc[-1].tolist() == ["all", 5, 0, 1, 20, 1, 4 / 64, "≈"]


def test_an_error_of_zero_is_not_printed_as_a_small_value(make_summaries):
    study = make_summaries(
        create_constant_errors({"saho": 0, "eldr-saho": 1}), problems=["ackley", "shifted-ackley"]
    )
    assert "**0 (0)**" in markdown(TABLES["table3"](Results(study)))
    assert "1.00e-08" not in markdown(TABLES["shifted"](Results(study)))


def test_table_3_names_algorithms_whose_runs_came_from_older_code(make_summaries):
    study = make_summaries()
    assert "older code" not in TABLES["table3"](Results(study)).caption
    (study.results / "provenance.json").write_text('{"outdated_algorithms": ["saho"]}')
    assert "runs of saho were made by older code" in TABLES["table3"](Results(study)).caption


def test_summaries_that_lack_runs_are_refused(make_summaries, make_study):
    make_summaries(runs=3)
    with pytest.raises(ValueError, match=r"3 runs of eldr-saho on ellipsoid .* asks for 4"):
        tables.write_outputs(make_study(runs=4))


def test_curves_of_another_budget_are_refused(make_summaries, make_study):
    make_summaries(budget=10)
    with pytest.raises(ValueError, match="ellipsoid at d = 2 have another budget"):
        tables.write_outputs(make_study(budget=20, analyses=["speedups"]))


def test_labels_stay_text(make_summaries):
    study = make_summaries(algorithms=create_entries(SPECIAL_LABELS))
    tables.write_outputs(study)
    assert r"| \[x\]\|\<b\>\*y\* |" in (study.results / "table3.md").read_text()
    assert r"a\_b \& 5\% \#1 \$x\$ \{{\textbackslash}bad\}" in (
        study.results / "table3.tex"
    ).read_text().replace(r"}\\{", " ")
    for name in ("table3", "tests", "ranks", "wilcoxon"):
        rows = csv.reader((study.results / f"{name}.csv").read_text().splitlines())
        cells = [cell for row in rows for cell in row]
        assert any(cell.startswith("NA") for cell in cells)
        assert not any(cell.startswith("=") for cell in cells)


def test_shifted_results_stand_beside_their_centred_versions(make_summaries):
    study = make_summaries(
        create_constant_errors({"saho": 2, "eldr-saho": 1, ("eldr-saho", "shifted-ackley"): 50}),
        problems=["shifted-ackley", "ellipsoid", "ackley"],
    )
    assert TABLES["shifted"](Results(study)).data.to_numpy().tolist() == [
        ["ackley", 2, "eldr-saho", 1, 50, 50],
        ["ackley", 2, "saho", 2, 2, 1],
    ]


def test_sensitivity_shows_which_variant_changes_the_winner(make_summaries):
    algorithms = [
        *("eldr-saho", "saho"),
        {"method": "saho", "label": "s1", "settings": {"F": 0.5}},
        {"method": "eldr-saho", "label": "e1", "settings": {"F": 0.5}},
        {"method": "eldr-saho", "label": "e2", "settings": {"gaussian_C": 32}},
    ]
    levels = {"eldr-saho": 2, "saho": 4, "s1": 1, "e1": 2, "e2": 3}
    study = make_summaries(create_constant_errors(levels), algorithms=algorithms)
    data = TABLES["sensitivity"](Results(study)).data
    columns = ["reading", "saho ratio", "saho sign", "eldr-saho sign", "winner", "changed"]
    assert data[columns].to_numpy().tolist() == [
        ["default", 1, "", "", "ELDR-SAHO", False],
        ["F = 0.5", 0.25, "+", "≈", "SAHO", True],
        ["gaussian_C = 32", 1, "", "-", "ELDR-SAHO", False],
    ]


def test_speedups_are_summarised_by_dimension_and_apart_for_held_out_problems(make_summaries):
    needed = {"ellipsoid": 40, "ackley": 20, "cec2005-f10": 5}

    def compute_errors(label, case, number):
        solved_at = {"saho": 10, "variant": 20}.get(label, needed[case.problem])
        return np.where(np.arange(1, case.budget + 1) >= solved_at, 0.0, 1.0)

    study = make_summaries(
        compute_errors,
        algorithms=["saho", {"method": "saho", "label": "variant"}, "shpso"],
        problems=["ellipsoid", "ackley", {"name": "cec2005-f10", "dim_instead": {"2": 3}}],
        budget=50,
        held_out=["ellipsoid"],
    )
    data = TABLES["speedups"](Results(study)).data.set_index(["group", "algorithm"])
    columns = ["rival", "cases", "median_speedup", "worst_speedup", "worst_problem"]
    assert list(data.loc[("d = 2", "saho"), columns]) == ["shpso", 3, 2, 0.5, "cec2005-f10"]
    assert list(data.loc[("held out, all", "variant"), columns]) == ["shpso", 1, 2, 2, "ellipsoid"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"analyses": ["shifted"]}, "shifted needs a problem and its shifted version"),
        ({"analyses": ["sensitivity"]}, "sensitivity needs saho and eldr-saho"),
        ({"analyses": ["speedups"], "algorithms": ["saho"]}, "speedups needs .* a baseline"),
        ({"analyses": ["targets"], "algorithms": ["saho"]}, "targets needs .* a baseline"),
        ({"classes": {"A": ["elipsoid"]}}, "classes.A: 'elipsoid' matches none of .* ellipsoid"),
        ({"classes": {"A": {"dims": [3]}}}, "classes.A: no case has dimension 3"),
        ({"classes": {"all": ["ellipsoid"]}}, "'all' is reserved"),
        ({"style": {"matplotlib": {"font.sise": 9}}}, "style.matplotlib: .*font.sise"),
        ({"style": {"matplotlib": {"font.size": "big"}}}, "style.matplotlib: .*big"),
        ({"style": {"matplotlib": {"text.usetex": True}}}, "would run labels as LaTeX"),
        ({"style": {"algorithms": {"sahoo": {}}}}, "style.algorithms: unknown algorithm 'sahoo'"),
        ({"style": {"algorithms": {"saho": {"color": "reed"}}}}, "style.algorithms.saho: 'reed'"),
        (
            {"control": "nobody"},
            "control: unknown algorithm 'nobody'; choose from: eldr-saho, saho",
        ),
    ],
)
def test_an_analysis_that_cannot_be_made_is_refused_in_advance(make_study, keys, message):
    with pytest.raises(ValueError, match=message):
        validate_analysis(make_study(**keys))
