import json
import math
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eldr.driver.execution.output import MAX_TAIL_BYTES, OutputFormat

SINGLE, CONSTRAINED = OutputFormat(), OutputFormat(["g"])


@pytest.mark.parametrize(
    "text",
    [
        "1.5",
        "+15e-1\r\n",
        "step 1\rstep 2\r1.5\n",
        "Result:\n1.5",
        "computing the value\n1.5",
        "value = 1.5\nIterations:\n  42\n",
        "value = 1.5\n1.5\n",
        "value:\n  1.5\n",
        "value =\n\n    1.5000\n\n",
        "VALUE=1.5 kg m^-2",
        "value (kg) = 1.5",
        "value = 1.5 1/s",
        "value = 1.5 +/- 0.1",
        "value = 1.5 (after 12 iterations)",
        "value               =  1.500000e+00 from=  1.0e-03 to=  2.0e-03",
        "initial value = 7\nvalue = 1.5\nmax_value = 9",
        "iteration 1, value = 7\niteration 2, value = 3\nvalue = 1.5\nbye",
        "value = 7\nvalue = 1.5",
        "status: ok, value: 1.5",
        '{"value": 1.5, "solver": {"name": "cg", "value": 99}}',
        '{\n "solver": {"value": 99},\n "value": 1.5\n}\ndone',
        '{"value": 7}\n{"value": 1.5}',
        'result: {"value": 1.5}',
        "{value: 1.5}",
        "run,value\n1,1.5\n",
        "name,value,seconds\nbase,1.5,250\n",
        "step\tvalue\n1\t7\n2\t1.5\n",
        "# step value\n----\n1 7\n2 1.5\n\ndone",
        "value\n1.5",
        "value 1.5",
        "value,1.5",
        "1.5 mass",
        "1.500000000000000e+00 obj_fn",
    ],
)
def test_one_result_is_read(text):
    assert SINGLE.parse(text).value == 1.5


@pytest.mark.parametrize(
    "text",
    [
        "g,value\n-2,1.5",
        '"G";"Value"\n-2,0;1,5',
        "g [MPa]  value [kg]\n-2 1.5",
        "cost,g\n1.5,-2",
        "-2 g\n1.5 mass",
        "1.5 mass\n-2.0 stress",
        "-2 g\n1.5 value",
        "g=-2 value=1.5",
        "value = 1.5; g = -2;",
        "g: 250 MPa is the raw stress\n1.5 -2",
        "1.5, -2,",
    ],
)
def test_names_decide_over_positions(text):
    outcome = CONSTRAINED.parse(text)
    assert (outcome.value, outcome.constraints) == (1.5, (-2,))


@pytest.mark.parametrize(
    "text",
    [
        "7 120.5",
        "(3)",
        "3-",
        "1,5",
        "1_000",
        "１２",  # noqa: RUF001
        "1.5 E+03",
        "0.15-100",
        "3 warnings",
        "value = 1.5 E+03",
        "value = 1.5 e 3",
        "value = 1 234.5",
        "value = 1,234.5",
        "value = 1, 2",
        "value = 1.5k",
        "value = 1.5 x 10^3",
        "value = 1.5 * 2",
        "value = 1.5 + 2i",
        "value = 3/4",
        "value = 12:30",
        "value = - 1.5",
        "value = 1.5\nvalue = ********",
        "value = 1.5\nvalue =",
        "value = 1.5\n42",
        "value = 1.5\nwarning: clipped, value: 99",
        "value: 1.5\nsolver:\n  value: 99",
        '{"value": 1.5}\nvalue = 99',
        '{"value": 1.5, "value": 99}',
        '{"solver": {"value": 99}}',
        '{"solver": {"value": 99}, "value": 1.',
        '{\n "history": [\n  {"value": 99},\n',
        '{"value": 7}\n{"value": 1.',
        '{"value": true}',
        '{"value": [1.5, 2]}',
        "step,value\n1,1.5\n2,failed",
        "step,value\n1,1.5\n2",
        "value,value\n1,2",
    ],
)
def test_output_with_two_readings_or_none_fails_and_is_shown(text):
    outcome = SINGLE.parse(text)
    assert outcome.crashed and text.strip().splitlines()[-1].strip() in outcome.message


@pytest.mark.parametrize(
    "text",
    [
        "g,cost\n-2,1.5",
        "value = 1.5\n10 20",
        "value = 1.5",
        "1,234.5 -2",
        "1,234; -2",
        "value = 1.5\ng = -2\nG = 9.81",
        "1.5 g\n-2 g",
    ],
)
def test_a_constraint_is_never_guessed(text):
    assert CONSTRAINED.parse(text).crashed


@pytest.mark.parametrize("text", ["NaN", "value = -Infinity", '{"value": null}', "1e999"])
def test_a_number_that_is_not_finite_is_no_crash(text):
    assert SINGLE.parse(text).failed and not SINGLE.parse(text).crashed


def test_extra_outputs_are_optional():
    output_format = OutputFormat(["g"], ["mass"])
    assert output_format.parse("1 2 3").outputs == {"mass": 3}
    assert output_format.parse("mass = 3\n1 2").outputs == {"mass": 3}
    outcome = output_format.parse("value = 1\ng = 2")
    assert outcome.value == 1 and math.isnan(outcome.outputs["mass"])


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        (r"CD =\s*(\S+)", -1.25e-3),
        (r"^CL is (\S+)$", 0.5),
        (r"CD =\s*(-?[\d.]+)", None),
        (r"CD = -(\S+)", None),
        (r"CD.*(\d+)", None),
        (r"CM = (\S+)", None),
        (r"CL (\S+)", None),
    ],
)
def test_a_pattern_gives_its_last_match_and_never_part_of_a_number(pattern, expected):
    output_format = OutputFormat(["g"], patterns={"value": re.compile(pattern, re.MULTILINE)})
    outcome = output_format.parse("CD = 7\r\nCL is 0.5\r\nCD = -1.25D-3\r\ng = 2\r\n9 9\r\n")
    assert outcome.crashed if expected is None else outcome.value == expected


@pytest.mark.parametrize(
    ("head", "filler", "tail", "expected"),
    [
        ("", "meshing\n", "1.5\n", 1.5),
        ("value = 1.5\n", "meshing\n", "done\n", 1.5),
        ("value = 1.5\n", "meshing\n", "42\n", None),
        ("step,value\n", "1,7\n", "2,1.5\n", 1.5),
        ("1", "0", "\n", None),
        ("initial ", " ", "value = 99\n", None),
        ('{"value": 1.5, "history": [\n', '  {"value": 99},\n', '  {"value": 99}]}\n', None),
    ],
)
def test_a_huge_log_is_not_misread(head, filler, tail, expected, tmp_path):
    (path := tmp_path / "log").write_text(
        head + filler * (2 * MAX_TAIL_BYTES // len(filler)) + tail
    )
    outcome = SINGLE.read(path)
    assert outcome.crashed if expected is None else outcome.value == expected


def test_a_log_in_another_encoding_is_read(tmp_path):
    (path := tmp_path / "log").write_bytes("grid: 5 µm\nvalue = 1.5 °C\n".encode("latin-1"))
    assert SINGLE.read(path).value == 1.5


NOTATIONS = [repr, "{:.17e}".format, "{:+25.17E}".format, lambda n: f"{n:.17e}".replace("e", "D")]
# Each of these may be refused, and must not be read as another number.
FOREIGN_NOTATIONS = [
    lambda n: f"{n:,}",
    lambda n: f"{n:_}".replace("_", " "),
    lambda n: repr(n).replace(".", ","),
    lambda n: f"{n:.17E}".replace("E", " E"),
    lambda n: f"{n:.17e}".replace("e", " x 10^"),
    lambda n: f"({-n})" if n < 0 else repr(n),
    lambda n: repr(n).replace("-", "\N{MINUS SIGN}"),
]
LAYOUTS = [
    "{v} {g}",
    "{v};{g}",
    "value = {v}\ng = {g}",
    "g: {g} MPa\nvalue: {v} kg",
    "g={g}, value={v}",
    "g\tvalue\n{g}\t{v}",
    "{g} g\n{v} value",
    '{{"g": {json_g}, "value": {json_v}}}',
]
LOG_LINES = ["", "step 3 of 10", "12", "residual = 1e-3", "initial value = 7", "7 8 9", "time: 4 s"]
NUMBERS = st.floats(allow_nan=False, allow_infinity=False) | st.integers(-(10**7), 10**7).map(
    lambda n: n / 8
)


@settings(max_examples=600, derandomize=True, deadline=None, database=None)
@given(
    value=NUMBERS,
    constraint=NUMBERS,
    notation=st.sampled_from(NOTATIONS + FOREIGN_NOTATIONS),
    layout=st.sampled_from(LAYOUTS),
    before=st.lists(st.sampled_from(LOG_LINES), max_size=4),
    after=st.lists(st.sampled_from(LOG_LINES), max_size=2),
    line_end=st.sampled_from(["\n", "\r\n"]),
)
def test_output_parses_to_the_numbers_written_or_fails(
    value, constraint, notation, layout, before, after, line_end
):
    texts = {"v": notation(value), "g": notation(constraint)}
    body = layout.format(**texts, json_v=json.dumps(value), json_g=json.dumps(constraint))
    outcome = CONSTRAINED.parse(line_end.join([*before, *body.split("\n"), *after]))
    if notation in NOTATIONS and not any(after):
        assert not outcome.failed, outcome.message
    assert outcome.crashed or (outcome.value, outcome.constraints) == (value, (constraint,))
