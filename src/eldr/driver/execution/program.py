"""The description of an external program, as a problem file gives it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class SlurmOptions:
    """The resources of one call's job. The cluster's defaults apply to those left out."""

    partition: str | None = None
    account: str | None = None
    time: float | None = None
    """The job's time limit in seconds."""
    memory: str | None = None
    """A size with its unit, such as "4 GB" or "500M"."""
    cores: int | None = None
    options: Mapping[str, str] = field(default_factory=dict)
    """Further options of `sbatch`, by their long names."""


@dataclass(frozen=True)
class Program:
    """A command and its files. The fields are the problem file's keys of the same names."""

    command: Sequence[str]
    base_directory: Path
    """The absolute directory at which relative paths start."""
    input: str | None = None
    output: str | None = None
    template: Path | None = None
    """The template of the file `input`."""
    templates: Mapping[str, Path] = field(default_factory=dict)
    """Further templates, by their paths within a call's directory."""
    copy: Sequence[str] = ()
    """The files, directories or glob patterns to copy into each call's directory."""
    link: Sequence[str] = ()
    """Those to link there."""
    patterns: Mapping[str, str] = field(default_factory=dict)
    """For a result, a regular expression whose one group captures its number."""
    timeout: float | None = None
    wait_for_output: bool = False
    """Whether the command only submits a job, which writes the file `output` later."""
    slurm: SlurmOptions | None = None
