import csv
from pathlib import Path

import pytest

from eldr.io.summary_rows import find_summary_rows
from eldr.io.tables import parse_table

NAMES = ["a", "b", "value"]


def read_numbers(text, names=NAMES):
    table = parse_table(text, Path("old.csv"), names)
    return [[row.get_number(name) for name in names] for row in table]


@pytest.mark.parametrize(
    "text",
    [
        "%eval_id interface a  b     value\n1        NO_ID     1  2.5   7\n2 NO_ID 4 -5 120.5\n",
        "# a b value\n1 2.5 7\n# second day\n4 -5 120.5\n",
        "# a,b,value\n1,2.5,7\n4,-5,120.5\n",
        "# a b value\n1 1 2.5 7\n2 4 -5 120.5\n",
        "   a    b  value\n0  1  2.5    7.0\n1  4 -5.0  120.5\n",
        '"a" "b" "value"\n"1" 1 2.5 7\n"2" 4 -5 120.5\n',
        "a   run note    b     value\n--  --------    ---   -----\n"
        "1   first try   2.5   7\n4               -5    120.5\n",
        "| a | b | value |\n|---|---|--:|\n| 1 | 2.5 | 7 |\n| 4 | -5 | 120.5 |\n",
        'a,b,value,note\n1,2.5,7,"two\nlines, 3 words"\n4,-5,120.5,5" pipe\n',
        '"A\n",b,value\n1,2.5,7,\n4,-5,120.5,\n',
        "a,b,value\n1,2.5,7\n\ufeffA,B,Value\n4,-5,120.5\n",
    ],
)
def test_layouts_give_the_same_numbers(text):
    table = parse_table(text, Path("old.csv"), NAMES)
    rows = [row for row in table if row.get_text("value")]
    assert [list(map(row.get_number, NAMES)) for row in rows] == [[1, 2.5, 7], [4, -5, 120.5]]


@pytest.mark.parametrize(
    ("text", "error_message"),
    [
        ('a,b,value,note\n1,2,3,"open\n4,5,6,\n', "line 2: .*quotation mark"),
        ('a,b,value,note\n1,2,3,"open\n4,5,6,5 inch"\n7,8,9,\n', "line 2: .*quotation mark"),
        ('a,note,b,value\n1,",2,3\n4,",5,6\n', "line 2: .*quotation mark"),
        ('a,b,value\n1,"2,3', "line 2: .*quotation mark"),
        ('a,b,value,"note\n1,2,3,x"\n4,5,6,\n', "line 1: .*quotation mark"),
        ("a b value\n1 2 3\n1 2 7 120.5\n", "line 3 has 4 cells"),
        ("a\tb\tvalue\n1\t7 120.5\n", "one number or two"),
        ("a,b,value,note\n1,2,3,\n1,2,3,5,\n", "line 3 has 5 cells"),
        ("a,b,value\n1,2,3\nb,a,value\n4,5,6\n", "line 3 starts a second table"),
        ("a\tb\tvalue\n0,5\t0.5\t1.250\n", "decimal or thousands"),
        ("a\tb\tvalue\n1\t1\t1.250\n" + "1\t1\t1\n" * 300 + "1\t1\t0,5\n", "line 2.*thousands"),
        ("a;b;value;version\n1;2;1.250;1.2\n", "decimal or thousands"),
    ],
)
def test_cells_that_may_be_misread_are_refused(text, error_message):
    with pytest.raises(ValueError, match=error_message):
        read_numbers(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a;b;value\n1;2;1,250\n", 1.25),
        ("a;b;value\n0.5;2;1.250\n", 1.25),
        ("a;b;value\n1.000,5;2;1.250\n", 1250),
        ('a,b,value\n"1,000.5",2,"1,250"\n', 1250),
        ("a\tb\tvalue\tnote\n1\t2\t1.250\t0,5\n", 1.25),
        ("a,b,value\n1,2,7 120.5\n", 7120.5),
    ],
)
def test_the_other_numbers_decide_the_decimal_mark(text, expected):
    assert read_numbers(text)[0][2] == expected


def test_a_cell_may_exceed_the_limit_of_the_csv_module():
    limit = csv.field_size_limit()
    assert read_numbers(f'a,log,b,value\n1,"{"x" * (limit + 1)}",2,3\n') == [[1, 2, 3]]
    assert csv.field_size_limit() == limit


def list_summary_lines(text, variables=("a", "b")):
    table = parse_table(text, Path("old.csv"), [*variables, "value"])
    return sorted(row.line for row in find_summary_rows(table, variables, ["value"]))


NUMBERED = "run,a,b,value\n1,0.1,0.9,5\n2,0.8,0.2,3\n3,0.7,0.7,9\n"
NAMED = "sample,a,b,value\nred,0.1,0.9,5\nblue,0.8,0.2,3\ngreen,0.7,0.7,9\n"
PLAIN = "a,b,value\n0.1,0.9,5\n0.8,0.2,3\n0.7,0.7,9\n"
FACTORIAL = "a,b,value\n0,0,1\n0,1,2\n1,0,3\n1,1,6\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (NUMBERED + "Average,0.53,0.6,5.67\nMin,0.1,0.2,3\n", [5, 6]),
        (NUMBERED + "Mittelwert (alt),0.4,0.4,4\n25%,0.4,0.45,4\n", [5, 6]),
        (NUMBERED + "平均,0.53,0.6,5.67\n", [5]),
        (NUMBERED + "Átlag,0.53,0.6,5.67\n,0.1,0.2,3\n,0.3,0.3,4\n", [5, 6]),
        (NUMBERED + "Subtotal,1.6,1.8,17\n4,0.2,0.2,1\n5,0.4,0.6,2\n,0.3,0.4,1.5\n", [5, 8]),
        (NAMED + "Max,0.8,0.9,9\nmax,0.3,0.3,1\n", [5]),
        (PLAIN + "0.533,0.6,5.667\n", [5]),
        (PLAIN + "0.1,0.2,3\n", [5]),
        (NUMBERED + "min-cost design,0.3,0.5,2\n", []),
        ("medium,a,b,value\nmedia A,0.1,0.9,5\nmedia B,0.8,0.2,3\n", []),
        (PLAIN + "0.8,0.2,3\n", []),
        (FACTORIAL + "0.5,0.5,3\n", []),
        (FACTORIAL + "\n0.5,0.5,3\n", [7]),
        (FACTORIAL + "0.5,0.5,3\n2,2,12\n", [6, 7]),
        (
            "a,b,value,by,rating\n0.1,0.9,5,Max,good\n0.8,0.2,3,Min,average\n0.7,0.7,9,Max,best\n",
            [],
        ),
    ],
)
def test_summary_rows_are_found_and_evaluations_are_not(text, expected):
    assert list_summary_lines(text) == expected


@pytest.mark.parametrize(
    ("text", "variables"),
    [
        (PLAIN.replace("value", "value,note") + "0.4,0.5,4,Average\n", "ab"),
        (NAMED + "Average,0.4,0.4,4\n", "ab"),
        ("a,value\n0.1,5\n0.9,3\n0.2,4\n0.4,4\n", "a"),
    ],
)
def test_a_row_that_may_be_a_summary_is_refused(text, variables):
    with pytest.raises(ValueError, match=r"line 5 .*may be a summary"):
        list_summary_lines(text, list(variables))
