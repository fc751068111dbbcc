"""The files that a plug-in depends on beyond its imports, as an audit hook observes them.

They are known only once a result has been computed, so they are not part of its fingerprint. The
store keeps their digests beside the result, which is current only while they all match.
"""

import contextlib
import os
import shlex
import shutil
import sys
import sysconfig
import time
import traceback
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from eldr.study import fingerprint

MISSING, MODIFIED = "missing", "modified during the run"
_PACKAGE_DIRECTORY = Path(__file__).parents[1]
_PACKAGE_PREFIX = "<eldr>/"
"""Stands for `_PACKAGE_DIRECTORY` in a recorded path."""
_IGNORED_DIRECTORIES = [
    *map(Path, ("/proc", "/sys", "/dev", "/etc", "/usr/bin", "/usr/lib", "/usr/share")),
    *(Path(sysconfig.get_path(name)).resolve() for name in ("stdlib", "platstdlib", "scripts")),
    Path(sys.executable).resolve(),
    *(Path.home() / name for name in (".cache", ".config")),
    _PACKAGE_DIRECTORY.resolve(),
]
_IGNORED_CALLERS = ("numba.", "eldr.numerics.", "eldr.study.fingerprint", "importlib.metadata")
_LOADED_BY_NAME = ("eldr.algorithms.", "eldr.surrogates.", "eldr.operators.")
_EVENTS = {
    *("open", "os.listdir", "os.scandir", "os.rename", "ctypes.dlopen", "sqlite3.connect"),
    *("subprocess.Popen", "os.system"),
}
_CLOCK_TOLERANCE = 0.02  # seconds by which a file's timestamp may lag behind `time.time`


def compute_file_digest(path: Path) -> str:
    """Return the digest of a file's content, a module's code or a directory's listing."""
    if path.is_dir():
        return fingerprint.compute_digest(sorted(set(os.listdir(path)) - {"__pycache__"}))
    if not path.is_file():
        return MISSING
    if path.suffix == ".py":
        with contextlib.suppress(SyntaxError):
            return fingerprint.compute_source_digest(path.read_bytes())
    return fingerprint.compute_content_digest(path)


def list_relative_paths(plugins: Iterable[str]) -> list[str]:
    """Return the plug-ins' locations. Equal code in two directories may read different files."""
    return [os.path.relpath(name) if name.endswith(".py") else name for name in plugins]


class FileChecker:
    """Compares recorded digests with the files, reading each file once."""

    def __init__(self) -> None:
        self._digests: dict[str, str] = {}

    def find_changed(self, files: Mapping[str, str]) -> list[str]:
        """Return the paths in `files` whose digest is no longer the recorded one."""
        for path in files.keys() - self._digests.keys():
            location = Path(path.replace(_PACKAGE_PREFIX, f"{_PACKAGE_DIRECTORY}/"))
            self._digests[path] = compute_file_digest(location)
        return [path for path, digest in files.items() if self._digests[path] != digest]

    def is_current(self, made_with: Mapping[str, Any], plugins: Iterable[str]) -> bool:
        """Return whether a provenance entry's data files are unchanged, and those of `plugins`."""
        is_same_reader = set(made_with.get("read_by", ())) <= set(list_relative_paths(plugins))
        return is_same_reader and not self.find_changed(made_with.get("data_files", {}))


class _Observation(NamedTuple):
    digest: str
    change_time: float | None
    may_be_output: bool
    """Whether a later change marks it as an output, rather than as an edited input."""


def _get_change_time(path: Path) -> float | None:
    return path.stat().st_ctime if path.exists() else None


def _is_ignored(path: Path) -> bool:
    is_system_file = any(path.is_relative_to(directory) for directory in _IGNORED_DIRECTORIES)
    return is_system_file or fingerprint.is_installed(path) or "__pycache__" in path.parts


def _is_internal_access() -> bool:
    """Return whether the import system or a cache, rather than a plug-in, raised the event."""
    callers = [frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None)]
    callers = [name for name in callers if name != __name__]
    is_import = bool(callers) and callers[0].startswith(("importlib._", "_frozen_", "zipimport"))
    return is_import or any(name.startswith(_IGNORED_CALLERS) for name in callers)


def _split_command(arguments: Any) -> Iterator[str]:
    """Yield a command's arguments, and the tokens of each, since one may be a shell command."""
    for argument in arguments if isinstance(arguments, list | tuple) else [arguments]:
        yield (text := os.fsdecode(argument))
        with contextlib.suppress(ValueError):
            yield from shlex.split(text)


class FileTracker:
    """Records the files that this process reads and does not write, while tracking is on.

    The record is cumulative, since a plug-in may cache what it read for an earlier result.

    Parameters
    ----------
    untracked_patterns
        Wildcard patterns of the relative or absolute paths to leave out.
    """

    def __init__(self, untracked_patterns: Sequence[str] = ()) -> None:
        self._untracked_patterns = untracked_patterns
        self._observations: dict[Path, _Observation] = {}
        self._written: set[Path] = set()
        self._seen_modules = set(sys.modules)
        self._package_files: dict[Path, str] = {}
        self._first_spawn_time = float("inf")
        self._is_tracking = self._has_hook = False

    @contextlib.contextmanager
    def track_files(self) -> Iterator[None]:
        """Record file accesses within the context."""
        if not self._has_hook:  # a hook slows every import, and cannot be removed
            sys.addaudithook(self._handle_event)
            self._has_hook = True
        self._is_tracking = True
        try:
            yield
        finally:
            self._is_tracking = False

    def _add_input(self, path: Path, *, may_be_output: bool = False) -> None:
        """Record the present digest of `path`, unless it is ignored or is a program's output."""
        # Not resolved: pointing a link at another file is a change.
        path = Path(os.path.abspath(path))
        if path in self._observations or path in self._written or _is_ignored(path.resolve()):
            return
        change_time = _get_change_time(path)
        if (change_time or 0) > self._first_spawn_time or self._is_untracked(path):
            self._written.add(path)
        else:
            digest = compute_file_digest(path)
            self._observations[path] = _Observation(digest, change_time, may_be_output)

    def get_digests(self, fingerprinted: Iterable[Path]) -> dict[str, str]:
        """Return the digest of each input by relative path, except the `fingerprinted` files."""
        self._add_loaded_modules()
        excluded = {path.resolve() for path in fingerprinted}
        digests = {
            f"{_PACKAGE_PREFIX}{path.relative_to(_PACKAGE_DIRECTORY)}": digest
            for path, digest in sorted(self._package_files.items())
            if path.resolve() not in excluded
        }
        for path, observation in sorted(self._observations.items()):
            is_changed = _get_change_time(path) != observation.change_time
            is_output = path in self._written or (is_changed and observation.may_be_output)
            if not is_output and path.resolve() not in excluded:
                digests[os.path.relpath(path)] = MODIFIED if is_changed else observation.digest
        return digests

    def _is_untracked(self, path: Path) -> bool:
        names = str(path), os.path.relpath(path)
        return any(fnmatchcase(n, pattern) for n in names for pattern in self._untracked_patterns)

    def _add_loaded_modules(self) -> None:
        """Record the modules that were imported by a string, which a fingerprint cannot follow."""
        for name in sys.modules.keys() - self._seen_modules:
            self._seen_modules.add(name)
            file = getattr(sys.modules[name], "__dict__", {}).get("__file__")
            if file and name.startswith(_LOADED_BY_NAME):
                for path, digest in fingerprint.find_sources(sys.modules[name]).values():
                    self._package_files[path] = digest
            elif file and not fingerprint.is_installed(Path(file)):
                self._add_input(Path(file))

    def _handle_event(self, event: str, arguments: tuple) -> None:
        if not self._is_tracking or event not in _EVENTS:
            return
        self._is_tracking = False  # computing a digest raises events too
        try:
            with contextlib.suppress(OSError, ValueError):  # the plug-in's own call reports these
                self._record_event(event, arguments)
        finally:
            self._is_tracking = True

    def _record_event(self, event: str, arguments: tuple) -> None:
        if event == "subprocess.Popen":
            return self._add_command(arguments[1], Path(os.fsdecode(arguments[2] or ".")))
        if event == "os.system":
            return self._add_command(arguments[0], Path())
        target = arguments[1] if event == "os.rename" else arguments[0]
        if not isinstance(target, str | bytes | os.PathLike):  # a file descriptor, or None
            return None
        path = Path(os.path.abspath(os.fsdecode(target)))
        if event == "os.rename" or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_CREAT)):
            self._written |= {path, path.parent}
        elif path in self._observations or _is_internal_access():
            pass
        elif event in ("os.listdir", "os.scandir"):
            if path != Path.cwd():  # the workflow itself adds entries there
                self._add_input(path, may_be_output=True)
        elif not path.is_dir():
            self._add_input(path)
        return None

    def _add_command(self, arguments: Any, directory: Path) -> None:
        for token in _split_command(arguments):
            path = directory / token
            if os.path.isfile(path):
                self._add_input(path, may_be_output=True)
            elif program := shutil.which(token):
                self._add_input(Path(program))
        self._first_spawn_time = min(self._first_spawn_time, time.time() - _CLOCK_TOLERANCE)
