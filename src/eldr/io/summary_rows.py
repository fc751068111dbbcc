"""Find the rows of a table that summarise its other rows: averages, extremes, totals."""

import math
import re
from collections.abc import Collection, Sequence
from decimal import Decimal
from functools import cache, cached_property

import numpy as np

from eldr.io.numbers import starts_with_number
from eldr.io.tables import Row, Table
from eldr.numerics.arrays import Array

# English, German, French, Spanish, Portuguese, Italian, Dutch, Nordic, Polish, Czech, Turkish and
# Russian. A label in another language is recognised by its numbers alone.
_AGGREGATE_WORDS = """
    average averages avg ave mean means median total totals subtotal sum count std stdev stdevp
    stddev sd deviation variance summary overall mittelwert mittel durchschnitt summe gesamt
    gesamtergebnis anzahl stabw standardabweichung moyenne médiane somme totaux écart promedio media
    média mediana suma soma somma totale desviación desvio deviazione gemiddelde totaal medel
    medelvärde summa gennemsnit gjennomsnitt keskiarvo yhteensä średnia razem průměr celkem ortalama
    toplam среднее медиана итого всего сумма
"""
# These are also names of people, settings and designs.
_EXTREME_WORDS = """
    min max minimum maximum best worst range mínimo máximo mín máx minimo massimo maks мин макс
    минимум максимум
"""
_AGGREGATE_LABEL, _EXTREME_LABEL = (
    re.compile(rf"(?i)(?<!\w)({'|'.join(words.split())})(?!\w|-(?!type)\w)|{unspaced}")
    for words, unspaced in (
        (_AGGREGATE_WORDS, "平均|合計|合计|总计|総計|小計|中央値|中位数|偏差|标准差|평균|합계"),
        (_EXTREME_WORDS, "最小|最大|최소|최대|^(25|50|75)%$"),
    )
)
_MAX_LABEL_LENGTH = 60
_TRAILING_ROW_COUNT, _SAMPLED_ROW_COUNT = 12, 200
_MIN_UNLABELLED_ROWS = 3
_CONVINCING_DIGITS = 4


def find_summary_rows(
    table: Table, variables: Sequence[str], results: Sequence[str], ignored: Collection[int] = ()
) -> set[Row]:
    """Return the rows that a label, or their position and numbers, show to be summaries.

    Parameters
    ----------
    variables, results
        The numeric columns that hold the point and its results.
    ignored
        The indices of columns that cannot hold a label, such as those of categorical variables.

    Raises
    ------
    ValueError
        If a row may be a summary or an evaluation.
    """
    return _SummaryFinder(table, variables, results, ignored).find_rows() if table.rows else set()


class _SummaryFinder:
    def __init__(
        self,
        table: Table,
        variables: Sequence[str],
        results: Sequence[str],
        ignored: Collection[int],
    ) -> None:
        self._table, self._rows = table, table.rows
        self._columns = [name for name in (*variables, *results) if name in table]
        self._variable_count = sum(name in table for name in variables)
        self._numeric_indices = [table.index(name) for name in self._columns]
        self._label_indices = [i for i in range(len(table.columns)) if i not in ignored]
        self._is_numbered = cache(self._check_numbered)
        self._id_indices = [i for i in self._label_indices if self._is_id_column(i)]

    @cached_property
    def _numbers(self) -> Array:
        return np.array([[_get_number(row, name) for name in self._columns] for row in self._rows])

    def find_rows(self) -> set[Row]:
        labels = list(map(self._find_label, range(len(self._rows))))
        lacks_id = np.any([self._find_missing_ids(index) for index in self._id_indices], axis=0)
        is_marked = lacks_id | np.array([label is not None for label in labels])
        is_summary, block_start = np.zeros(len(labels), dtype=bool), 0
        overall = _compute_statistics(self._numbers[~is_marked]) if is_marked.any() else {}
        block: dict[str, Array] = {}
        for index in np.flatnonzero(is_marked).tolist():
            if index > block_start:
                block = _compute_statistics(self._numbers[block_start:index])
            block_start = index + 1
            references = [overall, block]
            if index >= len(labels) - _TRAILING_ROW_COUNT:
                references.append(_compute_statistics(self._numbers[:index][~is_summary[:index]]))
            is_summary[index] = self._is_marked_summary(index, labels[index], references)
        is_summary[self._find_unmarked_summaries(np.flatnonzero(~is_summary))] = True
        return {row for row, flag in zip(self._rows, is_summary, strict=True) if flag}

    def _is_id_column(self, index: int) -> bool:
        """Return whether the column numbers or names most rows, as a run number does."""
        if self._table.keys[index] != "id" and (index or index in self._table.used_indices):
            return False
        return 4 * len({row.get_cell(index) for row in self._rows} - {""}) > len(self._rows)

    def _find_missing_ids(self, index: int) -> list[bool]:
        """Mark the blank cells and, in a column of numbered runs, those without a digit."""
        texts = [row.get_cell(index) for row in self._rows]
        lacks_digit = [not any(map(str.isdecimal, text)) for text in texts]
        is_numbered = 2 * sum(lacks_digit) <= len(texts)
        return lacks_digit if is_numbered else [not text for text in texts]

    def _find_label(self, index: int) -> tuple[int, bool] | None:
        """Return the column of a statistic's name, and whether that name is an aggregate's."""
        row = self._rows[index]
        for column in self._label_indices:
            text = row.get_cell(column)
            if len(text) > _MAX_LABEL_LENGTH or not text.strip("0123456789.,-+eE"):
                continue
            if _AGGREGATE_LABEL.search(text) or _EXTREME_LABEL.search(text):
                return column, bool(_AGGREGATE_LABEL.search(text))
        return None

    def _is_marked_summary(
        self, index: int, label: tuple[int, bool] | None, references: list[dict[str, Array]]
    ) -> bool:
        row = self._rows[index]
        matches = any(self._match_statistics(index, statistics) for statistics in references)
        if label is None:
            return matches and not self._is_copy(index)
        column, is_aggregate = label
        if column in self._numeric_indices[self._variable_count :]:
            return False  # the reason for a failure, such as "max iterations reached"
        is_first_cell = not any(map(row.get_cell, range(column)))
        if matches or column in self._numeric_indices:
            return True
        if is_first_cell and self._replaces_number(row, column):
            return True
        if is_aggregate and self._stands_out(index, column, is_first_cell):
            raise self._create_ambiguity_error(row, f"is labelled {row.get_cell(column)!r}")
        return False

    def _stands_out(self, index: int, column: int, is_first_cell: bool) -> bool:
        """Return whether a label differs from its column: no sample's name, and no rating."""
        if not is_first_cell and (
            self._id_indices or index < len(self._rows) - _TRAILING_ROW_COUNT
        ):
            return False
        texts = [row.get_cell(column) for row in self._rows[:_SAMPLED_ROW_COUNT]]
        if is_first_cell:
            return 2 * sum(bool(_AGGREGATE_LABEL.search(text)) for text in texts) <= len(texts)
        starts_with_label = _AGGREGATE_LABEL.match(self._rows[index].get_cell(column))
        return bool(starts_with_label) and 2 * sum(map(bool, texts)) <= len(texts)

    def _replaces_number(self, row: Row, column: int) -> bool:
        """Return whether the label stands where the other rows have a run number or a date."""
        text = row.get_cell(column)
        if starts_with_number(text) and not text.endswith("%"):
            return False
        return self._is_numbered(column)

    def _check_numbered(self, column: int) -> bool:
        texts = [row.get_cell(column) for row in self._rows[:_SAMPLED_ROW_COUNT]]
        others = [t for t in texts if not (_AGGREGATE_LABEL.search(t) or _EXTREME_LABEL.search(t))]
        return 2 * sum(map(starts_with_number, others)) > len(others)

    def _find_unmarked_summaries(self, indices: Array) -> Array:
        """Return the last rows, if each is a statistic of all the rows before them."""
        if self._id_indices:
            return indices[:0]
        first = max(_MIN_UNLABELLED_ROWS, len(indices) - _TRAILING_ROW_COUNT)
        for start in range(first, len(indices)):
            numbers, trailing = self._numbers[indices[:start]], indices[start:]
            statistics = _compute_statistics(numbers)
            names = [self._match_statistics(index, statistics) for index in trailing]
            if all(names) and self._is_evident(trailing, names, numbers):
                return np.array([i for i in trailing if not self._is_copy(i)], dtype=int)
        return indices[:0]

    def _is_evident(self, trailing: Array, names: list[set[str]], numbers: Array) -> bool:
        """A designed experiment has real rows at the mean or the extremes of its variables."""
        if all(map(self._is_copy, trailing)):
            return False
        first, before = self._rows[trailing[0]], self._rows[trailing[0] - 1]
        digits = Decimal(repr(self._numbers[trailing[0], -1].item())).normalize().as_tuple().digits
        is_precise = len(digits) >= _CONVINCING_DIGITS and bool(names[0] & {"mean", "sum"})
        is_separated = first.line > before.line + 1 and trailing[0] - 1 == (
            before.line - self._rows[0].line
        )
        if is_precise or is_separated or not set.intersection(*names):
            return True
        points = numbers[:, : self._variable_count]
        if any(len(np.unique(column)) < len(column) for column in points.T):
            return False
        if self._variable_count > 1:
            return True
        raise self._create_ambiguity_error(first, f"holds the {min(names[0])} of each column")

    def _match_statistics(self, index: int, statistics: dict[str, Array]) -> set[str]:
        """Return the statistics that equal every number of the row, to its displayed digits."""
        numbers = self._numbers[index]
        has_number = ~np.isnan(numbers)
        if not (statistics and has_number[self._variable_count :].any()):
            return set()
        names = set(statistics)
        for column in np.flatnonzero(has_number).tolist():
            text, number = (
                self._rows[index].get_cell(self._numeric_indices[column]),
                numbers[column],
            )
            tolerance = _estimate_rounding_error(text, number)
            if not (
                names := {n for n in names if abs(statistics[n][column] - number) <= tolerance}
            ):
                break
        return names

    def _is_copy(self, index: int) -> bool:
        """Return whether another row has the same numbers, so that this one adds no false point."""
        return (self._numbers == self._numbers[index]).all(axis=1).sum() > 1

    def _create_ambiguity_error(self, row: Row, reason: str) -> ValueError:
        return ValueError(
            f"{row.location} {reason}, so it may be a summary of other rows or an evaluation. "
            "Delete a summary; give an evaluation a run number in the first column."
        )


def _get_number(row: Row, column: str) -> float:
    try:
        number = row.get_number(column)
    except ValueError:
        return math.nan
    return number if math.isfinite(number) else math.nan


def _estimate_rounding_error(text: str, number: float) -> float:
    """Return half a unit of the last digit. An integer below 100 is taken as exact."""
    error = 1e-12 * abs(number)
    if match := re.search(r"(?i)[.,](\d+)(?:e([-+]?\d{1,3}))?$", text):
        return error + 0.5 * 10.0 ** min(int(match[2] or 0) - len(match[1]), 300)
    return error + 0.5 * (abs(number) >= 100)


def _compute_statistics(numbers: Array) -> dict[str, Array]:
    """Return each column's statistics, ignoring blanks as a spreadsheet does."""
    if len(numbers) < 2:
        return {}
    ordered, count = np.sort(numbers, axis=0), np.isfinite(numbers).sum(axis=0)
    columns, last = np.arange(numbers.shape[1]), np.maximum(count - 1, 0)
    with np.errstate(all="ignore"):
        total = np.nansum(numbers, axis=0)
        squares = np.nansum((numbers - total / count) ** 2, axis=0)
        return {
            "mean": total / count,
            "sum": total,
            "minimum": ordered[0],
            "maximum": ordered[last, columns],
            "median": (ordered[last // 2, columns] + ordered[count // 2, columns]) / 2,
            "standard deviation": np.sqrt(squares / last),
            "population standard deviation": np.sqrt(squares / count),
            "variance": squares / last,
        }
