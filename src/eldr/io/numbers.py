"""Numbers as people type them or spreadsheets save them. Not for a program's output."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

_BLANKS = {"", "-", "--", "?", "na", "n/a", "#n/a", "<na>", "null", "none"}
_NOT_FINITE = re.compile(r"[-+]?(nan|inf|infinity)")
# What `float` reads correctly in every locale: not 1.234, whose mark may group thousands.
UNAMBIGUOUS_NUMBER = re.compile(r"(?![-+]?[1-9]\d{0,2}\.\d{3}$)[-+]?\d+(\.\d+)?([eE][-+]?\d+)?")
_AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
# Typographic dashes and apostrophes, invisible marks, and the full-width forms of ASCII.
_TO_ASCII = (
    dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2014\u2212"), "-")
    | dict.fromkeys(map(ord, "\u200b\u200e\u200f\ufeff"), "")
    | {0x2019: "'", ord("∞"): "inf"}
    | {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
)
_ACCOUNTING_MINUS = re.compile(r"\(([\d.,' ]+)\)|([\d.,' ]+)-")
_EXPONENT = re.compile(r"(?<=[\d.])(d| ?[x×*·] ?10\^)(?=[-+]?\d+$)")
_NOTATIONS = {
    decimal: re.compile(
        rf"[-+]?(?=[{decimal}]?\d)(\d*([{decimal}]\d*)?(e[-+]?\d+)?"
        rf"|[1-9]\d{{0,2}}(?P<group>[{group} '_])\d{{3}}((?P=group)\d{{3}})*([{decimal}]\d*)?)"
    )
    for decimal, group in (".,", ",.")
}
_ANNOTATED = re.compile(r"(?!1/)((ca|approx|about)\.?|[-+~≈<>≤≥=$€£¥(.,'\" ])*\d")


class AmbiguousNumberError(ValueError):
    """A text has two readings, such as 1,234, whose mark may be decimal or group thousands."""


class NumberFormat(NamedTuple):
    """What the other numbers of a file show about those that have two readings."""

    decimal_mark: str | None = "."
    """None if they use both marks."""
    groups_thousands: bool = False
    """Whether one of them groups thousands with the other mark."""


def parse_localized_number(text: str, number_format: NumberFormat | None = None) -> float:
    """Parse a number with either decimal mark and any thousands separator.

    Parameters
    ----------
    number_format
        Decides between the readings of 1,234 and 1.234. By default the first is refused.

    Returns
    -------
    float
        NaN for a blank or a placeholder such as n/a.

    Raises
    ------
    AmbiguousNumberError
        If `text` has two readings.
    ValueError
        If it has none.
    """
    if UNAMBIGUOUS_NUMBER.fullmatch(with_point := text.replace(",", ".")):
        return float(with_point)
    plain = _normalize_number(text)
    if plain in _BLANKS:
        return math.nan
    if _NOT_FINITE.fullmatch(plain):
        return float(plain)
    if ambiguous := _AMBIGUOUS.fullmatch(plain):
        decimal_mark, groups_thousands = number_format or NumberFormat()
        if ambiguous[1] != decimal_mark and not groups_thousands:
            raise AmbiguousNumberError(
                f"{text!r} may be a decimal or thousands ({plain.replace(',', '.')} or "
                f"{plain.replace(ambiguous[1], '')}); write it without a thousands separator, "
                "and with the same decimal mark as the other numbers"
            )
    else:
        decimal_mark = next((m for m in ".," if _NOTATIONS[m].fullmatch(plain)), None)
    if decimal_mark is None:
        raise ValueError(f"{text!r} is not a number")
    return float(re.sub(rf"[^-+\de{decimal_mark}]", "", plain).replace(",", "."))


def infer_number_format(texts: Iterable[str]) -> NumberFormat | None:
    """Return the format of the `texts` that fit only one decimal mark; None if there are none."""
    marks: set[str] = set()
    groups_thousands = False
    for text in texts:
        if UNAMBIGUOUS_NUMBER.fullmatch(text.replace(",", ".")):
            marks.update(mark for mark in ".," if mark in text)
            continue
        plain = _normalize_number(text)
        matches = {m: match for m in ".," if (match := _NOTATIONS[m].fullmatch(plain))}
        if len(matches) == 1 and plain[-1].isdecimal():
            mark, match = matches.popitem()
            marks.add(mark)
            groups_thousands |= match["group"] in (".", ",")
    if len(marks) > 1:
        return NumberFormat(None)
    return NumberFormat(marks.pop(), groups_thousands) if marks else None


def depends_on_format(text: str) -> bool:
    """Return whether `text` is a number such as 1,234 or 1.234."""
    if UNAMBIGUOUS_NUMBER.fullmatch(text.replace(",", ".")):
        return False
    return bool(_AMBIGUOUS.fullmatch(_normalize_number(text)))


def is_numeric_text(text: str) -> bool:
    """Return whether `text` is a finite number with either decimal mark."""
    if UNAMBIGUOUS_NUMBER.fullmatch(text.replace(",", ".")):
        return True
    plain = _normalize_number(text)
    return any(notation.fullmatch(plain) for notation in _NOTATIONS.values())


def is_blank_text(text: str) -> bool:
    """Return whether `text` is empty, NaN or a placeholder such as n/a."""
    return _normalize_number(text) in (*_BLANKS, "nan")


def starts_with_number(text: str) -> bool:
    """Return whether `text` is a number, or one with a unit or a qualifier: 3 kg, 45%, <0.1."""
    return bool(_ANNOTATED.match(_normalize_number(text)))


def _normalize_number(text: str) -> str:
    plain = " ".join(text.translate(_TO_ASCII).lower().split()).removeprefix("'")
    if accounting := _ACCOUNTING_MINUS.fullmatch(plain):
        return f"-{(accounting[1] or accounting[2]).strip()}"
    return _EXPONENT.sub("e", plain)
