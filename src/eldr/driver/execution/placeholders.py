"""Placeholders such as `{width}` and `{width:8.4f}`, in commands and templates."""

import difflib
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, NamedTuple

from eldr.io.tables import normalize_name

_BRACES = re.compile(r"\{\{([^\W\d][\w -]*(?::[^{}\n]*)?)\}\}|(?<!\$)\{([^{}]+)\}")
_IDENTIFIER = re.compile(r"[^\W\d]\w*")
_NUMBER_FORMAT = re.compile(r"[<>^=]?[-+ ]?#?0?\d*(?:\.\d+[a-zA-Z]?|[a-zA-Z])")
_TEX_COMMAND = re.compile(r"\\\w+\*?(?:\[[^][]*\]|\{[^{}]*\})*\Z|[_^}]\Z")


class Placeholder(NamedTuple):
    key: str
    """The normalised name."""
    format_spec: str
    text: str


def fill_placeholders(text: str, values: Mapping[str, Any]) -> str:
    """Replace `{name}` in any letter case, and `{{word}}` by `{word}`. Other braces stay."""
    by_key = {normalize_name(name): value for name, value in values.items()}

    def replace(match: re.Match[str]) -> str:
        if match[1]:
            return f"{{{match[1]}}}"
        if placeholder := _parse_placeholder(match, by_key):
            return format_value(by_key[placeholder.key], placeholder.format_spec)
        return match[0]

    return _BRACES.sub(replace, text)


def format_value(value: Any, format_spec: str) -> str:
    """Return the text that a placeholder with `format_spec` becomes."""
    return format(value, format_spec) if format_spec else str(value)


def find_placeholders(text: str, names: Collection[str]) -> list[Placeholder]:
    """Return the placeholders of `names` in `text`."""
    keys = set(map(normalize_name, names))
    found = (_parse_placeholder(match, keys) for match in _BRACES.finditer(text) if match[2])
    return [placeholder for placeholder in found if placeholder]


def find_mistyped_placeholders(
    text: str, names: Collection[str], is_defined: Callable[[str], bool] | None = None
) -> Iterator[re.Match[str]]:
    """Yield the braces in `text` that are meant as a placeholder and name none of `names`.

    `is_defined` is given for a template, and says whether its own language defines a name.
    """
    keys = set(map(normalize_name, names))
    for match in _BRACES.finditer(text):
        if not match[2] or _parse_placeholder(match, keys):
            continue
        name, colon, format_spec = match[2].partition(":")
        if colon:
            is_mistyped = bool(_IDENTIFIER.fullmatch(name) and _is_number_format(format_spec))
        elif is_defined is None:
            is_mistyped = bool(_IDENTIFIER.fullmatch(normalize_name(name))) or _is_close(name, keys)
        elif _IDENTIFIER.fullmatch(name):
            is_tex = _TEX_COMMAND.search(text[max(0, match.start() - 100) : match.start()])
            is_mistyped = (not is_tex or _is_close(name, keys)) and not is_defined(name)
        else:
            is_mistyped = _is_close(name, keys) and not is_defined(name.strip())
        if is_mistyped:
            yield match


def defines_name(text: str, name: str) -> bool:
    """Return whether a deck defines `name`, as SPICE's `.param vdd=1.8` does for `{vdd}`."""
    word = re.escape(name)
    definition = rf"(?:(?<![\w{{]){word}\s*=|\b(?:param|set|define)\s+{word}\b\s*=?)"
    return bool(re.search(rf"(?i)(?>{definition})(?!\s*\{{{word}\}})", text))


def _parse_placeholder(match: re.Match[str], keys: Collection[str]) -> Placeholder | None:
    if (key := normalize_name(match[2])) in keys:
        return Placeholder(key, "", match[0])
    name, _, format_spec = match[2].rpartition(":")
    # `{width: 3}` is a mapping in YAML or JavaScript.
    is_format = not re.search(r"""[\s"']""", format_spec) or _is_number_format(format_spec)
    if is_format and (key := normalize_name(name)) in keys:
        return Placeholder(key, format_spec, match[0])
    return None


def _is_number_format(format_spec: str) -> bool:
    is_mapping_value = re.fullmatch(r" (?:[\d.]+|[a-zA-Z])|-?[\d.]+", format_spec)
    return bool(_NUMBER_FORMAT.fullmatch(format_spec)) and not is_mapping_value


def _is_close(name: str, keys: Collection[str]) -> bool:
    """Whether `name` is nearly a key, and is no expression of one, as SPICE's `{-width}` is."""
    key = normalize_name(name)
    if not re.fullmatch(r"[^\W\d][\w-]*", key) or any(part in keys for part in key.split("-")):
        return False
    return bool(difflib.get_close_matches(key, keys, 1, 0.8))
