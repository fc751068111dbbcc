"""A benchmark problem."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eldr.numerics.arrays import Array
from eldr.space import Space


@dataclass(frozen=True, eq=False)
class Problem:
    """A function to minimise within bounds, callable as the objective of `eldr.minimize`.

    Parameters
    ----------
    function
        Maps an (n, d) matrix to n noise-free values. The column of a categorical variable, or of
        an ordinal one whose levels are not numbers, holds the index of its level.
    bounds
        A (low, high) pair for each variable, or an `eldr.Real`, `eldr.Integer`, `eldr.Ordinal` or
        `eldr.Categorical`; in a sequence, or in a mapping from names.
    optimum
        The lowest feasible value, where it is known.
    title, character
        The name and a short description of the landscape, for Table 1.
    constraints
        Maps an (n, d) matrix to (n, m) values; a point is feasible if all are at most 0.
    noise
        The standard deviation of additive Gaussian noise, or a function that maps n noise-free
        values and a generator to n observed values.
    x0
        The starting point that belongs to the problem's definition, if it has one.
    seed
        Seeds the noise. A study sets it for each run.
    """

    function: Callable[[Array], Array]
    bounds: Any
    optimum: float | None = None
    title: str = ""
    character: str = ""
    _: KW_ONLY
    constraints: Callable[[Array], Array] | None = None
    noise: float | Callable[[Array, np.random.Generator], Array] = 0.0
    x0: Any = None
    seed: Any = None

    def __post_init__(self) -> None:
        if not (self.space.is_typed or isinstance(self.bounds, Mapping)):
            object.__setattr__(self, "bounds", self.box)
        if self.x0 is not None:
            self.space.encode_point(self.x0, "x0")
        if not callable(self.noise) and not 0 <= self.noise < np.inf:
            raise ValueError(f"noise must be a function or a number >= 0, not {self.noise!r}")

    @cached_property
    def space(self) -> Space:
        """The variables of `bounds`."""
        return Space(self.bounds)

    @cached_property
    def box(self) -> Array:
        """(d, 2): the lowest and highest value in each column of the matrix of `function`."""
        return np.column_stack([self.space.low, self.space.high])

    @property
    def dim(self) -> int:
        """The number of variables."""
        return len(self.box)

    @property
    def noisy(self) -> bool:
        """Whether a call adds noise to the value of `function`."""
        return bool(self.noise)

    @cached_property
    def constraint_count(self) -> int:
        """The number of constraints."""
        return self.compute_constraints(self.decode_unit(np.full(self.space.dim, 0.5))).shape[1]

    def decode_unit(self, unit: Array) -> Any:
        """Return the valid point nearest to a point of the free variables' unit cube."""
        return self.space.decode_point(self.space.from_unit(unit))

    def to_matrix(self, x: ArrayLike | Mapping[str, Any]) -> Array:
        """Convert one point, or several with one a row, to the (n, d) matrix of `function`."""
        if isinstance(x, Mapping):
            return self.space.encode_point(x, "x")[None]
        points = np.asarray(x, dtype=float)
        if points.ndim not in (1, 2) or points.shape[-1] != self.dim:
            raise ValueError(f"expected points of {self.dim} variables, got shape {points.shape}")
        return np.atleast_2d(points)

    def compute_true_values(self, x: ArrayLike | Mapping[str, Any]) -> Array:
        """Return the (n,) noise-free values at one point or several."""
        X = self.to_matrix(x)
        values = np.asarray(self.function(X), dtype=float)
        if values.shape not in ((len(X),), (len(X), 1)):
            raise ValueError(
                f"function must return one value for each row of a matrix of shape {X.shape}, "
                f"not shape {values.shape}"
            )
        return values.ravel()

    def compute_constraints(self, x: ArrayLike | Mapping[str, Any]) -> Array:
        """Return the (n, m) constraint values at one point or several; m may be 0."""
        X = self.to_matrix(x)
        if self.constraints is None:
            return np.empty((len(X), 0))
        G = np.asarray(self.constraints(X), dtype=float)
        if G.ndim not in (1, 2) or len(G) != len(X):
            raise ValueError(
                f"constraints must return one row for each row of a matrix of shape {X.shape}, "
                f"not shape {G.shape}; join several with numpy.column_stack"
            )
        return G.reshape(len(X), -1)

    def __call__(self, x: ArrayLike | Mapping[str, Any]) -> Any:
        """Return the observed value, or `(value, constraints)`, at a point or each row of `x`."""
        values = self._add_noise(self.compute_true_values(x))
        is_matrix = not isinstance(x, Mapping) and np.ndim(x) == 2
        value = values if is_matrix else float(values[0])
        if self.constraints is None:
            return value
        G = self.compute_constraints(x)
        return value, G if is_matrix else G[0]

    @cached_property
    def _rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def _add_noise(self, values: Array) -> Array:
        if callable(self.noise):
            return self.noise(values, self._rng)
        return self._rng.normal(values, self.noise) if self.noise else values


def create_cube(low: float, high: float, dim: int) -> Array:
    """Return the (dim, 2) bounds of [low, high]^dim."""
    return np.tile([float(low), float(high)], (dim, 1))


def require_min_dim(name: str, dim: int, min_dim: int) -> None:
    """Raise ValueError if the problem `name` is requested with fewer than `min_dim` variables."""
    if dim < min_dim:
        raise ValueError(f"{name} needs at least {min_dim} variables, not {dim}")
