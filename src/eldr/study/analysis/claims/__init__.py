"""The paper's eleven claims, each checked against our results by rules fixed in advance."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from eldr.study.analysis.accuracy_summaries import PAPER_MODEL_TITLES
from eldr.study.analysis.claims import accuracy, optimisation
from eldr.study.analysis.claims.finding import Finding
from eldr.study.analysis.summaries import Results
from eldr.study.analysis.table import Table
from eldr.study.config import PAPER_PROBLEMS, Accuracy, Study, get_paper_budget
from eldr.surrogates.hidden_layer import ACTIVATIONS

NOT_TESTED = "not tested"
VERDICTS = ["reproduced", "partly", "not", NOT_TESTED]


def _get_verdict(findings: list[Finding]) -> str:
    held_count = sum(finding.holds for finding in findings)
    return "reproduced" if held_count == len(findings) else "partly" if held_count else "not"


def _has_accuracy_design(study: Study) -> bool:
    """The repeats may differ from the paper's, but the cases and the grid may not."""
    paper = Accuracy(chosen={})
    if study.accuracy is None or PAPER_MODEL_TITLES.keys() - {
        *ACTIVATIONS,
        *study.accuracy.surrogates,
    }:
        return False
    return all(
        set(getattr(study.accuracy, key)) == set(getattr(paper, key))
        for key in ("problems", "dims", "training_per_dim", "hidden_per_dim", "log2_C")
    )


def _has_optimisation_design(study: Study) -> bool:
    required = itertools.product(optimisation.ALGORITHMS, PAPER_PROBLEMS, optimisation.DIMS)
    available = {
        (entry.label, case.problem, case.dim)
        for entry in study.algorithms
        for case in study.cases
        if case.budget == get_paper_budget(case.dim) and study.count_runs(entry, case) >= study.runs
    }
    return available.issuperset(required)


def _check_claims(
    claims: list[tuple[str, Callable]], evidence: Any
) -> Iterator[tuple[str, str, str, str]]:
    for claim, rules in claims:
        if evidence is None:
            yield claim, "Needs the paper's whole experiment.", "", NOT_TESTED
            continue
        findings = rules(evidence)
        lettered = list(zip("abcd", findings, strict=False))
        rule = " ".join(f"({letter}) {finding.rule}." for letter, finding in lettered)
        measurement = " ".join(
            f"({letter}) {'Yes' if finding.holds else 'No'}: {finding.measurement}."
            for letter, finding in lettered
        )
        yield claim, rule, measurement, _get_verdict(findings)


def create_claims_table(results: Results) -> Table:
    """Return a row per claim, with its rules, the measurements and the verdict."""
    study = results.study
    models = results.accuracy if _has_accuracy_design(study) else None
    runs = optimisation.Evidence(results) if _has_optimisation_design(study) else None
    checked = [*_check_claims(accuracy.CLAIMS, models), *_check_claims(optimisation.CLAIMS, runs)]
    rows = [(str(number), *row) for number, row in enumerate(checked, 1)]
    data = pd.DataFrame(rows, columns=["number", "claim", "rule", "our_figure", "verdict"])
    counts = data.verdict.value_counts()
    score = ", ".join(f"{counts[name]} {name}" for name in VERDICTS if name in counts)
    caption = (
        f"The paper's claims against our results: {score}. A claim is reproduced if all its rules "
        "hold, partly if some do, and not if none does. Several settings are our assumptions, so "
        "a failure here does not show that the paper is wrong."
    )
    header = ["#", "Claim", "Rule", "Our result", "Verdict"]
    return Table(caption, header, rows, data, stub_count=len(header))
