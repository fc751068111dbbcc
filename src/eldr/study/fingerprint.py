"""A digest of the code that determines a result, ignoring comments, docstrings and formatting."""

import ast
import functools
import hashlib
import importlib
import importlib.util
import json
import pkgutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple
lazy from importlib.metadata import version

REGISTRIES = {
    *("eldr", "eldr.algorithms", "eldr.problems", "eldr.surrogates", "eldr.operators"),
    "eldr.study",
}
"""Packages whose `__init__` only looks names up. The modules that define those names count."""
EXCLUDED_MODULES = (
    *("eldr.driver", "eldr.space", "eldr.protocols", "eldr.io", "eldr.plugins"),
    *("eldr.numerics.arrays", "eldr.numerics.kernel_cache"),
)
"""Infrastructure, with its submodules. Its own tests pin what it passes to an algorithm."""


class SourceFile(NamedTuple):
    path: Path
    digest: str


def compute_digest(value: Any) -> str:
    """Return 16 hexadecimal digits that identify a JSON-serialisable value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def compute_content_digest(path: Path) -> str:
    """Return the digest of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def is_installed(path: Path) -> bool:
    """Return whether `path` belongs to an installed library."""
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def _is_docstring_or_title(node: Any) -> bool:
    match node:
        case ast.Expr(value=ast.Constant(value=str())) | ast.Assign(targets=[ast.Name("TITLE")]):
            return True
    return False


def _serialise_tree(node: Any) -> Any:
    """Convert a syntax tree to lists; the output of `ast.dump` depends on the Python version."""
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, list):
        return [_serialise_tree(item) for item in node if not _is_docstring_or_title(item)]
    if isinstance(node, ast.AST):
        fields = {name: _serialise_tree(value) for name, value in ast.iter_fields(node)}
        return [type(node).__name__, {k: v for k, v in fields.items() if v}]
    return node


def compute_source_digest(source: bytes) -> str:
    """Return the digest of one file's Python code."""
    return compute_digest(_serialise_tree(ast.parse(source)))


def _list_member_modules(module: str, names: list[str]) -> Iterator[str]:
    """Yield the modules that `from module import names` may depend on."""
    yield module
    for name in names:
        yield f"{module}.{name}"
        if module in REGISTRIES:
            member = getattr(importlib.import_module(module), name, None)
            yield getattr(member, "__module__", module)


def _list_problem_modules() -> list[str]:
    directory = Path(__file__).parents[1] / "problems"
    return [entry.name for entry in pkgutil.iter_modules([str(directory)], "eldr.problems.")]


def _list_imports(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        match node:
            case ast.Import():
                yield from (alias.name for alias in node.names)
            case ast.ImportFrom() if package or not node.level:
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                yield from _list_member_modules(base, [alias.name for alias in node.names])
            case ast.alias("get_problem") | ast.Attribute(attr="get_problem"):
                if not package.startswith("eldr."):  # it may look up any built-in problem
                    yield from _list_problem_modules()
            case ast.Attribute(value=ast.Name("eldr")):
                yield from _list_member_modules("eldr", [node.attr])


@functools.cache
def _find_base_directory(top_level_name: str, own_package: str) -> Path | None:
    """Return a top-level module's directory, unless it belongs to Python or another library."""
    if top_level_name in sys.stdlib_module_names or top_level_name == "__main__":
        return None
    spec = importlib.util.find_spec(top_level_name)
    location = next(iter(spec.submodule_search_locations or ()), spec.origin) if spec else None
    if location is None:
        return None
    path = Path(location)
    is_tracked = top_level_name in ("eldr", own_package) or not is_installed(path)
    return path.parent if is_tracked else None


def _find_source_path(name: str, own_package: str) -> Path | None:
    if name in REGISTRIES or any(f"{name}.".startswith(f"{m}.") for m in EXCLUDED_MODULES):
        return None
    base_directory = _find_base_directory(name.partition(".")[0], own_package)
    if base_directory is None:
        return None
    stem = base_directory.joinpath(*name.split("."))
    return next((p for p in (stem / "__init__.py", stem.with_suffix(".py")) if p.is_file()), None)


@functools.cache
def _parse_file(path: Path, package: str) -> tuple[SourceFile, set[str]]:
    """Return a file's digest, and the modules that it imports with their parent packages."""
    tree = ast.parse(path.read_bytes())
    names = [name.split(".") for name in (*_list_imports(tree, package), package) if name]
    imported = {".".join(parts[: i + 1]) for parts in names for i in range(len(parts))}
    return SourceFile(path, compute_digest(_serialise_tree(tree))), imported


@functools.cache
def find_sources(module: ModuleType) -> dict[str, SourceFile]:
    """Return the module's file, under "", and all that it imports from eldr or the user's code."""
    own_package = module.__name__.partition(".")[0]
    sources: dict[str, SourceFile] = {}
    sources[""], imported = _parse_file(Path(str(module.__file__)), module.__package__ or "")
    queue = list(imported)
    while queue:
        name = queue.pop()
        if name not in sources and (path := _find_source_path(name, own_package)):
            package = name if path.stem == "__init__" else name.rpartition(".")[0]
            sources[name], imported = _parse_file(path, package)
            queue.extend(imported)
    return sources


def get_required_versions(modules: Iterable[ModuleType]) -> dict[str, str]:
    """Return the installed version of each package in the modules' `REQUIRES`."""
    return {name: version(name) for module in modules for name in getattr(module, "REQUIRES", ())}


@functools.cache
def compute_code_digest(module: ModuleType) -> str:
    """Return the digest of a module, of its imports, required versions and `DATA_FILES`."""
    digests = {name: source.digest for name, source in find_sources(module).items()}
    directory = Path(str(module.__file__)).parent
    data = [compute_content_digest(directory / name) for name in getattr(module, "DATA_FILES", ())]
    return compute_digest([digests, get_required_versions([module]), *data])
