"""The one Numba decorator of the package."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba

from eldr.numerics.kernel_cache import KernelCache


def jit(function: Callable[..., Any] | None = None, *, fastmath: bool | set[str] = False) -> Any:
    """Compile `function` on first use and cache its machine code. Use as `@jit` or `@jit(...)`.

    Parameters
    ----------
    function
        The kernel. Division by zero follows NumPy's rules and raises nothing.
    fastmath
        LLVM's fast-math flags, or True for all of them.
    """
    if function is None:
        return partial(jit, fastmath=fastmath)
    kernel: Any = numba.njit(error_model="numpy", fastmath=fastmath)(function)
    kernel._cache = KernelCache(kernel)  # Numba has no public interface for another cache
    return kernel
