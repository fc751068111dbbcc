"""Send a task to another process. cloudpickle carries lambdas, closures and `__main__`."""

import os
import pickle
import sys
import threading
import uuid
import weakref
from typing import Any

lazy import cloudpickle

from eldr.driver.execution import Call, Task
from eldr.driver.execution.randomness import reseed_generators
from eldr.driver.trials import Outcome

_MAX_CACHED_TASKS = 4
# Both are keyed by the process id too, since a forked worker inherits them.
_originals: weakref.WeakValueDictionary[tuple[str, int], PortableTask] = (
    weakref.WeakValueDictionary()
)
_copies: dict[tuple[str, int], Task] = {}
_lock = threading.Lock()


class PortableTask:
    """A task that any pickler can send. A process unpickles it once, and reseeds its generators.

    Raises
    ------
    ValueError
        If the task cannot be pickled.
    """

    def __init__(self, task: Task) -> None:
        self._task: Task | None = task
        self._token, self._import_path = uuid.uuid4().hex, list(map(os.path.abspath, sys.path))
        try:
            self._payload = cloudpickle.dumps(task)
        except Exception as error:
            raise ValueError(
                f"the objective cannot be pickled, so executor cannot run it: {error}. Create "
                "such objects inside the function, or use processes=True"
            ) from error
        _originals[self._token, os.getpid()] = self

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_task": None}

    def __call__(self, call: Call) -> Outcome:
        return _load_task(self, call)(call)


def _load_task(portable: PortableTask, call: Call) -> Task:
    key = portable._token, os.getpid()
    if (original := _originals.get(key)) and original._task:
        return original._task
    with _lock:
        if key not in _copies:
            sys.path += [path for path in portable._import_path if path not in sys.path]
            if len(_copies) >= _MAX_CACHED_TASKS:
                del _copies[next(iter(_copies))]
            _copies[key] = pickle.loads(portable._payload)
            reseed_generators(call.entropy)
        return _copies[key]
