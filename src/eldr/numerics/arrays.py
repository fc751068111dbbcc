"""The array type of the package."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]

# glibc returns large freed blocks to the system, and faults them in again at the next fit,
# until it has once seen a larger block freed (mallopt(3), M_MMAP_THRESHOLD). This one is never
# touched, so it costs nothing, and it saves up to half of the time of a fit.
np.empty(24 << 20, dtype=np.uint8)
