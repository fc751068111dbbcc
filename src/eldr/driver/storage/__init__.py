"""Where a search keeps its trials and events."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from eldr.driver.spec import ProblemSpec
from eldr.driver.storage.header import Header
from eldr.driver.trials import Trial
from eldr.numerics.arrays import Array

type Event = dict[str, Any]


@dataclass(frozen=True)
class StoredSearch:
    header: Header
    rows: list[Trial]
    """The finished trials in the file's order. A row without a number has `evaluation == 0`."""
    events: list[Event] = field(default_factory=list)
    truncated_line: str = ""
    """A last line that was cut off while it was being written."""


class Storage(Protocol):
    """Changes are buffered until `flush`, which writes the rows before the events."""

    @property
    def path(self) -> Path | None: ...

    def load(self, spec: ProblemSpec) -> StoredSearch | None:
        """Return what is stored. Raises ValueError if it belongs to another problem than `spec`."""

    def rewrite(self, header: Header, trials: Sequence[Trial]) -> None:
        """Replace the header and all rows."""

    def append_trial(self, trial: Trial) -> None: ...

    def append_event(self, event: Event) -> None: ...

    def flush(self) -> None: ...

    def load_checkpoint(self) -> dict[str, Array]: ...

    def save_checkpoint(self, arrays: dict[str, Array]) -> None: ...

    def close(self) -> None:
        """Release the storage without writing."""


class MemoryStorage:
    """Writes nothing. With `stored`, it is a read-only view of an existing search."""

    path = None

    def __init__(
        self, stored: StoredSearch | None = None, checkpoint: dict[str, Array] | None = None
    ) -> None:
        self._stored, self._checkpoint = stored, checkpoint or {}

    def load(self, spec: ProblemSpec) -> StoredSearch | None:
        return self._stored

    def rewrite(self, header: Header, trials: Sequence[Trial]) -> None: ...

    def append_trial(self, trial: Trial) -> None: ...

    def append_event(self, event: Event) -> None: ...

    def flush(self) -> None: ...

    def load_checkpoint(self) -> dict[str, Array]:
        return self._checkpoint

    def save_checkpoint(self, arrays: dict[str, Array]) -> None: ...

    def close(self) -> None: ...
