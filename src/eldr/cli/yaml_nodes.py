"""YAML as people type it. Every scalar stays text until its key says what it should be.

YAML's own guesses would read `1e-9` as text, `no` as False, `010` as 8 and `1:30` as 90.
"""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import yaml

from eldr.cli.yaml_source import compose_file, extract_scalar
from eldr.io.numbers import (
    depends_on_format,
    infer_number_format,
    is_numeric_text,
    parse_localized_number,
)
from eldr.io.tables import normalize_name

_SECONDS = {"": 1, "s": 1, "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60}
_SECONDS |= {"h": 3600, "hr": 3600, "hour": 3600, "d": 86400, "day": 86400}
_CLOCK_TIME = re.compile(r"(?:(\d+)-)?(\d+):([0-5]\d):([0-5]\d)")
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@dataclass
class Document:
    """A file, and those of its values whose reading depends on its decimal mark."""

    path: Path
    source: str
    number_texts: list[str] = field(default_factory=list)
    errors_by_decimal_comma: dict[bool, ValueError] = field(default_factory=dict)
    """The error to raise if the numbers turn out to have (True) or to lack decimal commas."""

    def validate_decimal_mark(self) -> None:
        """Raise ValueError if a value that has been parsed has a second reading in this file."""
        formats = (infer_number_format([text]) for text in self.number_texts)
        has_decimal_comma = any(found and found.decimal_mark == "," for found in formats)
        if error := self.errors_by_decimal_comma.get(has_decimal_comma):
            raise error


@dataclass(frozen=True)
class Entry:
    """A node, with the key that names it in error messages."""

    node: yaml.Node
    label: str
    document: Document

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.node, yaml.MappingNode)

    @property
    def is_list(self) -> bool:
        return isinstance(self.node, yaml.SequenceNode)

    @property
    def is_quoted(self) -> bool:
        return getattr(self.node, "style", None) in ("'", '"')

    @property
    def is_empty(self) -> bool:
        return self.node.value in ("", []) or (
            self.node.value in ("~", "null", "Null", "NULL") and not self.is_quoted
        )

    def create_error(self, reason: str) -> ValueError:
        line = self.node.start_mark.line + 1
        return ValueError(f"{self.document.path}, line {line}: {self.label} {reason}")

    def defer_error(self, reason: str, *, if_decimal_comma: bool) -> None:
        """Leave it to `Document.validate_decimal_mark` to raise this error or not."""
        errors = self.document.errors_by_decimal_comma
        errors.setdefault(if_decimal_comma, self.create_error(reason))

    def derive_scalar(self, text: str) -> Entry:
        """Return an entry that holds `text`, a part of this one, on the same line."""
        mark = self.node.start_mark
        return replace(self, node=yaml.ScalarNode("", text.strip(), mark, mark))

    def get_verbatim(self) -> str:
        """Return the text with its white space. An unquoted `{name}` is text, not a mapping."""
        if self.is_mapping and self._get_source().startswith("{"):
            return self._get_source()
        if self.is_mapping or self.is_list:
            raise self.create_error("must be a single value; quote text that holds [, { or ': '")
        return extract_scalar(self.node, self._get_source())

    def get_text(self) -> str:
        if self.is_mapping:
            raise self.create_error("must be a single value; quote text that holds [, { or ': '")
        text = self.get_verbatim().strip()
        if "\n" in self._get_source() and not getattr(self.node, "style", None):
            raise self.create_error("continues on the next line; check that line's indentation")
        return text

    def get_name(self) -> str:
        """Return the text with single spaces, since names are compared regardless of spacing."""
        return " ".join(self.get_text().split())

    def parse_number(self) -> float:
        text = self.get_text()
        try:
            number = parse_localized_number(text)
        except ValueError as error:
            raise self.create_error(f"needs a number: {error}") from None
        # In a range, brackets and a dash are not an accountant's minus.
        if math.isnan(number) or text.endswith((")", "-")):
            raise self.create_error(f"needs a number, not {text!r}")
        self.document.number_texts.append(text)
        if depends_on_format(text):
            reason = f"is {text!r}, a decimal or thousands in a file with decimal commas; write "
            self.defer_error(f"{reason}{number:g} or {1000 * number:g}", if_decimal_comma=True)
        return number

    def parse_integer(self) -> int:
        text = self.get_name()
        if not re.fullmatch(r"[-+]?\d+([ _]\d{3})*", text):
            raise self.create_error(f"must be an integer in plain digits, not {text!r}")
        return int(text.replace(" ", ""))

    def parse_flag(self) -> bool:
        if (text := self.get_text()).lower() not in _FLAGS:
            raise self.create_error(f"must be true or false, not {text!r}")
        return _FLAGS[text.lower()]

    def parse_seconds(self) -> float:
        text = self.get_name().lower()
        match = re.fullmatch(r"([-+\d.,e ]+?) *([a-z]*?)s?", text)
        if clock := _CLOCK_TIME.fullmatch(text):
            parts = zip(clock.groups("0"), (86400, 3600, 60, 1), strict=True)
            seconds = float(sum(int(part) * unit for part, unit in parts))
        elif match and match[2] in _SECONDS and not text.endswith("ms"):
            seconds = self.derive_scalar(match[1]).parse_number() * _SECONDS[match[2]]
        else:
            raise self.create_error(f"must be a time such as 15 min, 2 h or 1:30:00, not {text!r}")
        if seconds <= 0:
            raise self.create_error("must be above 0")
        return seconds

    def parse_path(self) -> Path:
        return self.document.path.parent / Path(self.get_text()).expanduser()

    def list_items(self) -> list[Entry]:
        """Return the items of a list; a single value is a list of one."""
        return [replace(self, node=node) for node in self.node.value] if self.is_list else [self]

    def split_values(self, expected_count: int | None = None) -> list[Entry]:
        """Return the items of `[1, 2]`, of `1, 2` or, with decimal commas, of `[0,5; 2,5]`."""
        items = self.list_items()
        if self.is_mapping or (self.is_list and not self.node.flow_style):  # type: ignore[attr-defined]
            return items
        if any(item.is_list or item.is_quoted for item in items) and self.is_list:
            return items
        typed = re.sub(r"\s#.*", "", self._get_source()) if self.is_list else self.get_text()
        typed = typed[1:-1] if typed[:1] + typed[-1:] in ("[]", "()") else typed
        typed = typed.strip().rstrip(",;")
        texts = typed.split(";" if ";" in typed else ",")
        if ";" not in typed and re.search(r"\d,\d", typed) and len(texts) != expected_count:
            spaced = re.split(r",\s+", typed)
            if expected_count:
                texts = spaced
            elif all(is_numeric_text(text.strip()) for text in texts):
                reason = "has commas that may be decimal; write [1, 2, 3] or [0,5; 2,5]"
                if len(spaced) > 1 or not self.is_list:
                    raise self.create_error(reason)
                self.defer_error(reason, if_decimal_comma=True)
        return list(map(self.derive_scalar, texts))

    def get_entries(self) -> dict[str, Entry]:
        """Return a mapping's entries by their names, which the user chooses."""
        if not self.is_mapping:
            raise self.create_error("must hold lines of the form name: value")
        entries: dict[str, Entry] = {}
        keys = set()
        for key, node in _join_decimal_commas(self.node.value):
            name = Entry(key, "a name", self.document).get_name()
            entries[name] = Entry(node, name, self.document)
            if normalize_name(name) in keys:
                raise entries[name].create_error("is given twice")
            keys.add(normalize_name(name))
        return entries

    def get_fields(
        self, allowed: Collection[str], aliases: Mapping[str, str], switches: Collection[str] = ()
    ) -> dict[str, Entry]:
        """Return a mapping's entries by key, in any letter case.

        An empty entry counts as absent, unless its key is among the `switches`.
        """
        fields: dict[str, Entry] = {}
        for name, entry in self.get_entries().items():
            key = normalize_name(name).replace("-", "_")
            key = aliases.get(key, key)
            if key not in allowed:
                raise entry.create_error(f"is not a known key; choose from: {', '.join(allowed)}")
            if key in fields:
                raise entry.create_error(f"says the same as {fields[key].label}")
            if key in switches or not entry.is_empty:
                fields[key] = entry
        return fields

    def _get_source(self) -> str:
        return self.document.source[self.node.start_mark.index : self.node.end_mark.index]


def read_yaml(path: Path, keys: Collection[str]) -> Entry:
    """Return the root of the file `path`, whose top-level keys are among `keys`."""
    node, source = compose_file(path, keys)
    return Entry(node, "the file", Document(path, source))


def _join_decimal_commas(pairs: list[tuple[yaml.Node, yaml.Node]]) -> list[tuple[yaml.Node, ...]]:
    """YAML reads `{low: 0,5}` as `{low: 0, 5: null}`; this puts the number together again."""
    joined: list[tuple[yaml.Node, ...]] = []
    for key, node in pairs:
        previous = joined[-1][1] if joined else None
        is_adjacent = previous and key.start_mark.index == previous.end_mark.index + 1
        if previous and is_adjacent and node.value == "" and str(key.value)[:1].isdecimal():
            text = f"{previous.value},{key.value}"
            joined[-1] = joined[-1][0], yaml.ScalarNode("", text, previous.start_mark, key.end_mark)
        else:
            joined.append((key, node))
    return joined
