"""The job code of both experiments. `python -m eldr.study.jobs JOB_FILE` runs one job.

A job computes those of its tasks that the store lacks, and then creates its output: a link to its
only result, or an empty marker. The store is no rule's output, so Snakemake never deletes from it.
A job file holds all that the job needs, so a later edit to the config does not affect it.
"""

import contextlib
import os
import pickle
import random
import sys
import time
import traceback
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, Protocol

import numpy as np

from eldr.io.atomic import write_atomically
from eldr.plugins import is_plugin, load_plugin
from eldr.problems import split_source
from eldr.study import fingerprint, provenance
from eldr.study.config import Study, get_short_name
from eldr.study.data_files import FileTracker, list_relative_paths
from eldr.study.store import SUFFIX, Record, Store, UnreadableRunError, read_record

MAX_LISTED_ERRORS = 10


class Task(Protocol):
    """What determines one stored result: a run, or one measurement of accuracy."""

    @property
    def fingerprint(self) -> str:
        """The fingerprint at the time of planning."""

    @property
    def plugins(self) -> Sequence[str]:
        """The plug-ins that it uses, as the config names them."""

    def load_modules(self) -> Sequence[ModuleType]:
        """Import the modules whose code determines the result."""

    def compute_fingerprint(self) -> str:
        """Return the fingerprint under the present code."""


def select_plugins(sources: Iterable[Any]) -> list[str]:
    """Return the files and import strings among the sources of problems and other components."""
    names = (split_source(s)[0] for s in sources if isinstance(s, str) and is_plugin(s))
    return list(dict.fromkeys(names))


class Job(NamedTuple):
    """The tasks of one Snakemake job."""

    output: Path
    tasks: Sequence[Task]
    compute: Callable[[Any], Record]
    expected_seconds: float
    expected_megabytes: float

    def write_file(self, study: Study) -> None:
        """Write the file that `main` reads."""
        path = get_job_file(study, self.output)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps((self, study.store, study.untracked_files)))

    def update_output(self, store: Store) -> None:
        """Make the output exist if and only if `store` has a current result for every task."""
        paths = [store.find_path(task.fingerprint, task.plugins) for task in self.tasks]
        if None in paths:
            self.output.unlink(missing_ok=True)
        else:
            self.create_output(paths[0])  # type: ignore[arg-type]

    def create_output(self, first_result: Path) -> None:
        """Create the marker or the link, and keep the timestamp of one that is already right."""
        self.output.parent.mkdir(parents=True, exist_ok=True)
        if not self.output.name.endswith(SUFFIX):
            if not self.output.exists():
                self.output.touch()
        elif self.output.resolve() != (target := first_result.resolve()):
            self.output.unlink(missing_ok=True)
            self.output.symlink_to(os.path.relpath(target, self.output.parent.resolve()))


def get_job_file(study: Study, output: str | Path) -> Path:
    """Return the path of the job file of the job that creates `output`."""
    return study.results / "runs" / "jobs" / f"{fingerprint.compute_digest(str(output))}.pickle"


def _describe_code(task: Task) -> Record:
    """Return the commits of eldr and of the task's plug-ins."""
    plugins = {
        get_short_name(name): provenance.describe_plugin(load_plugin(name)) for name in task.plugins
    }
    return {**provenance.describe_package(), **({"plugins": plugins} if plugins else {})}


def _compute_task(job: Job, task: Task, store: Store, tracker: FileTracker) -> Path:
    track_files: Any = tracker.track_files if task.plugins else contextlib.nullcontext
    with track_files():
        modules = task.load_modules()
    if task.compute_fingerprint() != task.fingerprint:
        raise RuntimeError("the code changed after the workflow began; start it again")
    code = _describe_code(task)
    with track_files():
        record = job.compute(task)
    sources = [file.path for m in modules for file in fingerprint.find_sources(m).values()]
    files = tracker.get_digests(sources) if task.plugins else {}
    record["finished"] = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    record["requires"] = fingerprint.get_required_versions(modules)
    record["made_with"] = {**code, **provenance.describe_platform()}
    if files:
        record["made_with"] |= {"data_files": files, "read_by": list_relative_paths(task.plugins)}
    return store.save(task.fingerprint, record, task.plugins, files)


def seed_global_generators(seed: int) -> None:
    """Seed the generators that a plug-in may use, so that earlier tasks have no effect on it."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002


def run_job(job: Job, store: Store, untracked_files: Sequence[str] = ()) -> None:
    """Compute and save each missing result, continue after a failure, and create the output.

    Raises
    ------
    SystemExit
        If a task failed.
    """
    tracker, paths = FileTracker(untracked_files), []
    failed: list[str] = []
    for task in job.tasks:
        try:
            stored = store.find_path(task.fingerprint, task.plugins)
            paths.append(stored or _compute_task(job, task, store, tracker))
        except Exception, SystemExit:
            if len(failed) < MAX_LISTED_ERRORS:
                print(f"{task} failed:\n{traceback.format_exc()}", file=sys.stderr, flush=True)
            failed.append(str(task))
    if failed:
        sys.exit(f"Failed: {_join_errors(failed, '; ')}. Every other result is saved.")
    job.create_output(paths[0])


def _join_errors(errors: Sequence[str], separator: str) -> str:
    hidden_count = len(errors) - MAX_LISTED_ERRORS
    rest = [f"and {hidden_count} more"] if hidden_count > 0 else []
    return separator.join([*errors[:MAX_LISTED_ERRORS], *rest])


def is_stored(tasks: Iterable[Task], store: Store) -> bool:
    """Return whether `store` has a current result for each of `tasks`."""
    return all(store.find_path(task.fingerprint, task.plugins) for task in tasks)


def load_record(task: Task, store: Store) -> Record:
    """Return a task's result. A damaged file is renamed, so that the next call recomputes it."""
    path = store.find_path(task.fingerprint, task.plugins)
    if path is None:
        reason = f"{store.directory} has no result with the fingerprint {task.fingerprint}"
        if changed := store.find_changed_files(task.fingerprint):
            reason = (
                f"{', '.join(changed)} changed after it was read; list a file that is no input "
                "under the config key untracked_files"
            )
        raise UnreadableRunError(f"{task}: {reason}")
    try:
        return read_record(path)
    except UnreadableRunError as error:
        path.replace(path.with_suffix(".damaged"))
        raise UnreadableRunError(f"{task}: {error}") from None


def summarise_groups[Summary](
    groups: Iterable[Sequence[Task]],
    store: Store,
    summarise: Callable[[int, list[Record]], Summary],
) -> list[Summary]:
    """Return `summarise(index, records)` for each group, holding one group in memory at a time.

    Raises
    ------
    UnreadableRunError
        After all the groups have been read, if any result is missing or damaged.
    """
    summaries, errors = [], []
    for index, tasks in enumerate(groups):
        records = []
        for task in tasks:
            try:
                records.append(load_record(task, store))
            except UnreadableRunError as error:
                errors.append(str(error))
        if not errors:
            summaries.append(summarise(index, records))
    if errors:
        advice = "Start the workflow again to compute only these."
        raise UnreadableRunError(f"{_join_errors(errors, '\n')}\n{advice}")
    return summaries


class Stamp:
    """A file that exists only while an experiment's summaries are current.

    Its name depends on the config, and its content on the results and the summarising code.
    """

    def __init__(self, study: Study, experiment: str) -> None:
        digest = fingerprint.compute_digest(study.to_json())
        self.path = study.results / "runs" / f"{experiment}-collected-{digest}"
        self._experiment = experiment

    def _compute_state(self, tasks: Iterable[Task], store: Store, reused: Any) -> str:
        paths = [store.find_path(task.fingerprint, task.plugins) for task in tasks]
        code = sorted((Path(__file__).parent / self._experiment).glob("*.py"))
        code_digests = [fingerprint.compute_source_digest(path.read_bytes()) for path in code]
        return fingerprint.compute_digest([[p and p.name for p in paths], reused, code_digests])

    def remove_if_stale(self, tasks: Iterable[Task], store: Store, reused: Any) -> None:
        """Delete the file unless it was written for the current results of `tasks` and `reused`."""
        if self.path.exists() and self.path.read_text() != self._compute_state(
            tasks, store, reused
        ):
            self.path.unlink()

    def remove_all(self) -> None:
        """Delete this experiment's stamps, of any config."""
        for path in self.path.parent.glob(f"{self._experiment}-collected-*"):
            path.unlink()

    def write(self, tasks: Iterable[Task], store: Store, reused: Any) -> None:
        """Record that the summaries come from the current results of `tasks` and from `reused`."""
        write_atomically(self.path, self._compute_state(tasks, store, reused).encode())


def get_reuse_marker(study: Study) -> Path:
    """Return the untracked file that keeps `reuse: auto` on once summaries have been reused."""
    return study.results / "runs" / "reuses-summaries"


def mark_reuse(study: Study) -> None:
    """Create the file of `get_reuse_marker`."""
    write_atomically(get_reuse_marker(study), b"")


def main(job_file: str) -> None:
    job, store_directory, untracked_files = pickle.loads(Path(job_file).read_bytes())
    run_job(job, Store(store_directory), untracked_files)


if __name__ == "__main__":
    main(*sys.argv[1:])
