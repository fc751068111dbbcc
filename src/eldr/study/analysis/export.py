"""Export the runs in IOHprofiler's format, which IOHanalyzer and iohinspector read."""

import io
import json
import re
import sys
import zipfile
from collections.abc import Iterator
from typing import Any

import numpy as np

from eldr.io.atomic import write_atomically
from eldr.study.analysis import plan
from eldr.study.analysis.summaries import Results
from eldr.study.analysis.trajectories import Trajectory
from eldr.study.config import Case, Study

_FORMAT_VERSION = "0.3.18"
_FIRST_OTHER_FUNCTION_ID = 101
_INFEASIBLE_VALUE = sys.float_info.max  # JSON has no infinity


def _assign_function_ids(study: Study) -> dict[str, int]:
    """BBOB's functions keep their numbers."""
    names = dict.fromkeys(case.problem for case in study.cases)
    return {
        name: int(match[1]) if (match := re.fullmatch(r"bbob-f(\d\d?)", name)) else other_id
        for other_id, name in enumerate(names, _FIRST_OTHER_FUNCTION_ID)
    }


def _list_points(run: Trajectory, budget: int, optimum: float) -> list[tuple[int, float]]:
    """Readers find the start of a run by evaluation 1, and its length by its last row."""
    evaluations = np.union1d(run.evaluations, [1, budget])
    values = (run.get_best_so_far(evaluations) - optimum).clip(max=_INFEASIBLE_VALUE)
    return list(zip(evaluations.tolist(), values.tolist(), strict=True))


def _format_case(results: Results, label: str, case: Case) -> tuple[list[dict[str, Any]], str]:
    """Return the metadata of the runs and the text of their data file."""
    runs, lines = [], []
    optima = np.nan_to_num(results.run_optima[case])
    for number, trajectory in enumerate(results.trajectories[label, case], 1):
        points = _list_points(trajectory, case.budget, optima[number - 1])
        evaluation, value = min(points, key=lambda point: point[1])
        best = {"evals": evaluation, "y": value, "x": []}
        instance = case.get_instance(number)
        runs.append({"instance": instance, "evals": case.budget, "best": best})
        lines += ["evaluations raw_y", *(f"{point[0]} {point[1]!r}" for point in points)]
    return runs, "\n".join([*lines, ""])


def _list_algorithm_files(results: Results, label: str) -> Iterator[tuple[str, str]]:
    cases = results.select_shared_cases([label], results.study.cases)
    for problem, function_id in _assign_function_ids(results.study).items():
        scenarios = []
        for case in (case for case in cases if case.problem == problem):
            path = f"data_f{function_id}/IOHprofiler_f{function_id}_DIM{case.dim}.dat"
            runs, text = _format_case(results, label, case)
            scenarios.append({"dimension": case.dim, "path": path, "runs": runs})
            yield path, text
        metadata = {
            "version": _FORMAT_VERSION,
            "suite": results.study.name,
            "function_id": function_id,
            "function_name": problem,
            "maximization": False,
            "algorithm": {"name": results.titles[label], "info": label},
            "attributes": ["evaluations", "raw_y"],
            "scenarios": scenarios,
        }
        if scenarios:
            yield f"IOHprofiler_f{function_id}.json", json.dumps(metadata)


def write_outputs(study: Study) -> None:
    """Write a ZIP archive with a directory for each algorithm that has curves."""
    results, content = Results(study), io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for number, label in enumerate(results.labels_with_curves, 1):
            for path, text in _list_algorithm_files(results, label):
                # A bare ZipInfo has a fixed date, so equal results give equal bytes.
                entry = zipfile.ZipInfo(f"algorithm-{number}/{path}")
                archive.writestr(entry, text, zipfile.ZIP_DEFLATED)
    write_atomically(plan.get_export_file(study), content.getvalue())
