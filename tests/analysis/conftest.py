from pathlib import Path

import numpy as np
import pytest

from eldr.study import config
from eldr.study.runs import collect, plan, summaries

BASE_CONFIG = {
    "name": "synthetic",
    "algorithms": ["eldr-saho", "saho"],
    "problems": ["ellipsoid"],
    "dims": [2],
    "runs": 5,
}
RUN_METADATA = {"cpu_seconds": 1, "peak_mb": 1, "finished": "", "made_with": {}, "requires": {}}
PROBLEM_FILES = {
    "slope": "",
    "constrained": "optimum=0, constraints=lambda X: X[:, :1]",
    "noisy": "optimum=0, noise=0.1",
    "noisy_slope": "noise=0.1",
    "moving": "optimum=10.0 * instance",
}


def compute_harmonic_errors(label, case, number):
    """Return errors that fall as 1 / evaluations, and are lower for a longer label."""
    return (10 + number / 10) / len(label) / np.arange(1, case.budget + 1)


def create_study(**keys):
    return config.from_json(config.to_json({**BASE_CONFIG, **keys}))


def create_record(errors, optimum):
    """An infinite error stands for an infeasible point."""
    is_infeasible = np.isinf(errors)
    values = np.where(is_infeasible, 0, errors) + (optimum or 0.0)
    return {**RUN_METADATA, "values": values, "violations": is_infeasible, "optimum": optimum}


@pytest.fixture(scope="session")
def problem_files(tmp_path_factory):
    """The path of a problem plug-in for each of `PROBLEM_FILES`."""
    directory = tmp_path_factory.mktemp("problems")
    for name, arguments in PROBLEM_FILES.items():
        Path(directory, f"{name}.py").write_text(
            "from eldr import Problem\n\n\ndef make(dim, instance):\n"
            f"    return Problem(lambda X: X.sum(axis=1), [(-1, 1)] * dim, {arguments})\n"
        )
    return {name: str(directory / f"{name}.py") for name in PROBLEM_FILES}


@pytest.fixture
def make_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return create_study


@pytest.fixture
def make_summaries(make_study):
    """Make a study whose summaries the real collector wrote from synthetic errors."""

    def write_summaries(compute_errors=compute_harmonic_errors, **keys):
        study, cells = make_study(**keys), []
        for cell in plan.plan_cells(study):
            records = [
                create_record(
                    compute_errors(cell.algorithm.label, cell.case, number),
                    cell.case.create_problem(number).optimum,
                )
                for number in range(1, cell.run_count + 1)
            ]
            cells.append(summaries.summarise_cell(study, cell, records))
        collect.write_summaries(study, cells)
        return study

    return write_summaries
