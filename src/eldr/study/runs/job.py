"""Compute one run."""

import dataclasses
import resource
import sys
import time
from typing import Any

import numpy as np

from eldr import algorithms
from eldr.driver import Result, optimise
from eldr.numerics.arrays import Array
from eldr.numerics.feasibility import compute_violation
from eldr.problems import Problem
from eldr.protocols import Feature
from eldr.study.config import get_short_name
from eldr.study.jobs import seed_global_generators
from eldr.study.runs.plan import Run
from eldr.study.store import Record

_NOISE_STREAM, _START_STREAM = 1, 2


def _get_peak_megabytes() -> int:
    units_per_megabyte = 2**20 if sys.platform == "darwin" else 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // units_per_megabyte


def _get_start(run: Run, problem: Problem) -> Any:
    """Return the x0 of a run: the problem's own, the one of the study's `start`, or None."""
    algorithm = run.algorithm
    if problem.x0 is not None:
        supports = algorithms.load_algorithm(algorithm.method, algorithm.settings).supports
        x0 = problem.space.decode_point(problem.space.encode_point(problem.x0, "x0"))
        return x0 if Feature.X0 in supports else None
    if algorithm.start == "shared":
        rng = np.random.default_rng([run.seed, _START_STREAM])
        return problem.decode_unit(rng.random(problem.space.dim))
    return problem.decode_unit(np.full(problem.space.dim, 0.5)) if algorithm.start else None


def _validate_result(result: Result, run: Run, problem: Problem, x0: Any) -> None:
    budget = len(result.y) if result.stop == "exhausted" else run.case.budget
    if (finite_count := np.isfinite(result.y).sum()) != budget:
        raise RuntimeError(f"only {finite_count} of {budget} evaluations gave a finite value")
    if x0 is not None:
        is_close = np.abs(result.X - problem.to_matrix(x0)) <= 1e-9 * np.ptp(problem.box, axis=1)
        if not is_close.all(axis=1).any():
            raise RuntimeError(f"{run.algorithm.method} supports x0 but never evaluated it")


def _score_answers(problem: Problem, answers: Array) -> list[float | None]:
    """Return the true value of each row of `answers`; None where it is infeasible."""
    points, indices = np.unique(answers, axis=0, return_inverse=True)
    values = problem.compute_true_values(points).astype(object)
    values[compute_violation(problem.compute_constraints(points)) > 0] = None
    return values[indices].tolist()


def _search(run: Run, problem: Problem) -> Record:
    answers: list[Array] = []
    x0, options = _get_start(run, problem), {}
    if problem.noisy:
        options["callback"] = lambda result: answers.append(problem.to_matrix(result.x)[0].copy())
        options["noisy"] = None if run.algorithm.detect_noise else True  # type: ignore[assignment]
    start_time = time.process_time()
    result = optimise(
        problem,
        problem.bounds,
        budget=run.case.budget,
        method=run.algorithm.method,
        seed=run.seed,
        options=run.algorithm.settings,
        ranks_only=run.algorithm.ranks_only,
        x0=x0,
        constraints=problem.constraint_count or None,
        **options,  # type: ignore[arg-type]
    )
    record: Record = {"cpu_seconds": time.process_time() - start_time}
    _validate_result(result, run, problem, x0)
    answer = problem.to_matrix(result.x)[0]
    record |= {"values": result.y.tolist(), "best_x": answer.tolist()}
    if problem.constraint_count:
        record["violations"] = compute_violation(result.G).tolist()
    if problem.noisy:
        earlier_answers = answers[: len(result.y) - 1]
        record["answer_values"] = _score_answers(problem, np.array([*earlier_answers, answer]))
    return record


def compute_run(run: Run) -> Record:
    """Run the search, and return the fields of its file that are particular to runs."""
    seed_global_generators(run.seed)
    problem = run.case.create_problem(run.number)
    if problem.noisy:
        problem = dataclasses.replace(problem, seed=[run.seed, _NOISE_STREAM])
    return {
        "method": get_short_name(run.algorithm.method),
        "settings": run.algorithm.settings,
        "ranks_only": run.algorithm.ranks_only,
        "problem": get_short_name(run.case.source),
        "parameters": run.case.parameters,
        "instance": run.case.get_instance(run.number),
        "dim": run.case.dim,
        "run": run.number,
        "seed": run.seed,
        "optimum": None if problem.optimum is None else float(problem.optimum),
        **_search(run, problem),
        "peak_mb": _get_peak_megabytes(),
    }
