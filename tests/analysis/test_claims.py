"""The rules must accept synthetic results that match the paper's claims, and reject others."""

import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from eldr.study.analysis.accuracy_summaries import PAPER_MODEL_TITLES as MODELS
from eldr.study.analysis.claims import create_claims_table
from eldr.study.analysis.claims.optimisation import ALGORITHMS, DIMS
from eldr.study.analysis.summaries import Results
from eldr.study.config import PAPER_PROBLEMS

CHOSEN = {name: {"hidden_per_dim": 1, "log2_C": 0} for name in list(MODELS)[:3]}
SIZES = [(20, 40), (20, 100), (100, 200), (100, 500)]
STALLING = ("cec2005-f16", "cec2005-f19")


def create_accuracy_summaries(sign):
    """With `sign` 1, they match the paper; with -1, they contradict it."""
    scores = []
    for L, C in itertools.product(range(1, 11), range(-5, 6)):
        sigmoid = 0.01 * L if sign > 0 else 0.09 * C - 0.001 * L
        values = sigmoid, sign * 0.03 * (L + C), -sign * 0.05 * C
        scores += [(name, L, C, 0.5 + value) for name, value in zip(CHOSEN, values, strict=True)]
    taus, times = [], []
    for problem, (dim, train) in itertools.product(PAPER_PROBLEMS, SIZES):
        sigmoid = 0.75 if dim == 100 and problem in STALLING else 0.1
        baseline = 0.3 if train == 2 * dim else 0.6
        for model, tau in zip(MODELS, (sigmoid, 0.7, 0.8, baseline, baseline), strict=True):
            taus.append((problem, dim, train, model, 1, 0, sign * tau))
        taus.append((problem, dim, train, "extra", 1, 0, 1))
    for dim, train in SIZES:
        baseline = (1000 / 60 if dim == 100 else 500) if sign > 0 else 1
        times += [(dim, train, model, None, baseline) for model in ("rbf", "ranksvm")]
        power = 1 if sign > 0 else 2
        times += [(dim, train, "pairwise", L * dim, (L * dim) ** power) for L in range(1, 11)]
    return {
        "scores": pd.DataFrame(scores, columns=["activation", "hidden_per_dim", "log2_C", "score"]),
        "taus": pd.DataFrame(
            taus,
            columns=["problem", "dim", "train", "model", "hidden_per_dim", "log2_C", "mean_tau"],
        ),
        "times": pd.DataFrame(times, columns=["dim", "train", "model", "hidden", "cpu_seconds"]),
    }


@pytest.mark.parametrize(("sign", "expected"), [(1, "reproduced"), (-1, "not")])
def test_the_accuracy_claims_ignore_added_surrogates(make_study, sign, expected):
    Path("extra.py").write_text("def make(dim, rng): ...")
    study = make_study(accuracy={"chosen": CHOSEN, "surrogates": ["rbf", "ranksvm", "extra.py"]})
    study.results.mkdir(parents=True)
    for name, table in create_accuracy_summaries(sign).items():
        table.to_csv(study.results / f"accuracy_{name}.csv", index=False)
    verdicts = list(create_claims_table(Results(study)).data.verdict)
    assert verdicts == [expected] * 7 + ["not tested"] * 4


def create_curve(case, number, level, stalls=False):
    values = np.full(case.budget, level * (1 + number / 100))
    values[:-1] *= 1 if stalls else 2
    return values


def compute_paper_errors(label, case, number):
    if label != "eldr-saho":
        rotating_level = 10 + (len(label) + case.dim // 10) % 4
        level = 1 if (label, case.problem) == ("saho", "rosenbrock") else rotating_level
        values = create_curve(case, number, level)
        values[:-1] = 1000
        return values
    low_and_weak = case.dim <= 30 and case.problem in ("griewank", "rastrigin")
    loses = case.problem in STALLING or low_and_weak
    return create_curve(case, number, 50 if loses else 5, stalls=case.problem in STALLING)


def compute_losing_errors(label, case, number):
    return create_curve(case, number, 100 if label == "eldr-saho" else 1, stalls=True)


def compute_winning_errors(label, case, number):
    return create_curve(case, number, 1 if label == "eldr-saho" else 100)


@pytest.mark.parametrize(
    ("errors", "expected"),
    [
        (compute_paper_errors, ["reproduced"] * 4),
        (compute_losing_errors, ["not", "reproduced", "partly", "not"]),
        (compute_winning_errors, ["partly", "not", "partly", "reproduced"]),
    ],
)
def test_the_optimisation_claims_ignore_added_algorithms_and_the_control(
    make_summaries, errors, expected
):
    extra = [{"method": "saho", "label": f"extra-{i}"} for i in range(2)]
    keys = {"problems": list(PAPER_PROBLEMS), "dims": DIMS, "control": "extra-0"}
    study = make_summaries(errors, algorithms=[*extra, *ALGORITHMS], **keys)
    assert list(create_claims_table(Results(study)).data.verdict) == ["not tested"] * 7 + expected
