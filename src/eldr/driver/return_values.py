"""Read what a Python objective returns, or what is passed to `tell`."""

import math
import reprlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from eldr.driver.trials import Outcome, create_outcome
from eldr.space.arguments import is_labelled


class InvalidReturnError(ValueError):
    """A return value holds numbers whose meaning the problem does not declare."""


def parse_return_value(
    returned: Any, constraint_names: Sequence[str] | None, output_names: Sequence[str] = ()
) -> Outcome:
    """Return the outcome of a number, of `(number, constraints)` or of a mapping of results.

    Raises
    ------
    InvalidReturnError
        If a name is unknown or missing, or a number could be a constraint or an objective.
    ValueError
        If `returned` has none of these forms.
    """
    try:
        if is_labelled(returned):
            return _parse_mapping(dict(returned.items()), constraint_names, output_names)
        value, *rest = returned if isinstance(returned, tuple) else (returned,)
        number = _parse_scalar(value)
        if constraint_names is None and (len(rest) > 1 or (rest and not np.iterable(rest[0]))):
            list(map(_parse_numbers, rest))
            raise InvalidReturnError(
                "the items after the first could be constraints or further objectives; return "
                "(value, [g0, ...]) or declare `constraints`. A search has one objective"
            )
        if len(rest) == 1:
            return create_outcome(number, _parse_constraints(rest[0], constraint_names))
        return create_outcome(number, [g for part in rest for g in _parse_numbers(part)])
    except InvalidReturnError as error:
        raise InvalidReturnError(f"got {repr(returned)[:500]}: {error}") from None
    except TypeError, ValueError, OverflowError:
        shown = repr(returned[:300]) if isinstance(returned, str) else reprlib.repr(returned)
        raise ValueError(
            f"expected a number, (number, constraints) or a dict of results, got {shown}"
        ) from None


def _parse_mapping(
    results: dict[Any, Any], constraint_names: Sequence[str] | None, output_names: Sequence[str]
) -> Outcome:
    if "value" not in results:
        raise InvalidReturnError("the key 'value' is missing")
    value = _parse_scalar(results.pop("value"))
    outputs = {name: results.pop(name, None) for name in output_names}
    outputs = {name: math.nan if v is None else _parse_scalar(v) for name, v in outputs.items()}
    if results.keys() == {"constraints"} and "constraints" not in (constraint_names or ()):
        constraints = _parse_constraints(results["constraints"], constraint_names)
    elif results or math.isfinite(value):
        constraints = _parse_constraints(results, constraint_names)
    else:
        constraints = []
    return create_outcome(value, constraints, outputs)


def _parse_constraints(constraints: Any, names: Sequence[str] | None) -> list[float]:
    if not is_labelled(constraints):
        return _parse_numbers(constraints)
    by_name, names = dict(constraints.items()), names or ()
    if unknown := [key for key in by_name if key not in names]:
        raise InvalidReturnError(
            f"the key {unknown[0]!r} is not declared; name it in `constraints` or `outputs`"
        )
    if missing := [name for name in names if name not in by_name]:
        raise InvalidReturnError(f"the constraint {missing[0]!r} is missing")
    return [_parse_scalar(by_name[name]) for name in names]


def _parse_scalar(item: Any) -> float:
    (number,) = _parse_numbers(item)
    return number


def _parse_numbers(item: Any) -> list[float]:
    if type(item) is float:
        return [item]
    array = np.ravel(item)
    if array.dtype.kind not in "fiubO":
        raise TypeError
    return [float(element) for element in array]
