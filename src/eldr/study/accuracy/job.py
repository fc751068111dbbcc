"""Compute the measurements of the accuracy experiment, and assign them to jobs."""

import time
from collections import defaultdict
from collections.abc import Sequence

from threadpoolctl import threadpool_limits

from eldr import problems
from eldr.study.accuracy import measure
from eldr.study.accuracy.plan import TAUS, Measurement
from eldr.study.config import Study, get_short_name
from eldr.study.fingerprint import compute_digest
from eldr.study.jobs import Job, seed_global_generators
from eldr.study.runs.plan import slugify
from eldr.study.store import Record
from eldr.surrogates import load_surrogate
lazy from eldr.study.accuracy import eldr_grid

_REFERENCE_SECONDS = 1.5
"""CPU time of one repeat over the paper's grid of 10 x 11 settings, at d = 100 and N = 500."""
_PEAK_MEGABYTES = 300


def _measure_taus(measurement: Measurement) -> dict[str, list]:
    (source,), arguments = measurement.sources, measurement.arguments
    samples = measure.draw_samples(
        problems.get_problem(source, measurement.dim),
        get_short_name(source),
        *(arguments[key] for key in ("train", "test", "repeats", "seed")),
    )
    if measurement.surrogate is None:
        return eldr_grid.measure_taus(
            samples, *(arguments[k] for k in ("hidden", "log2_C", "loss"))
        )
    make = load_surrogate(measurement.surrogate).make
    return {measurement.model_name: [measure.measure_tau(make, sample) for sample in samples]}


def _measure_times(measurement: Measurement) -> dict[str, list]:
    dim, arguments = measurement.dim, measurement.arguments
    timed = [problems.get_problem(source, dim) for source in measurement.sources]
    samples = list(measure.draw_timing_samples(timed, arguments["train"], arguments["repeats"]))
    if measurement.surrogate is None:
        eldr_grid.measure_times(samples[:1], arguments["hidden"][:1])  # loads compiled kernels
        return eldr_grid.measure_times(samples, arguments["hidden"])
    make, rng = load_surrogate(measurement.surrogate).module.make, measure.create_generator(dim)
    make(dim, rng).fit(*(array.copy() for array in samples[0]))  # triggers one-off set-up
    times = [measure.measure_fit_seconds(make(dim, rng), X, y) for X, y in samples]
    return {measurement.model_name: times}


def compute_measurement(measurement: Measurement) -> Record:
    """Return the fields of a measurement's file that are particular to this experiment."""
    seed_global_generators(int(compute_digest(measurement.design)[:8], 16))
    start_time = time.process_time()
    with threadpool_limits(1):
        values = (_measure_taus if measurement.kind == TAUS else _measure_times)(measurement)
    return {
        "dim": measurement.dim,
        **measurement.arguments,
        measurement.kind: values,
        "cpu_seconds": time.process_time() - start_time,
    }


def _estimate_seconds(measurement: Measurement) -> float:
    arguments = measurement.arguments
    size = max(measurement.dim / 100, arguments["train"] / 500)
    size_factor = max(size**2, size**3)
    setting_count = len(arguments.get("hidden", [0])) * len(arguments.get("log2_C", range(11)))
    return arguments["repeats"] * (0.02 + _REFERENCE_SECONDS * size_factor * setting_count / 110)


def create_jobs(study: Study, measurements: Sequence[Measurement]) -> list[Job]:
    """Return a job for each model, (d, N) and set of plug-ins, or costly measurement."""
    groups = defaultdict(list)
    for item in measurements:
        is_costly = item.surrogate is None and item.kind == TAUS and _estimate_seconds(item) > 5
        name = f"{item.model_name}-d{item.dim}-n{item.arguments['train']}"
        groups[name, item.sources if is_costly else (), tuple(item.plugins)].append(item)
    jobs = []
    for (name, _, _), group in groups.items():
        digest = compute_digest([item.fingerprint for item in group])
        output = study.results / "runs" / f"{slugify(name)}-{digest}.accuracy"
        seconds = sum(map(_estimate_seconds, group))
        jobs.append(Job(output, group, compute_measurement, seconds, _PEAK_MEGABYTES))
    return jobs
