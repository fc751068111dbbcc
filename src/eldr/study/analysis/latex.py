"""Format a table as LaTeX floats, split so that each fits a page at a legible size."""

import functools
import math
import re
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import replace

from pylatexenc.latexencode import unicode_to_latex

from eldr.study.analysis.table import Cell, Row, Table, to_cells

# The text block of the `article` class is 345 pt wide, and its \footnotesize is 8 pt. A part of
# this width therefore shrinks to 7 pt.
_MAX_WIDTH_POINTS = 345 * 8 / 7
_MAX_BODY_LINES = 42
_MAX_CELL_CHARACTERS, _MAX_HEADER_CHARACTERS = 24, 10
_COLUMN_PADDING_POINTS, _SIGN_POINTS = 6, 7.7
_MAX_QUEUED_FLOATS = 12


@functools.lru_cache(maxsize=4096)
def _escape_latex(text: str) -> str:
    options = {"unknown_char_policy": "unihex", "unknown_char_warning": False}
    escaped = unicode_to_latex(" ".join(text.split()), **options)
    # The default font encoding would print these as dashes.
    return re.sub("-(?=-)", "-{}", escaped).replace("|", r"\textbar{}")


def _shorten_exponent(text: str) -> str:
    """Write a cell's "1.5e+02" as "1.5e2", so that more columns fit."""
    match = re.fullmatch(r"(\(?-?\d\.\d+e)([-+]\d+)(\).*)?", text)
    return f"{match[1]}{int(match[2])}{match[3] or ''}" if match else text


def _wrap_cell(cell: Cell, is_header: bool = False) -> list[str]:
    width = _MAX_HEADER_CHARACTERS if is_header else _MAX_CELL_CHARACTERS
    lines = textwrap.wrap(_shorten_exponent(cell.text), width, break_long_words=False)
    return [
        *(part for line in lines for part in textwrap.wrap(line, _MAX_CELL_CHARACTERS)),
        *textwrap.wrap(_shorten_exponent(cell.detail), _MAX_CELL_CHARACTERS),
    ] or [""]


def _estimate_character_width(character: str) -> float:
    """Return the approximate width in points in Computer Modern at 8 pt."""
    if character in " .,:;'-()[]fijlrt":
        return 3.0
    if character.isupper() or character in "+%mw":
        return 6.4
    if character.isascii():
        return 4.3
    return 50.0 if "U+" in _escape_latex(character) else 7.0  # an unknown one prints its code point


def _estimate_cell_width(cell: Cell, is_header: bool = False) -> float:
    width = max(sum(map(_estimate_character_width, line)) for line in _wrap_cell(cell, is_header))
    return width * (1.15 if cell.rank == 1 else 1) + (_SIGN_POINTS if cell.sign else 0)


def _format_cell(cell: Cell, alignment: str, is_header: bool) -> str:
    lines = [
        re.sub(r"(^|[ (\[])-(?=\d)", r"\1$-$", _escape_latex(line))
        for line in _wrap_cell(cell, is_header)
    ]
    # The braces keep a leading [ or * from joining the \\ before it.
    lines = [f"{{{line}}}" for line in lines]
    lines[0] = {1: r"\textbf", 2: r"\underline"}.get(cell.rank, "") + lines[0]
    position = "b" if is_header else "t"
    text = r"\\".join(lines)
    if len(lines) > 1:
        text = rf"\begin{{tabular}}[{position}]{{@{{}}{alignment}@{{}}}}{text}\end{{tabular}}"
    sign = cell.sign.replace("≈", r"\approx")
    return rf"{text}\makebox[0.9em]{{$^{{{sign}}}$}}" if sign else text


def _format_rows(rows: Sequence[Row], alignments: str, is_header: bool = False) -> list[str]:
    return [
        " & ".join(
            _format_cell(cell, alignment, is_header)
            for cell, alignment in zip(to_cells(row), alignments, strict=True)
        )
        + r" \\"
        for row in rows
    ]


def _format_float(table: Table, label: str) -> list[str]:
    alignments = "l" * table.stub_count + "r" * (len(table.header) - table.stub_count)
    return [
        r"\begin{table}[htbp]",
        rf"\caption{{{_escape_latex(table.caption)}}}\label{{{label}}}",
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}\smallskip",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{alignments}}}",
        r"\toprule",
        *_format_rows([table.header], alignments, is_header=True),
        r"\midrule",
        *_format_rows(table.rows, alignments),
        *([r"\midrule", *_format_rows(table.footer, alignments)] if table.footer else []),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table}",
    ]


def _split_evenly(count: int, is_fitting: Callable[[slice], bool]) -> list[slice]:
    """Return the fewest slices of equal length that all fit, or else slices of one item."""
    for size in dict.fromkeys(math.ceil(count / parts) for parts in range(1, count + 1)):
        slices = [slice(start, start + size) for start in range(0, count, size)]
        if size == 1 or all(map(is_fitting, slices)):
            return slices
    return [slice(0, 0)]


def _split_columns(table: Table) -> list[slice]:
    """Split the columns after the stubs."""
    columns = zip(*map(to_cells, [table.header, *table.rows, *table.footer]), strict=True)
    widths = [
        max([_estimate_cell_width(header, is_header=True), *map(_estimate_cell_width, cells)])
        + _COLUMN_PADDING_POINTS
        for header, *cells in columns
    ]
    available = _MAX_WIDTH_POINTS - sum(widths[: table.stub_count])
    widths = widths[table.stub_count :]
    return _split_evenly(len(widths), lambda part: sum(widths[part]) <= available)


def _split_rows(table: Table) -> list[slice]:
    def count_lines(rows: Sequence[Row]) -> list[int]:
        return [max(len(_wrap_cell(cell)) for cell in to_cells(row)) for row in rows]

    heights, available = count_lines(table.rows), _MAX_BODY_LINES - sum(count_lines(table.footer))
    available -= max(0, len(table.caption) - 400) // 60
    return _split_evenly(len(heights), lambda part: sum(heights[part]) <= available)


def _select_part(table: Table, rows: slice, columns: slice) -> Table:
    def select_cells(row: Sequence) -> list:
        return [*row[: table.stub_count], *row[table.stub_count :][columns]]

    footer = table.footer if rows.stop >= len(table.rows) else []
    return replace(
        table,
        header=select_cells(table.header),
        rows=list(map(select_cells, table.rows[rows])),
        footer=list(map(select_cells, footer)),
    )


def format_latex(table: Table, label: str) -> str:
    """Return one or more floats with one table number. Part n > 1 is labelled `label`-n."""
    row_slices = _split_rows(table)
    first, *others = [
        _select_part(table, rows, columns)
        for columns in _split_columns(table)
        for rows in row_slices
    ]
    lines = [r"% Needs \usepackage{booktabs,graphicx}.", *_format_float(first, label)]
    for number, part in enumerate(others, 2):
        if number % _MAX_QUEUED_FLOATS == 0:
            lines.append(r"\clearpage")
        caption = f"Continued: part {number} of {len(others) + 1}."
        lines.append(r"\addtocounter{table}{-1}")
        lines += _format_float(replace(part, caption=caption), f"{label}-{number}")
    return "\n".join([*lines, ""])
