"""The optimal values of a case's instances."""

import numpy as np

from eldr.numerics.arrays import Array
from eldr.study.config import Case, Study


def compute_run_optima(study: Study, case: Case) -> Array:
    """Return the optimal value of the instance of each run; NaN where it is unknown."""
    run_count = max(study.runs, *(study.count_runs(entry, case) for entry in study.algorithms))
    optima = [case.create_problem(number).optimum for number in range(1, run_count + 1)]
    return np.array(optima, dtype=float)
