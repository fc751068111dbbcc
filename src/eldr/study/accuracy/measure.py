"""The measurements of any surrogate. Fingerprints cover this file, so it holds nothing else."""

import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from eldr.numerics.arrays import Array
from eldr.problems import Problem
from eldr.surrogates.ranks import count_net_wins

type ModelFactory = Callable[[int, np.random.Generator], Any]

_MIN_TIMING_SECONDS = 0.02  # a shorter fit is repeated, to exceed the clock's noise


class Sample(NamedTuple):
    """The points of one repeat, which are the same for every model."""

    identity: tuple[str | int, ...]
    X: Array
    y: Array
    X_test: Array
    compute_tau: Callable[[Array], float]
    """Maps scores at `X_test` to Kendall's tau with the true values."""


def create_generator(*identity: str | int) -> np.random.Generator:
    """Return a generator that depends on `identity` alone."""
    return np.random.default_rng([zlib.crc32(str(part).encode()) for part in identity])


def _compare_pairs(values: Array) -> Array:
    # Small integers compare four times faster than doubles.
    wins = count_net_wins(values).astype(np.min_scalar_type(-len(values) - 1))
    return wins[:, None] > wins


def create_tau_function(truth: Array) -> Callable[[Array], float]:
    """Return Kendall's tau-b with `truth` as a function of scores; 0 if either is constant."""
    better, worse = _compare_pairs(truth), _compare_pairs(-truth)
    ordered_pairs = np.count_nonzero(better)

    def compute_tau(scores: Array) -> float:
        predicted = _compare_pairs(scores)
        balance = np.count_nonzero(predicted & better) - np.count_nonzero(predicted & worse)
        return float(balance / (np.sqrt(float(ordered_pairs) * np.count_nonzero(predicted)) or 1))

    return compute_tau


def _draw_points(problem: Problem, size: int, rng: np.random.Generator) -> tuple[Array, Array]:
    X = rng.uniform(*problem.box.T, (size, problem.dim))  # type: ignore[call-overload]
    return X, problem.compute_true_values(X)


def draw_samples(
    problem: Problem, name: str, train: int, test: int, repeats: int, seed: int = 0
) -> Iterator[Sample]:
    """Yield `train` and `test` uniform points for each repeat; `seed` is the master seed."""
    for repeat in range(1, repeats + 1):
        identity: tuple[str | int, ...] = (name, problem.dim, train, repeat)
        identity += (seed,) if seed else ()
        rng = create_generator(*identity)
        X, y = _draw_points(problem, train, rng)
        X_test, y_test = _draw_points(problem, test, rng)
        yield Sample(identity, X, y, X_test, create_tau_function(y_test))


def draw_timing_samples(
    problems: Sequence[Problem], train: int, repeats: int
) -> Iterator[tuple[Array, Array]]:
    """Yield the training points and values of each repeat, from the problems in turn."""
    for repeat in range(repeats):
        problem = problems[repeat % len(problems)]
        yield _draw_points(problem, train, create_generator("timing", problem.dim, train, repeat))


def measure_tau(make: ModelFactory, sample: Sample) -> float:
    """Fit a new model to the sample's training points, and return its tau on the test points."""
    model = make(sample.X.shape[1], create_generator(*sample.identity, "surrogate"))
    return sample.compute_tau(model.fit(sample.X, sample.y).predict(sample.X_test))


def measure_fit_seconds(model: Any, X: Array, y: Array) -> float:
    """Return the CPU time of `model.fit(X, y)`."""
    start_time, fit_count = time.process_time(), 0
    while not fit_count or time.process_time() - start_time < _MIN_TIMING_SECONDS:
        model.fit(X, y)
        fit_count += 1
    return (time.process_time() - start_time) / fit_count
