"""Replace a file so that a crash leaves either the old content or the new."""

import os
import shutil
from pathlib import Path


def write_atomically(path: Path, content: bytes, mode_from: Path | None = None) -> None:
    """Write `content` to a temporary file, flush it to disk and rename it to `path`.

    Missing parent directories are created, and the permissions are those of `mode_from` or of the
    file that is replaced.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{path.name}.{os.urandom(4).hex()}.partial")
    try:
        with temporary_path.open("wb") as file:
            if (mode_from or path).exists():
                shutil.copymode(mode_from or path, temporary_path)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)
    _sync_directory(path.parent)


def _sync_directory(directory: Path) -> None:
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
