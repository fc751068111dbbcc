"""SAHO and ELDR-SAHO under each variant of the settings that the paper leaves open."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from eldr.study.analysis.options import get_within_case_correction
from eldr.study.analysis.plan import HYBRIDS, group_by_settings
from eldr.study.analysis.statistics import BETTER, NO_SIGN, SIMILAR, WORSE, compare_samples
from eldr.study.analysis.summaries import Results
from eldr.study.analysis.table import Cell, Row, Table
from eldr.study.analysis.tables import captions
from eldr.study.analysis.tables.errors import format_error, format_ratio
from eldr.study.config import Case

_OPPOSITE_SIGNS = {BETTER: WORSE, WORSE: BETTER, SIMILAR: SIMILAR, NO_SIGN: NO_SIGN}
_WINNERS = {BETTER: "ELDR-SAHO", WORSE: "SAHO", SIMILAR: "neither", NO_SIGN: "too few runs"}

type _Variants = dict[str, dict[str, str]]
"""By variant, the label of each hybrid. One that the variant does not list keeps its default."""


def _select_variants(results: Results, case: Case) -> _Variants:
    variants = group_by_settings(results.study)
    labels = {name: variants["default"] | variant for name, variant in variants.items()}
    selected = {
        name: pair
        for name, pair in labels.items()
        if results.count_shared_runs(list(pair.values()), case)
    }
    return selected if "default" in selected else {}


def _compare_with_default(
    results: Results, case: Case, variants: _Variants, method: str
) -> dict[str, dict]:
    """Return the columns of `method` under each variant."""
    study, default = results.study, variants["default"][method]
    samples = {pair[method]: results.samples[pair[method], case] for pair in variants.values()}
    tests = compare_samples(samples, default, study.significance, get_within_case_correction(study))
    columns = {}
    for name, pair in variants.items():
        test = tests.get(pair[method])
        errors = results.compute_median_errors([pair[method], default], [case]).to_numpy()[0]
        with np.errstate(divide="ignore", invalid="ignore"):
            ratio = errors[0] / errors[1]
        columns[name] = {
            "error": errors[0],
            "ratio": ratio,
            "p_bonferroni": test.p_bonferroni if test else None,
            "sign": _OPPOSITE_SIGNS[test.sign] if test else NO_SIGN,
        }
    return columns


def _compute_records(results: Results, case: Case) -> Iterator[dict]:
    if not (variants := _select_variants(results, case)):
        return
    columns = {method: _compare_with_default(results, case, variants, method) for method in HYBRIDS}
    winners = {}
    for name, pair in variants.items():
        samples = {method: results.samples[label, case] for method, label in pair.items()}
        test = compare_samples(samples, "eldr-saho", results.study.significance)["saho"]
        winners[name] = _WINNERS[test.sign]
        yield {
            "problem": case.problem,
            "dim": case.dim,
            "reading": name,
            **{f"{m} {key}": value for m in HYBRIDS for key, value in columns[m][name].items()},
            "p": test.p,
            "winner": winners[name],
            "changed": winners[name] != winners["default"],
        }


def _format_row(results: Results, case: Case, record: dict) -> Row:
    is_default = record["reading"] == "default"
    stubs = [results.get_problem_title(case), str(case.dim)] if is_default else ["", ""]
    row: list[str | Cell] = [*stubs, record["reading"]]
    for method in HYBRIDS:
        is_varied = record[f"{method} p_bonferroni"] is not None
        ratio = format_ratio(record[f"{method} ratio"]) if is_varied else ""
        row += [format_error(record[f"{method} error"]), Cell(ratio, sign=record[f"{method} sign"])]
    return [*row, record["winner"], "yes" if record["changed"] else ""]


def _create_caption(results: Results, data: pd.DataFrame) -> str:
    level = captions.describe_level(results, get_within_case_correction(results.study))
    lacks_signs = any(
        NO_SIGN in data[f"{method} sign"][data[f"{method} p_bonferroni"].notna()].array
        for method in HYBRIDS
    )
    return captions.join_sentences(
        f"Median final error of {results.study.runs} runs under each variant (at least 1e-8), and "
        "its ratio to the default's. Signs: two-sided Mann-Whitney U test against the default "
        f"{level} over an algorithm's other variants.",
        captions.describe_signs("the variant"),
        "The winner is that of one uncorrected test between the two algorithms.",
        results.has_missing_runs and captions.SHARED_RUNS,
        lacks_signs and captions.TOO_FEW_RUNS,
    )


def create_sensitivity_table(results: Results) -> Table:
    """Return a row per case and variant, with the errors of both hybrids and the winner."""
    records = [(case, r) for case in results.study.cases for r in _compute_records(results, case)]
    data = pd.DataFrame([record for _, record in records])
    others = data[data.reading != "default"]
    footer = [["Winner changed", *[""] * 7, f"{others.changed.sum()} of {len(others)}"]]
    header = ["Problem", "d", "Variant", "SAHO", "Ratio", "ELDR-SAHO", "Ratio", "Winner", "Changed"]
    rows = [_format_row(results, case, record) for case, record in records]
    return Table(_create_caption(results, data), header, rows, data, stub_count=3, footer=footer)
