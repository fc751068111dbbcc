"""The journal's CSV format: one row for each evaluation, with numbers that read back exactly."""

import functools
import math
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np

from eldr.driver.spec import ProblemSpec
from eldr.driver.storage import StoredSearch
from eldr.driver.storage.header import MARK, Header, find_difference, parse_signature
from eldr.driver.table_rows import format_point, read_point
from eldr.driver.trials import (
    NOT_FINITE,
    FailureKind,
    Origin,
    Outcome,
    Trial,
    TrialState,
    create_outcome,
)
from eldr.io.tables import Row, Table, escape_cell, format_csv, parse_table
from eldr.io.text import decode_text
from eldr.numerics.arrays import Array
from eldr.space import Space

_SIGNATURE = re.compile(rf"origin {MARK}=[-\w .:/=%~+]*", re.IGNORECASE)
# Replaces the signature, which may be megabytes long, before the rows are parsed.
_ORIGIN_COLUMN = f"{MARK} origin"
_COMPLETE_ENDING = re.compile(rf'(?i)[,;\t|]"?({"|".join(Origin)})[",;\t|]*$')
_BLANK_SECONDS = re.compile(r"(?i),(ok|infeasible|failed),,")
_STATUSES = ("ok", "infeasible", "failed")


def format_row(trial: Trial, spec: ProblemSpec) -> str:
    """Return the line of a finished trial."""
    outcome = trial.outcome
    constraints = outcome.constraints or [""] * len(spec.constraints or ())
    outputs = [outcome.outputs.get(name, math.nan) for name in spec.outputs]
    results = [outcome.value, *constraints, *("" if math.isnan(v) else v for v in outputs)]
    seconds = "" if math.isnan(outcome.seconds) else f"{outcome.seconds:.4g}"
    texts = [
        trial.status,
        seconds,
        outcome.message and escape_cell(outcome.message),
        _escape_note(trial.note),
    ]
    space = spec.space
    point = format_point(trial.x, space) if space.has_choices else space.decode_values(trial.x)
    return format_csv([[trial.evaluation, *point, *results, *texts, trial.origin]])


def find_header(text: str, path: Path) -> Header | None:
    """Return the header of a journal's text, or None if the text is not a journal."""
    if not (signature := _SIGNATURE.search(text)):
        return None
    try:
        return parse_signature(signature[0])
    except (KeyError, IndexError, ValueError) as error:
        raise ValueError(f"cannot read the header of the journal {path}: {error}") from None


def read_journal(path: Path, expected: ProblemSpec | None = None) -> StoredSearch:
    """Read a journal's rows, also after a spreadsheet has sorted or re-saved them.

    Raises
    ------
    ValueError
        If the file is not a journal, has an invalid row, or belongs to another problem than
        `expected`.
    """
    text = decode_text(path.read_bytes(), path, is_complete=False)
    if (header := find_header(text, path)) is None:
        raise ValueError(
            f"{path} is not a journal in UTF-8, and was not modified. To learn from a table of "
            "old results, pass it as `initial` and choose a new file for the journal."
        )
    if expected is not None:
        _check_problem(path, header.spec, expected)
        header = replace(header, spec=replace(header.spec, space=expected.space))
    text = _SIGNATURE.sub(_ORIGIN_COLUMN, text)
    complete_lines, _, last_line = text.rpartition("\n")
    is_truncated = _is_truncated(last_line)
    columns = [*header.columns[:-1], _ORIGIN_COLUMN]
    table = parse_table(complete_lines if is_truncated else text, path, columns)
    points = _read_points(table, header.spec.space)
    rows = [_parse_row(row, x, header) for row, x in zip(table, points, strict=True)]
    if header.spec.constraints is None and not all(row.outcome.failed for row in rows):
        header = replace(header, spec=replace(header.spec, constraints=()))
    if expected is not None:
        _check_problem(path, header.spec, expected)
    return StoredSearch(header, rows, truncated_line=last_line.strip() * is_truncated)


def _check_problem(path: Path, stored: ProblemSpec, expected: ProblemSpec) -> None:
    if difference := find_difference(stored, expected):
        raise ValueError(
            f"the journal {path} belongs to another problem and was not modified: {difference}. "
            "Choose a new file; if the old results still hold, pass this one as `initial`."
        )


def _is_truncated(last_line: str) -> bool:
    """Return whether a line without a newline can be the start of a row that we were writing."""
    if "\0" in last_line:
        return True
    is_complete = _COMPLETE_ENDING.search(last_line) or _BLANK_SECONDS.search(last_line)
    return bool(re.match(r"\d+(,|$)", last_line)) and not is_complete


def _read_points(table: Table, space: Space) -> Iterable[Array | None]:
    """Return all points at once if they are plain numbers, and otherwise Nones."""
    if table.separator == "," and not space.has_choices:
        indices = list(map(table.index, space.names))
        with suppress(ValueError, IndexError):
            return np.array([[float(row.cells[i]) for i in indices] for row in table])
    return [None] * len(table.rows)


def _parse_row(row: Row, x: Array | None, header: Header) -> Trial:
    space, number = header.spec.space, row.get_text("evaluation")
    if number and not number.isdecimal():
        if not (any(map(str.isdigit, number)) and row.get_number("evaluation").is_integer()):
            raise ValueError(
                f"{row.location}: evaluation is {number!r}, so the row may be a summary or an "
                "evaluation. Delete the row, or leave its number blank."
            )
        number = str(int(row.get_number("evaluation")))
    if x is None or space.find_validation_error(x):
        x = read_point(row, space)
        if error_message := space.find_validation_error(x):
            raise ValueError(f"{row.location}: {error_message}. Correct or delete that row.")
    outcome, origin = _parse_outcome(row, header.spec), row.get_text(_ORIGIN_COLUMN).lower()
    trial = Trial(
        0,
        x,
        TrialState.FINISHED,
        unquote(row.get_text("note")),
        Origin(origin) if origin in Origin else Origin.TOLD,
        outcome,
        max(int(number or 0), 0),
        violation=header.spec.compute_violation(outcome.constraints),
    )
    return _apply_status(trial, row, header)


def _parse_outcome(row: Row, spec: ProblemSpec) -> Outcome:
    value, message = row.get_number("value"), row.get_text("message")
    constraints = [row.get_number(name) for name in spec.constraints or ()]
    outputs = {name: row.get_number(name) for name in spec.outputs}
    outcome = create_outcome(value, constraints, outputs)
    if outcome.failed and math.isfinite(value) and row.get_text("status").lower() != "failed":
        raise ValueError(
            f"{row.location} has a value but lacks a constraint's. Fill it in, or set the status "
            "to failed."
        )
    kind = FailureKind.NOT_FINITE if message.startswith(NOT_FINITE) else FailureKind.CRASH
    seconds = row.get_number("seconds")
    return replace(
        outcome, message=message, seconds=seconds, failure=kind if outcome.failed else None
    )


def _apply_status(trial: Trial, row: Row, header: Header) -> Trial:
    """Honour an edited `status`, and refuse one that may be left over from before an edit."""
    status, outcome = row.get_text("status").lower(), trial.outcome
    if status and status not in _STATUSES:
        raise ValueError(f"{row.location}: status is {status!r}; use {', '.join(_STATUSES)}")
    if outcome.failed or status in ("", "ok", trial.status):
        return trial
    if status == "infeasible" and header.has_known_constraints:
        return replace(trial, known_violation=math.inf)
    if status == "failed" and outcome.message.startswith(NOT_FINITE):
        return replace(trial, outcome=replace(outcome, message=""))  # the value was filled in
    if status == "failed" and re.fullmatch(r"(in \S.*/\d+)?", outcome.message):
        # We write a reason for every failure, so this row succeeded and its status was edited.
        message = f"marked as failed; the value was {outcome.value}"
        failure = replace(outcome, value=math.nan, message=message, failure=FailureKind.CRASH)
        return replace(trial, outcome=failure)
    raise ValueError(
        f"{row.location}: the status is {status}, but the numbers say {trial.status}. If the "
        f"numbers are right, set the status to {trial.status}; otherwise set the value to nan."
    )


@functools.lru_cache(maxsize=64)
def _escape_note(note: str) -> str:
    """Encode `note` reversibly as one line, with no formula and no space at either end."""
    escaped = quote(note, safe=" =+@:/()[]")
    return re.sub(r"^[-=+@ ]| $", lambda match: f"%{ord(match[0]):02X}", escaped)
