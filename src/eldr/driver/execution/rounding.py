"""Choose only points that format specifiers print exactly, so that the journal holds them."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from eldr.driver.execution.placeholders import Placeholder, format_value
from eldr.io.tables import normalize_name
from eldr.numerics.arrays import Array
from eldr.protocols import VariableKind
from eldr.space import Space
from eldr.space.variables import is_number

_SAMPLE_COUNT, _BISECTION_COUNT = 257, 80
_WIDTH = re.compile(r"(?:.?[<>^=])?[-+ ]?z?#?0?(\d*)")


class Rounding:
    """The function `ProblemSpec.round_point` of some placeholders.

    Raises
    ------
    ValueError
        If a format is invalid, overflows its width, or changes a level of a discrete variable.
    """

    def __init__(self, space: Space, placeholders: Iterable[Placeholder]) -> None:
        self._rules: list[tuple[int, list[Placeholder], float, float]] = []
        formatted = {placeholder for placeholder in placeholders if placeholder.format_spec}
        for index, name in enumerate(space.names):
            if own := sorted(p for p in formatted if p.key == normalize_name(name)):
                self._add_variable(space, index, own)

    def __bool__(self) -> bool:
        return bool(self._rules)

    def __call__(self, x: Array) -> Array:
        x = np.array(x)
        for index, placeholders, low, high in self._rules:
            x[index] = min(max(_round(float(x[index]), placeholders), low), high)
        return x

    def _add_variable(self, space: Space, index: int, placeholders: list[Placeholder]) -> None:
        name, variable = space.names[index], space.variables[index]
        is_continuous = variable.kind is VariableKind.CONTINUOUS and space.free[index]
        values = _sample_values(space, index)
        for placeholder in placeholders:
            for value in values:
                _validate_format(placeholder, name, value, must_be_exact=not is_continuous)
        if not is_continuous:
            return
        low, high = float(space.low[index]), float(space.high[index])
        inner = (
            _find_inner_bound(low, high, placeholders),
            _find_inner_bound(high, low, placeholders),
        )
        if not low <= inner[0] < inner[1] <= high:
            raise ValueError(
                f"{placeholders[0].text} prints fewer than two values of {name} between {low} and "
                f"{high}; give it more digits"
            )
        self._rules.append((index, placeholders, *inner))


def _sample_values(space: Space, index: int) -> Sequence[Any]:
    variable = space.variables[index]
    if levels := getattr(variable, "levels", None):
        return levels
    units = np.linspace(0, 1, _SAMPLE_COUNT)[:, None] ** 1.1 * np.ones(space.dim)
    return list(map(variable.decode, space.from_unit(units)[:, index].tolist()))


def _validate_format(placeholder: Placeholder, name: str, value: Any, must_be_exact: bool) -> None:
    try:
        text = format_value(value, placeholder.format_spec)
        printed = float(text) if is_number(value) else text.strip()
    except (TypeError, ValueError) as error:
        raise ValueError(f"{placeholder.text} cannot format {name} = {value}: {error}") from None
    width = _WIDTH.match(placeholder.format_spec)
    if width and width[1] and len(text) > int(width[1]):
        raise ValueError(
            f"{placeholder.text} prints {name} = {value} as {text!r}, which is wider than "
            f"{width[1]} characters and would shift the columns after it"
        )
    if must_be_exact and printed != (value if is_number(value) else str(value)):
        raise ValueError(
            f"{placeholder.text} prints {name} = {value} as {text!r}, which is another value; "
            "give it more digits"
        )


def _round(value: float, placeholders: list[Placeholder]) -> float:
    """Each format only removes digits, so the result is exact in all of them."""
    for placeholder in placeholders:
        value = float(format_value(value, placeholder.format_spec)) + 0.0
    return value


def _find_inner_bound(bound: float, other: float, placeholders: list[Placeholder]) -> float:
    """Return the printable value nearest to `bound` on the side of `other`."""
    outside, inside = bound, other
    for _ in range(_BISECTION_COUNT):
        rounded = _round(outside, placeholders)
        if (rounded - bound) * (other - bound) >= 0:
            return rounded
        middle = (outside + inside) / 2
        if (_round(middle, placeholders) - bound) * (other - bound) >= 0:
            inside = middle
        else:
            outside = middle
    return _round(inside, placeholders)
