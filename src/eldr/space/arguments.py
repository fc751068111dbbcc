"""Turn the `bounds`, `integers` and `log` arguments into named variables."""

from dataclasses import replace
from typing import Any

import numpy as np

from eldr.plugins import create_unknown_name_error
from eldr.space.variables import Choice, Integer, Real, Variable

MAX_VARIABLES = 1000


def is_labelled(container: Any) -> bool:
    """Return whether `container` names its items: a mapping, or a Series with its own index."""
    if not hasattr(container, "keys"):
        return False
    return isinstance(container, dict) or list(container.keys()) != list(range(len(container)))


def create_variables(bounds: Any, integers: Any, log: Any) -> tuple[dict[str, Variable], bool]:
    """Return the validated variables by name, and whether `bounds` held a variable object."""
    items = _name_items(bounds)
    names = list(items)
    flags = zip(
        _parse_mask(integers, names, "integers"), _parse_mask(log, names, "log"), strict=True
    )
    variables = {
        name: _create_variable(name, items[name], *flag)
        for name, flag in zip(names, flags, strict=True)
    }
    for name, variable in variables.items():
        variable.validate(name)
    return variables, any(isinstance(item, Real | Integer | Choice) for item in items.values())


def _name_items(bounds: Any) -> dict[str, Any]:
    if hasattr(bounds, "lb"):
        bounds = np.column_stack(np.broadcast_arrays(bounds.lb, bounds.ub))
    if not hasattr(bounds, "__iter__") or isinstance(bounds, str):
        raise ValueError(
            "bounds must be a sequence of (low, high), or a mapping from names to them"
        )
    pairs = bounds.items() if is_labelled(bounds) else ((f"x{i}", b) for i, b in enumerate(bounds))
    items = {str(name): item for name, item in pairs}
    if not 1 <= len(items) <= MAX_VARIABLES:
        raise ValueError(f"bounds has {len(items)} variables; the limit is 1 to {MAX_VARIABLES}")
    if is_labelled(bounds) and len(items) < len(bounds.keys()):
        raise ValueError("bounds names a variable twice")
    return items


def _create_variable(name: str, item: Any, is_integer: bool, is_log: bool) -> Any:
    if isinstance(item, Choice) or (isinstance(item, Real) and is_integer):
        if is_integer or is_log:
            raise ValueError(f"variable {name} is {item!r}, so integers and log must not list it")
        return item
    if isinstance(item, Real | Integer):
        return replace(item, log=item.log or is_log)
    try:
        low, high = map(float, [] if isinstance(item, str | set) else item)
    except TypeError, ValueError:
        raise ValueError(
            f"the bounds of {name} must be (low, high), or a Real, Integer, Ordinal or "
            f"Categorical, not {item!r}"
        ) from None
    return (Integer if is_integer else Real)(low, high, log=is_log)


def _parse_mask(selection: Any, names: list[str], argument: str) -> list[bool]:
    """Return a mask from names, indices, a mask, a mapping of names to bools, or one bool."""
    if selection is None or isinstance(selection, bool | np.bool_):
        return [bool(selection)] * len(names)
    if is_labelled(selection):
        flags = {_find_index(key, names, argument): bool(flag) for key, flag in selection.items()}
        return [flags.get(index, False) for index in range(len(names))]
    is_single = isinstance(selection, str) or not np.iterable(selection)
    items = [selection] if is_single else list(selection)
    if items and all(isinstance(item, bool | np.bool_) for item in items):
        if len(items) != len(names):
            raise ValueError(f"{argument} as a mask needs {len(names)} entries")
        return list(map(bool, items))
    if len(set(items)) < len(items):
        raise ValueError(f"{argument} lists a variable twice; a mask holds True and False")
    indices = {_find_index(item, names, argument) for item in items}
    return [index in indices for index in range(len(names))]


def _find_index(item: Any, names: list[str], argument: str) -> int:
    if isinstance(item, int | np.integer) and 0 <= item < len(names):
        return int(item)
    if item not in names:
        raise create_unknown_name_error(f"variable in {argument}:", item, names)
    return names.index(item)
