"""Read a table however it was saved or typed, and write text that a spreadsheet will not run."""

import csv
import functools
import io
import itertools
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from eldr.io.numbers import (
    UNAMBIGUOUS_NUMBER,
    AmbiguousNumberError,
    NumberFormat,
    depends_on_format,
    infer_number_format,
    is_numeric_text,
    parse_localized_number,
)
from eldr.io.records import TOKEN_PATTERNS, Record, align_cells, allow_long_cells, split_records
from eldr.io.text import read_text

MAX_BYTES = 200_000_000
_SEPARATORS = (",", ";", "\t", "|", " ", "  ")
_MAX_TITLE_ROWS = 100
_MAX_LISTED_NAMES = 30
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\ufeff"))
_COMMENT_PREFIX = re.compile(r"\s*(#+|%|//)")

type Renamer = Callable[[list[str]], list[str]]
"""Maps the normalised headings of a row to the names under which the columns are looked up."""


class MissingColumnError(ValueError):
    """No row of a table holds all the required headings."""


@dataclass(frozen=True, eq=False, slots=True)
class Row:
    """One row of a table. Columns are looked up without regard to case or spacing."""

    table: Table
    line: int
    cells: list[str]

    @property
    def location(self) -> str:
        return self.table.format_location(self.line)

    def get_text(self, column: str) -> str:
        return self.get_cell(self.table.index(column))

    def get_cell(self, index: int) -> str:
        return self.cells[index].strip() if index < len(self.cells) else ""

    def get_number(self, column: str) -> float:
        """Return NaN for a blank cell. Raises ValueError, naming the line, for text."""
        text, table = self.get_text(column), self.table
        if UNAMBIGUOUS_NUMBER.fullmatch(text):
            return float(text)
        try:
            number_format = table.get_number_format(column) if depends_on_format(text) else None
            number = parse_localized_number(text, number_format)
            may_be_two_cells = table.separator.isspace() and (
                table.separator != "\t" or len(self.cells) < len(table.columns)
            )
            if " " in text and may_be_two_cells:
                raise AmbiguousNumberError(f"{text!r} may be one number or two")
        except ValueError as error:
            heading = table.columns[table.index(column)]
            raise type(error)(f"{self.location}, column {heading!r}: {error}") from None
        return number


class Table:
    """The rows under a header.

    Attributes
    ----------
    columns
        The headings as they were written.
    keys
        The normalised name under which each column is looked up.
    used_indices
        The indices of the columns that the caller reads.
    """

    location_format = "{path}, line {line}"

    def __init__(
        self,
        path: Path,
        columns: list[str],
        keys: list[str],
        used_columns: Iterable[str],
        separator: str = ",",
    ) -> None:
        self.path, self.columns, self.keys, self.separator = path, columns, keys, separator
        self.rows: list[Row] = []
        self._indices = {key: index for index, key in enumerate(keys)}
        self._repeated_keys = {key for key, count in Counter(keys).items() if count > 1}
        self.used_indices = {self.index(column) for column in used_columns if column in self}
        self._number_formats: dict[frozenset[int], NumberFormat | None] = {}

    def __contains__(self, column: str) -> bool:
        return normalize_name(column) in self._indices

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def index(self, column: str) -> int:
        key = normalize_name(column)
        if key in self._repeated_keys:
            raise ValueError(f"{self.path} has more than one column {column!r}")
        return self._indices[key]

    def format_location(self, line: int) -> str:
        return self.location_format.format(path=self.path, line=line)

    def get_number_format(self, column: str) -> NumberFormat:
        """Return what the numbers in the used columns show, or else what the separator implies."""
        index = self.index(column)
        number_format = self._infer_number_format(frozenset({*self.used_indices, index}))
        if number_format is None:
            return NumberFormat("," if self.separator == ";" else ".")
        # A decimal comma typed in one column casts no doubt on another that has only points.
        has_only_points = self._infer_number_format(frozenset({index})) == NumberFormat(".")
        is_mixed = number_format.decimal_mark is None
        return NumberFormat(".") if is_mixed and has_only_points else number_format

    def _infer_number_format(self, indices: frozenset[int]) -> NumberFormat | None:
        if indices not in self._number_formats:
            texts = (row.get_cell(index) for row in self.rows for index in indices)
            self._number_formats[indices] = infer_number_format(texts)
        return self._number_formats[indices]


def read_table(
    path: str | os.PathLike[str], required: Sequence[str], optional: Sequence[str] = ()
) -> Table:
    """Read a file with `parse_table`. It must be UTF-8, and at most `MAX_BYTES` long."""
    return parse_table(read_text(Path(path), MAX_BYTES), Path(path), required, optional)


def parse_table(
    text: str,
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    rename: Renamer = list,
    max_rows: int | None = None,
) -> Table:
    """Return the table whose header is the first row that holds all the `required` names.

    Commas, semicolons, tabs, bars or aligned spaces may separate the cells. Title rows, empty rows
    and repetitions of the header are skipped.

    Parameters
    ----------
    optional
        Further columns that the caller reads. Only these and the `required` ones decide the
        decimal mark, so that a column of dates or versions does not.

    Raises
    ------
    ValueError
        If there is no such header, there are more than `max_rows` rows, or the cells of a row
        cannot be matched with the headings.
    """
    if "\0" in text:
        raise ValueError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'")
    with allow_long_cells(len(text)):
        separator, header, keys = _find_header(text, path, required, rename)
        columns = [cell.strip() for cell in header.cells]
        table = Table(path, columns, keys, [*required, *optional], separator)
        records = split_records(text, separator, header.line)
        first = next(records)
        body = list(itertools.islice(records, None if max_rows is None else max_rows + 1))
    if max_rows is not None and len(body) > max_rows:
        raise ValueError(f"{path} has more rows than the limit of {max_rows}")
    is_ragged = len({len(record.cells) for record in body}) > 1
    _validate_quoting(first, table)
    for record in body:
        _validate_quoting(record, table)
        if not _repeats_header(record, first, table):
            table.rows.append(Row(table, record.line, _get_cells(record, header, table, is_ragged)))
    return table


def format_csv(rows: Iterable[Iterable[object]]) -> str:
    """Return `rows` as comma-separated lines. Pass users' text through `escape_cell` first."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def escape_cell(text: str) -> str:
    """Return `text` as one line that a spreadsheet displays and never evaluates as a formula."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    # A spreadsheet set to another separator starts a new cell after each of these.
    return re.sub(r'(^|[,;|])(?=[ "]*[-=+@])', r"\1'", line)


@functools.lru_cache(maxsize=4096)
def normalize_name(name: str) -> str:
    """Return a key that ignores letter case, spacing and Unicode composition."""
    return "_".join(unicodedata.normalize("NFC", name.translate(_INVISIBLE)).casefold().split())


def format_missing_columns(path: Path, missing: Sequence[str], headings: Sequence[str]) -> str:
    """Return the message of a `MissingColumnError`."""
    names, found = (
        ", ".join(repr(name.strip()[:60]) for name in listing[:_MAX_LISTED_NAMES])
        for listing in (missing, headings)
    )
    return f"{path} has no column {names} in its header row" + f", which has {found}" * bool(found)


def _find_header(
    text: str, path: Path, required: Sequence[str], rename: Renamer
) -> tuple[str, Record, list[str]]:
    """Return the separator, the header and its keys."""
    missing, headings = list(required), []
    for separator in _SEPARATORS:
        for record in itertools.islice(split_records(text, separator), _MAX_TITLE_ROWS):
            for header in _list_header_readings(record, text, separator):
                keys = rename(list(map(normalize_name, header.cells)))
                present = set(keys)
                absent = [name for name in required if normalize_name(name) not in present]
                if not absent and _has_matching_rows(header, text, separator):
                    return separator, header, keys
                if 0 < len(absent) < len(missing):
                    missing, headings = absent, header.cells
    raise MissingColumnError(format_missing_columns(path, missing, headings))


def _list_header_readings(record: Record, text: str, separator: str) -> list[Record]:
    """NumPy and gnuplot write the header as a comment, but # may also head the row numbers."""
    if not (prefix := _COMMENT_PREFIX.match(record.text)):
        return [record]
    line = " " * prefix.end() + record.text[prefix.end() :]
    stripped = next(split_records(line, separator), record)._replace(line=record.line)
    following = next(split_records(text, separator, record.line + 1), stripped)
    is_shorter = len(following.cells) == len(stripped.cells) < len(record.cells)
    return [stripped] if is_shorter else [record, stripped]


def _has_matching_rows(header: Record, text: str, separator: str) -> bool:
    """Reject a title whose words happen to be the headings, and headings split at their spaces."""
    if separator != " ":
        return True
    wide_header = header._replace(cells=TOKEN_PATTERNS["  "].findall(header.text))
    records = list(itertools.islice(split_records(text, " ", header.line + 1), 3))
    if any(len(record.cells) == len(header.cells) for record in records):
        return True
    return len(wide_header.cells) in (1, len(header.cells)) or not records


def _validate_quoting(record: Record, table: Table) -> None:
    """Refuse a quoted cell that never ends, or that ends only after it has absorbed a row."""
    lines = record.text.removesuffix("\n").split("\n")
    if record.is_unclosed or (len(lines) > 1 and sum(_is_row(t, table) for t in lines) > 1):
        raise ValueError(
            f'{table.format_location(record.line)}: a cell starts with a quotation mark (") that '
            "is not closed on its line, so it would absorb what follows; close or delete the mark"
        )


def _is_row(line: str, table: Table) -> bool:
    cells = [cell.strip(' "') for cell in line.split(table.separator)]
    indices = table.used_indices
    if len(cells) <= max(indices, default=0):
        return False
    is_heading = [normalize_name(cells[index]) == table.keys[index] for index in indices]
    return all(is_heading) or any(is_numeric_text(cells[index]) for index in indices)


def _repeats_header(record: Record, header: Record, table: Table) -> bool:
    index = min(table.used_indices, default=0)
    if index < len(record.cells) and is_numeric_text(record.cells[index]):
        return False
    keys, header_keys = (list(map(normalize_name, r.cells)) for r in (record, header))
    if "\n".join(keys).rstrip() == "\n".join(header_keys).rstrip():
        return True
    if len(table.used_indices) > 1 and {header_keys[i] for i in table.used_indices} <= set(keys):
        raise ValueError(
            f"{table.format_location(record.line)} starts a second table with other columns; "
            "put all rows under one header"
        )
    return False


def _get_cells(record: Record, header: Record, table: Table, is_ragged: bool) -> list[str]:
    """Return the cells of `record`, unless they may be under the wrong headings."""
    cells, column_count = record.cells, len(table.columns)
    if table.separator in TOKEN_PATTERNS:
        if (aligned := align_cells(record, header, table.separator)) is not None:
            return aligned
        advice = "align each cell with its heading, or save the table as CSV"
    else:
        while column_count and not table.columns[column_count - 1]:
            column_count -= 1
        if len(cells) <= column_count:
            return cells
        is_longer = is_ragged and len(cells) > len(table.columns)
        has_extra = any(map(str.strip, cells[column_count:]))
        may_be_shifted = (is_longer or has_extra) and _may_split_number(cells, table)
        if not (may_be_shifted or any(map(str.strip, cells[len(table.columns) :]))):
            return cells
        advice = f"quote any cell that holds {table.separator!r}"
    raise ValueError(
        f"{table.format_location(record.line)} has {len(cells)} cells under {column_count} column "
        f"names; {advice}"
    )


def _may_split_number(cells: list[str], table: Table) -> bool:
    """Return whether an unquoted comma inside a number can explain a surplus cell."""
    indices = [index for index in table.used_indices if index + 1 < len(cells)]
    # In a sheet that we printed, the variables have decimal points and only the results are typed.
    last_point = max((index for index in indices if "." in cells[index]), default=0)
    pairs = (f"{cells[i]},{cells[i + 1]}" for i in indices if i >= last_point and cells[i + 1])
    return table.separator == "," and any(map(is_numeric_text, pairs))
