import json
import os
import shutil
from pathlib import Path

import pytest

FIRST_CALL = Path("problem.calls/0001")
PRINT_DECK = "command: sh sim.sh\ntemplate: deck.txt\nbudget: 2"


@pytest.mark.parametrize(
    ("placeholder", "expected"),
    [
        ("{widht}", "line 2: unknown placeholder '{widht}'"),
        ("{height}", "write {{height}}"),
        ("{wdth:8.4f}", "unknown placeholder '{wdth:8.4f}'"),
        ("{ widht }", "unknown placeholder"),
        (".param w={w}", "unknown placeholder '{w}'"),
        ("{width:8.4q}", "{width:8.4q} cannot format width"),
        ("{width:F8.4}", "cannot format"),
        ("{width:d}", "cannot format"),
        ("{width:.1%}", "cannot format"),
        ("{width:4.3f}", "wider than 4 characters"),
        ("{width:.0f}", "fewer than two values"),
        ("{turns:.0e}", "which is another value"),
        ("{load:.1f}", "prints load = 0.25 as '0.2'"),
        ("{here:8s}", "only a variable takes a format"),
    ],
)
def test_a_bad_placeholder_is_refused_before_any_call(placeholder, expected, project):
    variables = "{width: [0.1, 0.9], turns: {low: 3, high: 20, integer: true}, load: 0.25}"
    project.write_problem(PRINT_DECK, "echo 1", variables)
    project.write_files({"deck.txt": f"{{width}} {{turns}}\n{placeholder}\n"})
    assert expected in project.run(status=2)
    assert not list(Path().glob("problem.c*"))


@pytest.mark.parametrize("word", ["{bb}", "--b={bb:8.4f}"])
def test_a_mistyped_placeholder_in_the_command_is_refused(word, project):
    project.write_problem(f"command: sh sim.sh {{a}} {word}")
    assert "unknown placeholder in the command" in project.run(status=2)


def test_a_decks_own_braces_survive(project):
    own = (
        ".include models.lib\n.param vdd=1.8\nV1 1 0 {vdd} {2*vdd} {-a} {corner}\n"
        'inlet { type fixedValue; }\n{"a": 1} {a: 1} {n:2} ${HOME} {} {1, 2}\n\\begin{document}\n'
    )
    project.write_problem(PRINT_DECK, "echo 1")
    project.write_files({"deck.txt": own + "{{temper}} {A}", "models.lib": ".param corner = 1"})
    project.run()
    assert (FIRST_CALL / "deck.txt").read_text() == f"{own}{{temper}} {project.read_rows()[0]['a']}"


@pytest.mark.parametrize("method", ["uniform.py", "random", "lark"])
def test_the_journal_holds_the_point_that_a_format_printed(method, project):
    project.write_problem(
        "command: sh sim.sh {a}\ntemplate: deck.txt\nbudget: 12\noutputs: [argument]",
        "echo value = $(cat deck.txt); echo argument = $1",
        "{a: [0.004, 0.996]}",
        method,
    )
    project.write_files({"deck.txt": "{a:6.2f}"})
    project.run()
    rows = project.read_rows()
    assert all(row["a"] == row["value"] == row["argument"] for row in rows)
    assert all(0.01 <= float(row["a"]) <= 0.99 for row in rows)
    assert method == "random" or len({row["a"] for row in rows}) == 12


def test_several_templates_and_supporting_files_reach_each_call(project):
    project.write_files(
        {
            "case/system/control": "a {a:.3e}",
            "case/system/schemes": "fixed",
            "case/result.txt": "99",
            "mesh/points": "mesh",
            "steel.mat": "steel",
            "sub/b.in": "{b}",
        }
    )
    project.write_problem(
        "command: sh sim.sh\ntemplates: [case/system/control, sub/b.in]\ncopy: [case, '*.mat']\n"
        "link: mesh\noutput: case/result.txt\nbudget: 2",
        "test ! -e case/result.txt && echo x >> steel.mat && cat sub/b.in > case/result.txt",
        "{a: [1, 2], b: [3, 4]}",
    )
    project.run()
    row = project.read_rows()[0]
    assert row["value"] == row["b"]
    assert (FIRST_CALL / "case/system/control").read_text() == f"a {float(row['a']):.3e}"
    assert (FIRST_CALL / "case/system/schemes").read_text() == "fixed"
    assert (FIRST_CALL / "mesh").readlink() == project.directory / "mesh"
    assert Path("steel.mat").read_text() == "steel"


@pytest.mark.parametrize("line", [".include lib/top.lib", '*INCLUDE, INPUT="{here}/lib/top.lib"'])
def test_included_files_are_found_from_the_calls_directory(line, project):
    project.write_files(
        {"deck.txt": f"{line}\n{{a}}", "lib/top.lib": ".include nmos.lib", "lib/nmos.lib": "7"}
    )
    script = (
        'top=$(sed -n \'1{s/^.include //; s/.*="//; s/"//; p}\' deck.txt); cat "${top%/*}/nmos.lib"'
    )
    project.write_problem(PRINT_DECK, script)
    project.run()
    assert [row["value"] for row in project.read_rows()] == ["7.0"] * 2


def test_labels_stay_text_in_the_command_and_in_json(project):
    project.write_problem(
        "command: sh sim.sh {grade}\ninput: in.json\nbudget: 2",
        'printf %s "$1" > argument; echo 1',
        "{grade: {choices: ['a b; $(c)', '{grade}']}}",
    )
    project.run()
    for directory in Path("problem.calls").glob("0*"):
        grade = json.loads((directory / "in.json").read_text())["grade"]
        assert (directory / "argument").read_text() == grade and grade in ("a b; $(c)", "{grade}")


def test_patterns_read_each_result(project):
    project.write_problem(
        "command: sh sim.sh\nconstraints: [lift]\nbudget: 2\n"
        "patterns: {value: 'CD *= *(\\S+)', lift: '^margin is (\\S+)'}",
        'echo "alpha = 3  CD = $1"; echo margin is -2',
    )
    project.run()
    assert all((r["value"], r["lift"]) == (r["a"], "-2.0") for r in project.read_rows())


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("patterns: {value: 'CD = .*'}", "must have one group"),
        ("patterns: {value: '(CD'}", "no regular expression"),
        ("patterns: {drag: '(.*)'}", "unknown result in patterns: 'drag'"),
        ("copy: mesh.dat", "copy: there is no file 'mesh.dat'"),
        ("copy: .", "the calls' own directory"),
        ("link: case\noutput: case/out", "use copy for case"),
        ("wait_for_output: true", "needs both output and timeout"),
    ],
)
def test_a_bad_setting_is_refused_before_any_call(setting, expected, project):
    project.write_files({"case/mesh": ""})
    project.write_problem(f"command: sh sim.sh\n{setting}")
    assert expected in project.run(status=2)
    assert not list(Path().glob("problem.c*"))


def test_a_scratch_file_that_a_trial_by_hand_left_is_private_to_each_call(project):
    project.write_files({"solver.log": "left over"})
    project.write_problem(
        "command: sh sim.sh {a} solver.log\nworkers: 2\nbudget: 2",
        'echo "$1" > "$2"; echo >> ../../started\n'
        'until [ "$(wc -l < ../../started)" = 2 ]; do sleep 0.02; done; cat "$2"',
    )
    project.run()
    assert all(row["value"] == row["a"] for row in project.read_rows())
    assert Path("solver.log").read_text() == "left over"


@pytest.mark.parametrize(
    "setting", ["command: sh sim.sh data/log", "command: sh sim.sh data/log\nlink: data"]
)
def test_a_call_that_writes_a_shared_file_stops_the_search(setting, project):
    project.write_files({"data/log": ""})
    project.write_problem(f"{setting}\nbudget: 3", 'echo 1 >> "$1"; echo 1')
    assert "log was modified during the search" in project.run(status=2)
    assert not project.read_rows()


TRACKED_FILES = {
    "deck.txt": ".include first.lib\n.include models.lib\n{here}/table.dat {a}",
    "first.lib": "1",
    "post.py": "import os, helper",
    "helper.py": "",
    "models.lib": "1",
    "table.dat": "1",
    "options.cfg": "1",
    "case/deep/file": "1",
    "mesh.dat": "1",
}
TRACKED_SETTINGS = (
    "command: sh sim.sh options.cfg {here}/calls.log post.py problem.yaml\n"
    "template: deck.txt\ncopy: case\nlink: mesh.dat\nbudget: 1"
)


@pytest.mark.parametrize("name", [*TRACKED_FILES, "sim.sh", "problem.yaml"])
def test_an_edited_objective_refuses_the_old_journal(name, project):
    project.write_files(TRACKED_FILES)
    project.write_problem(TRACKED_SETTINGS, "echo 1")
    project.run()
    text = Path(name).read_text()
    Path(name).write_text(text.replace("sh sim", "sh -e sim") if "yaml" in name else text + "\n")
    assert "the objective has changed" in project.run("--budget=2", status=2)
    assert len(project.read_rows()) == 1
    project.run("--budget=2", "--accept-changes")
    assert len(project.read_rows()) == 2


def test_a_moved_project_resumes_with_other_limits_and_its_own_log(project):
    project.write_files(TRACKED_FILES)
    project.write_problem(TRACKED_SETTINGS, 'echo >> "$2"; echo 1')
    project.run()
    moved = shutil.copytree(
        project.directory,
        project.directory.with_name("moved"),
        symlinks=True,
        copy_function=shutil.copy,
    )
    project.directory = moved
    project.write_problem(f"{TRACKED_SETTINGS}\ntimeout: 99\nworkers: 2", 'echo >> "$2"; echo 1')
    project.run("--budget=3")
    assert len(project.read_rows()) == len(project.read_lines("calls.log")) == 3


def test_a_script_that_is_edited_during_a_search_stops_it(project):
    project.write_problem("command: sh sim.sh\nbudget: 3", 'echo "# edit" >> "$0"\necho 1\n')
    assert "sim.sh was modified during the search" in project.run(status=2)
    assert len(project.read_rows()) == 1


def test_a_huge_file_is_linked_and_sampled(project):
    Path("mesh.dat").touch()
    os.truncate("mesh.dat", 2**40)  # sparse; reading all of it would take minutes
    project.write_problem("command: sh sim.sh mesh.dat\nbudget: 1", 'test -L "$1" && echo 1')
    project.run()
    with open("mesh.dat", "r+b") as file:
        file.write(b"edited")
    assert "the objective has changed" in project.run("--budget=2", status=2)
    Path("mesh.dat").unlink()
