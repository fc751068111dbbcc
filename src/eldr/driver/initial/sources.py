"""Present each kind of `initial` as a table whose columns have the problem's names."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from eldr.driver.initial.columns import ColumnMap, rename_headings
from eldr.driver.initial.containers import Columns, is_table, list_array_columns, list_table_columns
from eldr.driver.spec import Goal, ProblemSpec, create_constraint_names
from eldr.driver.storage import StoredSearch
from eldr.driver.storage.csv_format import find_header, read_journal
from eldr.driver.table_rows import list_free_names
from eldr.driver.trials import Trial
from eldr.driver.validation import MAX_BUDGET
from eldr.io.numbers import NumberFormat
from eldr.io.tables import (
    MAX_BYTES,
    MissingColumnError,
    Row,
    Table,
    format_missing_columns,
    normalize_name,
    parse_table,
)
from eldr.io.text import read_text

_OPTUNA_CONSTRAINTS = "system_attrs_constraints"
# Blank lines do not count against the limit on rows, but a journal has few.
_MAX_JOURNAL_LINES = 2 * MAX_BUDGET


class InitialTable(NamedTuple):
    table: Table
    spec: ProblemSpec
    """The problem, completed by a journal's constraints, equalities and outputs."""
    journal: StoredSearch | None = None
    may_have_summaries: bool = False


class _MemoryTable(Table):
    """A table of Python objects, whose numbers have decimal points."""

    location_format = "row {line} of {path}"

    def get_number_format(self, column: str) -> NumberFormat:
        return NumberFormat(".")


def load_file(path: Path, spec: ProblemSpec, columns: ColumnMap) -> InitialTable:
    """Read a journal, or any other table."""
    text = read_text(path, MAX_BYTES)
    if find_header(text, path):
        if text.count("\n") > _MAX_JOURNAL_LINES:
            raise ValueError(f"{path} has more rows than the limit of {MAX_BUDGET}")
        return _load_journal(path, spec, columns)
    rename = partial(rename_headings, spec=spec, columns=columns)
    required, optional = _list_names(spec, columns)
    table = parse_table(text, path, required, optional, rename, MAX_BUDGET)
    if _OPTUNA_CONSTRAINTS in table:  # written by pandas, so with decimal points
        cells = [(h, [row.get_cell(i) for row in table]) for i, h in enumerate(table.columns)]
        lines = [row.line for row in table]
        table = _create_table(path, cells, spec, columns, lines, Table.location_format)
    return InitialTable(table, spec, may_have_summaries=True)


def load_container(initial: Any, spec: ProblemSpec, columns: ColumnMap) -> InitialTable:
    """Read a DataFrame, records, or `(X, y[, constraints])`."""
    has_columns = is_table(initial)
    cells = (
        list_table_columns(initial) if has_columns else list_array_columns(initial, spec, columns)
    )
    table = _create_table(Path("initial"), cells, spec, columns)
    if not has_columns and len(initial) == 3 and is_table(initial[2]):
        spec = _adopt_constraint_names(spec, table, list_table_columns(initial[2]))
        table = _create_table(Path("initial"), cells, spec, columns)
    return InitialTable(table, spec, may_have_summaries=has_columns)


def _adopt_constraint_names(spec: ProblemSpec, table: Table, constraints: Columns) -> ProblemSpec:
    used = {table.columns[index] for index in table.used_indices}
    unused = tuple(heading for heading, _ in constraints if heading and heading not in used)
    if spec.constraints is None:
        return replace(spec, constraints=unused)
    if unused:
        raise ValueError(f"initial has the constraint {unused[0]!r}, which `constraints` lacks")
    return spec


def _list_names(spec: ProblemSpec, columns: ColumnMap) -> tuple[list[str], list[str]]:
    """Return the required and the optional columns."""
    mapped = [name for name, heading in columns.items() if heading]
    required = dict.fromkeys([*list_free_names(spec.space), "value"])
    required |= dict.fromkeys(n for n in mapped if n not in set(map(normalize_name, required)))
    return list(required), [*spec.space.names, *(spec.constraints or ()), *spec.outputs]


def _create_table(
    path: Path,
    cells: Columns,
    spec: ProblemSpec,
    columns: ColumnMap,
    lines: Sequence[int] | None = None,
    location_format: str = _MemoryTable.location_format,
) -> Table:
    cells = [part for column in cells for part in _expand_optuna_constraints(*column)]
    headings = [heading for heading, _ in cells]
    keys = rename_headings(list(map(normalize_name, headings)), spec, columns)
    required, optional = _list_names(spec, columns)
    table = _MemoryTable(path, headings, keys, [*required, *optional])
    if missing := [name for name in required if name not in table]:
        raise MissingColumnError(format_missing_columns(path, missing, headings))
    rows = list(zip(*(["" if c is None else str(c) for c in column] for _, column in cells)))  # noqa: B905
    numbered = zip(range(len(rows)) if lines is None else lines, rows, strict=True)
    table.rows = [Row(table, line, list(row)) for line, row in numbered]
    table.location_format = location_format
    return table


def _expand_optuna_constraints(heading: str, cells: list[Any]) -> Columns:
    """Optuna stores the results of a sampler's `constraints_func` as one tuple."""
    if normalize_name(heading) != _OPTUNA_CONSTRAINTS:
        return [(heading, cells)]
    rows = [str(cell).strip("()[] ").rstrip(",") for cell in cells]
    items = [[] if row in ("", "nan", "None") else row.split(",") for row in rows]
    names = create_constraint_names(max(map(len, items), default=0))
    return [
        (name, [_unwrap_scalar(row[index]) if index < len(row) else None for row in items])
        for index, name in enumerate(names)
    ]


def _unwrap_scalar(text: str) -> str:
    """Return the number in NumPy's `np.float64(0.5)`."""
    return text.rpartition("(")[2].strip(") ")


def _load_journal(path: Path, spec: ProblemSpec, columns: ColumnMap) -> InitialTable:
    stored = read_journal(path)
    old = stored.header.spec
    if old.goal is Goal.COMPARE:
        raise ValueError(
            f"{path} is the journal of a search by comparison: its `value` column holds ranks, "
            "which are not values of the objective. Pass its best point as x0 instead."
        )
    spec = _complete_spec(spec, old)
    names = old.constraints or ()
    if spec.constraints == create_constraint_names(len(names)) and not columns:
        names = spec.constraints  # unnamed constraints are identified by their order
    headings = [*old.space.names, "value", *names, *old.outputs]
    rows = [_list_journal_cells(trial, old) for trial in stored.rows]
    cells = [(heading, [row[i] for row in rows]) for i, heading in enumerate(headings)]
    numbers = [trial.evaluation or index for index, trial in enumerate(stored.rows, 1)]
    table = _create_table(path, cells, spec, columns, numbers, "{path}, evaluation {line}")
    return InitialTable(table, spec, stored)


def _list_journal_cells(trial: Trial, spec: ProblemSpec) -> list[Any]:
    outcome = trial.outcome
    constraints = outcome.constraints or [math.nan] * len(spec.constraints or ())
    outputs = [outcome.outputs.get(name, math.nan) for name in spec.outputs]
    return [*spec.space.decode_values(trial.x), outcome.value, *constraints, *outputs]


def _complete_spec(spec: ProblemSpec, old: ProblemSpec) -> ProblemSpec:
    taken = set(map(normalize_name, [*spec.space.names, *spec.outputs]))
    if spec.constraints is None and old.constraints is not None:
        constraints = tuple(name for name in old.constraints if normalize_name(name) not in taken)
        tolerances = {n: t for n, t in old.equality_tolerances.items() if n in constraints}
        spec = replace(spec, constraints=constraints, equality_tolerances=tolerances)
    taken |= set(map(normalize_name, spec.constraints or ()))
    kept_outputs = (name for name in old.outputs if normalize_name(name) not in taken)
    return replace(spec, outputs=(*kept_outputs, *spec.outputs))
