"""A search on disk: the journal, and the events file and the checkpoint beside it."""

import io
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
lazy import zipfile

import numpy as np

from eldr.driver.spec import ProblemSpec
from eldr.driver.storage import Event, MemoryStorage, StoredSearch
from eldr.driver.storage.csv_format import format_row, read_journal
from eldr.driver.storage.durable_file import DurableFile
from eldr.driver.storage.header import Header, validate_column_names
from eldr.driver.storage.lock import FileLock
from eldr.driver.trials import Trial
from eldr.io.atomic import write_atomically
from eldr.io.tables import format_csv
from eldr.io.text import read_text
from eldr.numerics.arrays import Array

_FIRST_EVENT = {"eldr-events": 1}


def resolve_journal_path(journal: str | os.PathLike[str]) -> Path:
    return Path(journal).expanduser().resolve()


class JournalStorage:
    """The `Storage` protocol on files. `load` waits up to `lock_timeout` seconds for the lock."""

    def __init__(self, journal: str | os.PathLike[str], lock_timeout: float = 0.0) -> None:
        self.path = resolve_journal_path(journal)
        self._lock_timeout = lock_timeout
        self._rows, self._events = DurableFile(self.path), DurableFile(_get_events_path(self.path))
        self._lock: FileLock | None = None
        self._header: Header | None = None
        self._has_events = self._has_stale_events = False

    def load(self, spec: ProblemSpec) -> StoredSearch | None:
        validate_column_names(spec)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(self.path, self._lock_timeout)
        exists = self.path.exists() and self.path.stat().st_size
        stored = _read_search(self.path, spec) if exists else None
        if stored and not os.access(self.path, os.W_OK):
            raise PermissionError(f"the journal {self.path} is read-only")
        events = stored.events if stored else []
        self._events.adopt(list(map(_format_event, [_FIRST_EVENT, *events])))
        self._has_events = bool(events)
        self._has_stale_events = not stored and self._events.path.exists()
        if stored:
            self._header = stored.header
            self._rows.adopt(_format_lines(stored.header, stored.rows))
        return stored

    def rewrite(self, header: Header, trials: Sequence[Trial]) -> None:
        validate_column_names(header.spec)
        self._header = header
        self._rows.replace(_format_lines(header, trials))

    def append_trial(self, trial: Trial) -> None:
        assert self._header is not None
        self._rows.append([format_row(trial, self._header.spec)])

    def append_event(self, event: Event) -> None:
        self._events.append([_format_event(event)])
        self._has_events = True

    def flush(self) -> None:
        if self._has_stale_events:  # they belong to a journal that was deleted
            self._events.flush()
            self._has_stale_events = False
        self._rows.flush()
        if self._has_events:
            self._events.flush()

    def load_checkpoint(self) -> dict[str, Array]:
        return _read_checkpoint(self.path)

    def save_checkpoint(self, arrays: dict[str, Array]) -> None:
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **arrays)
        with suppress(OSError):  # it only saves time
            write_atomically(_get_checkpoint_path(self.path), buffer.getvalue(), self.path)

    def close(self) -> None:
        if self._lock:
            self._lock.release()


def read_snapshot(path: Path, spec: ProblemSpec | None = None) -> tuple[Header, MemoryStorage]:
    """Read a journal without its lock, so also while a search is writing it."""
    stored = _read_search(path, spec)
    return stored.header, MemoryStorage(stored, _read_checkpoint(path))


def _read_search(path: Path, spec: ProblemSpec | None) -> StoredSearch:
    events = _read_events(_get_events_path(path))
    return replace(read_journal(path, spec), events=events)


def _read_events(path: Path) -> list[Event]:
    if not path.exists():
        return []
    *lines, _truncated_line = read_text(path).split("\n")
    try:
        events = [json.loads(line) for line in lines if line.strip()]
    except ValueError as error:
        raise ValueError(f"{path} is damaged: {error}") from None
    if events and events[0] != _FIRST_EVENT:
        raise ValueError(f"{path} is not in format version 1, which this release reads")
    return events[1:]


def _read_checkpoint(path: Path) -> dict[str, Array]:
    if not _get_checkpoint_path(path).exists():
        return {}
    try:
        with np.load(_get_checkpoint_path(path)) as archive:
            return dict(archive)
    except OSError, ValueError, EOFError, zipfile.BadZipFile:
        return {}


def _get_events_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.events")


def _get_checkpoint_path(path: Path) -> Path:
    return path.with_name(f".{path.name}.checkpoint")


def _format_event(event: Event) -> str:
    return json.dumps(event) + "\n"


def _format_lines(header: Header, trials: Sequence[Trial]) -> list[str]:
    return [format_csv([header.columns]), *(format_row(trial, header.spec) for trial in trials)]
