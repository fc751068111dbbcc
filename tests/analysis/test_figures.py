import numpy as np
import pytest
from matplotlib.image import imread
from matplotlib.lines import Line2D

from eldr.study.analysis import figures, plan, tables
from eldr.study.analysis.figures import FIGURES, style
from eldr.study.analysis.summaries import Results


def test_fig_5_shows_the_median_distance_from_the_optimal_value(make_summaries):
    study = make_summaries(problems=["cec2005-f10"], dims=[2, 3], curve_dim=2)
    (axes,) = FIGURES["fig5"](Results(study)).axes
    evaluations, errors = axes.lines[0].get_data()
    np.testing.assert_allclose(errors, 10.3 / len("eldr-saho") / np.arange(1, 23))
    assert (evaluations[-1], axes.get_yscale()) == (22, "log")


def test_negative_values_without_a_known_optimum_are_shown_raw(make_summaries, problem_files):
    study = make_summaries(
        lambda _, case, n: -np.arange(case.budget) / n, problems=[problem_files["slope"]]
    )
    (axes,) = FIGURES["fig5"](Results(study)).axes
    assert (axes.get_title(), axes.get_yscale()) == ("slope (raw value)", "linear")
    assert axes.lines[0].get_ydata()[-1] == -7
    assert tables.TABLES["table1"](Results(study)).rows == [
        ["slope", "", "2", "[-1, 1]", "unknown"]
    ]


def test_an_algorithm_keeps_its_colour_and_shares_it_with_no_other():
    labels = ["mine", "saho", "lark", "yours", "eldr-saho"]
    styles = style.looks(labels)
    assert styles["saho"] == style.looks(["saho"])["saho"]
    assert len({line.color for line in styles.values()}) == len(labels)


def test_a_plugin_gets_a_solid_line_and_a_filled_marker():
    for line in style.looks(["lark", "mine", "yours"]).values():
        assert line.linestyle == "-" and line.marker in Line2D.filled_markers


def test_sixty_variants_all_look_different():
    assert len(set(style.looks([f"variant {i}" for i in range(60)]).values())) == 60


def test_the_style_sets_the_width_the_parameters_and_an_algorithms_colour(make_summaries):
    keys = {"width_mm": 127, "matplotlib": {"savefig.dpi": 50}}
    study = make_summaries(style={**keys, "algorithms": {"saho": {"color": "#00FF00"}}})
    figures.write_outputs(study)
    assert imread(study.figures / "fig5.png").shape[1] == 5 * 50
    assert FIGURES["fig5"](Results(study)).legends[0].get_lines()[1].get_color() == "#00FF00"


@pytest.mark.parametrize("kind", ["fig5", "boxplots"])
def test_an_error_of_zero_is_drawn_at_its_own_tick_below_all_others(make_summaries, kind):
    def compute_errors(label, case, number):
        return np.r_[np.geomspace(1, 1e-3, case.budget - 1), 0 if label == "saho" else 1e-6]

    (axes,) = FIGURES[kind](Results(make_summaries(compute_errors))).axes
    zero_tick, *other_ticks = axes.get_yticklabels()
    last_values = {
        line.get_color(): line.get_ydata()[-1] for line in axes.lines if line.get_marker() == "None"
    }
    styles = style.looks(["saho", "eldr-saho"])
    assert zero_tick.get_text() == "0" and other_ticks
    assert last_values[styles["saho"].color] == zero_tick.get_position()[1] < 0.9e-6
    assert last_values[styles["eldr-saho"].color] == pytest.approx(1e-6)


def test_a_box_spans_the_quartiles_of_the_errors(make_summaries):
    study = make_summaries(
        lambda _, case, n: np.full(case.budget, n**2.0), problems=["cec2005-f10"]
    )
    (axes,) = FIGURES["boxplots"](Results(study)).axes
    assert set(axes.patches[0].get_xy()[:, 1]) == {4, 16}
    assert set(np.nan_to_num(axes.lines[0].get_ydata(), nan=1)) == {1, 4, 9, 16, 25}


def test_a_quartile_between_zero_and_the_next_error_stays_above_the_zero_tick(make_summaries):
    study = make_summaries(lambda _, case, n: np.full(case.budget, float(n > 2)), runs=6)
    (axes,) = FIGURES["boxplots"](Results(study)).axes
    assert axes.get_yticks()[0] < axes.patches[0].get_xy()[:, 1].min() == 0.25


def get_step_value(line, x):
    return line.get_ydata()[np.searchsorted(line.get_xdata(), x, "right") - 1]


def test_the_ecdf_counts_targets_reached_against_evaluations_per_variable(make_summaries):
    def compute_errors(label, case, number):
        return np.repeat([1e3, 0.9, 1e-9 if number == 1 else 0.9], [3, 6, 13])

    (axes,) = FIGURES["ecdf"](Results(make_summaries(compute_errors, analyses=["ecdf"]))).axes
    # 11 of the 51 targets are errors of 1 or more.
    fractions = [get_step_value(axes.lines[0], x) for x in (1.9, 2.1, 4.9, 5.1)]
    np.testing.assert_allclose(fractions, [0, 11 / 51, 11 / 51, (1 + 4 * 11 / 51) / 5])


def test_the_data_profile_counts_solved_runs_against_simplex_gradients(make_summaries):
    def compute_errors(label, case, number):
        return np.repeat([1, 0 if label == "saho" else 0.005], [3 * number - 1, 23 - 3 * number])

    figure = FIGURES["data_profile"](
        Results(make_summaries(compute_errors, analyses=["data_profile"]))
    )
    fractions = [[get_step_value(axes.lines[i], 2.5) for i in (0, 2)] for axes in figure.axes]
    assert fractions == [[0.4, 0.4], [0.4, 0.4], [0, 0.4], [0, 0.4]]


def test_convergence_and_box_plots_cover_every_case_once_on_pages_of_at_most_24(make_study):
    study = make_study(
        problems=["bbob", "ackley"], dims=[2, 5], analyses=["convergence", "boxplots"]
    )
    pages = {page.name: page for page in plan.list_figure_files(study).values()}
    assert {"convergence_d2", "convergence_d5_2", "boxplots", "boxplots_3"} <= pages.keys()
    assert max(len(page.cases) for page in pages.values()) <= 24
    for kind in study.analyses:
        cases = [case for page in pages.values() if page.kind == kind for case in page.cases]
        assert sorted(cases, key=study.cases.index) == study.cases


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "algorithms", [["saho"], ["saho", {"method": "shpso", "label": r"_$\x{$"}]]
)
def test_the_smallest_study_with_every_error_zero_gets_all_its_outputs(make_summaries, algorithms):
    study = make_summaries(
        lambda _, case, n: np.zeros(case.budget),
        algorithms=algorithms,
        problems=["ackley", "shifted-ackley"],
        runs=1,
        budget=1,
        analyses=[
            *("claims", "shifted", "ecdf", "data_profile", "boxplots"),
            *["speedups", "targets"] * (len(algorithms) > 1),
        ],
    )
    tables.write_outputs(study)
    figures.write_outputs(study)
    assert all(
        path.stat().st_size
        for path in [*plan.list_table_files(study), *plan.list_figure_files(study)]
    )


def test_drawing_again_gives_the_same_bytes(make_summaries, monkeypatch):
    study, drawn = make_summaries(), []
    for timestamp in ("1000000000", "2000000000"):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", timestamp)
        figures.write_outputs(study)
        drawn.append([path.read_bytes() for path in plan.list_figure_files(study)])
    assert drawn[0] == drawn[1]


def test_only_the_paper_draws_into_paper_figures(make_study):
    directories = {
        name: {path.parent.as_posix() for path in plan.list_figure_files(make_study(name=name))}
        for name in ("paper", "other")
    }
    assert directories == {
        "paper": {"paper_figures", "results/paper/figures"},
        "other": {"results/other/figures"},
    }
