"""Which jobs a study needs, given its store and its existing summaries. The Snakefile asks."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from eldr.io.atomic import write_atomically
from eldr.study import jobs
from eldr.study.accuracy import collect as accuracy_collect
from eldr.study.accuracy import job as accuracy_job
from eldr.study.accuracy.plan import Measurement, plan_measurements
from eldr.study.config import Study
from eldr.study.fingerprint import compute_digest
from eldr.study.runs import collect, packs, plan, reuse
from eldr.study.runs.summaries import CellSummary
from eldr.study.store import Store
from eldr.study.summary_files import SummaryFiles

MAX_FIRST_MINUTES = 24 * 60
MAX_FIRST_MEGABYTES = 16_000
MAX_RETRY_FACTOR = 8


def get_config_copy(study: Study) -> Path:
    """Return the path of the copy of the config that the collecting jobs read."""
    return study.results / "runs" / "jobs" / f"config-{compute_digest(study.to_json())}.json"


class Schedule:
    """Plans on first use, so that a cluster node, which only parses the Snakefile, never does."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.jobs: dict[str, jobs.Job] = {}
        """The jobs planned so far, by output."""
        self._store = Store(study.store)
        self._has_planned_runs = False

    @cached_property
    def _cells(self) -> list[plan.Cell]:
        return plan.plan_cells(self.study)

    @cached_property
    def _missing_cells(self) -> list[plan.Cell]:
        return [cell for cell in self._cells if not jobs.is_stored(cell.runs, self._store)]

    @cached_property
    def _existing(self) -> tuple[list[reuse.ExistingSummaries], list[str]]:
        return reuse.open_summaries(self.study)

    @cached_property
    def reuse_mode(self) -> str:
        """The key `reuse`. `auto` is `current` for an extension of the summaries, else `never`."""
        mode = self.study.raw.get("reuse", "auto")
        if mode != "auto":
            return mode
        if self.study.reuse_from or jobs.get_reuse_marker(self.study).exists():
            return "current"
        known_keys = reuse.read_cell_keys(self.study.results)
        is_extension = known_keys and any(cell.key not in known_keys for cell in self._cells)
        return "current" if is_extension else "never"

    @cached_property
    def _reused_cells(self) -> dict[plan.CellKey, CellSummary]:
        if self.reuse_mode == "never" or not self._missing_cells:
            return {}
        sources = self._existing[0]
        return reuse.find_reusable(self.study, self._missing_cells, sources, self.reuse_mode)

    @cached_property
    def runs(self) -> list[plan.Run]:
        """The runs that the summaries take from the store."""
        reused = self._reused_cells
        return [run for cell in self._cells if cell.key not in reused for run in cell.runs]

    @cached_property
    def _measurements(self) -> list[Measurement]:
        return plan_measurements(self.study)

    @cached_property
    def _reused_accuracy(self) -> SummaryFiles | None:
        arguments = self.study, self._measurements, self._store, self.reuse_mode
        return accuracy_collect.find_reusable(*arguments)

    def _register_jobs(self, new_jobs: Iterable[jobs.Job]) -> list[str]:
        outputs = {str(job.output): job for job in new_jobs}
        for job in outputs.values():
            job.update_output(self._store)
        self.jobs |= outputs
        return list(outputs)

    def plan_runs(self, pack_by_default: bool) -> list[str]:
        """Return the outputs of the runs' jobs, and make each exist only if it is current."""
        self._has_planned_runs = True
        reused = collect.describe_reused(self._reused_cells)
        jobs.Stamp(self.study, "runs").remove_if_stale(self.runs, self._store, reused)
        is_packed = self.study.raw.get("pack", pack_by_default)
        create_jobs = packs.create_packs if is_packed else packs.create_single_jobs
        return self._register_jobs(create_jobs(self.study, self.runs))

    def plan_accuracy(self) -> list[str]:
        """As `plan_runs`, for the accuracy experiment."""
        measurements = [] if self._reused_accuracy else self._measurements
        reused = accuracy_collect.describe_reused(self._measurements, self._reused_accuracy)
        jobs.Stamp(self.study, "accuracy").remove_if_stale(measurements, self._store, reused)
        return self._register_jobs(accuracy_job.create_jobs(self.study, measurements))

    def get_minutes(self, output: str, attempt: int) -> int:
        """Return a job's time limit: 3 times its expected cost, for slower nodes, plus start-up."""
        seconds = self.jobs[output].expected_seconds if output in self.jobs else 0
        return min(math.ceil(5 + 3 * seconds / 60), MAX_FIRST_MINUTES) * _get_retry_factor(attempt)

    def get_megabytes(self, output: str, attempt: int) -> int:
        """Return a job's memory: twice its expected peak, plus Snakemake's wrapper processes."""
        peak = self.jobs[output].expected_megabytes if output in self.jobs else 0
        return min(math.ceil(400 + 2 * peak), MAX_FIRST_MEGABYTES) * _get_retry_factor(attempt)

    def write_job_files(self, outputs: Iterable[str]) -> list[jobs.Job]:
        """Write what the jobs of those of `outputs` that are ours read, and return these jobs."""
        write_atomically(get_config_copy(self.study), self.study.to_json().encode())
        selected = [self.jobs[output] for output in outputs if output in self.jobs]
        for job in selected:
            job.write_file(self.study)
        return selected

    def describe_reuse(self) -> Iterator[str]:
        """Yield what the user must know about rows that are, or cannot be, reused."""
        if not self._has_planned_runs or self.reuse_mode == "never":
            return
        if self._missing_cells:
            yield from (f"Not reused: {reason}." for reason in self._existing[1])
        counts = {"copied": 0, "outdated": 0}
        for summary in self._reused_cells.values():
            counts[summary.status] += summary.cell.run_count
        if counts["copied"]:
            yield (
                f"{counts['copied']} runs are taken from existing summaries with the same "
                "fingerprints; --config reuse=never computes them."
            )
        if counts["outdated"]:
            yield f"{counts['outdated']} runs are taken from summaries of OTHER code (reuse: any)."
        if self.reuse_mode == "current" and (outdated_count := self._count_outdated_runs()):
            yield (
                f"{outdated_count} runs are computed again, since their summaries come from other "
                "code. With `reuse: any` they are kept, and marked as outdated."
            )

    def _count_outdated_runs(self) -> int:
        cells = [cell for cell in self._missing_cells if cell.key not in self._reused_cells]
        outdated = reuse.find_reusable(self.study, cells, self._existing[0], "any") if cells else {}
        return sum(summary.cell.run_count for summary in outdated.values())


def _get_retry_factor(attempt: int) -> int:
    return min(2 ** (attempt - 1), MAX_RETRY_FACTOR)
