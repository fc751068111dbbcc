"""What Snakemake's main process prints for a study: progress lines, and how to resume.

Snakemake runs no `onstart` handler of a module, and an included one would replace the user's. So
the start of the execution is detected in Snakemake's log, by the event that lists the jobs.
"""

import logging
import signal
import sys
import threading
import time
from typing import Any

from snakemake.logging import logger
from snakemake_interface_logger_plugins.common import LogEvent

from eldr.study.progress import Progress
from eldr.study.schedule import Schedule

PROGRESS_INTERVAL_SECONDS = 30
INTERRUPTION_MESSAGE = (
    "\nInterrupted. Every finished run is saved; start the same command again to resume."
)
_SCHEDULER_EVENTS = (LogEvent.PROGRESS, LogEvent.JOB_STARTED)
_SCHEDULER_MESSAGES = ("Select jobs to execute", "Removing output files of failed job")


class Console:
    """Starts a schedule's jobs with their files, and replaces their messages by progress lines.

    Snakemake's log file keeps every message.
    """

    def __init__(self, workflow: Any, schedule: Schedule) -> None:
        self._workflow, self._schedule = workflow, schedule
        self._has_started = self._is_interrupted = False
        self._hidden_jobs: set[int] = set()
        self._unfinished_jobs: set[int] = set()

    def install(self) -> None:
        """Attach to Snakemake's logger and to SIGINT."""
        logger.addFilter(self._detect_start)
        for handler in logger.handlers:
            if handler.name == "DefaultStreamHandler":
                handler.addFilter(self._is_shown)
        if threading.current_thread() is threading.main_thread():
            self._previous_handler = signal.getsignal(signal.SIGINT)
            if callable(self._previous_handler):
                signal.signal(signal.SIGINT, self._handle_interrupt)

    def _detect_start(self, record: logging.LogRecord) -> bool:
        if getattr(record, "event", None) == LogEvent.RUN_INFO and not self._has_started:
            self._has_started = True
            for notice in self._schedule.describe_reuse():
                logger.warning(notice)
            if not self._workflow.dryrun:
                self._start_jobs()
        return True

    def _start_jobs(self) -> None:
        dag = self._workflow.dag
        by_output = {str(output): job for job in dag.needrun_jobs() for output in job.output}
        jobs = self._schedule.write_job_files(by_output)
        if not jobs:
            return
        if not self._workflow.output_settings.verbose:
            self._hidden_jobs = {dag.jobid(by_output[str(job.output)]) for job in jobs}
            self._unfinished_jobs = set(self._hidden_jobs)
        worker_count = self._workflow.cores if self._workflow.local_exec else self._workflow.nodes
        progress = Progress(self._schedule.runs, jobs, self._schedule.study.store, worker_count)
        logger.info(progress.format_line(0))
        threading.Thread(target=self._report_progress, args=[progress], daemon=True).start()

    def _report_progress(self, progress: Progress) -> None:
        start_time, line = time.monotonic(), "left"
        while line.endswith("left"):
            time.sleep(PROGRESS_INTERVAL_SECONDS)
            logger.info(line := progress.format_line(time.monotonic() - start_time))

    def _is_shown(self, record: logging.LogRecord) -> bool:
        if self._is_interrupted:
            return False
        event = getattr(record, "event", None)
        if event == LogEvent.JOB_INFO:
            return getattr(record, "jobid", None) not in self._hidden_jobs
        if event == LogEvent.JOB_FINISHED:
            self._unfinished_jobs.discard(job_id := getattr(record, "job_id", -1))
            return job_id not in self._hidden_jobs
        is_routine = event in _SCHEDULER_EVENTS or str(record.msg).startswith(_SCHEDULER_MESSAGES)
        return not (is_routine and self._unfinished_jobs)

    def _handle_interrupt(self, signal_number: int, frame: Any) -> None:
        if not self._is_interrupted:
            self._is_interrupted = True
            print(INTERRUPTION_MESSAGE, file=sys.stderr, flush=True)
        self._previous_handler(signal_number, frame)  # type: ignore[misc, operator]
