"""Optimise expensive functions with ranking surrogates.

The public names load on first use, so that `import eldr` costs nothing.
"""

lazy from importlib import import_module as _import_module
lazy from importlib.metadata import version as _version

lazy from eldr.driver import Optimizer, load_result, minimize, minimize_by_comparison
lazy from eldr.problems import Problem, get_problem
lazy from eldr.space import Categorical, Integer, Ordinal, Real
lazy from eldr.surrogates.eldr import ELDR

__all__ = [
    "ELDR",
    "Categorical",
    "Integer",
    "Optimizer",
    "Ordinal",
    "Problem",
    "Real",
    "get_problem",
    "load_result",
    "minimize",
    "minimize_by_comparison",
]


def __getattr__(name: str) -> object:
    if name in ("algorithms", "conformance", "driver", "integrations", "study"):
        return _import_module(f"{__name__}.{name}")
    if name == "__version__":
        return _version(__name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
