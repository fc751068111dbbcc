"""LARK's settings."""

from dataclasses import dataclass
from typing import Literal

from eldr.algorithms._settings import Fraction, Positive, ValidatedSettings


@dataclass(frozen=True)
class Settings(ValidatedSettings):
    start: Literal["centre", "random"] = "centre"
    first_step: Positive = 0.13  # the first points' standard deviation, in ranges
    exploration: Positive = 1.8  # multiplies the local model's standard deviation
    wide_share: Fraction = 0.15  # of the local steps, which may span the training set
    learn_warp: bool = True
    learn_weights: bool = True
    learn_metric: bool = True
    learn_boldness: bool = True
