"""Reject the YAML in a study's file that a parser would drop or reinterpret.

Snakemake reads the file by YAML 1.1's rules: the last of two equal keys wins, `010` is 8, `1:30`
is 90 and `no` is False. The file is therefore read again here, as nodes with their source text.
"""

import itertools
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from eldr.io.text import read_text

MAX_BYTES = 1_000_000
SECTION = "eldr"
"""The key under which another workflow's config may hold the study."""
_UNTYPED_KEYS = ("settings", "parameters", "grid", "log2_C")
"""Under these keys, the schema cannot tell a misread value from a valid one."""
_DECIMAL = re.compile(r"[-+]?((0|[1-9][\d_]*)(\.\d*)?|\.\d+)(e[-+]?\d+)?|[-+]?\.inf", re.IGNORECASE)


def get_study_section(config: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return the part of a workflow's config that is the study."""
    return config.get(SECTION, config)


def read_config(path: Path) -> Mapping[str, Any]:
    """Return the study's keys in a YAML or JSON file, as Snakemake parses them."""
    return get_study_section(yaml.safe_load(read_text(path, MAX_BYTES)))


def check_config_file(path: Path, *, is_shared: bool = False) -> set[str]:
    """Raise ValueError, naming the line, if a study's file has a key or value with two readings.

    Parameters
    ----------
    path
        The file.
    is_shared
        Whether it may belong to another workflow, in which case only its studies are checked.

    Returns
    -------
    set of str
        The quoted values among settings and parameters.
    """
    text = read_text(path, MAX_BYTES)
    # JSON allows tabs between tokens, and YAML does not.
    root = yaml.compose(text.expandtabs() if path.suffix == ".json" else text, yaml.SafeLoader)
    quoted = set()
    for study in _find_studies(root) if is_shared else [root]:
        for node, is_untyped in _walk_nodes(study):
            for offender, message in _find_errors(node, is_untyped):
                raise ValueError(f"{path}, line {offender.start_mark.line + 1}: {message}")
            if is_untyped and isinstance(node, yaml.ScalarNode) and node.style:
                quoted.add(node.value)
    return quoted


def _find_studies(node: yaml.Node) -> Iterator[yaml.Node]:
    if isinstance(node, yaml.MappingNode):
        if any(key.value in ("algorithms", SECTION) for key, _ in node.value):
            yield from [value for key, value in node.value if key.value == SECTION] or [node]
        else:
            for _, value in node.value:
                yield from _find_studies(value)


def _walk_nodes(root: yaml.Node) -> Iterator[tuple[yaml.Node, bool]]:
    """Yield each node in document order, and whether it is under one of `_UNTYPED_KEYS`."""
    stack, seen = [(root, False)], set()
    while stack:
        node, is_untyped = item = stack.pop()
        if item in seen:  # an alias
            continue
        seen.add(item)
        yield item
        if isinstance(node, yaml.SequenceNode):
            stack += [(child, is_untyped) for child in reversed(node.value)]
        elif isinstance(node, yaml.MappingNode):
            for key, value in reversed(node.value):
                stack += [(value, is_untyped or key.value in _UNTYPED_KEYS), (key, is_untyped)]


def _find_errors(node: yaml.Node, is_untyped: bool) -> Iterator[tuple[yaml.Node, str]]:
    if isinstance(node, yaml.MappingNode):
        yield from _find_key_errors(node)
    elif isinstance(node, yaml.SequenceNode):
        if is_untyped and _has_decimal_commas(node):
            yield node, "the list may have decimal commas; write 0.5, and a space after each comma"
    elif isinstance(node, yaml.ScalarNode) and (reading := _get_misreading(node, is_untyped)):
        advice = "write a plain decimal number, true or false, or quote it as text"
        yield node, f"YAML reads {node.value} as {reading}; {advice}"


def _find_key_errors(node: yaml.MappingNode) -> Iterator[tuple[yaml.Node, str]]:
    lines: dict[str, int] = {}
    for key, value in node.value:
        name = str(key.value)
        if name in lines:
            yield key, f"the key {name} is given twice, first on line {lines[name]}"
        if node.flow_style and value.value == "" and not value.style:
            yield key, f"{name} has no value; write `key: value`, and decimals with a point"
        lines[name] = key.start_mark.line + 1


def _has_decimal_commas(node: yaml.SequenceNode) -> bool:
    """Return whether a list such as `[0,5, 0,9]` mixes commas between digits with spaced ones."""
    gaps = {
        after.start_mark.index - before.end_mark.index == 1 and str(after.value)[:1].isdecimal()
        for before, after in itertools.pairwise(node.value)
    }
    return len(gaps) == 2 or (True in gaps and any(";" in str(item.value) for item in node.value))


def _get_misreading(node: yaml.ScalarNode, is_untyped: bool) -> str | None:
    kind = node.tag.rpartition(":")[2]
    if kind in ("int", "float") and not _DECIMAL.fullmatch(node.value):
        return f"the number {yaml.safe_load(node.value)}"
    if kind == "bool" and is_untyped and node.value.lower() not in ("true", "false"):
        return str(yaml.safe_load(node.value)).lower()
    return "a date" if kind == "timestamp" else None
