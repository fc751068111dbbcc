"""Conversion between nested dataclasses, tuples and lists, and a flat dict of arrays."""

from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from eldr.numerics.arrays import Array


def _list_children(node: Any) -> list[tuple[str, Any]] | None:
    if is_dataclass(node):
        return [(field.name, getattr(node, field.name)) for field in fields(node)]
    if isinstance(node, tuple):
        return list(node._asdict().items())  # type: ignore[attr-defined]
    if isinstance(node, list):
        return [(str(index), child) for index, child in enumerate(node)]
    return None


def flatten_tree(node: Any, path: str) -> Iterator[tuple[str, Array]]:
    """Yield each leaf of `node` with its dotted path."""
    if (children := _list_children(node)) is None:
        yield path, np.asarray(node)
        return
    for name, child in children:
        yield from flatten_tree(child, f"{path}.{name}")


def restore_tree(template: Any, path: str, arrays: Mapping[str, Array]) -> Any:
    """Return a copy of `template` with the leaves that `arrays` holds replaced."""
    if (children := _list_children(template)) is None:
        if path not in arrays:
            return template
        return np.array(arrays[path]) if isinstance(template, np.ndarray) else arrays[path].item()
    values = [restore_tree(child, f"{path}.{name}", arrays) for name, child in children]
    return values if isinstance(template, list) else type(template)(*values)
