"""Keep the algorithm and the user's code from changing each other's process-wide state."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

import numpy as np
lazy from threadpoolctl import ThreadpoolController

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


@contextmanager
def share_processors(worker_count: int) -> Iterator[None]:
    """Limit the loaded BLAS and OpenMP libraries to one worker's fraction of the processors.

    Their threads spin while they wait, so oversubscribing costs many times the CPU time. A thread
    count in the environment is the user's choice, and stays.
    """
    if worker_count == 1 or any(name in os.environ for name in _THREAD_VARIABLES):
        yield
        return
    limit = max(1, (os.process_cpu_count() or 1) // worker_count)
    controller = ThreadpoolController()
    paths = [library["filepath"] for library in controller.info() if library["num_threads"] > limit]
    with controller.select(filepath=paths).limit(limits=limit):
        yield


class Isolation:
    """Gives the algorithm one BLAS thread and its own state of NumPy's global generator.

    The number of threads changes the rounding of sums, and some external optimisers draw from the
    global generator. Either would make the points depend on more than the seed.
    """

    def __init__(self, seed: int, algorithm: ModuleType) -> None:
        self._random_state: Any = None
        # A swap takes 0.1 ms, and is skipped where all of the algorithm's code is ours.
        if not algorithm.__name__.startswith("eldr.algorithms.") or hasattr(algorithm, "REQUIRES"):
            self._random_state = np.random.RandomState(np.random.MT19937(seed)).get_state()
        self._libraries: list[Any] = []
        self._thread_counts: list[tuple[Any, int]] = []
        self._module_count = 0

    def share_generator(self) -> None:
        """Stop swapping the global generator, which running threads of the objective may use."""
        self._random_state = None

    @contextmanager
    def enter_algorithm(self) -> Iterator[None]:
        self._enter()
        try:
            yield
        finally:
            self._leave()

    @contextmanager
    def enter_user_code(self) -> Iterator[None]:
        """A pause within `enter_algorithm()`."""
        self._leave()
        try:
            yield
        finally:
            self._enter()

    def _enter(self) -> None:
        self._swap_generator()
        # The search for libraries takes milliseconds, and only an import can bring a new one.
        if len(sys.modules) != self._module_count:
            self._libraries = ThreadpoolController().select(user_api="blas").lib_controllers
            self._module_count = len(sys.modules)
        self._thread_counts = [
            (lib, lib.num_threads) for lib in self._libraries if lib.num_threads != 1
        ]
        for library, _ in self._thread_counts:
            library.set_num_threads(1)

    def _leave(self) -> None:
        self._swap_generator()
        for library, threads in self._thread_counts:
            library.set_num_threads(threads)

    def _swap_generator(self) -> None:
        if self._random_state is None:
            return
        state, self._random_state = self._random_state, np.random.get_state()  # noqa: NPY002
        name, key, *rest = state  # NumPy reads the key from a list several times as fast
        np.random.set_state((name, key.tolist(), *rest))  # noqa: NPY002
