"""The keys of a problem file that describe the external program."""

import os
import re
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

from eldr.cli.yaml_nodes import Entry
from eldr.driver.execution.program import SlurmOptions

type Parsers = dict[str, Callable[[Entry], Any]]

_SHELL_OPERATOR = re.compile(r"\|\|?$|&&?$|;$|[&\d]?>|<")
_QUOTED = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.""")
_SLURM_ALIASES = {"queue": "partition", "mem": "memory", "walltime": "time"}
_SLURM_ALIASES |= dict.fromkeys(("cpus", "cpus_per_task"), "cores")


def parse_fields(parsers: Parsers, fields: dict[str, Entry]) -> dict[str, Any]:
    """Return the value of each of `fields` that has a parser."""
    return {key: parse(fields[key]) for key, parse in parsers.items() if key in fields}


def _parse_command(entry: Entry) -> list[str]:
    if entry.is_list:
        return [item.get_verbatim() for item in entry.list_items()]
    text = entry.get_verbatim().replace("\\\n", " ").strip()
    try:
        argv = shlex.split(text)
    except ValueError as error:
        raise entry.create_error(f"cannot be split into arguments: {error}") from None
    unquoted = _QUOTED.sub("_", text)
    if re.search(r"[^\S \t\n]", unquoted):
        raise entry.create_error(
            "has a non-breaking space, which may separate two arguments or be part of one; type "
            "an ordinary space, or quote the argument"
        )
    if re.search(r"\n(?!\s*[-{]| )", unquoted):
        raise entry.create_error(
            "has several lines, which may be several commands; put those in a script, or end a "
            "line that continues with a backslash"
        )
    # `<` and `>` inside a placeholder, as in {width:>8}, do not start a token.
    if operator := next(filter(None, map(_SHELL_OPERATOR.match, unquoted.split())), None):
        raise entry.create_error(f"is not run by a shell, so {operator[0]} belongs in a script")
    if not argv:
        raise entry.create_error("is blank")
    return argv


def _parse_templates(entry: Entry) -> dict[str, Path]:
    if entry.is_mapping:
        return {name: source.parse_path() for name, source in entry.get_entries().items()}
    return {os.path.normpath(item.get_text()): item.parse_path() for item in entry.list_items()}


def _parse_texts(entry: Entry) -> list[str]:
    return [item.get_text() for item in entry.list_items()]


def _parse_patterns(entry: Entry) -> dict[str, str]:
    return {name: pattern.get_verbatim() for name, pattern in entry.get_entries().items()}


def _parse_job_time(entry: Entry) -> float:
    if entry.get_text()[-1:].isdecimal() and ":" not in entry.get_text():
        raise entry.create_error("may be in seconds or minutes; write 90 min, 2 h or 1:30:00")
    return entry.parse_seconds()


def _parse_sbatch_options(entry: Entry) -> dict[str, str]:
    return {name: value.get_text() for name, value in entry.get_entries().items()}


def _parse_slurm(entry: Entry) -> SlurmOptions | None:
    if not entry.is_mapping:  # a blank is an error, since it may mean either
        return SlurmOptions() if entry.parse_flag() else None
    return SlurmOptions(**parse_fields(_SLURM_KEYS, entry.get_fields(_SLURM_KEYS, _SLURM_ALIASES)))


_SLURM_KEYS: Parsers = {
    "partition": Entry.get_text,
    "account": Entry.get_text,
    "time": _parse_job_time,
    "memory": Entry.get_name,
    "cores": Entry.parse_integer,
    "options": _parse_sbatch_options,
}
PROGRAM_KEYS: Parsers = {
    "command": _parse_command,
    "input": Entry.get_text,
    "output": Entry.get_text,
    "template": Entry.parse_path,
    "templates": _parse_templates,
    "copy": _parse_texts,
    "link": _parse_texts,
    "patterns": _parse_patterns,
    "timeout": Entry.parse_seconds,
    "wait_for_output": Entry.parse_flag,
    "slurm": _parse_slurm,
}
