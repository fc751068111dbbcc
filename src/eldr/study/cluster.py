"""What Snakemake's main process adjusts before it submits a study's jobs to a cluster."""

import os
import sys
from pathlib import Path
from typing import Any

from eldr.io.atomic import write_atomically
from eldr.study import config
from eldr.study.fingerprint import compute_digest
from eldr.study.schedule import get_config_copy


def _get_variable_name(module_name: str | None) -> str:
    return f"ELDR_CONFIG_{compute_digest(module_name)}"


def pin_config(workflow: Any, study: config.Study, module_name: str | None) -> None:
    """Make the jobs, which parse the Snakefile again, read the config as it is now.

    Parameters
    ----------
    workflow
        Snakemake's workflow. The files of `--configfile` are replaced by copies in its jobs.
    study
        The validated study, which `load_pinned_study` returns in a job.
    module_name
        The name of the Snakemake module, since one workflow may hold several studies.
    """
    config_copy = get_config_copy(study)
    os.environ[_get_variable_name(module_name)] = str(config_copy.resolve())
    copies = []
    for path in map(Path, workflow.config_settings.configfiles):
        content = path.read_bytes()
        copy = config_copy.with_name(f"configfile-{compute_digest(content.hex())}{path.suffix}")
        write_atomically(copy, content)
        copies.append(copy.resolve())
    workflow.config_settings.configfiles = copies


def load_pinned_study(module_name: str | None) -> config.Study | None:
    """Return the study that the main process pinned, or None if it pinned none."""
    path = os.environ.get(_get_variable_name(module_name))
    return config.from_json(Path(path).read_text()) if path else None


def retry_preempted_jobs() -> None:
    """Make the SLURM executor treat PREEMPTED as a failure; version 2.8 waits for it for ever."""
    plugin: Any = sys.modules.get("snakemake_executor_plugin_slurm")
    if (query := getattr(plugin, "query_job_status", None)) is None:
        return

    async def query_job_status(*arguments: Any) -> tuple[dict[str, str] | None, Any]:
        states, duration = await query(*arguments)
        if states:
            states = {job: "CANCELLED" if s == "PREEMPTED" else s for job, s in states.items()}
        return states, duration

    plugin.query_job_status = query_job_status
