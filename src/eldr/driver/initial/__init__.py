"""Old results as a warm start. Every row that is not used as it stands is accounted for."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from eldr.driver.initial.columns import ColumnMap, validate_column_map
from eldr.driver.initial.consistency import match_constraints, validate_unused_columns
from eldr.driver.initial.sources import InitialTable, load_container, load_file
from eldr.driver.initial.statuses import RowStatus, Status, StatusReader, parse_status
from eldr.driver.reports import Report, Source
from eldr.driver.spec import ProblemSpec
from eldr.driver.table_rows import find_summaries, read_point
from eldr.driver.trials import Outcome, create_failure, create_outcome
from eldr.io.numbers import AmbiguousNumberError, is_numeric_text, starts_with_number
from eldr.io.tables import MissingColumnError, Row
from eldr.numerics.arrays import Array
from eldr.space.variables import Choice

_IGNORE_STATUS = "ignore the column by mapping status to None (none) in initial_columns"


class InitialData(NamedTuple):
    source: Source
    spec: ProblemSpec
    """The problem, with the constraints, equalities and outputs that only the data names."""
    reports: list[Report]
    notices: list[str]


class _SkippedRowError(Exception):
    """A row is not an evaluation of this problem."""


def read_initial(initial: Any, spec: ProblemSpec, columns: ColumnMap | None) -> InitialData:
    """Read the evaluations in a file, a DataFrame, a list of dicts or `(X, y[, constraints])`.

    Parameters
    ----------
    columns
        The `initial_columns` of `eldr.minimize`.

    Raises
    ------
    ValueError
        If a column is missing, a row has two readings, or no row is usable.
    """
    columns = validate_column_map(columns or {}, spec)
    try:
        if isinstance(initial, str | os.PathLike):
            path = Path(initial).expanduser()
            source, loaded = Source(path.name, is_complete=True), load_file(path, spec, columns)
        else:
            source, loaded = Source("initial"), load_container(initial, spec, columns)
        spec, constraint_columns = match_constraints(loaded)
    except MissingColumnError as error:
        mapping = ", ".join(f"{name} to {heading!r}" for name, heading in columns.items())
        advice = f"initial_columns maps {mapping}" if columns else "map names in initial_columns"
        raise MissingColumnError(f"{error}; {advice}") from None
    reader = _RowReader(loaded._replace(spec=spec), constraint_columns, columns)
    reports, notices = reader.read_reports()
    if notices and not any(r.outcome.constraints or not r.outcome.failed for r in reports):
        raise ValueError(f"initial holds no usable result. {notices[0]}")
    return InitialData(source, spec, reports, [*_list_journal_notices(loaded), *notices])


def _list_journal_notices(initial: InitialTable) -> list[str]:
    notices, stored, path = [], initial.journal, initial.table.path
    if stored and stored.truncated_line:
        notices.append(f"the truncated last line of {path} was skipped: {stored.truncated_line!r}")
    if stored and stored.header.spec.goal is not initial.spec.goal:
        notices.append(
            f"{path} has the goal {stored.header.spec.goal}, and this search "
            f"{initial.spec.goal}; its values are used with their own sign"
        )
    return notices


class _RowReader:
    def __init__(
        self, initial: InitialTable, constraint_columns: Sequence[str], columns: ColumnMap
    ) -> None:
        self._initial, self._spec, self._table = initial, initial.spec, initial.table
        self._constraint_columns = constraint_columns
        self._statuses = StatusReader(self._table, _IGNORE_STATUS)
        rows = initial.journal.rows if initial.journal else []
        self._journal_rows = dict(zip(self._table, rows, strict=bool(rows)))
        self._ignores_status = columns.get("status", "") is None
        variables = zip(self._spec.space.names, self._spec.space.variables, strict=True)
        self._numeric_names = [
            name
            for name, variable in variables
            if name in self._table and not isinstance(variable, Choice)
        ]

    def read_reports(self) -> tuple[list[Report], list[str]]:
        """Return the evaluations, and a notice for each row that is skipped or a failure."""
        reports, notices, successes, summaries = [], [], [], set()
        if self._initial.may_have_summaries:
            summaries = find_summaries(self._table, self._spec.space, self._constraint_columns)
        for row in self._table:
            try:
                x = self._read_point(row)
                if row in summaries:
                    raise _SkippedRowError("it is a summary of other rows")
                reports.append(report := self._read_report(row, x))
            except _SkippedRowError as error:
                notices.append(f"{row.location} was skipped: {error}")
                continue
            if report.outcome.failed:
                message = report.outcome.message
                notices.append(f"{row.location} counts as a failed evaluation: {message}")
            else:
                successes.append(row)
        validate_unused_columns(self._initial, successes)
        return reports, notices

    def _read_report(self, row: Row, x: Array) -> Report:
        status, reason = self._read_status(row)
        if status is Status.UNFINISHED:
            raise _SkippedRowError(reason)
        outcome = self._read_outcome(row)
        if outcome.failed and parse_status(text := row.get_text("value")) is Status.UNFINISHED:
            raise _SkippedRowError(f"value is {text!r}")
        if status is Status.FAILED:
            # The constraints beside a value that does not hold do not hold either.
            constraints = outcome.constraints if outcome.failed else ()
            outcome = replace(create_failure(reason), constraints=constraints)
        elif status is Status.INFEASIBLE and not outcome.failed and self._is_feasible(x, outcome):
            if outcome.constraints or self._initial.journal:
                raise ValueError(
                    f"{row.location}: {reason}, but the row satisfies this problem's constraints. "
                    f"Declare the constraint that it violates, or {_IGNORE_STATUS}."
                )
            outcome = create_failure(f"{reason}, and the problem declares no constraint")
        if (trial := self._journal_rows.get(row)) and trial.outcome.failed and outcome.failed:
            outcome = replace(outcome, message=trial.outcome.message, failure=trial.outcome.failure)
        return Report(x, outcome, None, row.location)

    def _read_status(self, row: Row) -> RowStatus:
        trial = self._journal_rows.get(row)
        if trial and trial.known_violation and not self._ignores_status:
            return RowStatus(Status.INFEASIBLE, "it violates that search's known_constraints")
        return self._statuses.read_status(row)

    def _is_feasible(self, x: Array, outcome: Outcome) -> bool:
        known = self._spec.known_constraints
        return not (
            self._spec.compute_violation(outcome.constraints) or (known and known.measure(x))
        )

    def _read_point(self, row: Row) -> Array:
        try:
            x = read_point(row, self._spec.space)
        except AmbiguousNumberError:
            raise
        except ValueError as error:
            if starts_with_number(row.get_text("value")):
                for name in self._numeric_names:
                    _refuse_annotated_number(row, name)
            raise _SkippedRowError(str(error).removeprefix(f"{row.location}, ")) from None
        if error_message := self._spec.space.find_validation_error(x):
            raise _SkippedRowError(error_message)
        return x

    def _read_outcome(self, row: Row) -> Outcome:
        """A blank or text in place of the value or a constraint makes the row a failure."""
        columns = ("value", *self._constraint_columns)
        value, *constraints = numbers = [_read_result(row, column) for column in columns]
        outputs = {n: _read_result(row, n) for n in self._spec.outputs if n in self._table}
        outcome = create_outcome(value, constraints, outputs)
        for column, number in zip(columns, numbers, strict=True):
            if math.isnan(number) and (text := row.get_text(column)).lower() != "nan":
                failure = create_failure(f"{column} is {repr(text) if text else 'blank'}")
                return replace(failure, constraints=outcome.constraints, outputs=outputs)
        return outcome


def _read_result(row: Row, column: str) -> float:
    """Return NaN for a blank or for words."""
    try:
        return row.get_number(column)
    except AmbiguousNumberError:
        raise
    except ValueError:
        _refuse_annotated_number(row, column)
        return math.nan


def _refuse_annotated_number(row: Row, column: str) -> None:
    """A measurement such as 3 kg, 45% or <0.1 is neither a failure nor a known number."""
    text = row.get_text(column)
    if starts_with_number(text) and not is_numeric_text(text):
        heading = row.table.columns[row.table.index(column)]
        raise ValueError(
            f"{row.location} holds no usable result: {heading} is {text!r}. Write the number "
            "alone, without a unit, a percent sign or a comment, or delete the row."
        )
