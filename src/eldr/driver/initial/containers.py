"""Turn DataFrames, arrays and lists of old results into columns, without importing pandas."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from eldr.driver.initial.columns import format_heading
from eldr.driver.spec import ProblemSpec, create_constraint_names
from eldr.driver.validation import MAX_BUDGET
from eldr.io.tables import normalize_name
from eldr.space import Categorical, Variable
from eldr.space.arguments import is_labelled
from eldr.space.variables import Choice, is_number

type Columns = list[tuple[str, list[Any]]]
"""Each column's heading and cells."""

_EXPECTED = "initial must be a CSV file, a DataFrame, (X, y) or (X, y, constraints), a row a point"


def is_table(container: Any) -> bool:
    """Return whether `container` has named columns: a DataFrame, records or a dict of columns."""
    if hasattr(container, "columns"):
        return list(container.columns) != list(range(len(container.columns)))
    if isinstance(container, list | tuple):
        return bool(container) and all(_is_record(item) for item in container)
    has_fields = getattr(getattr(container, "dtype", None), "names", None)
    return isinstance(container, Mapping) or bool(has_fields)


def list_table_columns(table: Any) -> Columns:
    """Return the columns of a container for which `is_table` holds, its row labels first."""
    _validate_row_count(table)
    if isinstance(table, list | tuple):
        labels = dict.fromkeys(label for record in table for label in record.keys())  # noqa: SIM118
        pairs = [(label, [record.get(label) for record in table]) for label in labels]
    elif hasattr(table, "items"):
        pairs = [*_list_index_columns(table), *table.items()]
    else:
        labels = table.columns if hasattr(table, "columns") else table.dtype.names
        pairs = [(label, table[label]) for label in labels]
    columns = [(format_heading(label), _list_cells(cells)) for label, cells in pairs]
    _validate_lengths(columns)
    return columns


def list_array_columns(parts: Any, spec: ProblemSpec, headings: Mapping[str, Any]) -> Columns:
    """Return the columns of `(X, y)` or `(X, y, constraints)`.

    A labelled part keeps its names. The others take those of `spec`, as mapped by `headings`.
    """
    if not (isinstance(parts, list | tuple) and len(parts) in (2, 3)):
        raise ValueError(f"{_EXPECTED}, not {type(parts).__name__}")
    for part in parts:
        _validate_row_count(part)
    X, y, *rest = (_align_rows(part, parts) for part in parts)
    points = _list_named_columns(X) if is_table(X) else _list_point_columns(X, spec)
    values = _list_named_columns(y) if is_table(y) else _list_matrix_columns(y, "y", ["value"])
    if len(values) == 1:
        values = [(headings.get("value") or "value", values[0][1])]
    elif unknown := _find_undeclared_result(values, spec, headings):
        raise ValueError(f"the y of initial has {unknown!r}; name it in `constraints` or `outputs`")
    if not is_table(X):
        points = [(headings.get(normalize_name(name)) or name, cells) for name, cells in points]
    columns = points + values
    for G in rest:
        if G is not None and is_table(G):
            columns += _list_named_columns(G)
        elif G is not None:
            columns += _list_matrix_columns(G, "constraints", spec.constraints)
    _validate_lengths(columns)
    return columns


def _find_undeclared_result(
    columns: Columns, spec: ProblemSpec, headings: Mapping[str, Any]
) -> str | None:
    names = ["value", "status", *(spec.constraints or ()), *spec.outputs]
    known = {*map(normalize_name, names), *headings.values()}
    return next((heading for heading, _ in columns if normalize_name(heading) not in known), None)


def _is_record(item: Any) -> bool:
    return is_labelled(item) and not any(np.ndim(value) for _, value in item.items())


def _list_named_columns(table: Any) -> Columns:
    return [column for column in list_table_columns(table) if column[0]]


def _list_index_columns(table: Any) -> list[tuple[Any, Any]]:
    if not hasattr(table, "loc"):
        return []
    levels = enumerate(table.index.names)
    return [
        ("" if name is None or name in table else name, table.index.get_level_values(level))
        for level, name in levels
        if name is not None or table.index.dtype.kind != "i"
    ]


def _list_cells(column: Any) -> list[Any]:
    if isinstance(column, Mapping):
        return list(column.values())
    if isinstance(column, str) or not np.iterable(column):
        raise ValueError(f"{_EXPECTED}: a column is {column!r}, not a sequence")
    return column.tolist() if hasattr(column, "tolist") else list(column)


def _align_rows(part: Any, parts: Sequence[Any]) -> Any:
    """Order the rows of a pandas object by the index of the first one."""
    if not hasattr(part, "loc"):
        return part
    index = next(other.index for other in parts if hasattr(other, "loc"))
    if part.index.equals(index):
        return part
    if not (index.is_unique and part.index.is_unique and set(index) == set(part.index)):
        raise ValueError("the parts of initial have different row labels; give them one index")
    return part.loc[index]


def _list_matrix_columns(part: Any, label: str, names: Sequence[str] | None) -> Columns:
    matrix = np.asarray(part, dtype=None if hasattr(part, "dtype") else object)
    if matrix.ndim == 1 and (not len(matrix) or np.ndim(matrix[0]) == 0):
        matrix = matrix.reshape(len(matrix), 1 if len(matrix) else len(names or ()))
    if names is None and matrix.ndim == 2:
        names = create_constraint_names(matrix.shape[1])
    if names is None or matrix.shape[1:] != (len(names),):
        expected = f", not {len(names)} columns" if names is not None else ""
        raise ValueError(f"{_EXPECTED}: {label} has shape {matrix.shape}{expected}")
    if label != "X":  # a result may be a bool, as the objective's may
        matrix = np.frompyfunc(lambda c: int(c) if isinstance(c, bool) else c, 1, 1)(matrix)
    return list(zip(names, matrix.T.tolist(), strict=True))


def _list_point_columns(X: Any, spec: ProblemSpec) -> Columns:
    columns = zip(_list_matrix_columns(X, "X", spec.space.names), spec.space.variables, strict=True)
    return [(name, _decode_indices(name, cells, variable)) for (name, cells), variable in columns]


def _decode_indices(name: str, cells: list[Any], variable: Variable) -> list[Any]:
    """`Result.X` holds a label as the index of its level."""
    if not isinstance(variable, Choice) or not all(map(is_number, cells)):
        return cells
    if variable.is_numeric and not isinstance(variable, Categorical):
        return cells
    if not set(cells) <= set(range(len(variable.levels))):
        return cells
    levels = [variable.levels[int(cell)] for cell in cells]
    if levels != cells and all(variable.encode(cell) is not None for cell in cells):
        raise ValueError(
            f"in the X of initial, {name} may hold its levels or their indices; pass a list of "
            "dicts, or result.to_dataframe()"
        )
    return levels


def _validate_row_count(container: Any) -> None:
    if hasattr(container, "__len__") and len(container) > MAX_BUDGET:
        raise ValueError(f"initial has more rows than the limit of {MAX_BUDGET}")


def _validate_lengths(columns: Columns) -> None:
    for heading, cells in columns:
        _validate_row_count(cells)
        if len(cells) != len(columns[0][1]):
            raise ValueError(
                f"{_EXPECTED}: {heading!r} has {len(cells)} rows, and {columns[0][0]!r} has "
                f"{len(columns[0][1])}"
            )
