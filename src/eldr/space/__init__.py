"""The user's variables, and the map between their points and the unit cube of the free ones."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from eldr.numerics.arrays import Array
from eldr.plugins import create_unknown_name_error
from eldr.protocols import VariableKind
from eldr.space.arguments import create_variables, is_labelled
from eldr.space.variables import Categorical, Choice, Integer, Ordinal, Real, Variable

__all__ = ["Categorical", "Integer", "Ordinal", "Real", "Space", "Variable"]


class Space:
    """An ordered set of named variables. No algorithm sees a variable with a single value.

    Parameters
    ----------
    bounds, integers, log
        As for `eldr.minimize`.

    Attributes
    ----------
    is_typed
        Whether `bounds` held a variable object, so that users see points as dicts.
    has_choices
        Whether a variable is ordinal or categorical.
    low, high
        Each variable's smallest and largest code.
    free
        The mask of the variables that have more than one value; `dim` counts them.
    kinds, level_counts
        The types of the free variables, as in `eldr.protocols.Archive`.
    """

    def __init__(self, bounds: Any, integers: Any = None, log: Any = None) -> None:
        named, self.is_typed = create_variables(bounds, integers, log)
        self.names, self.variables = list(named), list(named.values())
        self._indexed: list[tuple[int, Any]] = [
            (index, variable)
            for index, variable in enumerate(self.variables)
            if isinstance(variable, Choice) or getattr(variable, "step", None)
        ]
        self._log = np.array([variable.log for variable in self.variables])
        self._has_log = bool(self._log.any())
        self._discrete = np.array([v.kind != VariableKind.CONTINUOUS for v in self.variables])
        self._discrete_indices = np.flatnonzero(self._discrete).tolist()
        self.has_choices = any(isinstance(variable, Choice) for variable in self.variables)
        # Adding 0.0 turns -0.0, which a journal's header would distinguish, into 0.0.
        grid_bounds = np.array([v.grid_bounds for v in self.variables], dtype=float) + 0.0
        self._grid_low, self._grid_high = low, high = grid_bounds.T
        self.low, self.high = self._from_grid(low.copy()), self._from_grid(high.copy())
        self.free: Array = low < high
        self.dim = int(self.free.sum())
        self.kinds = [self.variables[index].kind for index in np.flatnonzero(self.free)]
        self.level_counts = [int(n) for n in np.where(self._discrete, high - low + 1, 0)[self.free]]
        # Half a step beyond each end gives every level an equal fraction of the cube.
        self._origin = self._apply_log(low - self._discrete / 2)[self.free]
        self._width = self._apply_log(high + self._discrete / 2)[self.free] - self._origin

    @property
    def is_cube(self) -> bool:
        """Whether the free variables are continuous and linear, with equal ranges."""
        is_plain = not (self._discrete | self._log)[self.free].any()
        return is_plain and len(set(self._width)) == 1

    @cached_property
    def size(self) -> float:
        """The number of points; infinite if a free variable is continuous."""
        return math.prod(self.level_counts) or math.inf

    def to_unit(self, x: Array) -> Array:
        """Map points to the unit cube of the free variables."""
        grid = self._apply_log(self._to_grid(x))
        return ((grid.compress(self.free, axis=-1) - self._origin) / self._width).clip(0, 1)

    def from_unit(self, unit: Array) -> Array:
        """Return the points nearest to those of the unit cube."""
        grid = self._origin + np.clip(unit, 0, 1) * self._width
        if self._has_log:
            is_log = self._log[self.free]
            grid[..., is_log] = np.exp(grid[..., is_log])
        return self.from_free(grid)

    def from_free(self, free_grid: Array) -> Array:
        """Return the points nearest to the grid coordinates of the free variables."""
        if self.dim == len(self.names):
            grid = np.array(free_grid, dtype=float)
        else:
            grid = np.zeros((*free_grid.shape[:-1], len(self.names)))
            grid[..., self.free] = free_grid
        if self._discrete_indices:
            grid[..., self._discrete] = np.rint(grid[..., self._discrete]) + 0.0
        return self._from_grid(grid.clip(self._grid_low, self._grid_high))

    def from_levels(self, level_indices: Any) -> Array:
        """Return the point of a finite space at the free variables' level indices."""
        return self.from_free(self._grid_low[self.free] + level_indices)

    def snap(self, unit: Array) -> Array:
        """Move the discrete coordinates of points in the unit cube to their nearest levels."""
        unit = np.asarray(unit, dtype=float)
        if not self._discrete_indices:
            return unit
        return np.where(self._discrete[self.free], self.to_unit(self.from_unit(unit)), unit)

    def decode_values(self, x: Array) -> list[Any]:
        """Return each variable's typed value."""
        values = x.tolist()
        for index in self._discrete_indices:
            values[index] = self.variables[index].decode(values[index])
        return values

    def decode_point(self, x: Array) -> Any:
        """Return a point as users see it: a dict if `is_typed`, otherwise a new array."""
        if self.is_typed:
            return dict(zip(self.names, self.decode_values(x), strict=True))
        return x.copy()

    def encode_point(self, point: Any, description: str) -> Array:
        """Validate a user's point, given in order or by name. Errors start with `description`."""
        is_array = isinstance(point, np.ndarray) and point.dtype.kind in "fiu"
        if is_array and point.shape == self.low.shape and not self.has_choices:
            x = self._round_to_levels(point.astype(float))
        else:
            x = self._round_to_levels(np.array(self._encode_values(point, description)))
        if error_message := self.find_validation_error(x):
            raise ValueError(f"{description}: {error_message}")
        return x

    def _encode_values(self, point: Any, description: str) -> list[float]:
        if is_labelled(point):
            by_name = {str(name): value for name, value in point.items()}
            if by_name.keys() != set(self.names):
                raise ValueError(f"{description} must name exactly: {', '.join(self.names)}")
            point = [by_name[name] for name in self.names]
        values = list(point) if np.iterable(point) and not isinstance(point, str) else [point]
        if len(values) != len(self.names):
            raise ValueError(f"{description} must hold {len(self.names)} values, not {len(values)}")
        try:
            return list(map(self.encode_value, self.names, values, self.variables, strict=True))
        except ValueError as error:
            raise ValueError(f"{description}: {error}") from None

    @staticmethod
    def encode_value(name: str, value: Any, variable: Variable) -> float:
        """Return the code of one variable's value. Raises ValueError if it has none."""
        if isinstance(variable, Choice):
            if (code := variable.encode(value)) is None:
                raise create_unknown_name_error(f"level of {name}:", value, variable.labels)
            return code
        try:
            return float(value)
        except TypeError, ValueError:
            raise ValueError(f"{name} = {value!r} is not a number") from None

    def find_validation_error(self, x: Array) -> str | None:
        """Return why the codes `x` are not a point of this space, or None if they are one."""
        if not (is_inside := (self.low <= x) & (x <= self.high)).all():
            i = is_inside.argmin()
            if np.isnan(x[i]):
                return f"{self.names[i]} is missing"
            return f"{self.names[i]} = {x[i]} is outside the bounds {self.low[i]} to {self.high[i]}"
        if self._discrete_indices:
            for i in np.flatnonzero(x != self._get_nearest_point(x)):
                expected = "an integer" if isinstance(self.variables[i], Integer) else "on a step"
                return f"{self.names[i]} = {x[i]} is not {expected}"
        return None

    def clip_rounding_error(self, x: Array) -> Array:
        """Restore a value that a spreadsheet, keeping 6 digits, rounded past a bound or step."""
        inside = np.clip(x, self.low, self.high)
        width = np.where(self.free, self.high - self.low, np.inf)
        x = np.where(np.abs(x - inside) <= 5e-6 * np.minimum(np.abs(inside), width), inside, x)
        return self._round_to_levels(x, 5e-6)

    def format_values(self, x: Array) -> list[str]:
        """Return each value as text that reads back exactly; integers have no decimal point."""
        return list(map(str, self.decode_values(x)))

    def _round_to_levels(self, x: Array, tolerance: float = 1e-12) -> Array:
        if not self._indexed or np.isnan(x).any():
            return x
        nearest = self._get_nearest_point(x)
        is_indexed = np.isin(range(len(x)), [index for index, _ in self._indexed])
        scale = np.maximum(np.abs(nearest), 1e-3 * (self.high - self.low))
        return np.where(is_indexed & (np.abs(x - nearest) <= tolerance * scale), nearest, x)

    def _get_nearest_point(self, x: Array) -> Array:
        return self.from_free(self._to_grid(x)[self.free])

    def _to_grid(self, x: Array) -> Array:
        grid = np.array(x, dtype=float)
        for index, variable in self._indexed:
            grid[..., index] = variable.to_grid(grid[..., index])
        return grid

    def _from_grid(self, grid: Array) -> Array:
        for index, variable in self._indexed:
            grid[..., index] = variable.from_grid(grid[..., index]) + 0.0
        return grid

    def _apply_log(self, grid: Array) -> Array:
        if self._has_log:
            grid[..., self._log] = np.log(grid[..., self._log])
        return grid
