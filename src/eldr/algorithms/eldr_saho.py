"""ELDR-SAHO (Harada, 2023): SAHO on the better of two ELDR models. It uses only the order of f."""

from dataclasses import dataclass, fields

import numpy as np

from eldr.algorithms import _hybrid
from eldr.algorithms._settings import Count, Fraction, Positive
from eldr.algorithms._surrogate import Fit, create_fit_function
from eldr.numerics.arrays import Array
from eldr.protocols import Evaluate, Feature
from eldr.surrogates.eldr import DEFAULTS
from eldr.surrogates.output_weights import Loss
from eldr.surrogates.selection import Candidate, SelectedELDR

TITLE = "ELDR-SAHO"
SUPPORTS = frozenset({Feature.RANKS_ONLY})  # if the surrogate does

get_initial_design_size = _hybrid.get_initial_design_size


@dataclass(frozen=True)
class _ModelSettings:
    gaussian_hidden_per_dim: Count = DEFAULTS["gaussian"][0]
    gaussian_C: Positive = DEFAULTS["gaussian"][1]
    multiquadric_hidden_per_dim: Count = DEFAULTS["multiquadric"][0]
    multiquadric_C: Positive = DEFAULTS["multiquadric"][1]
    loss: Loss = "sum"
    held_out: Fraction = 0.2
    refit: bool = True
    fast_arithmetic: bool = True


@dataclass(frozen=True)
class Settings(_ModelSettings, _hybrid.HybridSettings):
    surrogate: str = "eldr"

    def __post_init__(self) -> None:
        super().__post_init__()
        changed = [f.name for f in fields(_ModelSettings) if getattr(self, f.name) != f.default]
        if changed and self.surrogate.lower() != "eldr":
            raise ValueError(
                f"the setting {changed[0]} applies to surrogate='eldr', not {self.surrogate!r}"
            )


def run(evaluate: Evaluate, bounds: Array, rng: np.random.Generator, settings: Settings) -> None:
    if settings.surrogate.lower() == "eldr":
        fit = _create_eldr_fit_function(len(bounds), rng, settings)
    else:
        fit = create_fit_function(settings, len(bounds), rng)
    _hybrid.run_hybrid_search(evaluate, bounds, rng, settings, fit)


def _create_eldr_fit_function(d: int, rng: np.random.Generator, settings: Settings) -> Fit:
    candidates = [
        Candidate(
            "multiquadric", settings.multiquadric_hidden_per_dim * d, settings.multiquadric_C
        ),
        Candidate("gaussian", settings.gaussian_hidden_per_dim * d, settings.gaussian_C),
    ]
    model = SelectedELDR(
        candidates,
        rng,
        held_out=settings.held_out,
        refit=settings.refit,
        loss=settings.loss,
        mixed_precision=settings.mixed_precision,
        fast_arithmetic=settings.fast_arithmetic,
    )
    return lambda X, y: model.fit(X, y).scorer
