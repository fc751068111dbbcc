"""A content-addressed cache of compiled kernels. It has no effect on any computed value.

Numba's own cache ignores edits to the kernels and constants that a kernel imports, raises if no
directory is writable, and has an index file that concurrent processes can corrupt. Here a file's
name is the digest of everything that determines its content, so there is no index and no lock.
"""

import contextlib
import functools
import hashlib
import inspect
import pickle
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.extending import is_jitted
from numba.misc.appdirs import AppDirs

from eldr.io.atomic import write_atomically

_CONFIG: Any = numba.config  # its attributes are created at run time
# Their versions are part of every key, so their functions are identified by name.
_VERSIONED_PACKAGES = sys.stdlib_module_names | {"numba", "numpy"}


class KernelCache(NullCache):
    """Numba's cache interface for one kernel, with a file for each signature and processor."""

    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel

    def load_overload(self, signature: Any, context: Any) -> CompileResult | None:
        """Return the cached machine code, or None if Numba must compile it."""
        # Numba's cache also loads the compiler's registries here, which only compilation needs.
        rtsys.initialize(context)
        for path in self._list_paths(signature, context):
            try:
                payload = pickle.loads(path.read_bytes())
            except OSError, EOFError, pickle.UnpicklingError:
                continue
            return CompileResult._rebuild(context, *payload)
        _report_compilation()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        """Write the machine code to the first writable directory, if there is one."""
        if result.library.has_dynamic_globals:  # it contains addresses of this process
            return
        content = serialize.dumps(result._reduce())
        for path in self._list_paths(signature, result.target_context):
            with contextlib.suppress(OSError):
                write_atomically(path, content)
                return

    def _list_paths(self, signature: Any, context: Any) -> list[Path]:
        versions = sys.version, numba.__version__, np.__version__
        target = context.codegen().magic_tuple(), _CONFIG.OPT, _CONFIG.BOUNDSCHECK
        key = repr([versions, target, signature, *_describe_value(self._kernel, set())])
        function = self._kernel.py_func
        name = f"{function.__name__}-{hashlib.sha256(key.encode()).hexdigest()[:32]}.kernel"
        if _CONFIG.CACHE_DIR:
            return [Path(_CONFIG.CACHE_DIR, "eldr", name)]
        return [
            Path(inspect.getfile(function)).with_name("__pycache__") / name,
            Path(AppDirs("eldr", appauthor=False).user_cache_dir, name),
        ]


@functools.cache
def _report_compilation() -> None:
    print("eldr: compiling numerical kernels on first use; this takes a moment", file=sys.stderr)


def _describe_value(value: Any, visited: set[int], names: tuple[str, ...] = ()) -> Iterator[Any]:
    """Yield what Numba compiles in for a global `value`, in a form whose `repr` is repeatable.

    The description is of the loaded code, not of files, which may have changed since the import.
    `names` are the attributes that the referring function may read from a module.
    """
    if is_jitted(value):
        yield from _describe_value(value.targetoptions, visited)
        yield from _describe_value(value.py_func, visited)
    elif isinstance(value, FunctionType) and not _is_versioned(value.__module__):
        yield value.__module__, value.__qualname__
        if id(value) not in visited:
            visited.add(id(value))
            yield from _describe_function(value, visited)
    elif isinstance(value, ModuleType):
        yield value.__name__
        if not _is_versioned(value.__name__):
            for name in names:
                other_names = tuple(other for other in names if other != name)
                yield from _describe_value(vars(value).get(name), visited, other_names)
    elif isinstance(value, tuple | list):
        yield type(value), getattr(value, "_fields", ()), len(value)
        for item in value:
            yield from _describe_value(item, visited, names)
    elif isinstance(value, dict):
        yield from _describe_value(sorted(value.items()), visited)
    elif isinstance(value, type):  # a named tuple or an enumeration
        members = [
            getattr(value, key, ()) for key in ("_fields", "_field_defaults", "_member_map_")
        ]
        yield value, members
    else:
        yield _describe_constant(value)


def _describe_function(function: FunctionType, visited: set[int]) -> Iterator[Any]:
    names = tuple(_list_names(function.__code__))
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    global_values = [function.__globals__.get(name) for name in names]
    parts = [function.__code__, function.__defaults__, cells, global_values]
    yield from _describe_value(parts, visited, names)


def _describe_constant(value: Any) -> Any:
    if isinstance(value, CodeType):
        constants = [_describe_constant(constant) for constant in value.co_consts]
        return value.co_code, value.co_exceptiontable, value.co_names, value.co_varnames, constants
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    if callable(value) and hasattr(value, "__name__"):  # its repr may contain an address
        return getattr(value, "__module__", None), value.__name__
    return value


def _list_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _list_names(constant)


def _is_versioned(module_name: str) -> bool:
    return module_name.partition(".")[0] in _VERSIONED_PACKAGES
