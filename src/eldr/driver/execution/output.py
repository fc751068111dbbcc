"""Read a program's results. Output with two readings is a failure; see docs/simulators.md."""

import math
import mmap
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from eldr.driver.execution.output_forms import (
    LABEL_RANK,
    NUMBER,
    Reading,
    find_named_readings,
    parse_number,
    split_header,
    split_numbers,
)
from eldr.driver.trials import Outcome, create_failure, create_outcome
from eldr.io.tables import normalize_name

MAX_TAIL_BYTES = 1_000_000
_MAX_HEAD_LINES, _MAX_HEAD_LINE_BYTES = 100, 10_000
_LABELLED_NUMBER = re.compile(rf"\s*({NUMBER})(?:\s+([^\W\d]\S*))?\s*")
# Such as "3 warnings", which Dakota's form would otherwise accept.
_COUNT = re.compile(r"\s*\d+\s+[^\W\d_]{3,}\W*")


@dataclass(frozen=True)
class OutputFormat:
    """The results that a program reports, and the regular expressions of some of them."""

    constraints: Sequence[str] = ()
    outputs: Sequence[str] = ()
    patterns: Mapping[str, re.Pattern[str]] = field(default_factory=dict)

    @property
    def required(self) -> list[str]:
        return ["value", *self.constraints]

    @property
    def names(self) -> list[str]:
        return [*self.required, *self.outputs]

    def read(self, path: Path) -> Outcome:
        """Return the outcome that the file `path` reports."""
        tail, omitted_bytes = read_tail(path)
        return self.parse(tail, _read_value_lines(path, omitted_bytes) if omitted_bytes else "")

    def parse(self, text: str, head: str = "") -> Outcome:
        """Return the outcome that `text` reports. `head` stands for omitted text before it."""
        try:
            numbers = {name: _match_pattern(name, p, text) for name, p in self.patterns.items()}
            if names := [name for name in self.names if name not in numbers]:
                numbers |= self._find_numbers("\n".join((head + text).splitlines()), names)
            for name in self.required:
                if isinstance(number := numbers.get(name, self._describe_expected()), str):
                    raise ValueError(number)
        except ValueError as error:
            limit = f" in the last {MAX_TAIL_BYTES // 10**6} MB" * bool(head)
            return create_failure(f"{error}{limit}, got {format_last_lines(text)!r}")
        found = {name: n for name, n in numbers.items() if isinstance(n, float)}
        return create_outcome(
            found["value"],
            [found[name] for name in self.constraints],
            {name: found.get(name, math.nan) for name in self.outputs},
        )

    def _find_numbers(self, text: str, names: list[str]) -> dict[str, float | str]:
        """Return each name's number, or else an error message."""
        readings = find_named_readings(text, names)
        numbers = {name: _choose_reading(name, found) for name, found in readings.items()}
        lines = [line for line in text.split("\n") if line.strip()]
        if self.patterns.keys() & set(self.required) or not lines:
            return numbers
        if "value" not in readings:
            return numbers | self._read_by_position(lines, names)
        last_row = split_numbers(lines[-1]) or []
        is_read = any(found[-1].end >= len(text.rstrip()) for found in readings.values())
        has_label = len(lines) > 1 and lines[-2].rstrip().endswith((":", "="))
        if is_read or (has_label and readings["value"][-1].rank < LABEL_RANK):
            return numbers
        if len(last_row) in (len(self.required), len(names)):
            for name, number in zip(names, last_row, strict=False):
                if name in self.required and not _are_equal(
                    numbers.setdefault(name, number), number
                ):
                    shown = readings[name][-1].text
                    raise ValueError(f"{name} could be {shown!r} or on the last line")
        return numbers

    def _read_by_position(self, lines: list[str], names: list[str]) -> dict[str, float]:
        for expected in (names, self.required):
            row = split_numbers(lines[-1])
            if row and len(row) == len(expected):
                _check_header(lines, expected)
                return dict(zip(expected, row, strict=True))
            if len(lines) == len(expected) and (column := _read_column(lines, expected)):
                return column
        return {}

    def _describe_expected(self) -> str:
        if self.constraints:
            return f"expected {len(self.required)} numbers ({', '.join(self.required)})"
        return "expected one number"


def read_tail(path: Path) -> tuple[str, int]:
    """Return the complete lines at the end of a file, and the number of bytes before them."""
    with path.open("rb") as file:
        if (size := path.stat().st_size) > MAX_TAIL_BYTES:
            file.seek(size - MAX_TAIL_BYTES)
        content = file.read(MAX_TAIL_BYTES)
    if size > MAX_TAIL_BYTES:
        content = b"".join(content.splitlines(keepends=True)[1:])
    return _decode(content), max(0, size - len(content))


def format_last_lines(text: str) -> str:
    """Return the end of `text` on one line, for a message."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    return " / ".join(lines[-3:])[-500:]


def _decode(content: bytes) -> str:
    """A log may be in any encoding. Other bytes than UTF-8 become escapes, which are no number."""
    return content.decode("utf-8-sig", errors="backslashreplace")


def _read_value_lines(path: Path, end: int) -> str:
    """Return the last lines before the offset `end` that may name the value."""
    lines = {}
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        for word in (b"value", b"Value", b"VALUE"):
            position = end
            for _ in range(_MAX_HEAD_LINES):
                if (position := content.rfind(word, 0, position)) < 0:
                    break
                start = content.rfind(b"\n", 0, position) + 1
                line, is_complete, _rest = content[start : start + _MAX_HEAD_LINE_BYTES].partition(
                    b"\n"
                )
                lines[start] = _decode(line) + "\n" if is_complete else ""
                position = start
    return "...\n" + "".join(lines[start] for start in sorted(lines))


def _match_pattern(name: str, pattern: re.Pattern[str], text: str) -> float | str:
    text = "\n".join(text.splitlines())
    if not (matches := list(pattern.finditer(text))):
        return f"nothing matches the pattern of {name}"
    captured = (matches[-1][1] or "").strip()
    if (number := parse_number(captured)) is None:
        return f"the pattern of {name} captures {captured[:100]!r}, which is not a number"
    start = text.index(captured, matches[-1].start(1))
    before, after = text[max(0, start - 3) : start], text[start + len(captured) :][:3]
    is_unsigned = captured[0] not in "+-"
    if (is_unsigned and re.search(r"(?:[-\d]|(?<!\.)\.|\d[eEdD]\+?)\Z", before)) or re.match(
        r"\.?(?:\d|[eEdD][-+]?\d)", after
    ):
        return f"the pattern of {name} captures {captured!r}, which is only part of a number"
    return number


def _choose_reading(name: str, readings: list[Reading]) -> float | str:
    """The last reading counts, unless one in a more explicit form contradicts it."""
    last = readings[-1]
    if last.number is None:
        return f"{name} is not one number in {last.text!r}"
    for other in {reading.rank: reading for reading in readings}.values():
        if other.rank < last.rank and not _are_equal(other.number, last.number):
            return f"{name} could be {other.text!r} or {last.text!r}"
    return last.number


def _are_equal(first: object, second: float) -> bool:
    return first == second or (first != first and math.isnan(second))


def _check_header(lines: list[str], names: list[str]) -> None:
    """Raise ValueError if the line above the last numbers lists results in another order."""
    header = next(
        (line for line in reversed(lines) if not split_numbers(line) and re.search(r"\w", line)), ""
    )
    cells, keys = split_header(header)[0], list(map(normalize_name, names))
    listed = [cell for cell in cells if cell in keys]
    is_misplaced = len(cells) == len(keys) and any(cells.index(k) != keys.index(k) for k in listed)
    if is_misplaced or listed != sorted(listed, key=keys.index):
        raise ValueError(f"the header {header[:200]!r} contradicts the order {', '.join(names)}")


def _read_column(lines: list[str], names: list[str]) -> dict[str, float]:
    """Read one number a line. As in Dakota's results file, a label may follow each."""
    by_key, labelled, unlabelled = {normalize_name(name): name for name in names}, {}, []
    for line in lines:
        if not (match := _LABELLED_NUMBER.fullmatch(line)) or re.fullmatch(
            r"(?i)[ed][-+]?\d+", match[2] or ""
        ):
            return {}
        number = parse_number(match[1])
        assert number is not None
        if name := by_key.get(normalize_name(match[2] or "")):
            labelled[name] = number
        elif _COUNT.fullmatch(line):
            return {}
        else:
            unlabelled.append(number)
    remaining = [name for name in names if name not in labelled]
    if len(remaining) != len(unlabelled):
        return {}
    return labelled | dict(zip(remaining, unlabelled, strict=True))
