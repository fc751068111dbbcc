"""A text file that is on disk after every flush, and is restored if another program alters it."""

import itertools
import os
import warnings
from collections.abc import Iterable
from pathlib import Path

from eldr.io.atomic import write_atomically


class DurableFile:
    """Holds the file's lines in memory too.

    If the file is truncated, deleted or saved by another program, the next flush rewrites it and
    keeps what it held as a backup.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lines: list[str] = []
        self._saved_count = 0
        self._stat_signature: tuple[int, int, int] | None = None

    def adopt(self, lines: list[str]) -> None:
        """Set the lines. A file that holds exactly these needs neither a rewrite nor a backup."""
        self.replace(lines)
        if self.path.exists() and self.path.read_bytes() == "".join(lines).encode():
            self._mark_saved()

    def replace(self, lines: list[str]) -> None:
        self._lines, self._saved_count = lines, 0

    def append(self, lines: Iterable[str]) -> None:
        self._lines += lines

    def flush(self) -> None:
        is_unchanged = self._stat_signature == self._read_stat_signature()
        if not is_unchanged or not self._saved_count:
            self._rewrite(needs_backup=not is_unchanged)
        elif self._saved_count < len(self._lines):
            self._write_new_lines()

    def _write_new_lines(self) -> None:
        content = "".join(self._lines[self._saved_count :]).encode()
        descriptor = os.open(self.path, os.O_WRONLY | os.O_APPEND)
        try:
            while content:
                content = content[os.write(descriptor, content) :]
            self._mark_saved(descriptor)
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

    def _rewrite(self, needs_backup: bool) -> None:
        backup = None
        if needs_backup and self.path.exists() and (content := self.path.read_bytes()):
            backups = (self.path.with_name(f"{self.path.name}.{n}.bak") for n in itertools.count(1))
            backup = next(path for path in backups if not path.exists())
            write_atomically(backup, content, mode_from=self.path)
        write_atomically(self.path, "".join(self._lines).encode())
        self._mark_saved()
        if backup:
            warnings.warn(f"rewrote {self.path}; what it held is kept in {backup}", stacklevel=2)

    def _mark_saved(self, descriptor: int | None = None) -> None:
        self._stat_signature = self._read_stat_signature(descriptor)
        self._saved_count = len(self._lines)

    def _read_stat_signature(self, descriptor: int | None = None) -> tuple[int, int, int] | None:
        try:
            status = os.stat(self.path if descriptor is None else descriptor)
        except FileNotFoundError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns
