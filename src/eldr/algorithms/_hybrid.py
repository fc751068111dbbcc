"""The search that SAHO and ELDR-SAHO share (the paper's Algorithms 2 and 3)."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from eldr.algorithms._repeats import RepeatGuard
from eldr.algorithms._settings import Count, Fraction, Positive, Size, SurrogateSettings
from eldr.algorithms._surrogate import Fit
from eldr.numerics.arrays import Array
from eldr.operators.de import run_de_generation
from eldr.operators.neighbourhoods import Neighbourhoods
from eldr.operators.population import Population
from eldr.operators.projected_tlbo import ProjectedScore, run_projected_tlbo
from eldr.operators.sampling import sample_latin_hypercube
from eldr.operators.tlbo import run_tlbo_generation
from eldr.protocols import Evaluate

_MIN_PROJECTED_DIM = 50  # with fewer variables, the matrix product is as fast


@dataclass(frozen=True)
class HybridSettings(SurrogateSettings):
    """docs/method.md gives each default's source."""

    population: Size | None = None  # 5d below d = 50, else 100 + d // 10
    neighbours_per_dim: Positive | None = None  # 5 below d = 50, else 1
    generations: Count = 30
    F: Positive = 0.9
    Cr: Fraction = 0.5
    first_optimiser: Literal["de", "tlbo"] = "de"
    tlbo_draw: Literal["coordinate", "member"] = "coordinate"
    update: Literal["generation", "in_place"] = "generation"
    out_of_bounds: Literal["redraw", "clip"] = "redraw"
    top_share: Fraction = 1.0  # r of Algorithm 3 is uniform up to this fraction of the members
    patience: Count = 10


def get_initial_design_size(dim: int, settings: HybridSettings) -> int:
    """Return the number of evaluations before the first model, which is the population's size."""
    return settings.population or (5 * dim if dim < 50 else 100 + dim // 10)


def run_hybrid_search(
    evaluate: Evaluate, bounds: Array, rng: np.random.Generator, settings: HybridSettings, fit: Fit
) -> None:
    """Run Algorithm 2 on the models that `fit` returns."""
    d = len(bounds)
    size = get_initial_design_size(d, settings)
    neighbours = math.ceil(d * (settings.neighbours_per_dim or (5 if d < 50 else 1)))
    evaluate(sample_latin_hypercube(size, bounds, rng))
    best = Neighbourhoods(evaluate.X, evaluate.y, size, neighbours)
    guard = RepeatGuard(evaluate, bounds, rng, settings.patience)
    use_de = settings.first_optimiser == "de"
    redraw = rng if settings.out_of_bounds == "redraw" else None
    while True:
        X, y = evaluate.X, evaluate.y
        best.update(X, y)
        training = best.get_union()
        members = Population(X[best.members], fit(X[training], y[training]), bounds, redraw)
        (_run_de if use_de else _run_tlbo)(members, rng, settings)
        x = _select_infill_point(members, rng, settings.top_share)
        if not (guard.is_new(x) and evaluate(x) < y.min()):
            use_de = not use_de
        guard.end_round()


def _run_de(members: Population, rng: np.random.Generator, settings: HybridSettings) -> None:
    for _ in range(settings.generations):
        run_de_generation(members, rng, settings.F, settings.Cr, settings.update == "in_place")


def _run_tlbo(members: Population, rng: np.random.Generator, settings: HybridSettings) -> None:
    per_coordinate, in_place = settings.tlbo_draw == "coordinate", settings.update == "in_place"
    can_project = not (per_coordinate or in_place) and members.X.shape[1] >= _MIN_PROJECTED_DIM
    if can_project and isinstance(members.score, ProjectedScore):
        run_projected_tlbo(members, members.score, rng, settings.generations)
        return
    for _ in range(settings.generations):
        run_tlbo_generation(members, rng, per_coordinate, in_place)


def _select_infill_point(
    members: Population, rng: np.random.Generator, top_fraction: float
) -> Array:
    """Algorithm 3: return the better scored of the best member and the mean of the top r."""
    order = np.argsort(members.scores, kind="stable")
    r = rng.integers(1, max(1, round(top_fraction * len(order))), endpoint=True)
    mean = np.clip(members.X[order[:r]].mean(axis=0), members.low, members.high)
    finalists = np.array([members.X[order[0]], mean])
    return finalists[members.score(finalists).argmin()]
