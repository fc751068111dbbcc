"""Turns the setting `surrogate` into the function that a search calls in each round."""

from collections.abc import Callable

import numpy as np

from eldr.algorithms._settings import SurrogateSettings
from eldr.numerics.arrays import Array
from eldr.surrogates import load_surrogate
from eldr.surrogates.rbf import CubicRBF
from eldr.surrogates.rbf_scorer import create_rbf_scorer

type Score = Callable[[Array], Array]
type Fit = Callable[[Array, Array], Score]


def create_fit_function(
    settings: SurrogateSettings, dim: int, rng: np.random.Generator, is_incremental: bool = False
) -> Fit:
    """Return a function from training points and values to a scoring function.

    `is_incremental` promises that each training set begins with the previous one.
    """
    factory = load_surrogate(settings.surrogate)
    if factory.name == "rbf":
        fit_rbf = CubicRBF().extend if is_incremental else CubicRBF().fit
        return lambda X, y: create_rbf_scorer(fit_rbf(X, y), y, settings.mixed_precision)
    if factory.name == "eldr":
        eldr_model = factory.module.make(dim, rng, settings.mixed_precision)
        return lambda X, y: eldr_model.fit(X, y).scorer
    model = factory.make(dim, rng)
    return lambda X, y: model.fit(X, y).predict
