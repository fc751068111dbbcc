"""Points as the cells of a table's row, for journals, worksheets and old results."""

import math
import unicodedata
from collections.abc import Sequence

import numpy as np

from eldr.io.numbers import (
    AmbiguousNumberError,
    depends_on_format,
    is_blank_text,
    is_numeric_text,
    parse_localized_number,
)
from eldr.io.tables import Row, Table, escape_cell
from eldr.numerics.arrays import Array
from eldr.space import Space, Variable
from eldr.space.variables import Choice, is_number
lazy from eldr.io.summary_rows import find_summary_rows

_SIX_DIGITS = 5e-6


def format_point(x: Array, space: Space) -> list[str]:
    """Return the cells of a point. A spreadsheet takes no label for a formula."""
    values = space.decode_values(x)
    return [str(v) if type(v) is float or is_number(v) else escape_cell(str(v)) for v in values]


def read_point(row: Row, space: Space) -> Array:
    """Return the codes in `row`, NaN for a blank. A fixed variable may be blank or lack a column.

    Raises
    ------
    ValueError
        If a cell is neither a number nor a level. The message names the line.
    """
    codes, is_exact = [], True
    bounds = space.low.tolist(), space.high.tolist()
    for name, variable, low, high in zip(space.names, space.variables, *bounds, strict=True):
        code = _read_code(row, name, variable) if name in row.table else math.nan
        codes.append(low if low == high and math.isnan(code) else code)
        is_exact = is_exact and low <= code <= high and not getattr(variable, "step", None)
    return np.array(codes) if is_exact else space.clip_rounding_error(np.array(codes))


def list_free_names(space: Space) -> list[str]:
    """Return the names of the variables that are not fixed."""
    return [name for name, is_free in zip(space.names, space.free, strict=True) if is_free]


def find_summaries(table: Table, space: Space, constraints: Sequence[str]) -> set[Row]:
    """Return the rows of `table` that summarise others, such as "Average"."""
    variables = dict(zip(space.names, space.variables, strict=True))
    labelled = [n for n, v in variables.items() if isinstance(v, Choice) and not v.is_numeric]
    numeric = [name for name in list_free_names(space) if name not in labelled]
    ignored = [table.index(name) for name in labelled if name in table]
    return find_summary_rows(table, numeric, [*constraints, "value"], ignored)


def _read_code(row: Row, name: str, variable: Variable) -> float:
    if not isinstance(variable, Choice):
        return _read_number(row, name, variable.low, variable.high)
    text = " ".join(row.get_text(name).split())
    escaped = (label for label in variable.labels if escape_cell(label) == text)
    if (code := variable.encode(next(escaped, text) if "'" in text else text)) is not None:
        return code
    if (code := variable.encode(unicodedata.normalize("NFKC", text))) is not None:
        return code
    if is_blank_text(text):
        return math.nan
    value = _find_numeric_level(row.get_number(name), variable) if is_numeric_text(text) else text
    try:
        return Space.encode_value(name, value, variable)
    except ValueError as error:
        raise ValueError(f"{row.location}, column {name!r}: {error}") from None


def _read_number(row: Row, name: str, low: float, high: float) -> float:
    """1,200 is 1200 if the file's decimal mark and the variable's bounds both rule out 1.2."""
    try:
        return row.get_number(name)
    except AmbiguousNumberError:
        text, number_format = row.get_text(name), row.table.get_number_format(name)
        if depends_on_format(text) and number_format.decimal_mark and " " not in text:
            number = parse_localized_number(text, number_format._replace(groups_thousands=True))
            if low <= number <= high and not low <= number / 1000 <= high:
                return number
        raise


def _find_numeric_level(number: float, variable: Choice) -> object:
    """Return the one level that a spreadsheet may have rewritten as `number`, or else `number`."""
    close = [
        level
        for level, label in zip(variable.levels, variable.labels, strict=True)
        if label.replace(".", "", 1).isdecimal() or is_number(level)
        if abs(float(level) - number) <= _SIX_DIGITS * abs(number)
    ]
    return close[0] if len(close) == 1 else number
