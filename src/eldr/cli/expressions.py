"""Known constraints written as text, such as `a + b + c = 1` or `2*w*h <= 5`."""

import ast
import itertools
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from eldr.cli.yaml_nodes import Entry
from eldr.numerics.arrays import Array
from eldr.plugins import create_unknown_name_error
from eldr.space import Space
from eldr.space.variables import Choice

MAX_LENGTH = 50_000
_UNARY_FUNCTIONS = ("sqrt", "exp", "log", "log10", "sin", "cos", "tan")
_FUNCTIONS: dict[str, Any] = {name: getattr(math, name) for name in _UNARY_FUNCTIONS}
_FUNCTIONS |= {"ln": math.log, "abs": abs, "min": min, "max": max}
_CONSTANTS = {"pi": math.pi}
_SYMBOLS = {"≤": "<=", "≥": ">=", "−": "-", "×": "*", "·": "*", "^": "**"}
_SYMBOLS |= {"²": "**2.0", "³": "**3.0"}
_OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow, ast.UAdd, ast.USub)
_NUMBER = r"(?<![\w.])\.?\d[\d.]*(?:,\d+)*(?:e[-+]?\d+)?"
_PLACEHOLDER = re.compile(r"_(\d+)_")
# A strict inequality keeps this fraction of its range over the box away from its boundary.
_STRICT_MARGIN, _SAMPLE_COUNT = 1e-9, 20


@dataclass(frozen=True)
class TextConstraint:
    """Has the attributes of SciPy's `NonlinearConstraint`, without the cost of importing it."""

    fun: Callable[[Any], Array]
    lb: float
    ub: float


def parse_known_constraints(entry: Entry, space: Space) -> list[TextConstraint]:
    """Parse a list of comparisons, a mapping of names to them, or one on each line."""
    items = entry.get_entries().values() if entry.is_mapping else entry.list_items()
    texts = ((item, text) for item in items for text in re.split(r"[\n;]", item.get_verbatim()))
    return [c for item, text in texts if text.strip() for c in _parse_chain(item, text, space)]


def _parse_chain(entry: Entry, text: str, space: Space) -> list[TextConstraint]:
    """`0 <= a - b <= 1` is two constraints."""
    if len(text) > MAX_LENGTH:
        raise entry.create_error(f"is longer than the limit of {MAX_LENGTH} characters")
    try:
        parts = re.split(r"(<=|>=|==|[=<>])", _translate(entry, text, space))
        if len(parts) < 3:
            raise ValueError("it needs one of <=, >= and =")
        sides = [_parse_side(part, space) for part in parts[::2]]
        pairs = zip(itertools.pairwise(sides), parts[1::2], strict=True)
        return [_create_constraint(*pair, operator, space) for pair, operator in pairs]
    except (ValueError, RecursionError, OverflowError) as error:
        raise entry.create_error(f"cannot use {text.strip()[:200]!r}: {error}") from None


def _translate(entry: Entry, text: str, space: Space) -> str:
    """Return Python syntax, with `_0_` for the first variable, whose name may hold any symbol."""
    if _PLACEHOLDER.search(text) and not any(map(_PLACEHOLDER.search, space.names)):
        raise ValueError("a name must be one of the variables")
    indices = {name.casefold(): index for index, name in enumerate(space.names)}
    names = "|".join(map(re.escape, sorted(indices, key=len, reverse=True)))
    has_arguments = re.search(r"(?i)\b(min|max) *\(", text)

    def replace_token(match: re.Match[str]) -> str:
        if match["name"]:
            return f"_{indices[match[0]]}_"
        if "," in match[0] and has_arguments:
            raise ValueError(f"{match[0]} may be one number or two; use a point, or add a space")
        return repr(entry.derive_scalar(match[0]).parse_number())

    pattern = rf"(?<![\w.])(?P<name>{names})(?![^\W²³]| ?\()|{_NUMBER}"
    source = re.sub(pattern, replace_token, " ".join(text.casefold().split()))
    return source.translate(str.maketrans(_SYMBOLS))


def _parse_side(source: str, space: Space) -> ast.expr:
    try:
        expression = ast.parse(source.strip(), mode="eval").body
    except SyntaxError, MemoryError:
        raise ValueError(
            "each side must be arithmetic with every * written out, such as 2*w*(h + 1); in a "
            "list in [brackets], quote a constraint that holds a comma"
        ) from None
    nodes = list(ast.walk(expression))
    callees = {node.func for node in nodes if isinstance(node, ast.Call)}
    for node in nodes:
        if node not in callees:
            _validate_node(node, space)
    return expression


def _validate_node(node: ast.AST, space: Space) -> None:
    """Allow only floats, variables, arithmetic and the listed functions."""
    match node:
        case ast.BinOp() | ast.UnaryOp() | ast.Load() | ast.Constant(value=float()):
            pass
        case ast.Name(id=name) if placeholder := _PLACEHOLDER.fullmatch(name):
            variable = space.variables[index := int(placeholder[1])]
            if isinstance(variable, Choice) and not variable.is_numeric:
                raise ValueError(f"the levels of {space.names[index]} are not numbers")
        case ast.Name(id=name):
            if name not in _CONSTANTS:
                raise create_unknown_name_error("variable", name, space.names)
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if name in _FUNCTIONS:
            if not (len(arguments) > 1 if name in ("min", "max") else len(arguments) == 1):
                raise ValueError(f"{name} has the wrong number of arguments")
        case _ if not isinstance(node, _OPERATORS):
            raise ValueError(
                f"it may hold only + - * / ^ and the functions {', '.join(_FUNCTIONS)}"
            )


def _create_constraint(
    left: ast.expr, right: ast.expr, operator: str, space: Space
) -> TextConstraint:
    """Return the constraint that a difference is at most, or exactly, zero."""
    difference = ast.BinOp(
        *((right, ast.Sub(), left) if ">" in operator else (left, ast.Sub(), right))
    )
    names = {node.id for node in ast.walk(difference) if isinstance(node, ast.Name)}
    indices = {name: int(name.strip("_")) for name in names if _PLACEHOLDER.fullmatch(name)}
    if not indices:
        raise ValueError("it compares no variable")
    code = compile(ast.Expression(ast.copy_location(difference, left)), "<constraint>", "eval")
    namespace = {"__builtins__": {}, **_FUNCTIONS, **_CONSTANTS}

    def compute_difference(point: Any) -> Array:
        values = list(point.values()) if isinstance(point, Mapping) else point.tolist()
        variables = {name: float(values[index]) for name, index in indices.items()}
        try:
            return np.array([float(eval(code, namespace, variables))])  # only validated nodes
        except ArithmeticError, ValueError, TypeError:
            return np.array([math.nan])

    if "=" in operator:
        return TextConstraint(compute_difference, -math.inf if operator[0] in "<>" else 0.0, 0.0)
    samples = space.from_unit(np.random.default_rng(0).random((_SAMPLE_COUNT, space.dim)))
    values = np.concatenate([compute_difference(space.decode_point(x)) for x in samples])
    spread = np.abs(values[np.isfinite(values)]).max(initial=0) or 1.0
    return TextConstraint(compute_difference, -math.inf, -_STRICT_MARGIN * spread)
