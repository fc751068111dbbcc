import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from eldr.study.analysis import tables
from eldr.study.analysis.latex import format_latex
from eldr.study.analysis.summaries import Results

SPECIAL_LABELS = ["=1+1", r"a_b & 5% #1 $x$ {\bad} ~^", "[x]|<b>*y*", "(μ+λ)--ES 算法", "NA"]


@pytest.fixture
def large_study(make_summaries):
    labels = [*SPECIAL_LABELS, *(f"Method {i}" for i in range(7))]
    return make_summaries(
        algorithms=[*({"method": "saho", "label": label} for label in labels), "gors-sslpso"],
        problems=["ackley", "cec2005-f10"],
        dims=list(range(2, 23)),
        runs=6,
        budget=2,
        analyses=["targets"],
        classes={"Problems with a rather long class name": ["ackley"], "CEC": ["cec*"]},
    )


def test_a_large_table_is_split_into_labelled_parts_that_lose_no_cell(large_study):
    text = format_latex(tables.TABLES["table3"](Results(large_study)), "tab:a")
    part_count = text.count(r"\begin{table}")
    assert part_count > 1
    labels = re.findall(r"\\label\{(.*?)\}", text)
    assert labels == ["tab:a", *(f"tab:a-{n}" for n in range(2, part_count + 1))]
    assert len(re.findall(r"\(\d\.\de-?\d\)", text)) == 42 * 13


def test_six_algorithms_fit_side_by_side(make_summaries):
    algorithms = ["eldr-saho", "saho", "gors-sslpso", "fsapso", "shpso", "ca-llso"]
    study = make_summaries(algorithms=algorithms, problems=["rosenbrock", "cec2005-f10"])
    text = format_latex(tables.TABLES["table3"](Results(study)), "tab:a")
    assert text.count(r"\begin{table}") == 1 and "{$-$3.30e2}" in text


@pytest.mark.skipif(
    not shutil.which("pdflatex") and os.environ.get("CI") != "true",
    reason="pdflatex is not installed",
)
def test_the_latex_compiles_fits_the_page_and_stays_legible(large_study):
    tables.write_outputs(large_study)
    inputs = "".join(rf"\input{{{path}}}" for path in sorted(large_study.results.glob("*.tex")))
    # \resizebox is redefined to log each table's width before it is scaled.
    Path("all.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}\let\scale\resizebox"
        r"\renewcommand\resizebox[3]{\sbox0{#3}\typeout{WIDTH \the\wd0}\scale{#1}{#2}{#3}}"
        rf"\begin{{document}}{inputs}\end{{document}}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "all"]
    process = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert process.returncode == 0, process.stdout
    assert "Float too large" not in process.stdout and "Overfull" not in process.stdout
    assert r"\newlabel{tab:synthetic-table3}" in Path("all.aux").read_text()
    widths = [float(width) for width in re.findall(r"WIDTH ([\d.]+)pt", process.stdout)]
    assert 8 * 345 / max(widths) >= 6.9  # the smallest font size, in points
