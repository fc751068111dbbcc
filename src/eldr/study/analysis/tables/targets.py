"""Ratios of the evaluations to reach Moré and Wild's targets, by class of problems."""

import math
from typing import Any

import pandas as pd

from eldr.study.analysis.summaries import Results
from eldr.study.analysis.table import MISSING_CELL, Cell, Row, Table, format_percent
from eldr.study.analysis.tables import captions
from eldr.study.analysis.targets import ALL, CONFIDENCE_LEVEL, compute_ratios_by_class


def _format_row(results: Results, record: dict[str, Any], show_algorithm: bool) -> Row:
    interval = f"({record['ratio_low']:.2f} to {record['ratio_high']:.2f})"
    cases = str(record["cases"])
    if record["cases"] < record["class_cases"]:
        cases += f" of {record['class_cases']}"
    reached = f"{100 * record['reached']:.0f} / {100 * record['peer_reached']:.0f}"
    return [
        *([results.titles[record["algorithm"]]] if show_algorithm else []),
        record["class"] + ("" if record["subset"] == ALL else f", {record['subset']}"),
        results.titles[record["peer"]],
        cases,
        str(record["min_runs"]),
        Cell(f"{record['ratio']:.2f}", detail="" if math.isnan(record["ratio_low"]) else interval),
        MISSING_CELL if record["noisy"] else reached,
    ]


def _create_table(results: Results, data: pd.DataFrame, title: str, peer_header: str) -> Table:
    show_algorithm = data.algorithm.nunique() > 1
    subject = "the algorithm" if show_algorithm else results.titles[results.study.control]
    caption = captions.join_sentences(
        f"{title} The ratio is the geometric mean of the peer's evaluations over those of "
        f"{subject}, to reach Moré and Wild's targets at four tolerances in each run; above 1, "
        f"{subject} is better. An unreached target costs twice the budget.",
        bool(data.noisy.any()) and "Under noise, it is the ratio of the answers' true errors.",
        f"In parentheses is a {format_percent(CONFIDENCE_LEVEL)} bootstrap interval over the "
        f"problems. Reached: the percentages of targets that {subject} and the peer reach.",
        results.has_missing_runs and f"{captions.SHARED_RUNS} Runs: the fewest in a case.",
    )
    stubs = [*(["Algorithm"] if show_algorithm else []), "Class", peer_header]
    rows = [_format_row(results, record, show_algorithm) for record in data.to_dict("records")]
    header = [*stubs, "Cases", "Runs", "Ratio", "Reached"]
    return Table(caption, header, rows, data, stub_count=len(stubs))


def create_best_peer_table(results: Results) -> Table:
    """Return the ratio over the best peer in each class, for the control and its variants."""
    data = compute_ratios_by_class(results)
    data = data[data.is_best_peer].drop(columns="is_best_peer")
    return _create_table(
        results, data, "The peer with the lowest ratio in each class.", "Best peer"
    )


def create_peer_table(results: Results) -> Table:
    """Return the control's ratio over each other algorithm in each class."""
    data = compute_ratios_by_class(results)
    data = data[data.algorithm == results.study.control]
    return _create_table(results, data, "Every peer in each class.", "Peer")
