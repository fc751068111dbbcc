"""The processes of one call, which end together: on a timeout, or when the driver dies."""

import os
import signal
import subprocess
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from eldr.driver.storage.lock import close_after_fork

_GRACE_SECONDS = 2.0
# Its input closes when the driver dies, even by SIGKILL, and it then kills its own group.
_WATCHDOG = "trap '' TERM HUP INT; read line; {}; kill -s KILL 0"


class ProcessGroup:
    """A new process group, whose leader is a watchdog.

    Parameters
    ----------
    epilogue, arguments
        A shell command that runs just before the group is killed, and its `$1`, `$2` and so on.
    """

    def __init__(self, epilogue: str = ":", arguments: Sequence[Path] = ()) -> None:
        self._watchdog = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHDOG.format(epilogue), "eldr-watchdog", *arguments],
            bufsize=0,
            stdin=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        assert self._watchdog.stdin is not None
        self._pipe = self._watchdog.stdin
        close_after_fork(self._pipe)
        self.id = self._watchdog.pid

    def terminate(self, pid: int, wait: Callable[[float], object]) -> None:
        """End the process `pid` and its descendants, which get a moment to release licences."""
        descendants = [pid, *_list_descendants(pid)]
        _send_signal(signal.SIGTERM, [-self.id, *descendants])
        try:
            with suppress(subprocess.TimeoutExpired):
                wait(_GRACE_SECONDS)
        finally:
            _send_signal(signal.SIGKILL, descendants[1:])
            self.close()

    def close(self) -> None:
        """Run the epilogue, and kill whatever is left in the group."""
        if self._pipe.closed:
            return
        try:
            with suppress(BrokenPipeError):
                self._pipe.write(b"\n")
            _send_signal(signal.SIGCONT, [self.id])
            os.waitid(os.P_PID, self.id, os.WEXITED | os.WNOWAIT)
        finally:
            # Until the watchdog is reaped, no other group can have its id.
            _send_signal(signal.SIGKILL, [-self.id])
            self._pipe.close()
            self._watchdog.wait()


def _send_signal(number: int, pids: Sequence[int]) -> None:
    for pid in pids:
        with suppress(OSError):
            os.kill(pid, number)


def _list_descendants(pid: int) -> list[int]:
    """On Linux, this finds those that have left the group, as the children of mpirun do."""
    children: list[int] = []
    with suppress(OSError):
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            children += map(int, listing.read_text().split())
    return children + [descendant for child in children for descendant in _list_descendants(child)]
