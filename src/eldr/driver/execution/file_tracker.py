"""The hashes of the files on which a command's values depend."""

import hashlib
import os
import re
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from eldr.io.atomic import write_atomically

_MAX_HASHED_BYTES, _SAMPLE_COUNT, _SAMPLE_BYTES = 256 * 2**20, 1024, 2**14


class Access(Enum):
    COPIED = auto()
    SHARED = auto()
    """All calls use the one file, so none may write it."""
    SCRIPT = auto()
    WRITABLE = auto()
    """Reached through `{here}`. Once a call has written it, its content is not tracked."""


@dataclass
class _TrackedFile:
    access: Access
    signature: tuple[int, int] | None
    hash: str


class FileTracker:
    """Hashes each file when it is added, and notices later changes."""

    def __init__(self, base_directory: Path, calls_directory: Path) -> None:
        self._base_directory, self._calls_directory = base_directory, calls_directory
        self._tracked: dict[Path, _TrackedFile] = {}

    @property
    def paths(self) -> list[Path]:
        return list(self._tracked)

    def add(self, path: Path, access: Access) -> None:
        """Track `path`, which need not exist, unless it is tracked already."""
        path = Path(os.path.normpath(path))
        if path in self._tracked or self.is_search_file(path):
            return
        marker = self._get_marker(path)
        is_written = access is Access.WRITABLE and marker.exists()
        signature = _get_signature(path)
        content_hash = marker.read_text() if is_written else _compute_hash(path)
        self._tracked[path] = _TrackedFile(access, signature, content_hash)

    def list_hashes(self) -> list[str]:
        """Return the sorted hashes of the files that exist."""
        return sorted(tracked.hash for tracked in self._tracked.values() if tracked.hash)

    def check_unchanged(self, is_after_call: bool) -> None:
        """Raise RuntimeError if a file's content is no longer the one in the digest."""
        for path, tracked in self._tracked.items():
            if is_after_call and tracked.access in (Access.COPIED, Access.SCRIPT):
                continue
            if (signature := _get_signature(path)) == tracked.signature:
                continue
            if tracked.access is Access.WRITABLE:
                if not (marker := self._get_marker(path)).exists():
                    write_atomically(marker, tracked.hash.encode())
            elif _compute_hash(path) != tracked.hash:
                raise RuntimeError(
                    f"{path} was modified during the search, so further values would not be "
                    "comparable. If the program writes that file, list it under `copy`, which "
                    "gives each call its own, or name it through {here} to share it on purpose"
                )
            tracked.signature = signature

    def is_search_file(self, path: Path) -> bool:
        """Return whether `path` is a problem file, or a file that a search writes."""
        if path.parent == self._base_directory and path.suffix.lower() in (".yaml", ".yml"):
            is_small = path.is_file() and path.stat().st_size <= 10**6
            text = path.read_bytes() if is_small else b""
            return all(
                re.search(key, text) for key in (rb"(?im)^variables *:", rb"(?im)^command *:")
            )
        stem = re.escape(self._calls_directory.stem)
        return path.parent == self._calls_directory.parent and bool(
            re.fullmatch(rf"\.?{stem}\.(?:csv(?:\..*)?|calls|convergence\.png)", path.name)
        )

    def _get_marker(self, path: Path) -> Path:
        """Return the file that keeps the hash that `path` had before a call wrote it."""
        name = os.fsencode(os.path.relpath(path, self._base_directory))
        return self._calls_directory / ".written" / hashlib.sha256(name).hexdigest()[:16]


def _get_signature(path: Path) -> tuple[int, int] | None:
    if not os.path.isfile(path):
        return None
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _compute_hash(path: Path) -> str:
    """Hash a file's content or, if it is huge, its size and evenly spaced blocks."""
    if not os.path.isfile(path):
        return ""
    with path.open("rb") as file:
        if (size := path.stat().st_size) <= _MAX_HASHED_BYTES:
            return hashlib.file_digest(file, "sha256").hexdigest()
        digest = hashlib.sha256(str(size).encode())
        for index in range(_SAMPLE_COUNT):
            file.seek((size - _SAMPLE_BYTES) * index // (_SAMPLE_COUNT - 1))
            digest.update(file.read(_SAMPLE_BYTES))
        return digest.hexdigest()
