"""The worksheet that `eldr ask` prints, and that `eldr tell` reads back."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
lazy import difflib

from eldr.driver.initial.statuses import Status, StatusReader, parse_status
from eldr.driver.reports import Report
from eldr.driver.spec import ProblemSpec
from eldr.driver.table_rows import find_summaries, format_point, list_free_names, read_point
from eldr.driver.trials import Outcome, Trial, TrialState, create_failure, create_outcome
from eldr.driver.validation import MAX_BUDGET
from eldr.io.numbers import is_blank_text, is_numeric_text, parse_localized_number
from eldr.io.tables import MAX_BYTES, Row, format_csv, normalize_name, parse_table
from eldr.io.text import read_text
from eldr.numerics.arrays import Array


def list_result_names(spec: ProblemSpec) -> list[str]:
    """Return the names of the results that every successful evaluation has."""
    return ["value", *(spec.constraints or ())]


def format_worksheet(trials: Sequence[Trial], spec: ProblemSpec) -> str:
    """Return the CSV text of `trials`, with blank cells for their results."""
    results = [*list_result_names(spec), *spec.outputs]
    rows = (
        [trial.id, *format_point(trial.x, spec.space), *[""] * len(results)] for trial in trials
    )
    return format_csv([["id", *spec.space.names, *results], *rows])


def parse_id(text: str) -> int:
    number = parse_localized_number(text) if is_numeric_text(text) else math.nan
    if not (number.is_integer() and number > 0):
        raise ValueError(f"no point has the id {text!r}; eldr ask --pending lists them")
    return int(number)


class WorksheetReader:
    """Reads the results in a worksheet. `notices` accounts for each row and column left out."""

    def __init__(self, path: Path, spec: ProblemSpec, trials: Mapping[int, Trial]) -> None:
        self._spec, self._trials, self._results = spec, trials, list_result_names(spec)
        self._free_names = list_free_names(spec.space)
        optional = ["id", *spec.space.names, *spec.outputs]
        text = read_text(path, MAX_BYTES)
        self._table = parse_table(text, path, self._results, optional, max_rows=MAX_BUDGET)
        self._statuses = StatusReader(self._table, "rename the column")
        self.notices: list[str] = []
        self._check_unused_columns([name for name in optional if name not in self._table])

    def read_reports(self) -> list[Report]:
        """Return a report for each row with a result. Raises ValueError for an invalid row."""
        summaries = find_summaries(self._table, self._spec.space, self._results[1:])
        reports = []
        for row in self._table:
            if row in summaries:
                self.notices.append(f"{row.location} was skipped: it is a summary of other rows")
            elif report := self._read_report(row):
                reports.append(report)
        return reports

    def _check_unused_columns(self, missing_names: list[str]) -> None:
        """A mistyped heading would record the results at the points that were asked for."""
        table, unused = self._table, []
        missing = {normalize_name(name): name for name in missing_names}
        missing_free = [name for name in self._free_names if name not in table]
        for index, key in enumerate(table.keys):
            cells = [cell for row in table if (cell := row.get_cell(index))]
            if index in table.used_indices | self._statuses.indices or not cells:
                continue
            heading = repr(table.columns[index]) if key else f"{index + 1} (no heading)"
            similar = difflib.get_close_matches(key.partition("_(")[0], missing, cutoff=0.75)
            candidates = [missing[name] for name in similar]
            if key and not candidates and self._may_hold_variable(cells, missing_free):
                candidates = missing_free
            if candidates:
                raise ValueError(
                    f"{table.path} has the unknown column {heading} and lacks "
                    f"{', '.join(map(repr, candidates))}. Correct the heading or, if it is another "
                    "quantity, add the missing column."
                )
            unused.append(heading)
        if unused:
            self.notices.append(f"{table.path}: not recorded: column {', '.join(unused)}")

    def _may_hold_variable(self, cells: list[str], names: list[str]) -> bool:
        variables = dict(zip(self._spec.space.names, self._spec.space.variables, strict=True))
        labels = {label for name in names for label in getattr(variables[name], "labels", ())}
        return bool(names) and any(is_numeric_text(cell) or cell in labels for cell in cells)

    def _read_report(self, row: Row) -> Report | None:
        status, reason = self._statuses.read_status(row)
        text = row.get_text("value")
        text_status = None if is_numeric_text(text) else parse_status(text)
        if text_status in (Status.FAILED, Status.UNFINISHED) and status is not Status.UNFINISHED:
            status, reason = text_status, text
        if status is Status.UNFINISHED or not (text or status is Status.FAILED):
            self._skip_row(row, status, reason)
            return None
        if (
            not any(is_numeric_text(cell.strip()) for cell in row.cells)
            and status is not Status.FAILED
            and not self._has_point(row)
        ):
            self.notices.append(f"{row.location} was skipped: it holds no number")
            return None
        trial_id, x = self._identify_trial(row)
        if status is Status.FAILED:
            return Report(x, self._read_failure(row, reason), trial_id, row.location)
        outcome = self._read_outcome(row)
        is_feasible = not (outcome.failed or self._spec.compute_violation(outcome.constraints))
        if status is Status.INFEASIBLE and is_feasible:
            raise ValueError(
                f"{row.location}: {reason}, but no constraint's value is violated. Correct the "
                "numbers or the status; failed excludes the row."
            )
        return Report(x, outcome, trial_id, row.location)

    def _skip_row(self, row: Row, status: Status, reason: str) -> None:
        id_text = self._get_text(row, "id")
        trial = self._trials.get(int(id_text)) if id_text.isdecimal() else None
        if status is Status.UNFINISHED:
            if (
                trial
                and trial.state is TrialState.FINISHED
                and is_numeric_text(row.get_text("value"))
            ):
                raise ValueError(
                    f"{row.location}: {reason}, but point {trial.id} is recorded as evaluation "
                    f"{trial.evaluation}. Write ok or failed, or delete that row of the journal."
                )
        elif filled := [n for n in (*self._results, *self._spec.outputs) if self._get_text(row, n)]:
            reason = f"it has {filled[0]} but no value; write the value, or failed"
        elif reason or not trial:
            reason = "it has no value"
        if reason:
            self.notices.append(f"{row.location} was not recorded: {reason}")

    def _get_text(self, row: Row, column: str) -> str:
        return row.get_text(column) if column in self._table else ""

    def _has_point(self, row: Row) -> bool:
        try:
            return not self._spec.space.find_validation_error(read_point(row, self._spec.space))
        except ValueError:
            return False

    def _identify_trial(self, row: Row) -> tuple[int | None, Array | None]:
        """Where a row has the variables, they are what was really tried."""
        space, id_text = self._spec.space, self._get_text(row, "id")
        try:
            trial_id = None if is_blank_text(id_text) else parse_id(id_text)
        except ValueError as error:
            raise ValueError(f"{row.location}: {error}") from None
        given = [name for name in self._free_names if self._get_text(row, name)]
        if given != self._free_names and (given or not trial_id):
            names = ", ".join(self._free_names)
            raise ValueError(f"{row.location} needs an id alone, or all of {names}")
        x = read_point(row, space)
        if not given:
            x[space.free] = space.low[space.free]  # leaves the fixed variables to be checked
        if error_message := space.find_validation_error(x):
            raise ValueError(f"{row.location}: {error_message}")
        return trial_id, x if given else None

    def _read_failure(self, row: Row, reason: str) -> Outcome:
        """Keep the constraints of a failure that has them all and has no value."""
        names = self._results[1:]
        is_numeric = [is_numeric_text(row.get_text(name)) for name in self._results]
        has_constraints = all(is_numeric[1:]) and not is_numeric[0]
        constraints = tuple(map(row.get_number, names)) if has_constraints else ()
        outputs = [n for n in self._spec.outputs if is_numeric_text(self._get_text(row, n))]
        numbers = {name: row.get_number(name) for name in outputs}
        return replace(create_failure(reason), constraints=constraints, outputs=numbers)

    def _read_outcome(self, row: Row) -> Outcome:
        if row.get_text("value").lower() == "nan":
            return self._read_failure(row, "nan")
        value, *constraints = numbers = list(map(row.get_number, self._results))
        for name, number in zip(self._results, numbers, strict=True):
            if math.isnan(number):
                raise ValueError(
                    f"{row.location} lacks a number for {name}; for a failed experiment, write "
                    "failed as its value"
                )
        outputs = {n: row.get_number(n) for n in self._spec.outputs if self._get_text(row, n)}
        return create_outcome(value, constraints, outputs)
