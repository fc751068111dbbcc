"""A (1+1) evolution strategy with the one-fifth success rule."""

from dataclasses import dataclass

import numpy as np

TITLE = "(1+1)-ES"


@dataclass(frozen=True)
class Settings:
    step: float = 0.2  # the first standard deviation, as a fraction of each variable's range


def run(evaluate, bounds, rng, settings):
    low, high = bounds.T
    x, step = rng.uniform(low, high), settings.step
    value = evaluate(x)
    while True:  # `evaluate` ends the run when the budget is spent
        trial = np.clip(rng.normal(x, step * (high - low)), low, high)
        trial_value = evaluate(trial)
        if trial_value < value:
            x, value, step = trial, trial_value, step * 1.5
        else:
            step /= 1.5**0.25
