"""Base classes that validate an algorithm's settings against their annotations."""

import annotationlib
import dataclasses
import inspect
import math
import typing
from numbers import Integral, Real
from typing import Annotated, Any, Literal, NamedTuple


class Range(NamedTuple):
    low: float
    high: float = math.inf


Count = Annotated[int, Range(1)]
Size = Annotated[int, Range(4)]
Fraction = Annotated[float, Range(0, 1)]
Positive = Annotated[float, Range(1e-300)]
NonNegative = Annotated[float, Range(0)]

_DESCRIPTIONS = {bool: "true or false", str: "a string", type(None): "null"}


@dataclasses.dataclass(frozen=True)
class ValidatedSettings:
    """Raises ValueError for a field whose value does not match its annotation.

    Checked are `bool`, `int`, `float`, `str`, `None`, `Literal`, the ranges above, and unions of
    them. A field with any other annotation accepts every value.
    """

    def __post_init__(self) -> None:
        hints = typing.get_type_hints(
            type(self), include_extras=True, format=annotationlib.Format.FORWARDREF
        )
        _validate_declarations(type(self), hints)
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if expected := _describe_violation(value, hints[field.name]):
                raise ValueError(f"the setting {field.name} must be {expected}, not {value!r}")


@dataclasses.dataclass(frozen=True)
class SurrogateSettings(ValidatedSettings):
    """The settings of an algorithm that runs on any surrogate."""

    surrogate: str = "rbf"  # a built-in name or a plug-in
    mixed_precision: bool = True  # applies to `rbf` and `eldr`


def get_surrogate_name(settings: Any) -> str | None:
    """Return the surrogate that `settings` name, or None if the algorithm takes none."""
    return settings.surrogate if isinstance(settings, SurrogateSettings) else None


def _validate_declarations(settings_type: Any, hints: dict[str, Any]) -> None:
    """Refuse a subclass with a setting or a default that `dataclass` would silently ignore."""
    fields = settings_type.__dataclass_fields__
    for name in hints:
        default = getattr(settings_type, name, dataclasses.MISSING)
        if name not in fields or not (
            default is fields[name].default or inspect.isdatadescriptor(default)
        ):
            raise ValueError(
                f"the setting {name} needs a type annotation, as in `{name}: int = 3`, in a class "
                "decorated with @dataclass(frozen=True)"
            )


def _describe_violation(value: Any, hint: Any) -> str | None:
    """Describe the values that `hint` allows, or return None if `value` is one of them."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is typing.Union:
        violations = [_describe_violation(value, member) for member in arguments]
        return " or ".join(map(str, violations)) if all(violations) else None
    if origin is Literal:
        return None if value in arguments else f"one of {', '.join(map(str, arguments))}"
    if origin is Annotated and isinstance(arguments[1], Range):
        return _describe_number_violation(value, arguments[0], arguments[1])
    if hint in (int, float):
        return _describe_number_violation(value, hint, None)
    if isinstance(hint, type) and hint in _DESCRIPTIONS and not isinstance(value, hint):
        return _DESCRIPTIONS[hint]
    return None


def _describe_number_violation(value: Any, kind: type, limits: Range | None) -> str | None:
    is_number = isinstance(value, Integral if kind is int else Real) and not isinstance(value, bool)
    noun = "an integer" if kind is int else "a number"
    if limits is None:
        return None if is_number else noun
    low, high = limits
    if is_number and math.isfinite(value) and low <= value <= high:
        return None
    return f"{noun} from {low:g} to {high:g}" if high < math.inf else f"{noun} of at least {low:g}"
