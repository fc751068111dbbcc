"""What the status columns of a table, from a laboratory or another tool, say about each row."""

import re
import unicodedata
from enum import StrEnum, auto
from typing import NamedTuple

from eldr.io.numbers import is_blank_text
from eldr.io.tables import Row, Table, normalize_name


class Status(StrEnum):
    """In order of precedence, if several columns give one."""

    UNFINISHED = auto()
    """Not run, still running or stopped early, so that any number in the row is provisional."""
    FAILED = auto()
    INFEASIBLE = auto()
    COMPLETED = auto()


_WORDS = {
    Status.UNFINISHED: """running waiting pending queued planned scheduled submitted started staged
        candidate dispatched todo to_do in_progress ongoing incomplete not_started not_run not_done
        pruned early_stopped stopped abandoned stale cancelled canceled skipped interrupted offen
        geplant en_cours""",
    Status.FAILED: """failed fail failure error crash crashed timeout timed_out diverged killed
        aborted not_converged invalid rejected excluded discarded outlier bad broken nok not_ok
        fehler fehlgeschlagen échec échoué""",
    Status.INFEASIBLE: "infeasible violated",
    Status.COMPLETED: """ok okay complete completed done finished success successful succeeded
        converged feasible valid good pass passed measured accepted fertig erledigt terminé""",
}
_STATUSES = {word: status for status, words in _WORDS.items() for word in words.split()}
_FLAGS = dict.fromkeys(("true", "yes", "y"), True) | dict.fromkeys(("false", "no", "n"), False)
_NUMERIC_FLAGS = {"1": True, "1.0": True, "0": False, "0.0": False}
# The heading of a column of flags, and what True and False mean there.
_FLAG_HEADINGS = {
    re.compile(r"(is_)?feasible\??"): (Status.COMPLETED, Status.INFEASIBLE),
    re.compile(r"(is_)?infeasible\??"): (Status.INFEASIBLE, Status.COMPLETED),
    re.compile(r"(is_)?(success|successful|succeeded|converged|valid|ok|passed)\??"): (
        Status.COMPLETED,
        Status.FAILED,
    ),
    re.compile(r"(is_)?(failed|crashed|invalid|exclude|excluded|rejected|outlier)\??"): (
        Status.FAILED,
        Status.COMPLETED,
    ),
}
_STATUS_HEADING = re.compile(r"((trial|run|job)_)?(status|state)|statut|estado|stato")


class RowStatus(NamedTuple):
    status: Status
    reason: str = ""
    """The cell that says so, for messages."""


def parse_status(text: str) -> Status | None:
    """Return the meaning of a status, which may be followed by a reason; None if it is unknown."""
    key = "_".join(re.findall(r"\w+", unicodedata.normalize("NFKC", text).casefold()))
    key = key.removeprefix("trialstate_").removeprefix("trialstatus_")
    if key in _STATUSES:
        return _STATUSES[key]
    first = _STATUSES.get(key.partition("_")[0])
    return first if first in (Status.FAILED, Status.UNFINISHED) else None


class StatusReader:
    """Reads the column with the key "status", and others whose heading and cells show a status.

    Attributes
    ----------
    indices
        The indices of those columns.
    """

    def __init__(self, table: Table, advice: str) -> None:
        self._table, self._advice = table, advice
        self._meanings: dict[int, dict[str, Status | None]] = {}
        for index, key in enumerate(table.keys):
            if key == "status" or (key and index not in table.used_indices):
                self._add_column(index, key)
        self.indices = set(self._meanings)

    def read_status(self, row: Row) -> RowStatus:
        """Return the row's status; COMPLETED if it has none. Raises ValueError if it is unknown."""
        found = []
        for index, meanings in self._meanings.items():
            if (text := row.get_cell(index)) in meanings:
                reason = f"{self._table.columns[index]} is {text!r}"
                if (status := meanings[text]) is None:
                    raise ValueError(
                        f"{row.location}: {reason}, which does not say whether the value holds. "
                        f"Write ok, failed or pending, or {self._advice}."
                    )
                found.append(RowStatus(status, reason))
        order = list(Status)
        return min(found, key=lambda s: order.index(s.status), default=RowStatus(Status.COMPLETED))

    def _add_column(self, index: int, key: str) -> None:
        heading = normalize_name(self._table.columns[index])
        flag_meanings = next((m for p, m in _FLAG_HEADINGS.items() if p.fullmatch(heading)), None)
        if not (flag_meanings or _STATUS_HEADING.fullmatch(key)):
            return
        texts = {row.get_cell(index) for row in self._table}
        meanings = {text: parse_status(text) for text in texts if not is_blank_text(text)}
        # Under another heading, 0 may be an exit status or False.
        flags = _FLAGS | _NUMERIC_FLAGS if flag_meanings else _FLAGS
        if_true, if_false = flag_meanings or (None, None)
        for text in meanings:
            if text.casefold() in flags:
                meanings[text] = if_true if flags[text.casefold()] else if_false
        # A status that every row shares singles none out.
        if any(meanings.values()) or (key == "status" and len(texts) > 1):
            self._meanings[index] = meanings
