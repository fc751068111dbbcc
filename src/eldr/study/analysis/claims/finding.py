"""The outcome of one rule of a claim."""

from typing import NamedTuple

from eldr.study.config import PAPER_PROBLEMS

CLASSICS, CEC = list(PAPER_PROBLEMS[:5]), list(PAPER_PROBLEMS[5:])


class Finding(NamedTuple):
    """A rule, the measured value that it tests, and whether it holds."""

    rule: str
    measurement: str
    holds: bool
