from pathlib import Path

import numpy as np

import eldr as library


def test_the_report_of_a_comparison_journal_shows_the_search_s_answer(project, eldr):
    result = library.minimize_by_comparison(
        lambda a, b: a[0] - b[0], {"shade": (0, 1)}, 6, seed=0, journal="colour.csv"
    )
    report = eldr("report colour.csv")
    assert f"after {result.questions} comparisons:\n  shade = {result.x[0]}\n" in report
    assert "nan" not in report and "Best feasible rank" in report


def test_the_report_agrees_with_a_noisy_search(project, eldr):
    rng = np.random.default_rng(0)
    result = library.minimize(
        lambda x: x[0] + rng.normal(0, 0.2), [(0, 1)], 20, noisy=True, seed=0, journal="run.csv"
    )
    _, value_line, point_line, *_ = eldr("report run.csv").splitlines()
    assert point_line == f"  x0 = {result.x[0]}"
    assert abs(float(value_line.split()[2]) - result.fun) < 1e-2


def test_an_equality_decides_which_rows_the_report_counts_as_feasible(project, eldr):
    project("constraints: [gap]\nequality_tolerances: {gap: 0.1}\ninitial: old.csv")
    Path("old.csv").write_text("a,b,value,gap\n0.1,0,1,-5\n0.2,0,7,0.05\n0.3,0,4,-0.05\n")
    eldr("ask problem.yaml --pending")
    report = eldr("report problem.yaml")
    levels = [float(line.split("|")[0]) for line in report.splitlines() if "|" in line]
    assert "Best value: 4.0" in report and (levels[0], levels[-1]) == (7, 4)


def test_the_report_writes_a_page_but_never_over_the_journal(project, eldr, rows):
    project("command: echo {a}\nbudget: 3")
    eldr("run problem.yaml -q")
    assert "is the journal" in eldr("report problem.yaml --html problem.csv", status=2)
    assert "The report is in page.html" in eldr("report problem.yaml --html page.html")
    assert "<html" in Path("page.html").read_text() and len(rows()) == 3
