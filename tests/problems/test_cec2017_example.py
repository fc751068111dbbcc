"""examples/cec2017.py, against values from the competition's C code as minionpy 2.1.1 wraps it."""

from pathlib import Path

import numpy as np
import pytest

from eldr import get_problem
from eldr.problems import expand_suite

pytest.importorskip("cecpy", reason="cecpy needs a C++23 compiler; see docs/problems.md")

EXAMPLE = str(Path(__file__).parents[2] / "examples" / "cec2017.py")
EXPECTED = {
    1: [60990310359.394005, 68522776973.49604],
    5: [779.2079043490571, 1113.7403495603817],
    9: [19387.781360614044, 23746.051174397428],
    13: [8086077178.711807, 11249251834.351477],
    20: [3808.813181390323, 2949.4335193392926],
    25: [18582.573778506543, 12810.534447120048],
    30: [1366720482.736031, 1656627730.1298606],
}


@pytest.mark.parametrize("number", EXPECTED)
def test_a_function_equals_the_competitions_code(number):
    X = np.random.default_rng(0).uniform(-100, 100, (2, 10))
    problem = get_problem(f"{EXAMPLE}:cec2017-f{number}", 10)
    np.testing.assert_allclose(problem(X), EXPECTED[number], rtol=1e-12)


def test_the_file_is_a_suite_of_29_functions():
    assert (len(expand_suite(EXAMPLE)), len(expand_suite(f"{EXAMPLE}:hybrid"))) == (29, 10)
