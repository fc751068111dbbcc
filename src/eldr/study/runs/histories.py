"""The value of every evaluation of every run."""

import os

import numpy as np
lazy import pandas as pd

from eldr.numerics.arrays import Array
from eldr.plugins import import_optional
from eldr.study import config, jobs
from eldr.study.runs import plan
from eldr.study.store import Record, Store, UnreadableRunError


def compute_scores(record: Record, budget: int) -> Array:
    """Return a run's score after each of `budget` evaluations; inf while it has no feasible answer.

    The score is the best feasible value so far or, under noise, the true value of the answer.
    """
    if "answer_values" in record:
        scores = np.array(record["answer_values"], dtype=float)
        scores[np.isnan(scores)] = np.inf
    else:
        is_infeasible = np.greater(record.get("violations", 0), 0)
        scores = np.minimum.accumulate(np.where(is_infeasible, np.inf, record["values"]))
    # A search that has exhausted a finite space ends before its budget.
    return np.r_[scores, np.full(budget - len(scores), scores[-1])]


def _tabulate_cell(cell: plan.Cell, records: list[Record]) -> dict[str, Array]:
    lengths = [len(record["values"]) for record in records]
    numbers = [run.number for run in cell.runs]
    scores = np.concatenate([compute_scores(r, n) for r, n in zip(records, lengths, strict=True)])
    optima = np.array([record["optimum"] for record in records], dtype=float)
    violations = [r.get("violations", np.zeros(n)) for r, n in zip(records, lengths, strict=True)]
    return {
        "dim": np.full(len(scores), cell.case.dim, np.int32),
        "run": np.repeat(np.array(numbers, np.int32), lengths),
        "instance": np.repeat([cell.case.get_instance(number) for number in numbers], lengths),
        "evaluation": np.concatenate([np.arange(1, n + 1, dtype=np.int32) for n in lengths]),
        "value": np.concatenate([record["values"] for record in records]),
        "feasible": np.concatenate(violations) <= 0,
        "best": scores,
        "error": scores - np.repeat(optima, lengths),
    }


def _repeat_labels(labels: list[str], counts: list[int]) -> pd.Categorical:
    codes, categories = pd.factorize(pd.Index(labels))
    return pd.Categorical.from_codes(np.repeat(codes, counts), categories)


def load_histories(
    study: str | os.PathLike[str] | config.Study, *, skip_missing: bool = False
) -> pd.DataFrame:
    """Load a study's runs from its store.

    Parameters
    ----------
    study
        A config file or a loaded study. Its relative paths start at the working directory, as
        they do for Snakemake.
    skip_missing
        Leave out each pair of an algorithm and a case that lacks a current run in the store.

    Returns
    -------
    pandas.DataFrame
        One row for each evaluation of each run, with the columns `algorithm`, `problem`, `dim`,
        `run`, `instance`, `evaluation` (from 1), `value` (as observed), `feasible`, `best` (the
        best feasible value so far, or under noise the true value of the answer; inf without a
        feasible one) and `error` (`best` less the optimal value; NaN if that is unknown).

    Raises
    ------
    ValueError
        If a run is missing, stale or damaged.
    """
    import_optional("pandas", extra="dataframe")
    study = study if isinstance(study, config.Study) else config.load(os.fspath(study))
    store, cells = Store(study.store), plan.plan_cells(study)
    if skip_missing:
        cells = [cell for cell in cells if jobs.is_stored(cell.runs, store)]
    if not cells:
        raise ValueError(f"{study.store} holds no complete set of runs of the study {study.name}")
    try:
        tables = jobs.summarise_groups(
            (cell.runs for cell in cells),
            store,
            lambda i, records: _tabulate_cell(cells[i], records),
        )
    except UnreadableRunError as error:
        raise ValueError(f"{error} Or pass skip_missing=True.") from None
    counts = [len(table["run"]) for table in tables]
    columns = {
        "algorithm": _repeat_labels([cell.algorithm.label for cell in cells], counts),
        "problem": _repeat_labels([cell.case.problem for cell in cells], counts),
        **{name: np.concatenate([table[name] for table in tables]) for name in tables[0]},
    }
    return pd.DataFrame(columns, copy=False)
