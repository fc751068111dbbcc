"""A journal's first line: its columns, the last of which is the signature of the search.

Format 2 is written only for what format 1 cannot express: stepped, ordinal and categorical
variables, equalities, known constraints and outputs.
"""

import math
from dataclasses import dataclass
from urllib.parse import quote, unquote

from eldr.driver.spec import Goal, ProblemSpec
from eldr.io.tables import escape_cell, normalize_name
from eldr.space import Categorical, Integer, Ordinal, Real, Space, Variable
from eldr.space.variables import Choice

MARK = "eldr-journal"
VERSIONS = ("1", "2")
_GOAL_WORDS = {Goal.MIN: "minimising", Goal.MAX: "maximising", Goal.COMPARE: "comparing"}
_RESERVED_COLUMNS = ("evaluation", "value", "status", "seconds", "message", "note", "id")


@dataclass(frozen=True)
class Header:
    spec: ProblemSpec
    method: str
    seed: int
    has_known_constraints: bool = False
    """They are functions, so a journal can record only that there are some."""
    ranks_only: bool = False

    @property
    def columns(self) -> list[str]:
        spec = self.spec
        results = ["value", *(spec.constraints or ()), *spec.outputs]
        texts = ["status", "seconds", "message", "note", self._format_signature()]
        return ["evaluation", *spec.space.names, *results, *texts]

    def _format_signature(self) -> str:
        spec, tolerances = self.spec, self.spec.equality_tolerances
        variables = zip(spec.space.names, spec.space.variables, strict=True)
        extensions = {
            "equalities": "/".join(f"{_quote(name)}:{tolerances[name]}" for name in tolerances),
            "outputs": "/".join(map(_quote, spec.outputs)),
            "known": "true" * self.has_known_constraints,
        }
        fields = {
            MARK: VERSIONS[_has_levels(spec.space) or any(extensions.values())],
            "name": _quote(spec.name),
            "method": _quote(self.method),
            "seed": self.seed,
            "goal": spec.goal,
            "variables": "/".join(
                ":".join([_quote(n), *_format_variable(v)]) for n, v in variables
            ),
            "constraints": "/".join(map(_quote, spec.constraints or ())),
        }
        noisy = "" if spec.noisy is None else str(spec.noisy).lower()
        optional = extensions | {"noisy": noisy, "objective": spec.objective_digest}
        optional["ranks"] = "true" * (self.ranks_only and spec.goal is not Goal.COMPARE)
        fields |= {key: value for key, value in optional.items() if value}
        return " ".join(["origin", *(f"{key}={value}" for key, value in fields.items())])


def parse_signature(signature: str) -> Header:
    """Read a signature of any format version, in any letter case."""
    pairs = (field.split("=", 1) for field in signature.split()[1:])
    fields = {key.lower(): value for key, value in pairs}
    if fields[MARK] not in VERSIONS:
        raise ValueError(
            f"it has format version {fields[MARK]}, and this release reads up to {VERSIONS[-1]}"
        )

    def split_field(key: str) -> list[list[str]]:
        items = filter(None, fields.get(key, "").split("/"))
        return [list(map(unquote, item.split(":"))) for item in items]

    space = Space({name: _parse_variable(tokens) for name, *tokens in split_field("variables")})
    space.is_typed = _has_levels(space)
    spec = ProblemSpec(
        space,
        Goal(fields["goal"].lower()),
        constraints=tuple(name for (name,) in split_field("constraints")) or None,
        equality_tolerances={name: float(text) for name, text in split_field("equalities")},
        outputs=tuple(name for (name,) in split_field("outputs")),
        noisy=fields["noisy"].lower() == "true" if "noisy" in fields else None,
        name=unquote(fields["name"]),
        objective_digest=fields.get("objective", "").lower(),
    )
    method, seed = unquote(fields["method"]), int(fields["seed"])
    return Header(spec, method, seed, "known" in fields, "ranks" in fields)


def validate_column_names(spec: ProblemSpec) -> None:
    """Raise ValueError if a name of `spec` cannot be a column of a journal."""
    taken = set(_RESERVED_COLUMNS)
    for name in (*spec.space.names, *(spec.constraints or ()), *spec.outputs):
        if not name or escape_cell(name) != name:
            raise ValueError(
                f"invalid name {name!r}: a journal's column name must be printable, have no "
                "leading, trailing or repeated spaces, and not start with '=', '+', '-' or '@'; "
                "rename it"
            )
        if normalize_name(name) in taken:
            raise ValueError(f"the journal has another column called {name!r}; rename it")
        taken.add(normalize_name(name))


def find_difference(stored: ProblemSpec, expected: ProblemSpec) -> str | None:
    """Return how the problem in a journal differs from `expected`, or None if it is the same."""
    if not _are_names_equal(stored.space.names, expected.space.names):
        return f"its variables are {', '.join(stored.space.names)}"
    variables = zip(stored.space.variables, expected.space.variables, strict=True)
    for name, pair in zip(stored.space.names, variables, strict=True):
        old, new = (unquote(", ".join(_format_variable(variable))) for variable in pair)
        if old.casefold() != new.casefold():
            return f"the bounds of {name} are ({old}), not ({new})"
    if stored.goal != expected.goal:
        return f"it was {_GOAL_WORDS[stored.goal]}, not {_GOAL_WORDS[expected.goal]}"
    if stored.constraints is not None and expected.constraints is not None:
        if not _are_names_equal(stored.constraints, expected.constraints):
            listing = ", ".join(stored.constraints)
            return f"its constraints are {listing}" if listing else "it has no constraints"
        if not _are_names_equal(*(sorted(s.equality_tolerances) for s in (stored, expected))):
            return f"its equalities are: {', '.join(stored.equality_tolerances) or 'none'}"
    if stored.name and expected.name and not _are_names_equal([stored.name], [expected.name]):
        return f"its name is {stored.name!r}, not {expected.name!r}"
    return None


def _has_levels(space: Space) -> bool:
    return any(isinstance(v, Choice) or getattr(v, "step", None) for v in space.variables)


def _are_names_equal(
    first: list[str] | tuple[str, ...], second: list[str] | tuple[str, ...]
) -> bool:
    return list(map(normalize_name, first)) == list(map(normalize_name, second))


def _format_variable(variable: Variable) -> list[str]:
    if isinstance(variable, Choice):
        labels = map(_format_level, variable.levels)
        return [type(variable).__name__.lower(), *map(_quote, labels)]
    if isinstance(variable, Integer):
        bounds, flags = variable.grid_bounds, ["integer"]
    else:
        bounds = variable.low, variable.high
        flags = [f"step={float(variable.step)}"] if variable.step else []
    return [*(str(float(bound) + 0.0) for bound in bounds), *flags, *["log"] * bool(variable.log)]


def _format_level(level: object) -> str:
    """Make the signatures of `[1, 2]` and `[1.0, 2.0]` equal."""
    return str(int(level)) if isinstance(level, float) and level.is_integer() else str(level)


def _parse_variable(tokens: list[str]) -> Variable:
    first, *rest = (token.lower() for token in tokens)
    if first in ("categorical", "ordinal"):
        levels = list(map(_parse_level, tokens[1:]))
        is_numeric = not any(isinstance(level, str) for level in levels)
        if first == "categorical":
            return Categorical(levels)
        return Ordinal(levels if is_numeric and levels == sorted(levels) else tokens[1:])
    low, high, is_log = float(first), float(rest[0]), "log" in rest
    if "integer" in rest:
        return Integer(low, high, log=is_log)
    steps = (float(flag.removeprefix("step=")) for flag in rest if flag.startswith("step="))
    return Real(low, high, log=is_log, step=next(steps, None))


def _parse_level(label: str) -> float | str:
    """Return the number that is written exactly as `label`, or else `label`."""
    try:
        number = float(label)
    except ValueError:
        return label
    if not math.isfinite(number) or _format_level(number) != label.lower():
        return label
    return int(number) if number.is_integer() else number


def _quote(text: str) -> str:
    return quote(text, safe="")
