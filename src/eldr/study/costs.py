"""The expected cost of a run, from costs.csv beside this file, which holds rows of summaries."""

import csv
import functools
from pathlib import Path
from typing import NamedTuple

from eldr.study.config import get_paper_budget

STARTUP_SECONDS = 1.0
"""CPU time for a job's interpreter and imports."""
BREAKPOINT_BUDGET = 1000
BUDGET_EXPONENTS = {
    "random": (1.0, 1.0),
    "cma-es": (1.0, 1.6),
    "lq-cma-es": (1.2, 1.0),
    "cobyqa": (1.1, 1.0),
    "lark": (1.1, 1.0),
    "saho": (1.3, 1.0),
    "eldr-saho": (1.3, 1.3),
    "shpso": (1.4, 1.0),
    "ca-llso": (1.7, 1.0),
    "gors-sslpso": (1.8, 3.0),
    "fsapso": (1.5, 3.4),
}
"""The power of the budget that CPU time grows as, below and above `BREAKPOINT_BUDGET`.

docs/cluster.md has the measurement. Exponents below 1 are rounded up to it.
"""
DEFAULT_BUDGET_EXPONENTS = (1.8, 3.0)
_MATRIX_COUNT = 3
"""How many matrices of the budget's order a method with a global model holds at once."""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


@functools.cache
def _find_measurement(method: str, dim: int) -> dict[str, str]:
    """Return the row of the nearest dimension; of the costliest method if `method` has none."""
    rows = list(csv.DictReader(Path(__file__).with_suffix(".csv").read_text().splitlines()))
    rows = [row for row in rows if row["algorithm"] == method] or rows
    return min(rows, key=lambda row: (abs(int(row["dim"]) - dim), -float(row["cpu_seconds"])))


def _compute_growth(budget: float, low_exponent: float, high_exponent: float) -> float:
    ratio = budget / BREAKPOINT_BUDGET
    return ratio ** (low_exponent if ratio < 1 else high_exponent)


@functools.cache
def estimate_cost(method: str, dim: int, budget: int) -> Cost:
    """Return the CPU time of one run, without start-up, and the peak memory of its process."""
    row = _find_measurement(method, dim)
    measured_dim = int(row["dim"])
    measured_budget = float(row.get("budget") or get_paper_budget(measured_dim))
    exponents = BUDGET_EXPONENTS.get(method, DEFAULT_BUDGET_EXPONENTS)
    growth = _compute_growth(budget, *exponents) / _compute_growth(measured_budget, *exponents)
    scale = max(budget / measured_budget, growth) * max(1, dim / measured_dim)
    matrix_megabytes = _MATRIX_COUNT * 8 * budget**2 / 2**20 if exponents[1] > 2 else 0
    return Cost(
        max(float(row["cpu_seconds"]) * scale, 0.01), float(row["peak_mb"]) + matrix_megabytes
    )
