import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from eldr.driver.execution.output import OutputFormat

QUICK = "method: random\nseed: 0\nbudget: 3\n"
# Its children hold a pipe, which therefore ends only when all of them are dead.
HANG = "exec 3> ../../pipe; (trap '' TERM; sleep 600) & echo up >&3; sleep 600"


@pytest.fixture
def pipe(project):
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        os.set_blocking(reader.fileno(), True)
        yield reader


def test_a_script_reads_one_file_and_writes_another_in_its_own_directory(project, eldr, rows):
    script = "awk '$1 == \"b\" { print $2 }' in.txt > out.txt; echo chatter"
    project(f"command: sh sim.sh\ninput: in.txt\noutput: out.txt\n{QUICK}", script)
    Path("out.txt").write_text("99")
    printed = eldr("run problem.yaml")
    assert [row["value"] for row in rows()] == [row["b"] for row in rows()]
    directories = [Path(row["message"].removeprefix("in ")) for row in rows()]
    assert [(f / "out.txt").read_text().strip() for f in directories] == [
        row["b"] for row in rows()
    ]
    assert f"Best value: {min(float(row['b']) for row in rows())}" in printed
    eldr("run problem.yaml --budget 5")
    assert len(rows()) == len(os.listdir("problem.calls")) == 5


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("sh sim.sh", "{a}|{b}|"),
        ("sh sim.sh --b={B} '$(touch x); {{a}}'", "--b={b}|$(touch x); {{a}}|"),
        ("[sh, '{here}/sim.sh', {b}, two words]", "{b}|two words|"),
    ],
)
def test_values_arrive_as_arguments_untouched_by_a_shell(command, expected, project, eldr, rows):
    project(f"command: {command}\n{QUICK}", "printf '%s|' \"$@\" > arguments; echo 1")
    eldr("run problem.yaml")
    assert Path("problem.calls/0001/arguments").read_text() == expected.format(**rows()[0])


def test_input_may_be_json_or_the_users_template(project, eldr, rows):
    project(f"command: sh sim.sh\ninput: in.json\n{QUICK}", "echo 1")
    eldr("run problem.yaml")
    given = json.loads(Path("problem.calls/0001/in.json").read_text())
    assert given == {name: float(rows()[0][name]) for name in "ab"}
    Path("deck.inp").write_bytes(b"part { w = {a} \xb5m; h = {B}; }\r\n")
    project(f"command: sh sim.sh deck.inp\ntemplate: deck.inp\n{QUICK}", 'cp "$1" seen; echo 1')
    Path("problem.csv").unlink()
    Path("problem.csv.events").unlink()
    eldr("run problem.yaml --budget 1")
    expected = "part {{ w = {a} µm; h = {b}; }}\r\n".format(**rows()[0])
    assert Path("problem.calls/0004/seen").read_bytes() == expected.encode("latin-1")


@pytest.mark.parametrize(
    "text",
    [
        "meshing 100\n1.5 -2e-3\n\n",
        "1.5,-0.002",
        "1,5; -0,002\r\n",
        " 0.15D+01\n -0.2D-02\n",
        "g: 7\nValue = 1.5\ng: -0.002 MPa\ndone",
        '{"g":-0.002,"value": 1.5}',
        '{\n "value": 1.5,\n "g": -2e-3\n}',
    ],
)
def test_output_is_read_in_the_forms_that_programs_write(text):
    outcome = OutputFormat(["g"]).parse(text)
    assert (outcome.value, outcome.constraints) == (1.5, (-0.002,))


@pytest.mark.parametrize("text", ["", "error 42", "1.5\naborted", "1 2", "-", "1,234", "nan"])
def test_no_value_is_guessed_from_other_output(text):
    assert OutputFormat().parse(text).failed


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("echo Licence not found", "Licence not found"),
        ("echo 1; echo no mesh >&2; exit 3", "3: no mesh"),
    ],
)
def test_a_command_that_never_gives_a_number_stops_soon(script, expected, project, eldr, rows):
    project("command: sh sim.sh\nbudget: 100", script)
    assert expected in eldr("run problem.yaml -q", status=2)
    assert len(rows()) == 5


def test_a_timeout_kills_a_call_with_its_children_and_the_run_continues(project, eldr, rows, pipe):
    detached_child = f"'{sys.executable}' -Sc 'import os, time; os.setsid(); time.sleep(600)' &"
    hang = HANG.replace("echo up", f"{detached_child * (sys.platform == 'linux')} echo up")
    script = f'case "$PWD" in */0012) {hang};; esac; echo "$1"'
    project("command: sh sim.sh\ntimeout: 2 s\nbudget: 15", script)
    eldr("run problem.yaml")
    assert [row["status"] for row in rows()] == ["ok"] * 11 + ["failed"] + ["ok"] * 3
    assert pipe.read() == "up\n"
    assert "evaluation 12: timed out after 2 s" in eldr("report problem.yaml")
    assert Path("problem.convergence.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("number", "workers"),
    [(signal.SIGINT, 1), (signal.SIGINT, 2), (signal.SIGTERM, 1), (signal.SIGKILL, 2)],
)
def test_a_signal_leaves_no_child_and_the_run_resumes(number, workers, project, eldr, rows, pipe):
    script = (
        f'case "$PWD" in */000[1-3]) ;; *) [ -e ../../fixed ] || {{ {HANG}; }};; esac; echo "$1"'
    )
    project(f"command: sh sim.sh\nbudget: 8\nworkers: {workers}", script)
    command = [sys.executable, "-m", "eldr", "run", "problem.yaml"]
    restore_sigint = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, preexec_fn=restore_sigint
    ) as run:
        with open("pipe", "w"):
            assert [pipe.readline() for _ in range(workers)] == ["up\n"] * workers
        run.send_signal(number)
        stderr = run.stderr.read()
    assert pipe.read() == "" and [row["status"] for row in rows()] == ["ok"] * 3
    if number != signal.SIGKILL:
        assert (
            run.returncode == 130 and "same command again" in stderr and "Traceback" not in stderr
        )
    Path("fixed").touch()
    eldr("run problem.yaml")
    assert [row["status"] for row in rows()] == ["ok"] * 8


def test_an_infeasible_answer_says_so_and_sets_the_exit_status(project, eldr):
    project("command: sh sim.sh\nconstraints: stress\nbudget: 3", 'echo "$1" 5')
    assert "No point is feasible" in eldr("run problem.yaml", status=1)
    assert "stress = 5.0" in eldr("report problem.csv")


def test_the_report_plots_the_best_value_so_far(project, eldr):
    project(f"command: sh sim.sh\nmaximise: yes\n{QUICK}", 'echo "${PWD##*/000}"')
    eldr("run problem.yaml")
    plot = [line.split("|") for line in eldr("report problem.yaml").splitlines() if "|" in line]
    assert (float(plot[0][0]), float(plot[-1][0])) == (3, 1)
    assert plot[0][1].startswith(" ") and plot[0][1].endswith("*") and plot[-1][1].startswith("*")
