"""Start a worker process, and its main loop.

A fork gives the objective exactly the state that it has in the driver, unpicklable objects and the
settings of libraries included. It is used unless a runtime is active that does not survive one.
"""

import contextvars
import os
import pickle
import signal
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from types import ModuleType
from typing import NoReturn

lazy import cloudpickle
lazy from threadpoolctl import threadpool_info

from eldr.driver.execution import Task
from eldr.driver.execution.randomness import reseed_generators
from eldr.driver.isolation import share_processors
from eldr.driver.trials import Outcome

# Their thread pools start on first use, and a forked child waits for them for ever.
_FORK_UNSAFE_MODULES = {"jax", "polars", "tensorflow"}
_STACK_BYTES = 256 * 2**20
_BOOTSTRAP = (
    "import sys; sys.path[:] = sys.argv[2:]; from eldr.driver.execution.worker_process import main;"
    " main(int(sys.argv[1]))"
)


class WorkerProcess:
    """The part of `subprocess.Popen` that a forked child needs too."""

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self._status: int | None = None

    def poll(self) -> int | None:
        """Return the exit status, or None while the process runs."""
        if self._status is None:
            pid, status = os.waitpid(self.pid, os.WNOHANG)
            self._status = os.waitstatus_to_exitcode(status) if pid else None
        return self._status

    def wait(self, timeout: float = 60.0) -> int | None:
        """Return the exit status, or None if the process still runs after `timeout` seconds."""
        deadline = time.monotonic() + timeout
        while self.poll() is None and time.monotonic() < deadline:
            time.sleep(0.002)
        return self._status

    def kill(self) -> None:
        if self.poll() is None:
            os.kill(self.pid, signal.SIGKILL)


def start_worker_process(
    task: Task, connection: Connection, group_id: int, worker_count: int, reseeds: bool
) -> WorkerProcess:
    """Start a process in the group `group_id` that answers each call on `connection`."""
    serve = partial(_serve, task, worker_count, reseeds)
    if _is_fork_unsafe() and (payload := _pickle_with_local_modules(serve)):
        return _spawn(payload, connection, group_id)
    sys.stdout.flush()
    sys.stderr.flush()
    pids: list[int] = []
    fork = lambda: pids.append(_fork(serve, connection, group_id))  # noqa: E731
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "This process .* is multi-threaded", DeprecationWarning)
        if any(library["prefix"] == "libgomp" for library in threadpool_info()):
            _call_in_new_thread(fork)
        else:
            fork()
    return WorkerProcess(pids[0])


def main(descriptor: int) -> NoReturn:
    """The entry point of a spawned worker, whose standard input holds the pickled loop."""
    os.set_inheritable(descriptor, False)
    _run_and_exit(lambda: pickle.loads(sys.stdin.buffer.read())(Connection(descriptor)))


def _is_fork_unsafe() -> bool:
    numba_layer = getattr(sys.modules.get("numba.np.ufunc.parallel"), "_threading_layer", None)
    uses_cuda = "torch.cuda" in sys.modules and sys.modules["torch.cuda"].is_initialized()
    return numba_layer == "omp" or uses_cuda or not _FORK_UNSAFE_MODULES.isdisjoint(sys.modules)


def _pickle_with_local_modules(item: object) -> bytes | None:
    """The user's own modules travel by value, since importing them again would reset them."""
    registered = cloudpickle.list_registry_pickle_by_value()
    modules = [m for n, m in list(sys.modules.items()) if n not in registered and _is_local(n, m)]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(item)
    except Exception:  # only a fork can carry it
        return None
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _is_local(name: str, module: object) -> bool:
    fields = vars(module) if type(module) is ModuleType else {}
    path = Path(fields.get("__file__") or "")
    is_installed = name in sys.stdlib_module_names or path.parent.name.endswith("-packages")
    is_top_level = fields.get("__name__") == name and "." not in name and "__path__" not in fields
    return path.suffix == ".py" and is_top_level and not is_installed


def _spawn(payload: bytes, connection: Connection, group_id: int) -> WorkerProcess:
    reader, writer = os.pipe()
    os.set_inheritable(connection.fileno(), True)
    argv = [sys.executable, "-c", _BOOTSTRAP, str(connection.fileno()), *sys.path]
    with open(writer, "wb", buffering=0) as pipe:
        with open(reader, "rb"):
            redirection = [(os.POSIX_SPAWN_DUP2, reader, 0)]
            pid = os.posix_spawn(
                argv[0], argv, os.environ, file_actions=redirection, setpgroup=group_id
            )
        with suppress(BrokenPipeError):
            view = memoryview(payload)
            while view:
                view = view[pipe.write(view) :]
    return WorkerProcess(pid)


def _call_in_new_thread(function: Callable[[], None]) -> None:
    """GNU OpenMP keeps a pool for each thread, and a fork loses that pool's threads.

    A child that is forked from a thread without a pool starts a new one.
    """
    previous = threading.stack_size(_STACK_BYTES)
    try:
        thread = threading.Thread(target=function, context=contextvars.copy_context())
        thread.start()
    finally:
        threading.stack_size(previous)
    thread.join()


def _fork(serve: partial[None], connection: Connection, group_id: int) -> int:
    if pid := os.fork():
        return pid

    def run() -> None:
        os.setpgid(0, group_id)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        serve(connection)

    _run_and_exit(run)


def _run_and_exit(function: Callable[[], object]) -> NoReturn:
    status = 1
    try:
        function()
    except SystemExit as exit_request:
        status = exit_request.code if isinstance(exit_request.code, int) else 1
    except KeyboardInterrupt:
        status = 128 + signal.SIGINT
    except BaseException:
        traceback.print_exc()
    finally:
        with suppress(BaseException):
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(status)


def _serve(task: Task, worker_count: int, reseeds: bool, connection: Connection) -> None:
    with share_processors(worker_count), suppress(EOFError):
        connection.send(Outcome())
        while True:
            call = connection.recv()
            if reseeds:
                reseed_generators(call.entropy)
                reseeds = False
            outcome = replace(task(call), error=None)
            sys.stdout.flush()
            sys.stderr.flush()
            connection.send(outcome)
