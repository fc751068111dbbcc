"""The types of variable.

A point is an array of floats, one *code* for each variable. The code is the value itself, or the
index of the level if the levels are labels. The *grid* coordinate is the code, except that stepped
and ordinal variables count their levels from 0.
"""

import math
import numbers
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np

from eldr.numerics.arrays import Array
from eldr.protocols import VariableKind

MAX_LEVELS = 10_000
MAX_INTEGER = 2**53


@dataclass(frozen=True)
class Real:
    """A real variable.

    Parameters
    ----------
    low, high
        The inclusive bounds. Equal bounds fix the variable.
    log
        Search on a logarithmic scale.
    step
        Allow only `low`, `low + step`, `low + 2 * step` and so on.
    """

    low: float
    high: float
    _: KW_ONLY
    log: bool = False
    step: float | None = None

    @property
    def kind(self) -> VariableKind:
        return VariableKind.CONTINUOUS if self.step is None else VariableKind.DISCRETE

    @property
    def grid_bounds(self) -> tuple[float, float]:
        if self.step is None:
            return self.low, self.high
        return 0, math.floor((self.high - self.low) / self.step + 1e-9)

    def validate(self, name: str) -> None:
        _validate_range(name, self.low, self.high, self.log)
        if self.step is None:
            return
        if not (isinstance(self.step, numbers.Real) and 0 < self.step <= self.high - self.low):
            raise ValueError(
                f"the step of {name} must be above 0 and at most high - low, not {self.step!r}"
            )
        if self.log:
            raise ValueError(f"variable {name} has both step and log; use Ordinal for such levels")

    def to_grid(self, codes: Array) -> Array:
        assert self.step is not None
        return np.rint((codes - self.low) / self.step)

    def from_grid(self, grid: Array) -> Array:
        return np.minimum(np.round(self.low + grid * self.step, self._decimal_count), self.high)

    def decode(self, code: float) -> float:
        return code

    @cached_property
    def _decimal_count(self) -> int:
        """The number of decimals of every level, so that 3 steps of 0.1 are 0.3."""
        exponents = (Decimal(str(number)).as_tuple().exponent for number in (self.low, self.step))
        return -min(map(int, exponents))


@dataclass(frozen=True)
class Integer:
    """An integer variable.

    Parameters
    ----------
    low, high
        The inclusive bounds.
    log
        Search on a logarithmic scale.
    """

    low: float
    high: float
    _: KW_ONLY
    log: bool = False

    kind = VariableKind.DISCRETE

    @property
    def grid_bounds(self) -> tuple[float, float]:
        return math.ceil(self.low), math.floor(self.high)

    def validate(self, name: str) -> None:
        _validate_range(name, self.low, self.high, self.log)
        if math.ceil(self.low) > math.floor(self.high):
            raise ValueError(f"variable {name} has no integer between its bounds")
        if max(-self.low, self.high) > MAX_INTEGER:
            raise ValueError(f"the bounds of the integer {name} must be within the limit of 2**53")

    def decode(self, code: float) -> int:
        return int(code)


@dataclass(frozen=True, init=False)
class Choice:
    """A variable that takes one of the listed `levels`."""

    levels: tuple[Any, ...]

    log = False

    def __init__(self, levels: Iterable[Any]) -> None:
        if isinstance(levels, str | set | frozenset) or not np.iterable(levels):
            raise TypeError(f"{type(self).__name__} takes a list of levels, not {levels!r}")
        items = (level.item() if isinstance(level, np.generic) else level for level in levels)
        object.__setattr__(self, "levels", tuple(items))

    @property
    def grid_bounds(self) -> tuple[float, float]:
        return 0, len(self.levels) - 1

    @cached_property
    def is_numeric(self) -> bool:
        """Whether every level is a number."""
        return all(map(is_number, self.levels))

    @cached_property
    def labels(self) -> list[str]:
        """Each level as text."""
        return list(map(str, self.levels))

    @cached_property
    def codes(self) -> Array:
        return np.arange(len(self.levels), dtype=float)

    def validate(self, name: str) -> None:
        if not 1 <= len(self.levels) <= MAX_LEVELS:
            count = len(self.levels)
            raise ValueError(f"variable {name} has {count} levels; the limit is 1 to {MAX_LEVELS}")
        keys = self.levels if self.is_numeric else self.labels
        if len(set(keys)) < len(keys):
            raise ValueError(f"variable {name} lists a level twice")
        for label in self.labels:
            if not label or not label.isprintable() or label != " ".join(label.split()):
                raise ValueError(
                    f"the level {label!r} of {name} must be printable and not blank, without "
                    "leading, trailing or repeated spaces"
                )

    def to_grid(self, codes: Array) -> Array:
        return np.abs(codes[..., None] - self.codes).argmin(axis=-1)

    def from_grid(self, grid: Array) -> Array:
        return self.codes[grid.astype(int)]

    def decode(self, code: float) -> Any:
        return self.levels[self._indices[code]]

    def encode(self, value: Any) -> float | None:
        """Return the code of a level or of its label, in any letter case that is unambiguous."""
        if is_number(value):
            indices = [i for i, item in enumerate(self.levels) if is_number(item) and item == value]
            if indices:
                return float(self.codes[indices[0]])
        for convert in (str, str.casefold):
            text = convert(str(value))
            indices = [i for i, label in enumerate(self.labels) if convert(label) == text]
            if len(indices) == 1:
                return float(self.codes[indices[0]])
        return None

    @cached_property
    def _indices(self) -> dict[float, int]:
        return {code: index for index, code in enumerate(self.codes.tolist())}


class Categorical(Choice):
    """A variable with unordered levels, such as `Categorical(["steel", "brass"])`."""

    kind = VariableKind.CATEGORICAL


class Ordinal(Choice):
    """A variable with ordered levels, such as `Ordinal([0.5, 0.8, 2])`; numbers are sorted."""

    kind = VariableKind.DISCRETE

    def __init__(self, levels: Iterable[Any]) -> None:
        super().__init__(levels)
        if self.is_numeric:
            object.__setattr__(self, "levels", tuple(sorted(self.levels)))

    @cached_property
    def codes(self) -> Array:
        return np.array(self.levels if self.is_numeric else range(len(self.levels)), dtype=float)


type Variable = Real | Integer | Ordinal | Categorical


def is_number(value: Any) -> bool:
    """Return whether `value` is a finite real number and not a bool."""
    return isinstance(value, numbers.Real) and not isinstance(value, bool) and math.isfinite(value)


def _validate_range(name: str, low: Any, high: Any, log: bool) -> None:
    if not (is_number(low) and is_number(high) and math.isfinite(high - low)):
        raise ValueError(f"the bounds of {name} must be finite numbers, not ({low!r}, {high!r})")
    if low > high:
        raise ValueError(f"the bounds of {name} are swapped: low {low} is above high {high}")
    if log and low <= 0:
        raise ValueError(f"variable {name} is log-scaled, so its bounds must be above 0")
