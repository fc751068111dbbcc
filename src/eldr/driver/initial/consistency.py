"""Refuse old results that would mean something else in the new problem."""

from collections.abc import Sequence
from dataclasses import replace

from eldr.driver.initial.columns import (
    OPTUNA_PARAMETER,
    list_inequality_columns,
    list_possible_constraints,
)
from eldr.driver.initial.sources import InitialTable
from eldr.driver.spec import ProblemSpec, create_constraint_names
from eldr.io.numbers import is_blank_text, is_numeric_text
from eldr.io.tables import MissingColumnError, Row, Table, format_missing_columns, normalize_name

_DECLARE = "List it in `constraints` or, if it is no constraint of this problem, in `outputs`."


def match_constraints(initial: InitialTable) -> tuple[ProblemSpec, list[str]]:
    """Return the problem with its constraints named, and the column of each.

    Raises
    ------
    ValueError
        If a constraint of the problem has no column.
    """
    table, spec = initial.table, initial.spec
    declared = spec.constraints
    if declared is not None and all(name in table for name in declared):
        return spec, list(declared)
    found = list_inequality_columns(table)
    names = create_constraint_names(len(found))
    if declared is None:
        _validate_history_columns(table)
        spec = replace(spec, constraints=names or None)
    elif declared != names:
        missing = [name for name in declared if name not in table]
        raise MissingColumnError(format_missing_columns(table.path, missing, table.columns))
    table.used_indices.update(map(table.index, found))
    return spec, found


def validate_unused_columns(initial: InitialTable, rows: Sequence[Row]) -> None:
    """Raise ValueError if `rows` differ in a variable, or violate a constraint, that is unused."""
    table, old = initial.table, initial.journal.header.spec if initial.journal else None
    if old:
        variables, constraints = old.space.names, list(old.constraints or ())
    else:
        variables = [key for key in table.keys if key.startswith(OPTUNA_PARAMETER)]
        constraints = list_possible_constraints(table)
    for name in _select_unused(table, variables):
        if len({row.get_text(name) for row in rows if not is_blank_text(row.get_text(name))}) > 1:
            raise ValueError(
                f"{table.path} varies {name!r}, which is not a variable of this problem. Add it to "
                "the variables; if it is fixed, only the rows at that value are used."
            )
    for name in _select_unused(table, constraints):
        tolerance = old.equality_tolerances.get(name) if old else None
        if row := _find_violation(rows, name, 0.0 if "_eq_con" in name else tolerance):
            heading = table.columns[table.index(name)]
            raise ValueError(
                f"{row.location} violates {heading!r}, which this problem would ignore. {_DECLARE}"
            )
    if old:
        _validate_equalities(initial, old, rows)


def _select_unused(table: Table, names: Sequence[str]) -> list[str]:
    return [n for n in names if n in table and table.index(n) not in table.used_indices]


def _find_violation(rows: Sequence[Row], column: str, tolerance: float | None) -> Row | None:
    """Return the first row that violates an inequality or, given `tolerance`, an equality."""
    for row in rows:
        if is_numeric_text(row.get_text(column)):
            number = row.get_number(column)
            if number > 0 if tolerance is None else abs(number) > tolerance:
                return row
    return None


def _validate_equalities(initial: InitialTable, old: ProblemSpec, rows: Sequence[Row]) -> None:
    spec, table = initial.spec, initial.table
    inequalities = [n for n in spec.constraints or () if n not in spec.equality_tolerances]
    indices = {table.index(name) for name in inequalities if name in table}
    for index, name in enumerate(old.constraints or (), len(old.space.names) + 1):
        if name in old.equality_tolerances and index in indices and rows:
            raise ValueError(
                f"{name!r} is an equality in {table.path}, but an inequality in this problem; "
                "give it in `equality_tolerances`"
            )


def _validate_history_columns(table: Table) -> None:
    """`Result.to_dataframe` does not say which of its columns are constraints."""
    keys = list(map(normalize_name, table.columns))
    if not {"evaluation", "value", "status", "origin"} <= set(keys):
        return
    numbered = list_inequality_columns(table)
    for index in range(keys.index("value") + 1, keys.index("status")):
        if index not in table.used_indices and keys[index] not in numbered:
            raise ValueError(
                f"the column {table.columns[index]!r} of {table.path} may be a constraint or an "
                f"output. {_DECLARE}"
            )
