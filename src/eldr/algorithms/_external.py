"""What the adapters of external optimisers share. The driver restarts one that stops early."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from eldr.algorithms._settings import Positive, ValidatedSettings
from eldr.numerics.arrays import Array
from eldr.protocols import Evaluate


@dataclass(frozen=True)
class StartSettings(ValidatedSettings):
    start: Literal["centre", "random"] = "centre"


@dataclass(frozen=True)
class StepSettings(StartSettings):
    first_step: Positive = 0.2  # as a fraction of each range


class UnitCube:
    """The objective on [0, 1]^d.

    Attributes
    ----------
    bounds
        A list of d pairs (0, 1).
    start
        The point at which to start: `evaluate.start` if there is one, else as `settings` say.
    """

    def __init__(
        self, evaluate: Evaluate, bounds: Array, rng: np.random.Generator, settings: StartSettings
    ) -> None:
        self._evaluate, self._low, self._width = evaluate, bounds[:, 0], np.ptp(bounds, axis=1)
        self._x0 = evaluate.start
        self._rows: dict[bytes, int] = {}
        self.bounds = [(0.0, 1.0)] * len(bounds)
        if self._x0 is not None:
            self.start = (self._x0 - self._low) / self._width
        elif settings.start == "random":
            self.start = rng.random(len(bounds))
        else:
            self.start = np.full(len(bounds), 0.5)

    def __call__(self, u: Array) -> Any:
        """Return the value at a point, or the values at the rows of a matrix."""
        x = self._low + np.asarray(u) * self._width
        if self._x0 is not None:  # the conversion and its inverse may round
            x = np.where((u == self.start).all(axis=-1, keepdims=True), self._x0, x)
        return self._evaluate(x)

    def evaluate_outputs(self, u: Array) -> Array:
        """Return the value and then the constraints at `u`, evaluating each point only once."""
        key = (np.asarray(u) + 0.0).tobytes()  # -0.0 becomes 0.0
        if key not in self._rows:
            self(u)
            self._rows[key] = len(self._evaluate.y) - 1
        row = self._rows[key]
        return np.append(self._evaluate.y[row], self._evaluate.G[row])
