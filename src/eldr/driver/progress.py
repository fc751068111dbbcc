"""Progress on standard error: a bar on a terminal, plain lines anywhere else."""

import contextlib
import sys
from typing import Any

lazy from tqdm import tqdm


class Progress:
    def __init__(self, count: int, budget: int) -> None:
        self._budget = budget
        self._bar: Any = None
        if sys.stderr.isatty():
            # Above 1, tqdm's own thread may draw, and hold the lock of stderr across a fork.
            self._bar = tqdm(miniters=1, initial=count, total=max(count, budget), unit="eval")

    def show(self, count: int, latest: str, best: str) -> None:
        # A closed terminal or pipe is no reason to end a search.
        with contextlib.suppress(OSError):
            if self._bar is None:
                print(f"{count}/{self._budget}  {latest}  {best}", file=sys.stderr, flush=True)
            else:
                self._bar.set_postfix_str(best, refresh=False)
                self._bar.update(count - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
