"""Assign runs to jobs: one each, or many in a pack, which saves submissions and start-ups."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from eldr.study import costs
from eldr.study.config import Study
from eldr.study.fingerprint import compute_digest
from eldr.study.jobs import Job
from eldr.study.runs.job import compute_run
from eldr.study.runs.plan import Run, slugify
from eldr.study.store import SUFFIX

PACK_SECONDS = 180
MAX_PACKS = 250  # plus, from rounding up, at most one for each group of runs


def _estimate_cost(run: Run) -> costs.Cost:
    return costs.estimate_cost(run.algorithm.method.lower(), run.case.dim, run.case.budget)


def _sum_seconds(runs: Sequence[Run]) -> float:
    return sum(_estimate_cost(run).seconds for run in runs)


def _create_job(output: Path, runs: Sequence[Run]) -> Job:
    megabytes = max(_estimate_cost(run).megabytes for run in runs)
    return Job(output, runs, compute_run, _sum_seconds(runs), megabytes)


def create_single_jobs(study: Study, runs: Sequence[Run]) -> list[Job]:
    """Return a job for each run."""
    directory = study.results / "runs"
    return [_create_job(directory / f"{run.name}{SUFFIX}", [run]) for run in runs]


def create_packs(study: Study, runs: Sequence[Run]) -> list[Job]:
    """Return jobs of about `PACK_SECONDS`, each of one algorithm, dimension and set of plug-ins.

    A process cannot tell which plug-in read a file, so different plug-ins never share a pack.
    """
    groups = defaultdict(list)
    for run in runs:
        groups[run.algorithm.label, run.case.dim, tuple(run.plugins)].append(run)
    target_seconds = max(PACK_SECONDS, _sum_seconds(runs) / MAX_PACKS)
    packs = []
    for (label, dim, _), group in groups.items():
        pack_count = min(len(group), math.ceil(_sum_seconds(group) / target_seconds))
        for members in (group[first::pack_count] for first in range(pack_count)):
            digest = compute_digest([label, [run.fingerprint for run in members]])
            output = study.results / "runs" / f"{slugify(label)}-d{dim}-{digest}.done"
            packs.append(_create_job(output, members))
    return packs
