"""Match the headings of a table of old results with the problem's variables and results."""

import re
from collections.abc import Mapping
from typing import Any

from eldr.driver.spec import ProblemSpec
from eldr.io.tables import Table, normalize_name
from eldr.plugins import create_unknown_name_error

type ColumnMap = Mapping[str, str | None]

OPTUNA_PARAMETER = "params_"
_OPTUNA_PREFIXES = (OPTUNA_PARAMETER, "user_attrs_", "system_attrs_constraints:")
_OPTUNA_OBJECTIVE = re.compile(r"values?_.+")
_DAKOTA_OBJECTIVE = re.compile(r"obj_fn(_\d+)?|response_fn_\d+")
# Our default names, Optuna's and Dakota's; all are feasible at 0 and below.
_INEQUALITY = re.compile(r"constraint\d+|system_attrs_constraints:.+|nln_ineq_con_\d+")
_POSSIBLE_CONSTRAINT = re.compile(r".*(constraint|violation|eq_con_).*|(g|con|cons)_?\d*|maxcv")


def validate_column_map(columns: Any, spec: ProblemSpec) -> ColumnMap:
    """Return `initial_columns` with normalised names and headings."""
    if not isinstance(columns, Mapping):
        raise TypeError('initial_columns maps a name, such as "value", to its column in initial')
    names = [*spec.space.names, "value", *(spec.constraints or ()), *spec.outputs, "status"]
    keys = set(map(normalize_name, names))
    normalized: dict[str, str | None] = {}
    for name, heading in columns.items():
        key = normalize_name(str(name))
        if key not in keys and not (spec.constraints is None and _INEQUALITY.fullmatch(key)):
            raise create_unknown_name_error("name in initial_columns:", name, names)
        if heading is None and key != "status":
            raise ValueError(f"initial_columns gives no column for {name!r}")
        heading_key = None if heading is None else normalize_name(format_heading(heading))
        if heading_key and heading_key in normalized.values():
            raise ValueError(f"initial_columns maps two names to the column {heading!r}")
        normalized[key] = heading_key
    return normalized


def format_heading(label: Any) -> str:
    """Return a container's column label as text. pandas labels nested columns with tuples."""
    return "_".join(filter(None, map(str, label))) if isinstance(label, tuple) else str(label)


def rename_headings(headings: list[str], spec: ProblemSpec, columns: ColumnMap) -> list[str]:
    """Return the problem's name for each heading that has one: a `Renamer`, given the rest."""
    names = [*spec.space.names, *(spec.constraints or ()), *spec.outputs]
    renamed = {heading: name for name, heading in columns.items() if heading}
    present = {*headings, *columns}
    for name in map(normalize_name, names):
        aliases = [prefix + name for prefix in _OPTUNA_PREFIXES if prefix + name in present]
        if aliases and name not in present:
            renamed.setdefault(aliases[0], name)
    is_optuna = any(heading.startswith(OPTUNA_PARAMETER) for heading in headings)
    pattern = _OPTUNA_OBJECTIVE if is_optuna else _DAKOTA_OBJECTIVE
    taken = {*renamed, *map(normalize_name, names)}
    objectives = [h for h in headings if pattern.fullmatch(h) and h not in taken]
    if len(objectives) == 1 and "value" not in present:
        renamed[objectives[0]] = "value"
    if columns.get("status", "") is None:
        used = {*map(normalize_name, names), "value"}
        headings = [h if h in renamed or h in used or _is_constraint(h) else "" for h in headings]
    return [renamed.get(heading, "" if heading in columns else heading) for heading in headings]


def list_inequality_columns(table: Table) -> list[str]:
    """Return the keys of the unused columns that are certainly constraints, in their order."""
    keys = [k for i, k in enumerate(table.keys) if i not in table.used_indices]
    found = list(filter(_INEQUALITY.fullmatch, keys))
    is_numbered = all(key.startswith("constraint") for key in found)
    return sorted(found, key=lambda key: (len(key), key)) if is_numbered else found


def list_possible_constraints(table: Table) -> list[str]:
    """Return the keys of the unused columns whose headings suggest a constraint."""
    return [
        k for i, k in enumerate(table.keys) if i not in table.used_indices and _is_constraint(k)
    ]


def _is_constraint(key: str) -> bool:
    return bool(_POSSIBLE_CONSTRAINT.fullmatch(key))
