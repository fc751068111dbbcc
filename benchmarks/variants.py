"""Each tuned algorithm's untuned counterpart, and one timed run of either."""

import time
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple
from unittest import mock

from eldr.algorithms import load_algorithm
from eldr.driver import optimise
from eldr.problems import get_problem
from eldr.study.config import get_paper_budget
from eldr.surrogates.rbf import CubicRBF


class Variant(NamedTuple):
    method: str
    options: dict | None = None
    patch: AbstractContextManager = nullcontext()


def _create_scikit_learn_classifier(stages, rng):
    from sklearn.ensemble import GradientBoostingClassifier

    return GradientBoostingClassifier(n_estimators=stages, random_state=int(rng.integers(2**31)))


def _create_plain_variant(method):
    return Variant("benchmarks.plain", {"tuned": load_algorithm(method).settings})


UNTUNED = {
    "eldr-saho": _create_plain_variant("eldr-saho"),
    "saho": _create_plain_variant("saho"),
    "gors-sslpso": Variant(
        "gors-sslpso",
        {"mixed_precision": False},
        mock.patch.object(CubicRBF, "extend", CubicRBF.fit),
    ),
    "fsapso": Variant("fsapso", None, mock.patch.object(CubicRBF, "extend", CubicRBF.fit)),
    "ca-llso": Variant(
        "ca-llso",
        None,
        mock.patch("eldr.algorithms.ca_llso.BoostedTrees", _create_scikit_learn_classifier),
    ),
}


def time_run(variant, problem, dim, seed, budget=None):
    """Return the final value and the CPU seconds."""
    f, budget = get_problem(problem, dim), budget or get_paper_budget(dim)
    with variant.patch:
        start = time.process_time()
        result = optimise(
            f, f.bounds, budget=budget, method=variant.method, options=variant.options, seed=seed
        )
        return result.fun, time.process_time() - start
