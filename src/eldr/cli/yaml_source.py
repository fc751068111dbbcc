"""Compose a typed file into YAML nodes, although it has a title, tabs or non-breaking spaces."""

import re
from collections.abc import Collection
from pathlib import Path
lazy import difflib

import yaml

from eldr.io.text import read_text

MAX_BYTES = 1_000_000
_TAB_WIDTH = 4
# YAML does not separate tokens with these, so they are spaces until a value is extracted.
_SPECIAL_SPACES = "\t\xa0\u202f\u3000"
_TO_SPACES = dict.fromkeys(map(ord, _SPECIAL_SPACES), " ")
_PRIVATE_USE = "\U0010fff0\U0010fff1\U0010fff2\U0010fff3"
_INDENTATION = re.compile(rf"(?m)^[ {_SPECIAL_SPACES}]+")
_CODE_FENCE = re.compile(r"(?m)^```\w*$")  # copied from a manual with the text
_ASSIGNMENT = re.compile(r"(\S+ )?[^\s=]+ ?=|- |.*[\[{] ?[-\d]|\S+ (true|false|yes|no)$")


def compose_file(path: Path, keys: Collection[str]) -> tuple[yaml.Node, str]:
    """Return the root node of `path`, and the text that its marks index.

    Parameters
    ----------
    keys
        The top-level keys. A line above the first key that looks like one of them is no title.
    """
    text = read_text(path, MAX_BYTES)
    if "\0" in text:
        raise ValueError(f"{path} is not UTF-8 text; save it as UTF-8")
    source = _INDENTATION.sub(lambda m: " " * len(m[0].expandtabs(_TAB_WIDTH)), text)
    source = _remove_title(_CODE_FENCE.sub("", source), path, keys)
    try:
        node = yaml.compose(source.translate(_TO_SPACES), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        hint = " (it has tabs; indent with spaces alone)" if "\t" in text else ""
        raise ValueError(f"{path} is not valid YAML{hint}: {error}") from None
    if node is None:
        raise ValueError(f"{path} is empty, or has no line of the form key: value")
    return node, source


def extract_scalar(node: yaml.Node, typed: str) -> str:
    """Return the value of `node`, whose source is `typed`, with its own tabs and spaces."""
    if typed == typed.translate(_TO_SPACES):
        return str(node.value)
    protected = typed.translate(str.maketrans(_SPECIAL_SPACES, _PRIVATE_USE))
    value = yaml.compose(f"- {protected}", yaml.BaseLoader).value[0].value
    return str(value).translate(str.maketrans(_PRIVATE_USE, _SPECIAL_SPACES))


def _remove_title(source: str, path: Path, keys: Collection[str]) -> str:
    """Blank the lines of plain words above the first key, keeping the line numbers."""
    lines = source.split("\n")
    for index, line in enumerate(lines):
        text = " ".join(line.partition("#")[0].lower().split())
        if ":" in text or text.startswith("{"):
            break
        if text and _resembles_setting(text, source, keys):
            raise ValueError(
                f"{path}, line {index + 1}: {line.strip()!r} may be a setting or a title. Write a "
                "setting as key: value, and start a title with #"
            )
        lines[index] = ""
    return "\n".join(lines)


def _resembles_setting(text: str, source: str, keys: Collection[str]) -> bool:
    words = re.findall(r"[^\W_]+", text)
    if _ASSIGNMENT.match(text) or not words:
        return bool(words)
    prefixes = ("_".join(words[:count]) for count in (2, 1))
    if key := next((prefix for prefix in prefixes if prefix in keys), None):
        # "Maximize the yield" is a title only if the setting itself follows.
        spellings = "|".join(difflib.get_close_matches(key, keys, cutoff=0.85))
        return len(words) < 3 or not re.search(rf"(?im)^\s*({spellings})\s*:", source)
    return len(words) < 3 and bool(difflib.get_close_matches(words[0], keys, cutoff=0.8))
