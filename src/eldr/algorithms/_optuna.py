"""The ask-and-tell loop that Optuna's samplers share."""

from typing import Any

import numpy as np

from eldr.algorithms._external import StartSettings, UnitCube
from eldr.numerics.arrays import Array
from eldr.plugins import import_optional
from eldr.protocols import Evaluate, VariableKind

optuna = import_optional("optuna", extra="optuna")

# A sampler may suggest one known point forever. After this many in a row, a random one is enqueued.
_MAX_CONSECUTIVE_DUPLICATES = 3


def _create_distribution(kind: VariableKind, level_count: int) -> Any:
    if kind == VariableKind.CATEGORICAL:
        return optuna.distributions.CategoricalDistribution(range(level_count))
    if kind == VariableKind.DISCRETE:
        return optuna.distributions.IntDistribution(0, level_count - 1)
    return optuna.distributions.FloatDistribution(0, 1)


def _create_study(sampler: Any) -> Any:
    """Return an in-memory study, without the log message that announces it."""
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        return optuna.create_study(sampler=sampler)
    finally:
        optuna.logging.set_verbosity(verbosity)


def _to_parameters(unit: Array, level_counts: Array) -> dict[str, float]:
    return {
        str(index): min(int(u * count), int(count) - 1) if count else float(u)
        for index, (u, count) in enumerate(zip(unit, level_counts, strict=True))
    }


def _to_unit(parameters: dict[str, float], level_counts: Array) -> Array:
    values = np.array([parameters[str(index)] for index in range(len(level_counts))])
    return np.where(level_counts, (values + 0.5) / level_counts.clip(1), values)


def run_sampler(
    sampler: Any,
    evaluate: Evaluate,
    bounds: Array,
    rng: np.random.Generator,
    settings: StartSettings,
) -> None:
    """Evaluate the suggestions of `sampler`. Without noise, a duplicate costs no evaluation."""
    f, level_counts = UnitCube(evaluate, bounds, rng, settings), np.array(evaluate.level_counts)
    distributions = {
        str(index): _create_distribution(kind, evaluate.level_counts[index])
        for index, kind in enumerate(evaluate.kinds)
    }
    study = _create_study(sampler)
    rows: dict[bytes, int] = {}
    enqueued: Array | None = f.start
    duplicate_count = 0
    while True:
        if enqueued is not None:
            study.enqueue_trial(_to_parameters(enqueued, level_counts))
        trial = study.ask(distributions)
        unit = _to_unit(trial.params, level_counts)
        key = unit.tobytes()
        if key in rows and enqueued is None and not evaluate.noisy:
            duplicate_count += 1
        else:
            f(unit if enqueued is None else enqueued)
            rows[key], duplicate_count = len(evaluate.y) - 1, 0
        for index, value in enumerate(evaluate.G[rows[key]]):
            trial.set_constraint(str(index), float(value))
        study.tell(trial, float(evaluate.y[rows[key]]))
        is_stalled = duplicate_count == _MAX_CONSECUTIVE_DUPLICATES
        enqueued = rng.random(len(bounds)) if is_stalled else None
