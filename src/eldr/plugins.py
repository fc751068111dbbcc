"""Load external code: a user's algorithm, surrogate or problem, or an optional library."""

import ast
import hashlib
import importlib
import importlib.util
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType


def is_plugin(name: str) -> bool:
    """Built-in names have no dot; a path (`my/method.py`) and an import string (`my.method`) do."""
    return "." in name


def add_plugin_to_sys_path(name: str) -> None:
    """Let a plug-in import the modules beside it and those in the working directory."""
    for directory in (Path.cwd(), Path(name).resolve().parent):
        if str(directory) not in sys.path:
            sys.path.append(str(directory))


def load_plugin(name: str) -> ModuleType:
    """Import a path to a `.py` file or a dotted import string.

    Raises
    ------
    ValueError
        If there is no such module, or if it imports a module beside it whose name Python would
        resolve to another of the user's files.
    """
    add_plugin_to_sys_path(name)
    if not name.endswith(".py"):
        try:
            return importlib.import_module(name)
        except ModuleNotFoundError as error:
            raise ValueError(f"cannot import {name!r}: {error}") from error
    path = Path(name).resolve()
    if not path.is_file():
        raise ValueError(f"there is no file {name!r}")
    module_name = f"eldr_plugin_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    if module_name not in sys.modules:
        _validate_sibling_imports(path)
        spec = importlib.util.spec_from_file_location(module_name, path)
        assert spec is not None and spec.loader is not None
        # Dataclasses look their module up while it is still being executed.
        module = sys.modules[module_name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[module_name]
            raise
    return sys.modules[module_name]


def _validate_sibling_imports(plugin_path: Path) -> None:
    """Follow the plug-in's imports within its directory, and refuse a shadowed one."""
    directory, queue = plugin_path.parent, [plugin_path]
    visited: set[str] = set()
    while queue:
        for name in set(_list_imports(queue.pop())) - visited:
            visited.add(name)
            if (sibling := _find_module_file(directory, name)) is None:
                continue
            resolved = _resolve_module_file(name)
            if resolved == sibling:
                queue.append(sibling)
            elif resolved is not None and not _is_installed(name, resolved):
                raise ValueError(
                    f"{plugin_path} imports {name!r}, which is both {sibling} and {resolved}; "
                    "a process can load only one module of a name, so rename one of them"
                )


def _list_imports(path: Path) -> Iterator[str]:
    """Yield every absolute name that a file may import, and the packages above each."""
    for node in ast.walk(ast.parse(path.read_bytes(), path)):
        if isinstance(node, ast.Import) or (isinstance(node, ast.ImportFrom) and not node.level):
            package = [node.module] if isinstance(node, ast.ImportFrom) and node.module else []
            for alias in node.names:
                parts = ".".join([*package, alias.name]).split(".")
                yield from (".".join(parts[: i + 1]) for i in range(len(parts)))


def _find_module_file(directory: Path, name: str) -> Path | None:
    stem = directory.joinpath(*name.split("."))
    paths = stem / "__init__.py", stem.with_suffix(".py")
    return next((path.resolve() for path in paths if path.is_file()), None)


def _resolve_module_file(name: str) -> Path | None:
    """Return the source file that `import name` would use, without running any code."""
    if loaded_file := getattr(sys.modules.get(name), "__file__", None):
        return Path(loaded_file).resolve()
    return next(filter(None, (_find_module_file(Path(entry), name) for entry in sys.path)), None)


def _is_installed(name: str, path: Path) -> bool:
    """A library takes precedence over a sibling, so that a plug-in `cma.py` can import `cma`."""
    is_standard = name.partition(".")[0] in {*sys.stdlib_module_names, "eldr"}
    return is_standard or not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def create_unknown_name_error(kind: str, name: str, choices: Iterable[str]) -> ValueError:
    """Return the error for a `name` that is none of the `choices`, which it lists."""
    return ValueError(f"unknown {kind} {name!r}; choose from: {', '.join(choices) or '(none)'}")


def import_optional(package: str, extra: str) -> ModuleType:
    """Import `package`, or raise an ImportError that names the `extra` that provides it."""
    try:
        return importlib.import_module(package)
    except ModuleNotFoundError as error:
        advice = f"in eldr's directory, run: pip install '.[{extra}]'"
        raise ImportError(f"this needs {package}, from the extra {extra!r}; {advice}") from error
