"""Benchmark problems and suites, found by name.

A module, here or in a plug-in, defines one problem as `make(dim, instance, **parameters)`, or
several as `PROBLEMS = {name: make}`. It may also define:

- `FIXED_DIM`: the fixed dimension of all its problems, or `{name: dim}` for some of them;
- `SUITES = {name: [problem names]}`;
- `REQUIRES`: the packages whose versions determine its values.
"""

import functools
import importlib
import inspect
import pkgutil
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any, NamedTuple

from eldr.plugins import create_unknown_name_error, is_plugin, load_plugin
from eldr.problems._problem import Problem

__all__ = ["Problem", "expand_suite", "get_problem", "list_suites", "load_definition", "names"]

PAPER_PROBLEMS = (
    *("ellipsoid", "rosenbrock", "ackley", "griewank", "rastrigin"),
    *("cec2005-f10", "cec2005-f16", "cec2005-f19"),
)


class Definition(NamedTuple):
    """Where a problem is defined."""

    module: ModuleType
    make: Callable[..., Problem]
    fixed_dim: int | None


def _get_definitions(module: ModuleType, default_name: str) -> dict[str, Definition]:
    makers = getattr(module, "PROBLEMS", None) or {default_name: module.make}
    dim = getattr(module, "FIXED_DIM", None)
    dims = dim if isinstance(dim, Mapping) else dict.fromkeys(makers, dim)
    for name in dims.keys() - makers.keys():
        raise create_unknown_name_error("problem in FIXED_DIM:", name, makers)
    return {name: Definition(module, make, dims.get(name)) for name, make in makers.items()}


@functools.cache
def _import_built_in_modules() -> dict[str, ModuleType]:
    names = (entry.name for entry in pkgutil.iter_modules(__path__))
    return {
        name.replace("_", "-"): importlib.import_module(f"{__name__}.{name}")
        for name in names
        if not name.startswith("_")
    }


@functools.cache
def _get_built_in_definitions() -> dict[str, Definition]:
    return {
        name: definition
        for default_name, module in _import_built_in_modules().items()
        for name, definition in _get_definitions(module, default_name).items()
    }


def split_source(source: str) -> tuple[str, str]:
    """Split `file.py:member` into the plug-in and the member, which is empty if absent."""
    plugin, _, member = source.rpartition(":")
    return (plugin, member) if is_plugin(plugin) and not member.endswith(".py") else (source, "")


def _load_problem_plugin(plugin: str) -> ModuleType:
    module = load_plugin(plugin)
    if not (hasattr(module, "make") or getattr(module, "PROBLEMS", None)):
        raise ValueError(f"{plugin!r} must define make(dim, instance) or PROBLEMS = {{name: make}}")
    return module


def names() -> list[str]:
    """Return the names of the built-in problems."""
    return list(_get_built_in_definitions())


def list_suites() -> dict[str, list[str]]:
    """Return the problems of each built-in suite."""
    suites = {"paper": list(PAPER_PROBLEMS)}
    for module in _import_built_in_modules().values():
        suites |= getattr(module, "SUITES", {})
    return suites


def expand_suite(source: str) -> list[str]:
    """Return the problems that `source` stands for, as `get_problem` takes them.

    Parameters
    ----------
    source
        A built-in suite, a plug-in with `PROBLEMS`, or one of a plug-in's `SUITES` as
        `file.py:suite`. Anything else stands for itself.
    """
    if not is_plugin(source):
        return list_suites().get(source.lower(), [source])
    plugin, member = split_source(source)
    module = _load_problem_plugin(plugin)
    members = (
        getattr(module, "SUITES", {}).get(member) if member else getattr(module, "PROBLEMS", ())
    )
    return [f"{plugin}:{name}" for name in members] if members else [source]


def load_definition(source: str) -> Definition:
    """Return the module, the `make` function and the fixed dimension of a problem."""
    if is_plugin(source):
        plugin, name = split_source(source)
        definitions = _get_definitions(_load_problem_plugin(plugin), "")
        if name not in definitions:
            raise create_unknown_name_error(f"problem in {plugin}:", name, definitions)
        return definitions[name]
    if source.lower() not in _get_built_in_definitions():
        error = create_unknown_name_error("problem", source, names())
        raise ValueError(f"{error}; a study also takes the suites {', '.join(list_suites())}")
    return _get_built_in_definitions()[source.lower()]


def get_problem(name: str, dim: int | None = None, instance: int = 1, **parameters: Any) -> Problem:
    """Create a benchmark problem.

    Parameters
    ----------
    name
        A built-in name, a path to a `.py` file or a dotted import string. `file.py:f3` is one of
        a file's `PROBLEMS`.
    dim
        The number of variables; optional for a problem of a fixed dimension.
    instance
        Selects the shift of a shifted or BBOB problem; the other built-in problems ignore it.
    **parameters
        Further keyword arguments of the problem's `make` function.

    Raises
    ------
    ValueError
        If there is no such problem, or it has no such dimension or parameter.
    """
    return create_problem(name, dim, instance, parameters)


def create_problem(
    name: str, dim: int | None, instance: int, parameters: Mapping[str, Any]
) -> Problem:
    """As `get_problem`, with the parameters in a mapping, where one may be called `name`."""
    _, make, fixed_dim = load_definition(name)
    dim = fixed_dim if dim is None else dim
    if dim is None or dim < 1:
        raise ValueError(f"{name} needs a dim of at least 1, not {dim}")
    if fixed_dim not in (None, dim):
        raise ValueError(f"{name} has a fixed dimension of {fixed_dim}, not {dim}")
    try:
        inspect.signature(make).bind(dim, instance, **parameters)
    except TypeError as error:
        raise ValueError(f"{name}: make{inspect.signature(make)} {error}") from None
    problem = make(dim, instance, **parameters)
    if not isinstance(problem, Problem) or problem.box.shape != (dim, 2):
        raise ValueError(f"{name} must make an eldr.Problem with {dim} rows of (low, high)")
    return problem
