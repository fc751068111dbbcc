"""The sections of the page."""

import math
from collections.abc import Iterator
from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

import numpy as np
from threadpoolctl import threadpool_limits

from eldr.driver.result import Result
from eldr.driver.spec import Goal
from eldr.numerics.arrays import Array
from eldr.protocols import VariableKind
from eldr.report import charts, landscape
from eldr.report.markup import create_element, create_table
from eldr.space.variables import Choice, Variable

_MAX_SLICES, _MAX_IMPORTANCES, _MAX_FAILURES = 12, 30, 100
_BOUND_DISTANCE = 1e-3  # of the range
_ACTIVE_DISTANCE = 0.02  # of the range of the constraint's middle 80 % of values
_SECURITY_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def render_report(result: Result) -> str:
    """Return the HTML page of `result`. It has no script, and refers to no other file."""
    title = result.spec.name or "Optimisation report"
    head = create_element(
        "head",
        create_element("meta", charset="utf-8"),
        create_element("meta", http_equiv="Content-Security-Policy", content=_SECURITY_POLICY),
        create_element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        create_element("title", title),
        create_element("style", files(__package__).joinpath("style.css").read_text()),
    )
    sections = [create_element("h1", title), *_describe_search(result)]
    if np.isfinite(result.y).any():
        with threadpool_limits(1):
            sections += [
                *_describe_best_point(result),
                *_describe_convergence(result),
                *_describe_landscape(result),
            ]
    body = create_element("body", *sections, *_describe_failures(result))
    page = create_element("html", head, body, lang="en")
    return "<!doctype html>\n" + tostring(page, encoding="unicode", method="html")


def _describe_search(result: Result) -> Iterator[Element]:
    if result.spec.goal is Goal.COMPARE:
        headline = f"The best of {len(result.y)} points, by {result.questions} comparisons"
    elif math.isnan(result.fun):
        headline = "No evaluation has succeeded"
    else:
        extreme = "Highest" if result.spec.goal is Goal.MAX else "Lowest"
        opening = (
            f"{extreme} value"
            if result.feasible
            else "No point is feasible. The nearest has the value"
        )
        error = f" ± {result.fun_std:.2g} (estimated mean and standard error)" * (
            result.fun_std > 0
        )
        headline = f"{opening}: {result.fun:.8g}{error}"
    imported = len(result.y) - result.nfev
    counts = f"{result.nfev} evaluations" + f" and {imported} old results" * bool(imported)
    yield create_element("p", headline, class_="headline")
    yield _create_caption(f"{counts}, of which {len(result.failures)} failed. Seed {result.seed}.")


def _describe_best_point(result: Result) -> Iterator[Element]:
    spec, space = result.spec, result.spec.space
    x = space.encode_point(result.x, "x")
    states = np.full(len(x), "fixed", dtype=object)
    states[space.free] = list(
        map(
            _describe_position,
            space.to_unit(x),
            space.kinds,
            (x == space.low)[space.free],
            (x == space.high)[space.free],
            strict=True,
        )
    )
    yield create_element("h2", "Best point")
    columns = space.names, _format_point(result, x), map(_format_range, space.variables), states
    yield create_table(["variable", "value", "range", ""], zip(*columns, strict=True))
    if spec.constraints:
        rows = map(
            _describe_constraint,
            [result] * len(spec.constraints),
            range(len(spec.constraints)),
            strict=True,
        )
        yield create_table(["constraint", "value", "limit", ""], rows)
    if spec.outputs:
        trial = next(t for t in result.trials if not t.outcome.failed and np.array_equal(t.x, x))
        outputs = (
            (name, f"{trial.outcome.outputs.get(name, math.nan):.6g}") for name in spec.outputs
        )
        yield create_table(["output", "value"], outputs)


def _describe_position(unit: float, kind: VariableKind, is_lowest: bool, is_highest: bool) -> str:
    if kind is VariableKind.CATEGORICAL:
        return ""
    if is_lowest or unit < _BOUND_DISTANCE:
        return "at the lower bound"
    return "at the upper bound" if is_highest or unit > 1 - _BOUND_DISTANCE else ""


def _describe_constraint(result: Result, index: int) -> tuple[str, ...]:
    name, value = (result.spec.constraints or ())[index], result.constraints[index]
    if (tolerance := result.spec.equality_tolerances.get(name)) is not None:
        return (
            name,
            f"{value:.6g}",
            f"0 ± {tolerance:g}",
            "violated" if abs(value) > tolerance else "active",
        )
    spread = np.ptp(np.nanquantile(result.G[:, index], [0.1, 0.9]))
    state = "active" if -value <= _ACTIVE_DISTANCE * spread else ""
    return name, f"{value:.6g}", "≤ 0", "violated" if value > 0 else state


def _describe_convergence(result: Result) -> Iterator[Element]:
    label = "rank" if result.spec.goal is Goal.COMPARE else "value"
    yield create_element("h2", "Convergence")
    yield charts.draw_convergence(result.y, *result.find_best_so_far(), label)
    legend = {"feasible": "● feasible", "infeasible": "● infeasible", "failed": "| failed"}
    statuses = {trial.status.replace("ok", "feasible") for trial in result.trials}
    keys = (
        create_element("span", text, class_=style)
        for style, text in legend.items()
        if style in statuses
    )
    yield _create_caption(*keys, f"— the best feasible {label} observed so far")


def _describe_landscape(result: Result) -> Iterator[Element]:
    model = landscape.Landscape(result)
    yield create_element("h2", "Model")
    omitted = "so importances, slices and other basins are left out."
    if (validation := model.validation) is None:
        needs = f"{landscape.MIN_CLUSTER_COUNT} well-separated points whose values differ"
        yield create_element("p", f"Testing a model needs {needs}, {omitted}")
        return
    yield create_element(
        "p",
        f"A Gaussian process predicted {validation.point_count} held-out points with R² = "
        f"{validation.r_squared:.2f} and a rank correlation of {validation.rank_correlation:.2f}; "
        f"{validation.coverage:.0%} of their values fell inside its 95% intervals. "
        "Each point was predicted without its close neighbours.",
    )
    if not validation.is_sufficient:
        needs = (
            f"R² ≥ {landscape.MIN_R_SQUARED} and a correlation ≥ {landscape.MIN_RANK_CORRELATION}"
        )
        yield create_element("p", f"Conclusions need {needs}, {omitted}")
        return
    importances = model.compute_importances()
    order = np.argsort(-importances, kind="stable")
    yield from _describe_importances(result, importances, order)
    yield create_element("h2", "Slices through the best point")
    slices = (_draw_slice(result, model, index) for index in order[:_MAX_SLICES])
    yield create_element("div", *slices, class_="slices")
    yield _create_caption(
        "The predicted value with its 95% interval, as one variable moves over its explored "
        "range and the others stay at the best point (the dot). Constraints are not shown. Ticks "
        "mark the evaluated values."
    )
    yield from _describe_basins(result, model.find_basins())


def _describe_importances(result: Result, importances: Array, order: Array) -> Iterator[Element]:
    names = np.array(result.names)[result.spec.space.free].tolist()
    rows = (
        (
            names[i],
            f"{importances[i]:.1%}",
            create_element("div", class_="bar", style=f"width:{300 * importances[i]:.0f}px"),
        )
        for i in order[:_MAX_IMPORTANCES]
    )
    yield create_element("h2", "Importance")
    yield create_table(["variable", "importance", ""], rows)
    yield _create_caption(
        "Each variable's part in the model's variance over the ranges that the search explored, "
        "interactions included."
        + f" The {len(order) - _MAX_IMPORTANCES} least important are not listed."
        * (len(order) > _MAX_IMPORTANCES)
    )


def _draw_slice(result: Result, model: landscape.Landscape, index: int) -> Element:
    space = result.spec.space
    column = np.flatnonzero(space.free)[index]
    positions, prediction = model.compute_slice(index)
    best = space.to_unit(space.encode_point(result.x, "x"))
    is_categorical = space.kinds[index] is VariableKind.CATEGORICAL
    tick_positions = positions[:: math.ceil(len(positions) / 6)] if is_categorical else [0, 0.5, 1]
    units = np.tile(best, (len(tick_positions), 1))
    units[:, index] = tick_positions
    points = space.from_unit(units)
    labels = (_format_point(result, x, digit_count=4)[column][:12] for x in points)
    return charts.draw_slice(
        space.names[column],
        positions,
        prediction,
        list(zip(space.to_unit(points)[:, index], labels, strict=True)),
        space.to_unit(result.X)[:, index],
        (best[index], 1.0 if result.spec.goal is Goal.COMPARE else result.fun),
        is_categorical,
    )


def _describe_basins(result: Result, rows: list[int]) -> Iterator[Element]:
    yield create_element("h2", "Other good basins")
    if not rows:
        yield create_element(
            "p", "The evaluations show none. That does not rule one out where they are sparse."
        )
        return
    cells = (
        [
            str(result.trials[row].evaluation),
            f"{result.y[row]:.6g}",
            *_format_point(result, result.X[row]),
        ]
        for row in rows
    )
    yield create_table(["evaluation", "value", *result.names], cells)
    yield _create_caption(
        "Good feasible points that the model separates from all better ones by a ridge."
    )


def _describe_failures(result: Result) -> Iterator[Element]:
    yield create_element("h2", "Failures")
    if not result.failures:
        yield create_element("p", "None.")
        return
    rows = (
        [str(failure.evaluation), failure.message, *_format_point(result, failure.x, 4)]
        for failure in result.failures[:_MAX_FAILURES]
    )
    yield create_table(["evaluation", "message", *result.names], rows)
    if len(result.failures) > _MAX_FAILURES:
        yield _create_caption(f"These are the first {_MAX_FAILURES} of {len(result.failures)}.")


def _create_caption(*children: Element | str) -> Element:
    return create_element("p", *children, class_="caption")


def _format_point(result: Result, x: Array, digit_count: int = 8) -> list[str]:
    values = result.spec.space.decode_values(x)
    return [
        f"{value:.{digit_count}g}" if isinstance(value, float) else str(value) for value in values
    ]


def _format_range(variable: Variable) -> str:
    if isinstance(variable, Choice):
        return ", ".join(variable.labels[:12]) + ", …" * (len(variable.labels) > 12)
    return f"{variable.low:g} to {variable.high:g}" + ", log scale" * variable.log
