"""The config keys that only the analysis reads: `correction` and `classes`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from eldr.numerics.arrays import Array
from eldr.study.config import Case, Study, matches_case


class Correction(NamedTuple):
    """A correction for multiple tests."""

    adjust: Callable[[Array], Array]
    """Maps p-values in ascending order to their adjusted values, which may exceed 1."""
    description: str


def _accumulate_step_up(values: Array) -> Array:
    return np.minimum.accumulate(values[::-1])[::-1]


# statsmodels' multipletests runs the garbage collector on each call, which took most of the time.
CORRECTIONS = {
    "bonferroni": Correction(lambda p: p * len(p), "Bonferroni's correction"),
    "holm": Correction(
        lambda p: np.maximum.accumulate(p * np.arange(len(p), 0, -1)), "Holm's correction"
    ),
    "hochberg": Correction(
        lambda p: _accumulate_step_up(p * np.arange(len(p), 0, -1)), "Hochberg's correction"
    ),
    "benjamini-hochberg": Correction(
        lambda p: _accumulate_step_up(p * len(p) / np.arange(1, len(p) + 1)),
        "Benjamini and Hochberg's correction",
    ),
    "none": Correction(lambda p: p, "no correction"),
}
BONFERRONI, HOLM = CORRECTIONS["bonferroni"], CORRECTIONS["holm"]


def get_within_case_correction(study: Study) -> Correction:
    """Return the correction for the Mann-Whitney tests of one case."""
    return CORRECTIONS[study.raw.get("correction", "bonferroni")]


def get_across_case_correction(study: Study) -> Correction:
    """Return the correction for the tests across cases."""
    return CORRECTIONS[study.raw.get("correction", "holm")]


def _select_cases(study: Study, name: str, entry: Sequence[str] | Mapping[str, Any]) -> list[Case]:
    keys = entry if isinstance(entry, Mapping) else {"problems": entry}
    cases = [c for c in study.cases if c.nominal_dim in keys.get("dims", [c.nominal_dim])]
    if unused := set(keys.get("dims", ())) - {case.nominal_dim for case in cases}:
        raise ValueError(f"classes.{name}: no case has dimension {min(unused)}")
    selected = set()
    for pattern in keys.get("problems", ["*"]):
        matches = {case for case in cases if matches_case(pattern, case)}
        if not matches:
            known = ", ".join(dict.fromkeys(case.problem for case in cases))
            raise ValueError(f"classes.{name}: {pattern!r} matches none of the problems {known}")
        selected |= matches
    return [case for case in cases if case in selected]


def get_classes(study: Study) -> dict[str, list[Case]]:
    """Return the cases of each entry of `classes`.

    Raises
    ------
    ValueError
        If a pattern or a dimension selects no case, or a class is named "all".
    """
    entries = study.raw.get("classes", {})
    if "all" in entries:
        raise ValueError("classes: the name 'all' is reserved for the whole study")
    return {name: _select_cases(study, name, entry) for name, entry in entries.items()}


def group_by_dimension(cases: Sequence[Case]) -> dict[int, list[Case]]:
    """Return `cases` by their nominal dimension, in ascending order."""
    dims = sorted({case.nominal_dim for case in cases})
    return {dim: [case for case in cases if case.nominal_dim == dim] for dim in dims}


def group_cases(study: Study) -> dict[str, list[Case]]:
    """Return the cases by class, or by dimension if there are no classes, and then "all"."""
    groups = get_classes(study) or {
        f"d = {dim}": cases for dim, cases in group_by_dimension(study.cases).items()
    }
    return groups | {"all": list(study.cases)}
