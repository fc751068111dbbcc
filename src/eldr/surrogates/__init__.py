"""Models of an objective: arrays in, scores out, lower being better.

A surrogate is a module with `make(dim, rng)`, which returns a `Surrogate`. It may also define
`TITLE`, `REQUIRES`, and `RANKS_ONLY = True` if its models use only the order of `y`.
"""

import importlib
from dataclasses import dataclass
from types import ModuleType
from typing import Protocol, Self

import numpy as np

from eldr.numerics.arrays import Array
from eldr.plugins import create_unknown_name_error, is_plugin, load_plugin

_BUILT_IN_MODULES = {"eldr": "selection", "ranksvm": "ranksvm", "rbf": "rbf"}


class Surrogate(Protocol):
    """A model that scores points. `fit` may be called repeatedly, and replaces the last fit."""

    def fit(self, X: Array, y: Array) -> Self:
        """Learn from (n, d) points and their (n,) finite values, and return the model."""

    def predict(self, X: Array) -> Array:
        """Return an (n,) array of scores for (n, d) points, lower being better."""


@dataclass(frozen=True)
class SurrogateFactory:
    """A loaded surrogate module."""

    name: str
    module: ModuleType

    @property
    def title(self) -> str | None:
        """The module's `TITLE`, if it has one."""
        return getattr(self.module, "TITLE", None)

    @property
    def ranks_only(self) -> bool:
        """Whether its models use only the order of `y`."""
        return bool(getattr(self.module, "RANKS_ONLY", False))

    def make(self, dim: int, rng: np.random.Generator) -> Surrogate:
        """Return an unfitted model of `dim` variables, with its return values validated."""
        return _ValidatedSurrogate(self.name, self.module.make(dim, rng))


class _ValidatedSurrogate:
    """Passes copies to a model, which may modify them, and validates what it returns."""

    def __init__(self, name: str, model: Surrogate) -> None:
        if not (hasattr(model, "fit") and hasattr(model, "predict")):
            raise ValueError(
                f"surrogate {name!r}: make(dim, rng) must return an object with fit(X, y) and "
                f"predict(X), not {model!r}"
            )
        self._name, self._model = name, model

    def fit(self, X: Array, y: Array) -> Self:
        model = self._model.fit(np.array(X), np.array(y))
        if not hasattr(model, "predict"):
            raise ValueError(f"surrogate {self._name!r}: fit must return the model, not {model!r}")
        self._fitted_model = model
        return self

    def predict(self, X: Array) -> Array:
        scores = np.array(self._fitted_model.predict(np.array(X)), dtype=float)
        if scores.shape not in ((len(X),), (len(X), 1)):
            raise ValueError(
                f"surrogate {self._name!r}: predict must return one score for each of {len(X)} "
                f"points, not shape {scores.shape}"
            )
        if np.isnan(scores).any():
            raise ValueError(f"surrogate {self._name!r}: predict returned NaN")
        return scores.ravel()


def list_surrogate_names() -> list[str]:
    """Return the names of the built-in surrogates, sorted."""
    return sorted(_BUILT_IN_MODULES)


def load_surrogate(name: str) -> SurrogateFactory:
    """Load a surrogate.

    Parameters
    ----------
    name
        A built-in name, a path to a `.py` file or a dotted import string.

    Raises
    ------
    ValueError
        If there is no such surrogate, or the plug-in has no `make`.
    """
    if is_plugin(name):
        module = load_plugin(name)
        if not callable(getattr(module, "make", None)):
            raise ValueError(f"surrogate {name!r} must define make(dim, rng)")
        return SurrogateFactory(name, module)
    name = name.lower()
    if name not in _BUILT_IN_MODULES:
        raise create_unknown_name_error("surrogate", name, list_surrogate_names())
    return SurrogateFactory(name, importlib.import_module(f"{__name__}.{_BUILT_IN_MODULES[name]}"))
