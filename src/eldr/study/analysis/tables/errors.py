"""Format median errors and their ratios."""

import math

from eldr.study.analysis.speedup import ERROR_FLOOR
from eldr.study.analysis.table import MISSING_CELL


def format_error(error: float) -> str:
    """Format an error that was clipped at `ERROR_FLOOR`. NaN stands for no runs."""
    if math.isnan(error):
        return MISSING_CELL.text
    return {ERROR_FLOOR: "≤ 1e-8", math.inf: "infeasible"}.get(error, f"{error:.2e}")


def format_ratio(ratio: float) -> str:
    """Format a ratio of errors. NaN stands for no runs."""
    return MISSING_CELL.text if math.isnan(ratio) else f"{ratio:.3g}"
