import os
from pathlib import Path

import numpy as np
import pytest

from eldr import Categorical, Ordinal, Real
from eldr.cli.problem_file import read_problem

CLEAN = """\
variables:
  no: [0.5, 2.5]
  rate: {low: 1e-9, high: 0.25, log: true}
  fins: {low: 1, high: 10, integer: true}
  held: 1.5
command: sh sim.sh
timeout: 5400
budget: 1000
maximize: true
"""
TYPED = """\
\ufeffHeat sink study

Variables:
\tno: [0,5; 2,5]

\trate: {Min: 1E-9, Max: 0,25, LOG: Yes}
\tfins:
\t\tlow: 1
\t\thigh: 010
\t\tInteger: TRUE
\theld: 1,5
COMMAND: [sh, sim.sh]
Timeout: 1,5 hours
Budget: 1 000
Maximise: yes
seed:
""".replace("\n", "\r\n")


@pytest.mark.parametrize("text", [TYPED, CLEAN.replace("[0.5, 2.5]", "[0,5, 2,5]")])
def test_a_problem_reads_the_same_however_it_was_typed(text, tmp_path):
    (path := tmp_path / "problem.yaml").write_text(CLEAN)
    clean = read_problem(path)
    path.write_bytes(text.encode())
    assert read_problem(path) == clean
    bounds = {"no": (0.5, 2.5), "rate": (1e-9, 0.25), "fins": (1, 10), "held": (1.5, 1.5)}
    assert (clean.search["bounds"], clean.program.timeout) == (bounds, 5400)


@pytest.mark.parametrize(
    ("settings", "error_message"),
    [
        ("budjet: 5", "line 4: budjet is not a known key; choose from"),
        ("budget: 5\nBudget: 6", "given twice"),
        ("budget: 1.000", "plain digits"),
        ("  c: [0,5,2,5]", "with decimal commas"),
        ("  c: [1, 2, 3]", r"must be [low, high]"),
        ("  c: [0; 1,500]", "decimal or thousands"),
        ("  c: {low: 1}", "needs both"),
        ("  c: [3, 1]\ncommand: sh sim.sh", "c are swapped"),
        ("command: sh sim.sh\nbudget: 1000000", "limit of 100000"),
        ("command: sh sim.sh\ntimeout: 5 ms", "must be a time"),
        ("command: sh sim.sh > out", "not run by a shell"),
        ("command: sh sim.sh {c}", "unknown placeholder"),
        ("command: ./sim.sh", "not executable"),
        ("command: no-such-simulator", "cannot find"),
        ("command: sh sim.sh\noutput: ../shared.txt", "call's own directory"),
        ("command: sh sim.sh\ntemplate: sim.sh", "holds {a}"),
        ("command: [", "not valid YAML"),
        ("", "has no command"),
    ],
)
def test_an_error_is_named_before_anything_is_run_or_written(
    settings, error_message, project, eldr
):
    project(settings, "echo 1")
    assert error_message in eldr("run problem.yaml", status=2)
    assert sorted(os.listdir()) == ["problem.yaml", "sim.sh"]


def test_paths_start_at_the_problem_file(project, eldr, monkeypatch):
    project("command: sh sim.sh\ninitial: old.csv\nbudget: 1", "echo 1")
    Path("old.csv").write_text("B;A;Value\n0,5;0,5;-7\n")
    base_directory = Path.cwd()
    (elsewhere := base_directory / "elsewhere").mkdir()
    monkeypatch.chdir(elsewhere)
    assert "Best value: -7.0" in eldr("run ../problem.yaml")
    assert (base_directory / "problem.csv").exists() and not os.listdir()


@pytest.fixture
def read_text(tmp_path):
    def read_problem_text(text):
        (path := tmp_path / "problem.yaml").write_text(text)
        return read_problem(path)

    return read_problem_text


VARIABLES = "variables: {a: [0, 1], b: [0, 2]}\n"


@pytest.mark.parametrize(
    "line",
    [
        "maximize = true",
        "maximize true",
        "Maximise",
        "maximze yes",
        "budjet 50",
        "max time 2 h",
        "constraints stress travel",
        "Maximize the yield",
        "maximize\uff1atrue",
        "c [0, 1]",
        "- budget 5",
    ],
)
def test_a_mistyped_setting_is_not_taken_for_a_title(line, read_text):
    with pytest.raises(ValueError, match=r"line 2: .* may be a setting or a title"):
        read_text(f"Heat sink\n{line}\n{VARIABLES}")


@pytest.mark.parametrize(
    "title", ["Heat sink\n=========", "Heat sink, Re = 5000", "Maximise the yield", "# a = 1\n---"]
)
def test_a_title_changes_nothing(title, read_text):
    text = f"{VARIABLES}maximize: true\n"
    assert read_text(f"{title}\n{text}") == read_text(text)


def test_a_problem_file_may_be_json_or_a_code_block(read_text):
    assert read_text(f"```yaml\n{VARIABLES}```\n") == read_text(VARIABLES)
    assert read_text('{\n "variables": {"a": [0, 1], "b": [0, 2]}\n}') == read_text(VARIABLES)


def test_a_file_that_is_not_utf_8_is_refused(tmp_path):
    (path := tmp_path / "p.yaml").write_text(f"{VARIABLES}command: sim béton", encoding="cp1252")
    with pytest.raises(ValueError, match=r"p\.yaml, line 2: .*not UTF-8"):
        read_problem(path)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("{choices: [steel, no, 010, 1.10, 2]}", Categorical(["steel", "no", "010", "1.10", 2])),
        ("{categories: [grade A, 'b, c']}", Categorical(["grade A", "b, c"])),
        ("{values: [steel, brass]}", Categorical(["steel", "brass"])),
        ("{levels: [1, 2]}", Ordinal([1, 2])),
        ("{levels: [0,8; 0,5; 1e1]}", Ordinal([0.5, 0.8, 10])),
        ("{values: [1,2,5]}", Ordinal([1, 2, 5])),
        ("{choices: [low, high], ordered: yes}", Ordinal(["low", "high"])),
        ("{type: categorical, values: [4, 2]}", Categorical([4, 2])),
        ("{low: 0, high: 90, step: 0,5}", Real(0, 90, step=0.5)),
        ("{range: [2, 7], step: 2, type: int}", Ordinal([2, 4, 6])),
        ("[1, 2]", (1, 2)),
        ("(1,5)", (1, 5)),
        ("[1 200, 3 400]", (1200, 3400)),
        ("0,05", (0.05, 0.05)),
    ],
)
def test_variables_of_every_type(typed, expected, read_text):
    assert read_text(f"variables:\n  x: {typed}").search["bounds"] == {"x": expected}


@pytest.mark.parametrize(
    ("settings", "error_message"),
    [
        ("  x: 1,5", r"number 1\.5 or the range \[1, 5\]"),
        ("  x: 7 120.5", r"number 7120\.5 or the range \[7, 120\.5\]"),
        ("  x: [0,5; 1.500]", "1.5 or 1500"),
        ("  x: {levels: [0,5, 0,8]}", "commas that may be decimal"),
        ("  x: {levels: [1,5,2,8]}\ntarget: 0,25", "commas that may be decimal"),
        ("  x: [steel, brass]", "choices"),
        ("  x: {levels: [1, 2], log: true}", "cannot have log"),
        ("  x: {low: 1, high: 5, type: int, integer: no}", "contradicts"),
        ("name: study\n  maximize = true", "continues on the next line"),
        ("constraints: [stress <= 100]", "known_constraints"),
        ("x0: [0.5, 1]", "must hold 1 values"),
        ("command: sh\xa0sim.sh", "non-breaking space"),
        ("command: sh sim.sh 2>log", "not run by a shell"),
        ("command: |\n  mesh\n  solve", "several commands"),
        ("command: sim\nslurm:", "must be true or false"),
        ("command: sim\nslurm: {time: 90}", "seconds or minutes"),
        ("command: sim\nslurm: {time: '1:30'}", "must be a time"),
    ],
)
def test_a_value_with_two_readings_is_refused(settings, error_message, read_text):
    with pytest.raises(ValueError, match=f"line 3: .*{error_message}|line 4: .*{error_message}"):
        read_text(f"variables:\n  a: [0, 1]\n{settings}")


@pytest.mark.parametrize(
    "command",
    [
        "sim 'a\tb'\t'5\xa0mm' '>'",
        '[sim, "a\tb", 5\xa0mm, ">"]',
        "|\n\tsim 'a\tb' \\\n\t'5\xa0mm' \\>",
    ],
)
def test_white_space_inside_an_argument_is_kept(command, read_text):
    program = read_text(f"{VARIABLES}command:\t{command}").program
    assert program.command == ["sim", "a\tb", "5\xa0mm", ">"]


def test_the_keys_of_the_program_and_of_its_results(read_text, tmp_path):
    problem = read_text(
        "variables: {a: [0, 1], m: {choices: [steel, brass]}, load: 3}\n"
        "x0: {A: 0,5, m: brass}\n"
        "constraints: stress, mass\nequality_tolerances: {Mass: 1e-3}\noutputs: [cost]\n"
        "noisy: no\ninitial: old.csv\ninitial_columns: {value: Yield (%), status: none}\n"
        "command: sim\ntemplates: [deck/a.inp]\ncopy: '*.lib'\nlink: [mesh]\n"
        "patterns:\n  value: '^ total (\\S+) '\n"
        "slurm: {partition: short, time: 1-02:00:30, memory: 4 GB, cores: 2, options: {qos: a}}\n"
    )
    expected = {
        "x0": {"a": 0.5, "m": "brass", "load": 3},
        "equality_tolerances": {"mass": 1e-3},
        "outputs": ("cost",),
        "noisy": False,
        "initial_columns": {"value": "Yield (%)", "status": None},
    }
    assert {key: problem.search[key] for key in expected} == expected
    program, slurm = problem.program, problem.program.slurm
    assert program.templates == {"deck/a.inp": tmp_path / "deck/a.inp"}
    assert (program.copy, program.link) == (["*.lib"], ["mesh"])
    assert program.patterns == {"value": r"^ total (\S+) "}
    assert (slurm.time, slurm.memory, slurm.cores, slurm.options) == (
        93630,
        "4 GB",
        2,
        {"qos": "a"},
    )


@pytest.mark.parametrize(("typed", "uses_slurm"), [("{}", True), ("yes", True), ("no", False)])
def test_slurm_needs_no_options(typed, uses_slurm, read_text):
    program = read_text(f"{VARIABLES}command: sim\nslurm: {typed}").program
    assert (program.slurm is not None) == uses_slurm


MIXTURE = """\
variables: {w: [0, 4], wall depth: [0, 4], lambda: [0, 4], m: {choices: [x, y]}}
known_constraints:
"""


@pytest.mark.parametrize(
    ("text", "difference", "lower_bound"),
    [
        ("w + wall depth + lambda = 1", 5, 0),
        ("2*W*Wall Depth <= 5", -1, -np.inf),
        ("lambda ≥ wall depth^2 * 0,5", -1, -np.inf),
        ("-wall depth² + max(w, 1.5) == sqrt(lambda + 1) / 1e1", -2.7, 0),
        ("log(w - 2) <= pi", np.nan, -np.inf),
        ("w <= 9^9^9^9", np.nan, -np.inf),
    ],
)
def test_a_known_constraint_computes_its_difference(text, difference, lower_bound, read_text):
    (constraint,) = read_text(f"{MIXTURE}  - {text}").search["known_constraints"]
    point = {"w": 1.0, "wall depth": 2.0, "lambda": 3, "m": "x"}
    np.testing.assert_allclose(constraint.fun(point), [difference])
    assert (constraint.lb, constraint.ub) == (lower_bound, 0)


@pytest.mark.parametrize(
    ("text", "error_message"),
    [
        ("w + 1", "needs one of"),
        ("w + depht <= 1", "depht"),
        ("2w <= 1", r"every \* written out"),
        ("w != 1", "must be arithmetic"),
        ("m <= 1", "levels of m are not numbers"),
        ("1 <= 2", "no variable"),
        ("max(w,0,5) <= 1", "one number or two"),
        ("w <= 1,000", "decimal or thousands"),
        ("open('created', 'w') <= w", "may hold only"),
        ("(w).real <= 1", "may hold only"),
        ("w + 'text' <= 1", "may hold only"),
        ("w % 2 = 0", "may hold only"),
    ],
)
def test_a_known_constraint_is_arithmetic_alone(text, error_message, read_text):
    with pytest.raises(ValueError, match=f"line 3: known_constraints .*{error_message}"):
        read_text(f"{MIXTURE}  - {text}")


def test_no_point_that_is_asked_for_violates_a_known_constraint(sampling_method, eldr):
    Path("problem.yaml").write_text(
        "variables:\n  a: [0, 1]\n  b: [0, 1]\n"
        "  i: {range: [1, 3], integer: true}\n  j: {range: [1, 3], integer: true}\n"
        "known_constraints: [a + b = 1, 0.2 <= a <= 0.4, i < j]\nseed: 0\n" + sampling_method
    )
    _, a, b, i, j = np.genfromtxt(eldr("ask problem.yaml 5").splitlines()[1:], delimiter=",").T[:5]
    np.testing.assert_allclose(a + b, [1] * 5)
    assert ((a >= 0.2) & (a <= 0.4) & (i < j)).all()
