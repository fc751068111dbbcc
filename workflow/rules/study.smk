# The validated config, and the names and functions that the rules share.
#
# Parameters are functions of `output`, which Snakemake leaves out of its own record of a job:
# fingerprints decide what is stale, so a new interpreter or config must not repeat any job.

import functools
import os
import sys

from eldr.study import cluster, jobs
from eldr.study.config import from_json, to_json
from eldr.study.config_file import get_study_section
from eldr.study.schedule import Schedule, get_config_copy

# Snakemake limits a job's BLAS and OpenMP to its one thread, but not Numba.
os.environ.update(NUMBA_NUM_THREADS="1")

if workflow.modifier.path_modifier.prefix:
    raise WorkflowError("eldr takes no prefix: the study's name selects results/<name>")

if workflow.is_main_process:
    from eldr.study.console import Console
    from eldr.study.validation import ConfigError, validate_config

    try:
        STUDY = validate_config(
            config,
            lambda path: workflow.source_path(f"../../{path}"),
            workflow.configfiles,
            is_shared=not IS_MAIN_SNAKEFILE,
        )
    except ConfigError as error:
        raise WorkflowError(str(error)) from None
else:
    STUDY = cluster.load_pinned_study(__name__) or from_json(
        to_json(get_study_section(config))
    )

RESULTS = str(STUDY.results)
REDRAW = STUDY.raw.get("redraw", False)
SCHEDULE = Schedule(STUDY)

if workflow.is_main_process and not REDRAW:
    Console(workflow, SCHEDULE).install()


@functools.cache
def prepare_cluster():
    if workflow.non_local_exec:
        cluster.pin_config(workflow, STUDY, __name__)
        cluster.retry_preempted_jobs()


@functools.cache
def plan_experiment(experiment):
    """Return the outputs of an experiment's jobs, of which only the current ones now exist."""
    prepare_cluster()
    if experiment == "runs":
        # --config on the command line replaces the profile's, so the executor sets the default.
        outputs = SCHEDULE.plan_runs(pack_by_default=workflow.non_local_exec)
    else:
        outputs = SCHEDULE.plan_accuracy()
    workflow.iocache.clear()
    # Otherwise a stale summary would satisfy a target or a rule that names it without the stamp.
    if not (stamp := jobs.Stamp(STUDY, experiment).path).exists():
        workflow.dag.forcefiles.add(str(stamp))
    return outputs


def get_run_outputs(wildcards):
    return plan_experiment("runs")


def get_accuracy_outputs(wildcards):
    return plan_experiment("accuracy")


def get_job_command(wildcards, output):
    return [
        sys.executable,
        "-m",
        "eldr.study.jobs",
        jobs.get_job_file(STUDY, output[0]),
    ]


def create_collect_command(experiment):
    module_name = f"eldr.study.{experiment}.collect"
    return lambda wildcards, output: [
        *(sys.executable, "-m", module_name),
        *(get_config_copy(STUDY), SCHEDULE.reuse_mode),
    ]


def create_resource(get_limit, output_pattern):
    return lambda wildcards, attempt: get_limit(
        output_pattern.format(**wildcards), attempt
    )
