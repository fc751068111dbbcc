"""The lock that keeps a second writer out of a journal."""

import os
import time
import warnings
from pathlib import Path
from typing import IO, Any
from weakref import WeakSet
lazy import fcntl

_POLL_SECONDS, _SILENT_SECONDS = 0.02, 10.0
_files_to_close: WeakSet[IO[Any]] = WeakSet()


def close_after_fork(file: IO[Any]) -> None:
    """Close `file` in forked children, which would otherwise keep it open after this process.

    It must be unbuffered: a child blocks for ever on a buffer's lock that another thread held.
    """
    _files_to_close.add(file)


def _close_files() -> None:
    for file in list(_files_to_close):
        file.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_close_files)


class FileLock:
    """The exclusive right to write `path`. The system releases it when the process dies.

    Raises
    ------
    RuntimeError
        If another process holds it for longer than `timeout` seconds, or the file system has no
        locks.
    """

    def __init__(self, path: Path, timeout: float = 0.0) -> None:
        # A separate file, since saving from a spreadsheet replaces the journal's inode.
        self._path = path.with_name(f".{path.name}.lock")
        start, has_warned = time.monotonic(), False
        while not self._try_acquire():
            elapsed = time.monotonic() - start
            if elapsed >= timeout:
                raise RuntimeError(f"{path} is in use: another process is writing it")
            if elapsed > _SILENT_SECONDS and not has_warned:
                warnings.warn(f"waiting for the process that is writing {path}", stacklevel=2)
                has_warned = True
            time.sleep(_POLL_SECONDS)
        close_after_fork(self._file)

    def release(self) -> None:
        if not self._file.closed:
            self._path.unlink(missing_ok=True)
            self._file.close()

    def _try_acquire(self) -> bool:
        while True:
            self._file = self._path.open("ab", buffering=0)
            try:
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                self._file.close()
                return False
            except OSError as error:
                self.release()
                raise RuntimeError(
                    f"the file system of {self._path.parent} does not support locks "
                    f"({error.strerror}), so two writers could corrupt the journal; put the "
                    "journal on another file system, or mount this one with `flock`"
                ) from error
            if os.fstat(self._file.fileno()).st_nlink:
                return True
            self._file.close()  # its previous holder has just removed it
