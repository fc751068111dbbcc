"""The forms in which a program's output names a result: JSON, assignments, tables and labels."""

import csv
import json
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from eldr.io.tables import normalize_name

# Fortran writes an exponent with D.
NUMBER = r"[-+]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eEdD][-+]?[0-9]+)?|(?i:nan|inf(?:inity)?))"
# A lower rank is a more explicit form. An assignment that starts a line ranks by its indentation.
_JSON_RANK, LABEL_RANK, _MID_LINE_RANK = -1, 1000, 2000

_NUMBER = re.compile(NUMBER)
_DECIMAL_COMMA = re.compile(r"(?![-+]?[1-9]\d{0,2},\d{3}$)[-+]?\d+,\d+(?:[eEdD][-+]?\d+)?")
_UNIT = r"(?:[ \t]*(?:\([^()\n]*\)|\[[^][\n]*\]))?"
_FIELD_START = re.compile(rf"(?:[,;]|[=:][ \t]*{NUMBER}[ \t])[ \t]*\Z")
# After a number: anything that would make it part of a longer number, a list or an expression.
_CONTINUATION = re.compile(
    r"[^\s,;}]"
    r"|[\s,;]*(?!1/[^\W\d])[-+]?\.?\d"
    r"|\s+(?:[eEdD]\s*[-+]?\s*\d|[-+*/^x×·]+\s*[.\d(])"
)
_UNCERTAINTY = re.compile(r"\s+\+/?-")
_JSON_START = re.compile(r'(?m)^(?:[ \t]*|[^\s"{\[][^\n"{\[]*)(?=\{\s*")')
_JSON_KEY, _JSON_CONTINUATION = re.compile(r'"([^"]*)"\s*:'), re.compile(r"\s*[],}]")


class Reading(NamedTuple):
    """One occurrence of a result's name."""

    name: str
    number: float | None
    """None if what accompanies the name is not exactly one number."""
    text: str
    end: int
    """The offset in the output at which it ends."""
    rank: float


def parse_number(text: str) -> float | None:
    """Return the number that `text` is, or None."""
    if not _NUMBER.fullmatch(text := text.strip()):
        return None
    return float(text.lower().replace("d", "e"))


def split_numbers(line: str) -> list[float] | None:
    """Return the numbers of a line that holds nothing else, with one kind of separator."""
    delimiter = next((mark for mark in ";," if mark in line), None)
    cells = _split_cells(line.strip().removesuffix(delimiter or ""), delimiter)
    numbers = [_parse_cell(cell, delimiter) for cell in cells]
    return None if None in numbers else [n for n in numbers if n is not None]


def split_header(line: str) -> tuple[list[str], str | None]:
    """Return the normalised column names, without units, and the delimiter (None for spaces)."""
    line = re.sub(r"(?<=\S) ?(?:\([^()]*\)|\[[^][]*\])", "", line).lstrip("#% ").rstrip(": ")
    delimiter = next((mark for mark in "\t;," if mark in line), None)
    return list(map(normalize_name, _split_cells(line, delimiter))), delimiter


def find_named_readings(text: str, names: Sequence[str]) -> dict[str, list[Reading]]:
    """Return the readings of each name that has any, in the order of `text`."""
    by_key = {normalize_name(name): name for name in names}
    alternatives = "|".join(re.escape(key).replace("_", "[ _]+") for key in by_key)
    name_pattern = rf"(?i:{alternatives}|{'|'.join(map(re.escape, names))})"
    readings, text = _extract_json(text, by_key)
    readings += _find_assignments(text, name_pattern, by_key)
    readings += _find_labels(text, name_pattern, by_key)
    readings += _find_table(text, by_key)
    by_name: dict[str, list[Reading]] = {}
    for reading in sorted(readings, key=lambda reading: reading.end):
        by_name.setdefault(reading.name, []).append(reading)
    return by_name


def _extract_json(text: str, by_key: dict[str, str]) -> tuple[list[Reading], str]:
    """Return the readings in top-level JSON objects, and `text` with those objects blanked."""
    decoder = json.JSONDecoder(object_pairs_hook=list, parse_int=float)
    readings, parts, position = [], [], 0
    while match := _JSON_START.search(text, position):
        try:
            pairs, end = decoder.raw_decode(text, match.end())
        except json.JSONDecodeError as error:
            end = max(error.pos, match.end() + 1)
            pairs = [(key, "is cut off") for key in _JSON_KEY.findall(text, match.end(), end)]
        if _JSON_CONTINUATION.match(text, end):  # it is an element of a larger document
            pairs = []
        is_log_line = bool(match[0])
        seen: set[str] = set()
        for key, item in pairs:
            if name := by_key.get(normalize_name(key)):
                number = None if name in seen else _parse_json_number(item)
                rank = _MID_LINE_RANK if is_log_line else _JSON_RANK
                readings.append(Reading(name, number, f"{key}: {item}"[:100], end, rank))
                seen.add(name)
        parts += [text[position : match.end()], "_" * (end - match.end())]
        position = end
    return readings, "".join([*parts, text[position:]])


def _parse_json_number(item: Any) -> float | None:
    return math.nan if item is None else item if isinstance(item, float) else None


def _find_assignments(text: str, name_pattern: str, by_key: dict[str, str]) -> Iterator[Reading]:
    """Find `name = number` and `name: number`, at the start of a line or of a field."""
    pattern = rf"(?<![^\s,;{{])({name_pattern}){_UNIT}[ \t]*[=:][ \t]*(?:\n\s*(?={NUMBER}[ \t]*$))?"
    for match in re.finditer(pattern, text, re.MULTILINE):
        before = text[max(0, match.start() - 200) : match.start()].rpartition("\n")[2]
        if re.fullmatch(r"\s*\{?\s*", before):
            rank = float(len(before))
        elif _FIELD_START.search(before):
            rank = _MID_LINE_RANK
        else:
            continue
        name, rest = by_key[normalize_name(match[1])], text[match.end() : match.end() + 1000]
        rest = rest.partition("\n")[0]
        shown = " ".join(f"{before}{match[0]}{rest}".split())[:100]
        rank += 0.5 * (match[1] != name)  # `G` may be another quantity than `g`
        yield Reading(name, _parse_assigned(rest), shown, match.end() + len(rest), rank)


def _parse_assigned(text: str) -> float | None:
    """Return the number that starts `text`. A unit, a comment or further fields may follow it."""
    if not (match := _NUMBER.match(text)):
        return None
    if _CONTINUATION.match(text, match.end()) and not _UNCERTAINTY.match(text, match.end()):
        return None
    return parse_number(match[0])


def _find_labels(text: str, name_pattern: str, by_key: dict[str, str]) -> Iterator[Reading]:
    """Find lines of just a name and a number, in either order."""
    patterns = (
        rf"^[ \t]*(?P<name>{name_pattern})(?:[ \t]*[,;][ \t]*|[ \t]+)(?P<number>{NUMBER})[ \t]*$",
        rf"^[ \t]*(?P<number>{NUMBER})[ \t]+(?P<name>{name_pattern})[ \t]*$",
    )
    for pattern in patterns:
        for match in re.finditer(pattern, text, re.MULTILINE):
            name, number = by_key[normalize_name(match["name"])], parse_number(match["number"])
            yield Reading(name, number, match[0].strip(), match.end(), LABEL_RANK)


def _find_table(text: str, by_key: dict[str, str]) -> list[Reading]:
    """Return the last row of the last table whose header has the first name."""
    first_key, lines = next(iter(by_key)), text.split("\n")
    for index in reversed(range(len(lines))):
        if first_key not in normalize_name(lines[index]) or "=" in lines[index]:
            continue
        keys, delimiter = split_header(lines[index])
        if first_key not in keys or any(parse_number(key) is not None for key in keys):
            continue
        if (last := _find_last_row(lines, index + 1, keys, first_key, delimiter)) is None:
            continue
        cells, end = _split_cells(lines[last], delimiter), len("\n".join(lines[: last + 1]))
        is_complete = len(cells) == len(keys)
        return [
            Reading(
                by_key[key],
                _parse_cell(cells[i], delimiter) if is_complete and keys.count(key) == 1 else None,
                lines[last].strip()[:100],
                end,
                LABEL_RANK,
            )
            for i, key in enumerate(keys)
            if key in by_key
        ]
    return []


def _find_last_row(
    lines: list[str], start: int, keys: list[str], first_key: str, delimiter: str | None
) -> int | None:
    """Return the index of a table's last row, or None if no row of numbers follows the header."""
    last = None
    for index in range(start, len(lines)):
        if not re.search(r"[\w*]", lines[index]):
            continue
        cells = _split_cells(lines[index], delimiter)
        if last is None:
            checked = cells if delimiter is None else cells[keys.index(first_key) :][:1]
            if len(cells) != len(keys) or any(_parse_cell(c, delimiter) is None for c in checked):
                return None
        elif len(cells) != len(keys) and not _NUMBER.match(lines[index].strip()):
            break
        last = index
    return last


def _split_cells(line: str, delimiter: str | None) -> list[str]:
    if delimiter is None:
        return line.split()
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:  # a field beyond the module's size limit
        return [line]


def _parse_cell(cell: str, delimiter: str | None) -> float | None:
    """Between semicolons a comma is a decimal mark, unless it could group thousands."""
    if delimiter == ";" and _DECIMAL_COMMA.fullmatch(cell.strip()):
        cell = cell.replace(",", ".")
    return parse_number(cell)
