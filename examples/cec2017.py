"""The CEC 2017 bound-constrained functions, from cecpy, at d = 10, 30, 50 and 100."""

from functools import cache, partial

import numpy as np
from cecpy.benchmark import CECEdition, CECEvaluator

from eldr import Problem

REQUIRES = ("cecpy",)


@cache
def load_evaluator(dim):
    if dim not in (10, 30, 50, 100):
        raise ValueError(f"CEC 2017 has 10, 30, 50 or 100 variables, not {dim}")
    return CECEvaluator(CECEdition.CEC2017, [dim])


def make_function(number, dim, instance):
    evaluator = load_evaluator(dim)
    return Problem(
        lambda X: evaluator(number, np.ascontiguousarray(X.T)),  # cecpy takes one point a column
        [(-100, 100)] * dim,
        optimum=100.0 * number,
        title=f"CEC 2017 F{number}",
    )


# F2 was withdrawn from the competition.
PROBLEMS = {f"cec2017-f{n}": partial(make_function, n) for n in (1, *range(3, 31))}
SUITES = {"hybrid": [f"cec2017-f{n}" for n in range(11, 21)]}
