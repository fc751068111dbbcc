"""A table, and its CSV and Markdown forms."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from eldr.io.tables import escape_cell, format_csv

_USER_TEXT_COLUMNS = [
    *("algorithm", "control", "rival", "peer", "problem", "worst_problem"),
    *("title", "landscape", "group", "class"),
]


class Cell(NamedTuple):
    """Plain text with its emphasis."""

    text: str
    rank: int = 0
    """Rank 1 is bold, and rank 2 is underlined."""
    sign: str = ""
    detail: str = ""
    """Follows `text`; in LaTeX, on a line of its own."""


MISSING_CELL = Cell("–")

type Row = Sequence[str | Cell]


@dataclass(frozen=True)
class Table:
    """All text is plain: each format escapes it."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Row]
    data: pd.DataFrame
    """The unrounded numbers, for the CSV file."""
    stub_count: int = 1
    """The number of leading columns that identify a row."""
    footer: Sequence[Row] = ()


def format_percent(fraction: float) -> str:
    """Format 0.05 as "5 %"."""
    return f"{100 * fraction:g} %"


def format_case_count(count: int) -> str:
    """Return "1 case", "2 cases" and so on."""
    return "1 case" if count == 1 else f"{count} cases"


def rank_cells(cells: Iterable[Cell], scores: Iterable[Any]) -> list[Cell]:
    """Set each cell's `rank` by its score, lowest first. A score of None or NaN has no rank."""
    values = [None if score != score else score for score in scores]
    ranked = [value for value in values if value is not None]
    return [
        cell if value is None else cell._replace(rank=1 + sum(other < value for other in ranked))
        for cell, value in zip(cells, values, strict=True)
    ]


def format_ranked_numbers(values: pd.Series, format_spec: str) -> list[Cell]:
    """Return `rank_cells` of numbers, with `MISSING_CELL` for NaN."""
    cells = (MISSING_CELL if pd.isna(v) else Cell(format(v, format_spec)) for v in values)
    return rank_cells(cells, values)


def to_cells(row: Row) -> list[Cell]:
    """Wrap the strings of `row` in cells."""
    return [cell if isinstance(cell, Cell) else Cell(cell) for cell in row]


def format_dataframe(data: pd.DataFrame) -> str:
    """Return `data` as CSV, with blanks for missing values and with users' text escaped."""
    escaped = {name: data[name].map(escape_cell) for name in _USER_TEXT_COLUMNS if name in data}
    values = data.assign(**escaped).astype(object).where(data.notna(), "")
    return format_csv([map(escape_cell, data.columns), *values.itertuples(index=False)])


def _escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", " ".join(text.split()))


def _format_markdown_row(row: Row) -> str:
    templates = {1: "**{}**", 2: "<ins>{}</ins>"}
    texts = [
        f"{templates.get(rank, '{}').format(_escape_markdown(f'{text} {detail}'))} {sign}".strip()
        for text, rank, sign, detail in to_cells(row)
    ]
    return f"| {' | '.join(texts)} |"


def markdown(table: Table) -> str:
    """Return the caption and the table in GitHub's Markdown."""
    alignment = "|" + ":--|" * table.stub_count + "--:|" * (len(table.header) - table.stub_count)
    header, *body = map(_format_markdown_row, [table.header, *table.rows, *table.footer])
    return "\n".join([_escape_markdown(table.caption), "", header, alignment, *body, ""])
