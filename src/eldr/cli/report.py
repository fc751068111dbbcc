"""A journal as text and as a plot. It takes no lock, so it also works on a running search."""

import importlib.util
import math
from pathlib import Path

import numpy as np
lazy from matplotlib.figure import Figure

from eldr.driver.result import Result
from eldr.driver.spec import Goal
from eldr.numerics.arrays import Array
from eldr.plugins import import_optional
lazy from eldr.driver.snapshot import load_result

_PLOT_WIDTH, _PLOT_HEIGHT = 60, 10


def print_report(journal: Path, plot_path: Path | None, html_path: Path | None) -> None:
    """Print the best point, the failures and the convergence, and write the requested files."""
    for path in filter(None, (plot_path, html_path)):
        if path.resolve() == journal.resolve():
            raise ValueError(f"{path} is the journal; choose another file for the report")
    result = load_result(journal)
    imported_count = len(result.y) - result.nfev
    old_results = f" and {imported_count} old results" if imported_count else ""
    print(f"{journal}: {result.nfev} evaluations{old_results}")
    print(format_best_point(result))
    print(f"Failures: {len(result.failures) or 'none'}")
    for failure in result.failures:
        print(f"  evaluation {failure.evaluation}: {failure.message}")
    is_feasible, curve = result.find_best_so_far()
    if is_feasible.any():
        label = "rank" if result.spec.goal is Goal.COMPARE else "value"
        kind = "single measurement" if _is_estimate(result) else label
        print(f"Best feasible {kind} so far:\n{_format_text_plot(curve)}")
        _save_plot_if_possible(result, label, plot_path, journal)
    if html_path:
        result.to_html(html_path)
        print(f"The report is in {html_path}")


def format_best_point(result: Result) -> str:
    """Return the best value, and a line for each variable, constraint and output there."""
    if np.isnan(result.y).all():
        return "There is no best point: no evaluation has succeeded."
    spec = result.spec
    x = spec.space.encode_point(result.x, "x")
    texts = dict(zip(spec.space.names, spec.space.format_values(x), strict=True))
    texts |= dict(zip(spec.constraints or (), map(str, result.constraints), strict=False))
    outcomes = [t.outcome for t in result.trials if not t.outcome.failed and (t.x == x).all()]
    for name in spec.outputs:
        numbers = [outcome.outputs.get(name, math.nan) for outcome in outcomes]
        if known := [number for number in numbers if not math.isnan(number)]:
            texts[name] = str(math.fsum(known) / len(known))
    width = max(map(len, texts))
    lines = (f"  {name:<{width}} = {text}" for name, text in texts.items())
    return "\n".join([_format_best_value(result), *lines])


def _is_estimate(result: Result) -> bool:
    return result.spec.goal is not Goal.COMPARE and result.fun_std != 0


def _format_best_value(result: Result) -> str:
    if result.spec.goal is Goal.COMPARE:
        return f"Best point after {result.questions} comparisons:"
    title = "Best value" if result.feasible else "No point is feasible. The nearest has the value"
    if not _is_estimate(result):
        return f"{title}: {result.fun}"
    if not math.isfinite(result.fun_std):
        return f"{title}: {result.fun} (noisy; too few measurements for a standard error)"
    # Show the estimate down to the second digit of its standard error.
    digit_count = 2 + math.floor(math.log10(max(abs(result.fun), result.fun_std)))
    digit_count -= math.floor(math.log10(result.fun_std))
    estimate = f"{result.fun:.{min(max(digit_count, 6 * (abs(result.fun) >= 100)), 17)}g}"
    return f"{title}: {estimate} (estimated mean; standard error {result.fun_std:.2g})"


def _needs_log_scale(values: Array) -> bool:
    return bool(0 < 100 * np.nanmin(values) < np.nanmax(values))


def _format_text_plot(curve: Array) -> str:
    shown = curve[np.linspace(0, len(curve) - 1, _PLOT_WIDTH).round().astype(int)]
    scale, unscale = (np.log, np.exp) if _needs_log_scale(curve) else (np.asarray, np.asarray)
    low, high = scale([np.nanmin(curve), np.nanmax(curve)])
    levels = np.unique(np.linspace(low, high, _PLOT_HEIGHT))[::-1]
    rows = np.abs(scale(shown)[:, None] - levels).argmin(axis=1)
    rows[np.isnan(shown)] = -1
    lines = [
        f"{unscale(level):>12.6g} |{''.join(np.where(rows == row, '*', ' '))}".rstrip()
        for row, level in enumerate(levels)
    ]
    axis = [f"{'+':>14}{'-' * _PLOT_WIDTH}", f"{1:>15}{len(curve):>{_PLOT_WIDTH - 1}}"]
    return "\n".join([*lines, *axis])


def _save_plot_if_possible(result: Result, label: str, path: Path | None, journal: Path) -> None:
    if path or importlib.util.find_spec("matplotlib"):
        import_optional("matplotlib", extra="plot")
        path = path or journal.with_name(f"{journal.stem}.convergence.png")
        _save_plot(result, label, path)
        print(f"The plot is in {path}")
    else:
        print("With the extra 'plot', the plot is also saved as an image.")


def _save_plot(result: Result, label: str, path: Path) -> None:
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.add_subplot(xlabel="evaluation", ylabel=label)
    (feasible, curve), failed = result.find_best_so_far(), np.isnan(result.y)
    numbers = np.arange(len(curve)) + 1
    axes.step(numbers, curve, where="post", color="black", label="best so far")
    axes.plot(numbers[feasible], result.y[feasible], ".", color="C0", label="evaluation")
    if (infeasible := ~feasible & ~failed).any():
        axes.plot(numbers[infeasible], result.y[infeasible], "+", color="C1", label="infeasible")
    if failed.any():
        top, frame = np.full(failed.sum(), 0.98), axes.get_xaxis_transform()
        axes.plot(numbers[failed], top, "x", color="C3", label="failed", transform=frame)
    axes.set_yscale("log" if _needs_log_scale(result.y) else "linear")
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    figure.savefig(path, dpi=150)
