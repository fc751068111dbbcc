"""The submitit executor of a problem file's `slurm` block."""

import math
import re
import shutil
from pathlib import Path
from typing import Any

from eldr.driver.execution.program import SlurmOptions
from eldr.driver.validation import validate_float, validate_integer
from eldr.plugins import import_optional

_MEMORY = re.compile(r"(?i)(\d+(?:\.\d+)?)\s*([KMGT])(?:i?B)?")
_MEBIBYTES = {"K": 2**-10, "M": 1, "G": 2**10, "T": 2**20}


def create_slurm_executor(options: SlurmOptions, log_directory: Path) -> Any:
    """Return a `submitit.SlurmExecutor` that submits jobs with `options`.

    Raises
    ------
    ImportError
        If the extra `slurm` is not installed.
    ValueError
        If an option is invalid, or this machine has no SLURM commands.
    """
    submitit = import_optional("submitit", "slurm")
    seconds = validate_float("slurm's time", options.time, 0)
    cores = None if options.cores is None else validate_integer("slurm's cores", options.cores, 1)
    memory = None if options.memory is None else _format_memory(options.memory)
    further = {name.lstrip("-"): value or True for name, value in options.options.items()}
    for name, value in [
        *further.items(),
        ("partition", options.partition),
        ("account", options.account),
    ]:
        if not re.fullmatch(r"[a-z][\w-]*", name) or not str(value).isprintable():
            raise ValueError(f"slurm: {name!r} with the value {value!r} is not an sbatch option")
    for command in ("sbatch", "squeue", "srun"):
        if not shutil.which(command):
            raise ValueError(
                f"the problem has a slurm block, but cannot find the program {command}"
            )
    executor = submitit.SlurmExecutor(log_directory)
    # None removes a default of submitit's. Without srun, the command can call srun or mpirun.
    executor.update_parameters(
        job_name=f"eldr-{log_directory.parent.stem}",
        partition=options.partition,
        account=options.account,
        time=seconds and math.ceil(seconds / 60),
        mem=memory,
        cpus_per_task=cores,
        wckey=None,
        use_srun=False,
        signal_delay_s=0,
        additional_parameters=further,
    )
    return executor


def _format_memory(text: str) -> str:
    if not (match := _MEMORY.fullmatch(text.strip())) or not float(match[1]):
        raise ValueError(f"slurm's memory must be a size with a unit, such as 4 GB, not {text!r}")
    return f"{math.ceil(float(match[1]) * _MEBIBYTES[match[2].upper()])}M"
