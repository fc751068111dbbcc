"""SHPSO (Yu, Tan, Zeng, Sun and Jin, 2018): a swarm led by the optimum of a Gaussian RBF."""

from dataclasses import dataclass

import numpy as np

from eldr.algorithms._scaling import rescale_extremes
from eldr.algorithms._settings import Count, NonNegative, Positive, Size, ValidatedSettings
from eldr.numerics.arrays import Array
from eldr.operators.particles import Swarm
from eldr.operators.sampling import sample_latin_hypercube
from eldr.operators.social_learning import run_social_learning_step
from eldr.protocols import Evaluate, Feature
from eldr.surrogates.gaussian_rbf import GaussianRBF, compute_diameter

TITLE = "SHPSO"
SUPPORTS: frozenset[Feature] = frozenset()


@dataclass(frozen=True)
class Settings(ValidatedSettings):
    design: Size | None = None  # 100 below d = 100, else 200
    training: Size | None = None  # 100 below d = 100, else 150
    population: Size = 50
    constriction: Positive = 0.7298
    pull: Positive = 2.05
    speed_limit: Positive = 0.5  # as a fraction of each range
    inner_tolerance: NonNegative = 1e-6
    inner_patience: Count = 20


class _Archive:
    """The training points, which exclude most evaluated model optima."""

    def __init__(self, evaluate: Evaluate) -> None:
        self._evaluate = evaluate
        self._rows = {x.tobytes(): row for row, x in enumerate(evaluate.X)}

    def __contains__(self, x: Array) -> bool:
        return x.tobytes() in self._rows

    def add_last(self, x: Array) -> None:
        self._rows.setdefault(x.tobytes(), len(self._evaluate.y) - 1)

    def get_best(self, count: int) -> tuple[Array, Array]:
        rows = np.fromiter(self._rows.values(), int)
        rows = rows[np.argsort(self._evaluate.y[rows], kind="stable")[:count]]
        return self._evaluate.X[rows], self._evaluate.y[rows]


def get_initial_design_size(dim: int, settings: Settings) -> int:
    """Return the number of evaluations before the first model."""
    return settings.design or (100 if dim < 100 else 200)


@rescale_extremes(values=True)
def run(evaluate: Evaluate, bounds: Array, rng: np.random.Generator, settings: Settings) -> None:
    d, (low, high) = len(bounds), bounds.T
    training = settings.training or (100 if d < 100 else 150)
    limit, chi = settings.speed_limit * (high - low), settings.constriction
    evaluate(
        sample_latin_hypercube(get_initial_design_size(d, settings), bounds, rng, candidate_count=5)
    )
    archive = _Archive(evaluate)
    X, y = archive.get_best(settings.population)
    swarm = Swarm(X, y, rng.uniform(-limit, limit, X.shape))
    best_optimum_value = np.inf
    while True:
        X, y = archive.get_best(training)
        width = compute_diameter(X) / (d * training) ** (1 / d)
        model = GaussianRBF(X, y, width)
        optimum = _minimize_model(model, np.column_stack([X.min(0), X.max(0)]), rng, settings)
        value, best_particle = evaluate(optimum), int(swarm.best_y.argmin())
        if value < best_optimum_value:
            best_optimum_value = value
            archive.add_last(optimum)
            swarm.update_personal_best(best_particle, optimum, value)
            if value < y[-1]:
                model = GaussianRBF(*archive.get_best(training), width)
        swarm.move(swarm.best_X[best_particle], chi, chi * settings.pull, limit, rng)
        swarm.X = _repair_bounds(swarm.X, low, high, rng)
        for i in np.flatnonzero(model.predict(swarm.X) < swarm.best_y).tolist():
            if swarm.X[i] not in archive:
                swarm.update_personal_best(i, swarm.X[i], evaluate(swarm.X[i]))
                archive.add_last(swarm.X[i])


def _repair_bounds(X: Array, low: Array, high: Array, rng: np.random.Generator) -> Array:
    inset = 0.25 * rng.random(X.shape) * (high - low)
    return np.where(low > X, low + inset, np.where(high < X, high - inset, X))


def _minimize_model(
    model: GaussianRBF, box: Array, rng: np.random.Generator, settings: Settings
) -> Array:
    """Return the best point that SL-PSO finds on the model before it stalls."""
    d = len(box)
    X = sample_latin_hypercube(100 + d // 10, box, rng, candidate_count=5)
    V, best, best_score, stall_count = np.zeros_like(X), X[0], np.inf, 0
    for _ in range(50 * d):
        scores = model.predict(X)
        i = scores.argmin()
        stall_count = 0 if best_score - scores[i] > settings.inner_tolerance else stall_count + 1
        if scores[i] < best_score:
            best, best_score = X[i], scores[i]
        if stall_count == settings.inner_patience:
            break
        X, V = run_social_learning_step(X, V, scores, box, rng, social=1e-4 * d)
    return best
