import csv
import subprocess
import sys
from pathlib import Path

import pytest


def parse_csv(text):
    return list(csv.DictReader(text.splitlines()))


def test_two_of_three_points_are_told_later_in_reverse(project, eldr, rows):
    project("budget: 5")
    asked = parse_csv(eldr("ask problem.yaml -n 3"))
    eldr("tell problem.yaml 3 -1.5e-3")
    eldr("tell problem.yaml 2 0,25")
    told = [(row["a"], row["b"], row["value"]) for row in rows()]
    assert told == [
        (asked[2]["a"], asked[2]["b"], "-0.0015"),
        (asked[1]["a"], asked[1]["b"], "0.25"),
    ]
    assert parse_csv(eldr("ask problem.yaml --pending")) == asked[:1]
    assert [row["id"] for row in parse_csv(eldr("ask problem.yaml 9"))] == ["4", "5"]
    assert "3 are pending" in eldr("ask problem.yaml", status=2)
    assert "2 still pending" in eldr("tell problem.yaml 1 --cancel")


def test_the_sheet_is_filled_in_incrementally_and_told_again(project, eldr, rows):
    project("budget: 9\nconstraints: [stress]")
    header, *lines = eldr("ask problem.yaml 3").replace(",", ";").replace(".", ",").splitlines()
    for index, result in ((2, "1,5;-1"), (0, "failed: cracked;")):
        lines[index] = lines[index][:-1] + result
        Path("sheet.csv").write_text("\n".join(["Week 12", header.upper(), *lines]))
        assert "Recorded 1 new" in eldr("tell problem.yaml sheet.csv")
    assert [(row["value"], row["message"]) for row in rows()] == [
        ("1.5", ""),
        ("nan", "failed: cracked"),
    ]
    assert [row["id"] for row in parse_csv(eldr("ask problem.yaml --pending"))] == ["2"]


def test_a_sheet_records_what_was_really_tried(project, eldr, rows):
    project("budget: 9")
    eldr("ask problem.yaml")
    Path("sheet.csv").write_text("id,a,b,value\n1,0.9,2,7\n,0.1,0,8\n")
    assert "0 still pending" in eldr("tell problem.yaml sheet.csv")
    assert "Recorded 0 new" in eldr("tell problem.yaml 1 7")
    assert [row["a"] for row in rows()] == ["0.9", "0.1"]


@pytest.mark.parametrize(
    ("results", "error_message"),
    [
        ("7 1.0", "no point has the id"),
        ("1 high", "not a number"),
        ("1 1 2", "give value"),
        ("1 1,234", "decimal or thousands"),
        ("1 (3)", "not a number"),
        ("1 n/a", "write failed"),
        ("1 2 value=3", "given twice"),
        ("1 valeu=3", "valeu"),
        ("1 7 --cancel", "7 is not pending"),
        ("9 1 --replicate", "no point has the id"),
    ],
)
def test_an_invalid_typed_result_records_nothing(results, error_message, project, eldr, rows):
    project("budget: 9")
    eldr("ask problem.yaml")
    assert error_message in eldr(f"tell problem.yaml {results}", status=2)
    assert not rows() and len(parse_csv(eldr("ask problem.yaml --pending"))) == 1


@pytest.fixture
def tell_sheet(eldr):
    def tell(text, status=0):
        Path("sheet.csv").write_text(text)
        return eldr("tell problem.yaml sheet.csv", status)

    return tell


def select_columns(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def test_the_latest_version_of_a_row_counts_and_is_printed(project, eldr, rows, tell_sheet):
    project("budget: 9")
    eldr("ask problem.yaml")
    tell_sheet("id,a,b,value\n1,0.9,2,failed\n")
    printed = tell_sheet("id,a,b,value\n1,0.6,2,41.7\n")
    assert "a from 0.9 to 0.6, value from failed to 41.7" in printed
    assert select_columns(rows(), "a", "value") == [("0.6", "41.7")]
    assert "to failed" in tell_sheet("id,a,b,value,status\n1,0.6,2,41.7,rejected\n")
    assert select_columns(rows(), "status") == [("failed",)]


def test_a_journal_that_a_spreadsheet_rounded_gains_no_duplicate(project, eldr, rows, tell_sheet):
    project("budget: 9\nseed: 0")
    header, *lines = eldr("ask problem.yaml 3").splitlines()
    sheet = "\n".join([header, *(f"{line}{index}.5" for index, line in enumerate(lines))])
    tell_sheet(sheet)
    rounded = [row | {name: f"{float(row[name]):.15g}" for name in "ab"} for row in rows()]
    with open("problem.csv", "w", newline="") as file:
        csv.writer(file).writerows([rounded[0], *(row.values() for row in rounded)])
    assert "Recorded 0 new of 3" in tell_sheet(sheet)
    assert len(rows()) == 3


def test_replicates_are_added_and_the_report_shows_their_mean(project, eldr, rows, tell_sheet):
    project("budget: 9\nnoisy: yes\nmethod: lark")
    eldr("ask problem.yaml")
    tell_sheet("id,a,b,value\n1,0.5,1,40\n,0.5,1,43\n")
    assert "Recorded 1 new" in eldr("tell problem.yaml 1 40 --replicate")
    assert "Recorded 1 new" in eldr("tell problem.yaml 1 45 --replicate")
    assert select_columns(rows(), "a", "value") == [("0.5", f"{v}.0") for v in (40, 43, 40, 45)]
    # The sample standard deviation is sqrt(6).
    assert "42 (estimated mean; standard error 1.2)" in eldr("report problem.yaml")
    printed = eldr("tell problem.yaml 1 41")
    assert "value from 40.0 to 41.0" in printed and "--replicate" in printed


def test_rows_and_columns_that_are_left_out_are_named(project, eldr, rows, tell_sheet):
    project("budget: 9\nconstraints: [stress]")
    eldr("ask problem.yaml 5")
    printed = tell_sheet(
        "id,a,b,value,stress,status,operator\n"
        ",mm,mm,kg,MPa,,\n"
        "1,0.1,0,3,-1,done,Max\n"
        "2,0.2,1,,-2,,Ann\n"
        "3,0.3,2,0.01,-3,running,Ann\n"
        "4,0.4,1,0,-4,crashed,Ann\n"
        "5,0.5,2,failed,6,,Ann\n"
        "Average,0.3,1.2,1.0,-0.8,,\n"
    )
    for notice in (
        "not recorded: column 'operator'",
        "line 2 was skipped: it holds no number",
        "line 4 was not recorded: it has stress but no value",
        "line 5 was not recorded: status is 'running'",
        "line 8 was skipped: it is a summary",
        "Recorded 3 new of 3; 2 still pending",
    ):
        assert notice in printed
    expected = [("0.1", "3.0", "-1.0"), ("0.4", "nan", ""), ("0.5", "nan", "6.0")]
    assert select_columns(rows(), "a", "value", "stress") == expected


def test_a_summary_row_without_an_id_is_not_a_new_point(project, eldr, rows, tell_sheet):
    project("budget: 9")
    eldr("ask problem.yaml 2")
    printed = tell_sheet("id,a,b,value\n1,0.1,2,3\n2,0.6,1,8\n,0.35,1.5,5.5\n,0.1,1,3\n")
    assert printed.count("is a summary") == 2 and len(rows()) == 2


@pytest.mark.parametrize(
    ("sheet", "error_message"),
    [
        ("id,temprature,value\n1,60,4\n", "'temprature' and lacks 'temperature'"),
        ("id,T (°C),value\n1,60,4\n", "lacks 'temperature'"),
        ("id,temperature,lod,value\n1,60,350,4\n", "lacks 'load'"),
        ("id,temperature,load,value\n1,60,350,4\n", "load = 350.0 is outside"),
        ("id,load,value\n1,350,4\n", "load = 350.0 is outside"),
        ("id,value,status\n1,4,ok\n2,5,hmm\n", "line 3: status is 'hmm'"),
        ("id,value,feasible\n1,4,no\n", "no constraint's value is violated"),
        ("id,value\n1,4\n2,45%\n", "line 3, column 'value'"),
        ("id,value\n1,4\n1,5\n", "repeats the id 1"),
        ("id,temperature,value,\n1,60.5,41,7\n", "line 2 has 4 cells"),
        ('id,value,note\n1,4,"\n2,5,"\n', "line 2: a cell starts with a quotation mark"),
    ],
)
def test_a_sheet_with_two_readings_records_nothing(
    sheet, error_message, project, eldr, rows, tell_sheet
):
    Path("problem.yaml").write_text("variables: {temperature: [20, 200], load: 300}")
    eldr("ask problem.yaml 2")
    assert error_message in tell_sheet(sheet, status=2)
    assert not rows()


def test_labels_and_outputs_pass_through_the_sheet(
    project, eldr, rows, tell_sheet, sampling_method
):
    results = "constraints: [stress]\noutputs: [mass]"
    project(f"  material: {{choices: [=steel, brass]}}\n{sampling_method}{results}")
    sheet = eldr("ask problem.yaml 3")
    assert sheet.startswith("id,a,b,material,value,stress,mass\n") and ",=" not in sheet
    tell_sheet("id,a,b,material,value,stress,mass\n1,0.5,1,BRASS,2,-1,7.5\n")
    eldr("tell problem.yaml 2 mass=8 stress=-2 value=3")
    eldr("tell problem.yaml 3 nan 4")
    expected = [("2.0", "-1.0", "7.5"), ("3.0", "-2.0", "8.0"), ("nan", "4.0", "")]
    assert select_columns(rows(), "value", "stress", "mass") == expected
    report = eldr("report problem.yaml")
    assert "material = brass" in report and "mass     = 7.5" in report


def test_only_run_refuses_an_edited_command(project, eldr, rows):
    project("command: echo {a}\nbudget: 2")
    eldr("run problem.yaml -q")
    project("command: echo {b}\nbudget: 4")
    (point,) = parse_csv(eldr("ask problem.yaml"))
    eldr(f"tell problem.yaml {point['id']} 5")
    assert "--accept-changes" in eldr("run problem.yaml -q", status=2)
    eldr("run problem.yaml -q --accept-changes")
    assert rows()[3]["value"] == rows()[3]["b"]


def test_simultaneous_tells_are_all_recorded_without_heavy_imports(project, eldr, rows):
    project("budget: 20")
    asked = parse_csv(eldr("ask problem.yaml 16"))
    script = (
        "import sys; from eldr.cli import main; status = main(); "
        "sys.exit(status or ' '.join({'numba', 'scipy', 'pandas'} & sys.modules.keys()) or 0)"
    )
    command = [sys.executable, "-c", script, "tell", "problem.yaml"]
    processes = [subprocess.Popen([*command, point["id"], point["id"]]) for point in asked]
    assert [process.wait() for process in processes] == [0] * 16
    recorded = {float(row["value"]): row["a"] for row in rows()}
    assert recorded == {int(point["id"]): point["a"] for point in asked}
