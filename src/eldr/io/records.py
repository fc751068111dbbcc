"""Split the text of a table into cells, at a delimiter or at aligned spaces."""

import csv
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_END_OF_TEXT = "\0"
_HORIZONTAL_RULE = re.compile(r"[\s|+:]*[-=]{3}[-=\s|+:]*")
# A cell of an aligned table ends at any white space, or only at a tab or two spaces.
TOKEN_PATTERNS = {
    " ": re.compile(r'"[^"]*"|[^ \t\n]+'),
    "  ": re.compile(r'"[^"]*"|[^ \t\n]+(?: [^ \t\n"]+)*'),
}
_field_limit_lock = threading.Lock()


class Record(NamedTuple):
    """A row that is not empty."""

    line: int
    """The number of its first line."""
    cells: list[str]
    text: str
    """As in the file; several lines if a quoted cell holds a line break."""
    is_unclosed: bool = False
    """Whether the text ends inside a quoted cell."""


@contextmanager
def allow_long_cells(length: int) -> Iterator[None]:
    """Raise the csv module's global limit on the length of a cell, and then restore it."""
    with _field_limit_lock:
        previous_limit = csv.field_size_limit(max(csv.field_size_limit(), length + 2))
        try:
            yield
        finally:
            csv.field_size_limit(previous_limit)


def split_records(text: str, separator: str, first_line: int = 1) -> Iterator[Record]:
    """Yield the rows from `first_line` on, without empty rows and horizontal rules."""
    lines = (match[0] for match in _LINE.finditer(text))
    for _ in range(first_line - 1):
        next(lines, None)
    if separator in TOKEN_PATTERNS:
        records: Iterator[Record] = (
            Record(number, _list_tokens(line, separator), line)
            for number, line in enumerate(lines, first_line)
        )
    else:
        records = _split_delimited(lines, separator, first_line)
    for record in records:
        if any(map(str.strip, record.cells)) and not _HORIZONTAL_RULE.fullmatch(record.text):
            yield record


def align_cells(record: Record, header: Record, separator: str) -> list[str] | None:
    """Return one cell for each heading of an aligned table, or None if they cannot be matched."""
    wide_cells, cells = _list_tokens(record.text, "  "), _list_tokens(record.text, " ")
    if re.match(r"\s*#(?!\d)", record.text):
        return [record.text.strip()]
    if not any(map(str.isdecimal, record.text)):
        return cells if len(cells) == len(header.cells) else [record.text.strip()]
    headings = [match.span() for match in TOKEN_PATTERNS[separator].finditer(header.text)]
    first_token = next(TOKEN_PATTERNS[" "].finditer(record.text))
    # pandas and R write a row index without a heading.
    has_index = first_token.end() <= headings[0][0] or (
        header.text.startswith('"') and (re.fullmatch(r'"\d+"', first_token[0]))
    )
    if has_index and len(headings) in (len(wide_cells) - 1, len(cells) - 1):
        return (wide_cells if len(wide_cells) == len(headings) + 1 else cells)[1:]
    if len(headings) in (len(wide_cells), len(cells)):
        return wide_cells if len(wide_cells) == len(headings) else cells
    aligned = [""] * len(headings)
    for token in TOKEN_PATTERNS["  "].finditer(record.text):
        indices = [i for i, (a, b) in enumerate(headings) if a < token.end() and token.start() < b]
        if len(indices) != 1 or aligned[indices[0]] or "\t" in header.text + record.text:
            return None
        aligned[indices[0]] = token[0].strip('"')
    return aligned


def _list_tokens(line: str, separator: str) -> list[str]:
    return [token.strip('"') for token in TOKEN_PATTERNS[separator].findall(line)]


def _split_delimited(lines: Iterator[str], separator: str, first_line: int) -> Iterator[Record]:
    consumed: list[str] = []

    def track_lines() -> Iterator[str]:
        for line in lines:
            consumed.append(line)
            yield line
        yield _END_OF_TEXT

    for cells in csv.reader(track_lines(), delimiter=separator, skipinitialspace=True):
        if consumed:
            is_unclosed = bool(cells) and cells[-1].endswith(_END_OF_TEXT)
            yield Record(first_line, cells, "".join(consumed), is_unclosed)
        first_line += len(consumed)
        consumed.clear()
