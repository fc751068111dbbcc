"""GORS-SSLPSO (Yu, Tan, Sun and Zeng, 2019): SL-PSO on a global model, with restarts."""

from dataclasses import dataclass

import numpy as np

from eldr.algorithms._repeats import RepeatGuard
from eldr.algorithms._settings import Count, Size, SurrogateSettings
from eldr.algorithms._surrogate import create_fit_function
from eldr.numerics.arrays import Array
from eldr.operators.sampling import sample_latin_hypercube
from eldr.operators.social_learning import run_social_learning_step
from eldr.protocols import Evaluate, Feature

TITLE = "GORS-SSLPSO"
SUPPORTS = frozenset({Feature.RANKS_ONLY})  # if the surrogate does


@dataclass(frozen=True)
class Settings(SurrogateSettings):
    population: Size | None = None  # 5d up to d = 30, else 100 + d // 10
    generations: Count = 30
    patience: Count = 10


def get_initial_design_size(dim: int, settings: Settings) -> int:
    """Return the number of evaluations before the first model, which is the swarm's size."""
    return settings.population or (5 * dim if dim <= 30 else 100 + dim // 10)


def run(evaluate: Evaluate, bounds: Array, rng: np.random.Generator, settings: Settings) -> None:
    d = len(bounds)
    size = get_initial_design_size(d, settings)
    evaluate(sample_latin_hypercube(size, bounds, rng, candidate_count=5))
    fit = create_fit_function(settings, d, rng, is_incremental=True)
    guard = RepeatGuard(evaluate, bounds, rng, settings.patience)
    V = np.zeros((size, d))  # as in the authors' code, neither reset nor reordered at a restart
    while True:
        score = fit(evaluate.X, evaluate.y)
        best = np.argsort(evaluate.y, kind="stable")[:size]
        X, scores = evaluate.X[best], evaluate.y[best]
        for _ in range(settings.generations):
            X, V = run_social_learning_step(X, V, scores, bounds, rng)
            scores = score(X)
        x = next(filter(guard.is_new, X[np.argsort(scores, kind="stable")]), None)
        if x is not None:
            evaluate(x)
        guard.end_round()
