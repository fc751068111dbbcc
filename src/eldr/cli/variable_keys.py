"""The `variables` and `x0` of a problem file."""

import re
from typing import Any

from eldr.cli.yaml_nodes import Entry
from eldr.io.numbers import is_numeric_text
from eldr.io.tables import normalize_name
from eldr.space import Categorical, Ordinal, Real, Space, Variable
from eldr.space.variables import MAX_LEVELS, Choice

_RANGE_KEYS = ("low", "high", "range", "integer", "log", "step")
_LEVEL_KEYS = ("choices", "levels", "values")
_ALIASES = (
    dict.fromkeys(("min", "minimum", "lower", "from"), "low")
    | dict.fromkeys(("max", "maximum", "upper", "to"), "high")
    | dict.fromkeys(("choice", "categories", "categorical", "options"), "choices")
    | {"int": "integer", "bounds": "range", "increment": "step", "ordinal": "levels"}
)
_TYPE_FLAGS = {
    **dict.fromkeys(("int", "integer"), ("integer", "true")),
    **dict.fromkeys(("real", "float", "continuous"), ("integer", "false")),
    **{"ordinal": ("ordered", "true"), "categorical": ("ordered", "false")},
}
_PLAIN_NUMBER = re.compile(r"[-+−]?(?!0\d)[\d.,]+([eE][-+]?\d+)?")
_RANGE_FORMS = (
    "must be [low, high]; with decimal commas, write [0,5; 2,5]. For a list of allowed values, "
    "write {levels: [1, 2, 5]} or {choices: [steel, brass]}"
)


def parse_variables(entry: Entry) -> dict[str, Any]:
    """Return the arguments `bounds`, `integers` and `log`."""
    arguments: dict[str, Any] = {"bounds": {}, "integers": [], "log": []}
    for name, variable in entry.get_entries().items():
        fields = _get_fields(variable) if variable.is_mapping else {}
        if fields.keys() & _LEVEL_KEYS:
            arguments["bounds"][name] = _parse_choice(variable, fields)
            continue
        if "ordered" in fields:
            raise variable.create_error("needs its levels or choices")
        low, high = _parse_range(variable, fields)
        is_integer, is_log = (k in fields and fields[k].parse_flag() for k in ("integer", "log"))
        if "step" in fields:
            stepped = Real(low, high, step=fields["step"].parse_number(), log=is_log)
            arguments["bounds"][name] = _list_integers(variable, stepped) if is_integer else stepped
            continue
        arguments["bounds"][name] = low, high
        arguments["integers"] += [name] * is_integer
        arguments["log"] += [name] * is_log
    return arguments


def parse_start(entry: Entry, space: Space) -> dict[str, Any]:
    """Return `x0`, which is given in order or by name. By name, fixed variables may be left out."""
    names = {normalize_name(name): name for name in space.names}
    if entry.is_mapping:
        entries = {names.get(normalize_name(n), n): v for n, v in entry.get_entries().items()}
    elif len(values := entry.split_values(len(names))) == len(names):
        entries = dict(zip(space.names, values, strict=True))
    else:
        raise entry.create_error(f"must hold {len(names)} values: {', '.join(space.names)}")
    variables = dict(zip(space.names, space.variables, strict=True))
    lowest = zip(space.names, space.decode_values(space.low), space.free, strict=True)
    fixed = {name: value for name, value, is_free in lowest if not is_free}
    return fixed | {name: _parse_value(v, variables.get(name)) for name, v in entries.items()}


def _get_fields(variable: Entry) -> dict[str, Entry]:
    fields = variable.get_fields((*_RANGE_KEYS, *_LEVEL_KEYS, "ordered", "type"), _ALIASES)
    if kind := fields.pop("type", None):
        if kind.get_text().lower() not in _TYPE_FLAGS:
            raise kind.create_error(f"must be one of: {', '.join(_TYPE_FLAGS)}")
        key, flag = _TYPE_FLAGS[kind.get_text().lower()]
        implied = kind.derive_scalar(flag)
        if fields.setdefault(key, implied).parse_flag() != implied.parse_flag():
            raise kind.create_error(f"contradicts {fields[key].label}")
    return fields


def _parse_range(variable: Entry, fields: dict[str, Entry]) -> tuple[float, float]:
    if variable.is_mapping:
        given = fields.keys() & {"low", "high", "range"}
        if given == {"range"}:
            return _parse_pair(fields["range"])
        if given != {"low", "high"}:
            raise variable.create_error("needs both low and high, or else levels or choices")
        return fields["low"].parse_number(), fields["high"].parse_number()
    if variable.is_list or re.search(r";|,\s|^\(.*,.*\)$", variable.get_text()):
        return _parse_pair(variable)
    value = _parse_fixed_value(variable)
    return value, value


def _parse_pair(entry: Entry) -> tuple[float, float]:
    items = entry.split_values(2)
    if len(items) != 2 or not any(re.search(r"(?i)\d|inf", item.get_text()) for item in items):
        raise entry.create_error(_RANGE_FORMS)
    return items[0].parse_number(), items[1].parse_number()


def _parse_fixed_value(entry: Entry) -> float:
    """`1,5` and `7 120.5` may also be ranges whose brackets were left out."""
    if not any(map(str.isdecimal, entry.get_text())):
        raise entry.create_error(f"{_RANGE_FORMS}. One number fixes it")
    number = entry.parse_number()
    pair = re.fullmatch(r"(-?\d+)([, ])(([1-9]\d*)[.,]?\d*)", entry.get_text())
    if pair and int(pair[1]) < int(pair[4]):
        entry.document.number_texts.pop()  # it cannot vouch for its own decimal comma
        reason = (
            f"may be the number {number:.15g} or the range [{pair[1]}, {pair[3]}]; write either"
        )
        if pair[2] == " ":
            raise entry.create_error(reason)
        entry.defer_error(reason, if_decimal_comma=False)
    return number


def _list_integers(entry: Entry, variable: Real) -> Ordinal:
    variable.validate(entry.label)
    assert variable.step is not None
    if variable.low % 1 or variable.step % 1 or variable.grid_bounds[1] >= MAX_LEVELS:
        raise entry.create_error(
            f"is an integer, so its low and step must be integers, with at most {MAX_LEVELS} levels"
        )
    return Ordinal(range(int(variable.low), int(variable.high // 1) + 1, int(variable.step)))


def _parse_choice(variable: Entry, fields: dict[str, Entry]) -> Choice:
    key = next(key for key in _LEVEL_KEYS if key in fields)
    if others := sorted(fields.keys() - {key, "ordered"}):
        raise variable.create_error(f"has {fields[key].label}, so it cannot have {others[0]}")
    items = fields[key].split_values()
    is_numeric = all(map(_is_plain_number, items))
    is_ordered = key == "levels" or (key == "values" and is_numeric)
    if fields["ordered"].parse_flag() if "ordered" in fields else is_ordered:
        return Ordinal(map(_parse_level if is_numeric else Entry.get_text, items))
    return Categorical(map(_parse_category, items))


def _is_plain_number(item: Entry) -> bool:
    """A quoted number, or one with leading zeros such as 0012, is a label."""
    text = item.get_text()
    return not item.is_quoted and bool(_PLAIN_NUMBER.fullmatch(text)) and is_numeric_text(text)


def _parse_level(item: Entry) -> float:
    number = item.parse_number()
    return int(item.get_text()) if re.fullmatch(r"[-+]?\d+", item.get_text()) else number


def _parse_category(item: Entry) -> Any:
    """The program gets a category as it was typed, except that a decimal comma becomes a point."""
    text = item.get_text()
    level = _parse_level(item) if _is_plain_number(item) else text
    return level if str(level) == text or "," in text else text


def _parse_value(entry: Entry, variable: Variable | None) -> Any:
    if isinstance(variable, Choice):
        text = entry.get_text()
        if variable.encode(text) is not None or not is_numeric_text(text):
            return text
    return entry.parse_number()
