"""Read the summary files of a study."""

import csv
import gzip
from collections import defaultdict
from pathlib import Path

import pandas as pd

from eldr.study.analysis.trajectories import Trajectory, decode_trajectory

MAX_TRAJECTORY_CHARACTERS = 10_000_000

type SummaryKey = tuple[str, str, int]
"""An algorithm's label, a problem's name and a dimension."""


class StaleSummaryError(ValueError):
    """The summaries on disk were written for another config."""

    def __init__(self, message: str) -> None:
        super().__init__(f"{message}; run the study before drawing it")


def read_summary(path: Path) -> pd.DataFrame:
    """Read a CSV summary. A name such as "NA" or "2020" stays a string."""
    types = dict.fromkeys(["algorithm", "problem", "model"], str)
    return pd.read_csv(path, dtype=types, keep_default_na=False, na_values=[""])


def read_trajectories(path: Path) -> dict[SummaryKey, dict[int, Trajectory]]:
    """Read `trajectories.csv.gz`. The inner keys are run numbers."""
    csv.field_size_limit(MAX_TRAJECTORY_CHARACTERS)
    trajectories: dict[SummaryKey, dict[int, Trajectory]] = defaultdict(dict)
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            runs = trajectories[row["algorithm"], row["problem"], int(row["dim"])]
            runs[int(row["run"])] = decode_trajectory(row["evaluations"], row["values"])
    return trajectories
