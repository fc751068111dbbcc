"""Read `outside_results`, CSV files of final values or of curves, and check them."""

import itertools
import math
import re
from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

from eldr import problems
from eldr.io.tables import Row, Table, normalize_name, read_table
from eldr.plugins import create_unknown_name_error
from eldr.study.analysis.optima import compute_run_optima
from eldr.study.analysis.trajectories import Trajectory
from eldr.study.config import Case, Study

REQUIRED_COLUMNS = ["algorithm", "problem", "dim", "run", "best"]
_EVALUATION_COLUMNS = ["evaluation", "evaluations"]
_OPTIONAL_COLUMNS = [*_EVALUATION_COLUMNS, "budget", "instance"]
_STATUS_COLUMNS = ["status", "state", "success", "feasible", "valid"]
_SUCCESS_VALUES = {
    *("ok", "complete", "completed", "finished", "done", "success", "successful"),
    *("feasible", "valid", "true", "yes", "1"),
}
# To ignore a column with such a name could change what `best` means.
_SIGNIFICANT_COLUMN = re.compile(
    r"feasib|violat|constrain|fail|maximi|^(sense|direction|goal|cv|n?fes?|nfev|(n|num)?_?f?evals?)$"
)
_STATISTIC_NAMES = {
    *("total", "totals", "grand_total", "sum", "count", "mean", "average", "avg", "median"),
    *("min", "minimum", "max", "maximum", "best", "worst", "std", "stdev", "sd"),
}
_MAX_LISTED_ERRORS = 5
_OPTIMUM_TOLERANCE = 1e-8


class _Observation(NamedTuple):
    value: float
    row: Row


type _Run = dict[int, _Observation]
"""By evaluation number."""


@dataclass
class ExternalResults:
    """The runs that the study uses. A file of final values gives trajectories of one point."""

    labels: list[str] = field(default_factory=list)
    labels_with_curves: list[str] = field(default_factory=list)
    trajectories: dict[tuple[str, Case], list[Trajectory]] = field(default_factory=dict)
    unused_run_count: int = 0
    """Runs on other cases, and runs beyond the study's `runs`."""
    unused_columns: list[str] = field(default_factory=list)


def _parse_integer(row: Row, column: str, minimum: int) -> int:
    text = row.get_text(column)
    number = float(text) if text.isdecimal() else row.get_number(column)  # fast path for curves
    if not (number.is_integer() and number >= minimum):
        raise ValueError(
            f"{row.location}: {column} must be an integer of at least {minimum}, not {text!r}"
        )
    return int(number)


def _parse_name(row: Row, column: str) -> str:
    if not (name := " ".join(row.get_text(column).split())):
        raise ValueError(f"{row.location}: the {column} is blank")
    return name


def _is_statistic_name(text: str) -> bool:
    return normalize_name(text).rstrip(":.") in _STATISTIC_NAMES


def _list_unused_columns(table: Table) -> list[str]:
    """Return the names of the columns that are not read. Raise if one could matter."""
    used = {*REQUIRED_COLUMNS, *_OPTIONAL_COLUMNS, *_STATUS_COLUMNS}
    unused = [name for name in table.columns if name and normalize_name(name) not in used]
    for name in unused:
        if _SIGNIFICANT_COLUMN.search(normalize_name(name)):
            raise ValueError(
                f"{table.path}: the column {name!r} may change what best means, and cannot be "
                f"interpreted. Delete it, or rename it to one of: "
                f"{', '.join([*_OPTIONAL_COLUMNS, *_STATUS_COLUMNS])}"
            )
    # A first column without a name is the row index that pandas and R write.
    for index in (index for index, name in enumerate(table.columns) if index and not name):
        for row in table:
            if "".join(row.cells[index : index + 1]).strip():
                raise ValueError(f"{row.location}: column {index + 1} has a value but no name")
    if all(column in table for column in _EVALUATION_COLUMNS):
        raise ValueError(f"{table.path} has the columns 'evaluation' and 'evaluations'; keep one")
    return unused


def _validate_status(row: Row, value: float) -> None:
    for column in _STATUS_COLUMNS:
        if column in row.table and row.get_text(column).casefold() not in _SUCCESS_VALUES:
            raise ValueError(
                f"{row.location}: {column} is {row.get_text(column)!r}, but best is {value!r}. "
                "Only feasible points of completed runs count; write inf for an infeasible one"
            )


class _RunCollector:
    """Groups the rows of the files by algorithm, case and run number."""

    def __init__(self, study: Study) -> None:
        self.cases = {(case.problem.casefold(), case.dim): case for case in study.cases}
        self.problem_names = dict.fromkeys([*(name for name, _ in self.cases), *problems.names()])
        self.first_rows: dict[str, Row] = {}
        self.runs: dict[tuple[str, Case], dict[int, _Run]] = defaultdict(dict)
        self.other_case_runs: set[tuple[str, str, int, int]] = set()
        self.unused_columns: list[str] = []
        self._labels: dict[str, str] = {}

    def add_table(self, table: Table) -> None:
        self.unused_columns += _list_unused_columns(table)
        evaluation_column = next((name for name in _EVALUATION_COLUMNS if name in table), None)
        rows = [row for row in table if not self._is_summary_row(row)]
        if not rows:
            raise ValueError(f"{table.path} has no rows of runs under its header")
        for row in rows:
            self._add_row(row, evaluation_column)

    def _is_summary_row(self, row: Row) -> bool:
        """Return whether the row names a statistic, such as "Mean", and identifies no run."""
        algorithm, problem, dim, run = map(row.get_text, ("algorithm", "problem", "dim", "run"))
        if problem.casefold() not in self.problem_names or not (dim + run).isdecimal() or not run:
            return any(map(_is_statistic_name, (algorithm, problem, dim, run)))
        if _is_statistic_name(algorithm):
            raise ValueError(
                f"{row.location}: {algorithm!r} may be an algorithm or a statistic of other rows; "
                "rename it or delete the row"
            )
        return False

    def _add_row(self, row: Row, evaluation_column: str | None) -> None:
        name, problem = _parse_name(row, "algorithm"), _parse_name(row, "problem")
        label = self._labels.setdefault(name.casefold(), name)
        self.first_rows.setdefault(label, row)
        if problem.casefold() not in self.problem_names:
            error = create_unknown_name_error("problem", problem, list(self.problem_names))
            raise ValueError(f"{row.location}: {error}")
        dim, number = _parse_integer(row, "dim", 1), _parse_integer(row, "run", 0)
        if (case := self.cases.get((problem.casefold(), dim))) is None:
            self.other_case_runs.add((label, problem.casefold(), dim, number))
            return
        if "budget" in row.table and (budget := _parse_integer(row, "budget", 1)) != case.budget:
            raise ValueError(
                f"{row.location}: budget is {budget}, but the study's budget for {case} is "
                f"{case.budget}"
            )
        evaluation = _parse_integer(row, evaluation_column, 1) if evaluation_column else case.budget
        run = self.runs[label, case].setdefault(number, {})
        if evaluation in run:
            hint = "" if evaluation_column else "; a file of curves needs a column 'evaluation'"
            raise ValueError(
                f"{row.location} repeats the algorithm, case and run of "
                f"{run[evaluation].row.location}{hint}"
            )
        run[evaluation] = _Observation(row.get_number("best"), row)


def _select_runs(label: str, case: Case, runs: dict[int, _Run], run_count: int) -> list[_Run]:
    """Return the lowest-numbered runs, which are paired with the study's runs in order."""
    numbers = sorted(runs)[:run_count]
    if len(numbers) < run_count:
        raise ValueError(f"{label!r} has {len(runs)} runs on {case}, but the study has {run_count}")
    missing = next((a + 1 for a, b in itertools.pairwise(numbers) if b != a + 1), None)
    if missing is not None and len(runs) > run_count:
        raise ValueError(
            f"{label!r} has no run {missing} on {case}; add it, or keep only the "
            f"{run_count} runs to use"
        )
    for number, run in runs.items():
        if max(run) != case.budget:
            raise ValueError(
                f"run {number} of {label!r} on {case} ends after {max(run)} "
                f"evaluations, but the study's budget there is {case.budget}"
            )
    return [runs[number] for number in numbers]


def _is_below_optimum(value: float, optimum: float) -> bool:
    """Return whether `value` is lower than rounding it to its last digit can explain."""
    if not value < optimum - _OPTIMUM_TOLERANCE * max(1, abs(optimum)):
        return False
    return value + 0.5 * 10.0 ** int(Decimal(repr(value)).as_tuple().exponent) < optimum


def _validate_run(run: _Run, optimum: float, instance: int, is_constrained: bool) -> None:
    for value, row in run.values():
        if not (math.isfinite(value) or (is_constrained and value == math.inf)):
            expected = "a finite number" + ", or inf for an infeasible point" * is_constrained
            raise ValueError(
                f"{row.location}: best must be {expected}, not {row.get_text('best')!r}"
            )
        if value < math.inf:
            _validate_status(row, value)
        if _is_below_optimum(value, optimum):
            raise ValueError(
                f"{row.location}: best is {value!r}, below the problem's optimal value "
                f"{optimum:.10g}; it must be the raw value of the same function, at a feasible "
                "point and without noise"
            )
        if "instance" in row.table and _parse_integer(row, "instance", 0) != instance:
            raise ValueError(
                f"{row.location}: instance is {row.get_text('instance')}, but the study's "
                f"corresponding run uses instance {instance}"
            )


def _select_label_runs(
    label: str, study: Study, collector: _RunCollector
) -> dict[Case, list[_Run]]:
    if label.casefold() in (entry.label.casefold() for entry in study.algorithms):
        raise ValueError(f"{label!r} is also an algorithm of this study; rename one of them")
    missing = [str(case) for case in study.cases if (label, case) not in collector.runs]
    if missing:
        omitted_count = len(missing) - _MAX_LISTED_ERRORS
        more = f" and {omitted_count} more cases" if omitted_count > 0 else ""
        listed = ", ".join(missing[:_MAX_LISTED_ERRORS])
        raise ValueError(f"{label!r} has no results for {listed}{more}")
    selected = {
        c: _select_runs(label, c, collector.runs[label, c], study.runs) for c in study.cases
    }
    is_curve = {len(run) > 1: c for c, runs in selected.items() for run in runs if c.budget > 1}
    if len(is_curve) > 1:
        raise ValueError(
            f"{label!r} has a curve on {is_curve[True]}, but a run with only a final "
            f"value on {is_curve[False]}; give curves for all runs or for none"
        )
    return selected


def _select_all_runs(study: Study, collector: _RunCollector) -> dict[str, dict[Case, list[_Run]]]:
    """Report every label's error, since one mistyped label leaves two labels incomplete."""
    selected, errors = {}, []
    for label, first_row in collector.first_rows.items():
        try:
            selected[label] = _select_label_runs(label, study, collector)
        except ValueError as error:
            errors.append(f"{error} (its first row: {first_row.location})")
    if errors:
        raise ValueError("\n".join(errors[:_MAX_LISTED_ERRORS]))
    return selected


def _create_trajectory(run: _Run) -> Trajectory:
    evaluations = sorted(run)
    return Trajectory.from_values(evaluations, [run[number].value for number in evaluations])


def _read_files(study: Study) -> ExternalResults:
    collector = _RunCollector(study)
    for path in study.outside_results:
        collector.add_table(read_table(path, REQUIRED_COLUMNS, _OPTIONAL_COLUMNS))
    selected = _select_all_runs(study, collector)
    results = ExternalResults(list(selected), unused_run_count=len(collector.other_case_runs))
    results.unused_columns = list(dict.fromkeys(collector.unused_columns))
    for case in study.cases:
        optima = compute_run_optima(study, case).tolist()
        is_constrained = case.create_problem().constraint_count > 0
        for label, runs in selected.items():
            for number, run in enumerate(runs[case], 1):
                _validate_run(run, optima[number - 1], case.get_instance(number), is_constrained)
            results.trajectories[label, case] = list(map(_create_trajectory, runs[case]))
            results.unused_run_count += len(collector.runs[label, case]) - study.runs
    results.labels_with_curves = [
        label for label in selected if any(len(runs[0]) > 1 for runs in selected[label].values())
    ]
    return results


def read_external_results(study: Study) -> ExternalResults:
    """Read the files in `study.outside_results`.

    Raises
    ------
    ValueError
        If a file is unreadable or does not match the study. The message names the line or case.
    """
    try:
        return _read_files(study) if study.outside_results else ExternalResults()
    except (ValueError, OSError) as error:
        raise ValueError(f"outside_results: {error}") from None
