"""The initial radius of an external local method."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from eldr.algorithms._external import StepSettings
from eldr.algorithms._settings import Range


@dataclass(frozen=True)
class LocalSettings(StepSettings):
    first_step_factor: Annotated[float, Range(1)] = 1.5


def sample_radius(settings: LocalSettings, rng: np.random.Generator) -> float:
    """Return a radius that is log-uniform within `first_step_factor` of `first_step`.

    A fixed radius can match the period of an objective, and makes all runs from one start equal.
    """
    return settings.first_step * settings.first_step_factor ** rng.uniform(-1, 1)
