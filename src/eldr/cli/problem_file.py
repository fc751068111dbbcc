"""The problem file: which keys it has, and the driver's arguments that they stand for."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eldr.cli.program_keys import PROGRAM_KEYS, Parsers, parse_fields
from eldr.cli.variable_keys import parse_start, parse_variables
from eldr.cli.yaml_nodes import Entry, read_yaml
from eldr.driver.execution.program import Program
from eldr.driver.spec import create_constraint_names
from eldr.io.tables import normalize_name
from eldr.space import Space
lazy from eldr.cli.expressions import parse_known_constraints

_ALIASES = {"maximise": "maximize", "start": "x0", "bounds": "variables", "noise": "noisy"}
_ALIASES |= {"equalities": "equality_tolerances", "known_constraint": "known_constraints"}


@dataclass(frozen=True)
class ProblemFile:
    search: dict[str, Any]
    """The arguments that `minimize` and `Optimizer` share."""
    run_options: dict[str, Any]
    """Those of `minimize` alone."""
    program: Program | None


def read_problem(path: Path) -> ProblemFile:
    """Read a problem file, but none of the files that it names.

    Raises
    ------
    ValueError
        If a key is unknown, or a value is invalid or has two readings. The message names the line.
    """
    keys = ["variables", *PROGRAM_KEYS, *_SEARCH_KEYS, "known_constraints", "x0", *_RUN_KEYS]
    root = read_yaml(path, [*keys, *_ALIASES, "minimize", "minimise"])
    fields = root.get_fields(keys, _ALIASES, switches=["slurm"])
    if "variables" not in fields:
        raise ValueError(f"{path} lacks the key 'variables'")
    search: dict[str, Any] = {"name": path.stem, "journal": path.with_suffix(".csv")}
    search |= {"constraints": ()} | parse_variables(fields["variables"])
    search |= parse_fields(_SEARCH_KEYS, fields)
    search |= _parse_dependent_fields(search, fields)
    run_options, program = parse_fields(_RUN_KEYS, fields), parse_fields(PROGRAM_KEYS, fields)
    root.document.validate_decimal_mark()
    if "command" not in program:
        return ProblemFile(search, run_options, None)
    return ProblemFile(
        search, run_options, Program(base_directory=path.absolute().parent, **program)
    )


def _parse_dependent_fields(search: dict[str, Any], fields: dict[str, Entry]) -> dict[str, Any]:
    """Parse the values that refer to the variables or the constraints."""
    space = Space(search["bounds"], search["integers"], search["log"])
    parsers: Parsers = {
        "x0": lambda entry: parse_start(entry, space),
        "known_constraints": lambda entry: parse_known_constraints(entry, space),
    }
    arguments = parse_fields(parsers, fields)
    names = {normalize_name(name): name for name in search["constraints"]}
    if tolerances := search.get("equality_tolerances"):
        renamed = {names.get(normalize_name(name), name): tolerances[name] for name in tolerances}
        arguments["equality_tolerances"] = renamed
    return arguments


def _parse_names(entry: Entry) -> tuple[str, ...]:
    texts = (text for item in entry.list_items() for text in re.split("[,;]", item.get_name()))
    names = tuple(filter(None, map(str.strip, texts)))
    if not entry.is_list and entry.get_text().lower() in ("none", "no", "false"):
        return ()
    return names


def _parse_constraints(entry: Entry) -> tuple[str, ...]:
    if not entry.is_list and entry.get_text().isdecimal():
        return create_constraint_names(entry.parse_integer())
    names = _parse_names(entry)
    for name in names:
        if re.search(r"[<>=≤≥]", name):
            raise entry.create_error(
                f"takes the names of results that must be at most 0, not {name!r}; a comparison "
                "of the variables belongs in known_constraints"
            )
    return names


def _parse_tolerances(entry: Entry) -> dict[str, float]:
    return {name: value.parse_number() for name, value in entry.get_entries().items()}


def _parse_noisy(entry: Entry) -> bool | None:
    return None if entry.get_text().lower() in ("auto", "none") else entry.parse_flag()


def _parse_column_map(entry: Entry) -> dict[str, str | None]:
    return {
        name: None
        if heading.is_empty or heading.get_text().lower() == "none"
        else heading.get_name()
        for name, heading in entry.get_entries().items()
    }


def _parse_options(entry: Entry) -> dict[str, Any]:
    return {name: _parse_setting(value) for name, value in entry.get_entries().items()}


def _parse_setting(entry: Entry) -> Any:
    for parse in (Entry.parse_integer, Entry.parse_number, Entry.parse_flag):
        try:
            return parse(entry)
        except ValueError:
            continue
    return None if entry.is_empty else _parse_method(entry)


def _parse_method(entry: Entry) -> str:
    text = entry.get_text()
    return str(entry.parse_path().resolve()) if text.endswith(".py") else text


_SEARCH_KEYS: Parsers = {
    "budget": Entry.parse_integer,
    "constraints": _parse_constraints,
    "equality_tolerances": _parse_tolerances,
    "outputs": _parse_names,
    "maximize": Entry.parse_flag,
    "noisy": _parse_noisy,
    "initial": Entry.parse_path,
    "initial_columns": _parse_column_map,
    "journal": Entry.parse_path,
    "name": Entry.get_name,
    "method": _parse_method,
    "options": _parse_options,
    "seed": Entry.parse_integer,
    "ranks_only": Entry.parse_flag,
}
_RUN_KEYS: Parsers = {
    "workers": Entry.parse_integer,
    "max_time": Entry.parse_seconds,
    "target": Entry.parse_number,
    "max_failures": Entry.parse_integer,
}
