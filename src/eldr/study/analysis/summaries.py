"""A study's summaries, merged with its external results."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from eldr import algorithms, problems
from eldr.numerics.arrays import Array
from eldr.study.analysis import options
from eldr.study.analysis.accuracy_summaries import AccuracyResults
from eldr.study.analysis.external import read_external_results
from eldr.study.analysis.optima import compute_run_optima
from eldr.study.analysis.speedup import ERROR_FLOOR
from eldr.study.analysis.statistics import Ranking, compare_in_each_case, rank_algorithms
from eldr.study.analysis.summary_files import StaleSummaryError, read_summary, read_trajectories
from eldr.study.analysis.trajectories import TRAJECTORIES_FILE, Trajectory, compute_quartiles
from eldr.study.config import Algorithm, Case, Study, get_short_name

_KEY_COLUMNS = ["algorithm", "problem", "dim"]
_QUARTILE_COLUMNS = ["q1", "median", "q3"]


def _get_title(entry: Algorithm) -> str:
    name = get_short_name(entry.method)
    if entry.label not in (name, f"{name}-ranks"):
        return entry.label
    try:
        title = getattr(algorithms.load_module(entry.method), "TITLE", name)
    except ImportError:  # drawing a baseline's results does not require its packages
        return entry.label
    return title if entry.label == name else f"{title} (ranks)"


class Results:
    """Reads each summary when it is first used. Algorithms and cases keep the config's order.

    An algorithm may have fewer runs than `study.runs` in a case, or none. The dictionaries that
    are keyed by (label, case) have no entry for the latter.
    """

    def __init__(self, study: Study) -> None:
        self.study = study
        self.external = read_external_results(study)
        study_labels = [entry.label for entry in study.algorithms]
        self.labels = study_labels + self.external.labels
        self.labels_with_curves = study_labels + self.external.labels_with_curves
        self._study_run_counts = {
            (entry.label, case): count
            for case in study.cases
            for entry in study.algorithms
            if (count := study.count_runs(entry, case))
        }
        self.run_counts = self._study_run_counts | dict.fromkeys(
            self.external.trajectories, study.runs
        )

    @cached_property
    def titles(self) -> dict[str, str]:
        """The name of each algorithm in tables and figures."""
        titles = {entry.label: _get_title(entry) for entry in self.study.algorithms}
        titles |= {label: label for label in self.external.labels}
        are_distinct = len(set(titles.values())) == len(titles)
        return titles if are_distinct else {label: label for label in titles}

    @cached_property
    def problems(self) -> dict[Case, problems.Problem]:
        """The first run's instance of each case."""
        return {case: case.create_problem() for case in self.study.cases}

    @cached_property
    def run_optima(self) -> dict[Case, Array]:
        """The optimal value of each run's instance; NaN where it is unknown."""
        return {case: compute_run_optima(self.study, case) for case in self.study.cases}

    @cached_property
    def groups(self) -> dict[str, list[Case]]:
        """`options.group_cases`, followed by the held-out cases of each group that has some."""
        groups = options.group_cases(self.study)
        held_out = {
            f"held out, {name}": [case for case in cases if case.problem in self.study.held_out]
            for name, cases in groups.items()
        }
        return groups | {name: cases for name, cases in held_out.items() if cases}

    @cached_property
    def accuracy(self) -> AccuracyResults:
        """The summaries of the accuracy experiment."""
        return AccuracyResults(self.study)

    def get_problem_title(self, case: Case) -> str:
        """Return the name of the case's problem in tables and figures."""
        return self._problem_titles[case]

    @cached_property
    def _problem_titles(self) -> dict[Case, str]:
        titles = {case: problem.title or case.problem for case, problem in self.problems.items()}
        names: dict[str, set[str]] = {}
        for case, title in titles.items():
            names.setdefault(title, set()).add(case.problem)
        return {c: title if len(names[title]) == 1 else c.problem for c, title in titles.items()}

    def get_optimum(self, case: Case) -> float | None:
        """Return the optimal value, if it is known and all instances share it."""
        optima = self.run_optima[case]
        return float(optima[0]) if (optima == optima[0]).all() else None

    def get_error_floor(self, case: Case) -> float:
        """Return `ERROR_FLOOR`, or -inf where errors are raw values."""
        return -np.inf if self.get_optimum(case) is None else ERROR_FLOOR

    def count_shared_runs(self, labels: Sequence[str], case: Case) -> int:
        """Return the number of runs that all `labels` have in `case`."""
        return min(self.run_counts.get((label, case), 0) for label in labels)

    def select_shared_cases(self, labels: Sequence[str], cases: Sequence[Case]) -> list[Case]:
        """Return the `cases` in which all `labels` have runs."""
        return [case for case in cases if self.count_shared_runs(labels, case)]

    def select_complete_labels(self, cases: Sequence[Case]) -> list[str]:
        """Return the labels that have runs in all `cases`."""
        return [label for label in self.labels if all((label, c) in self.run_counts for c in cases)]

    @property
    def has_missing_runs(self) -> bool:
        """Whether the algorithms differ in their cases or in their numbers of runs."""
        return any(
            len({self.run_counts.get((label, case)) for label in self.labels}) > 1
            for case in self.study.cases
        )

    def _select_runs[T](self, runs: dict[int, T], label: str, case: Case, name: str) -> list[T]:
        expected = self._study_run_counts[label, case]
        selected = [runs[number] for number in range(1, expected + 1) if number in runs]
        if len(selected) != expected:
            raise StaleSummaryError(
                f"{self.study.results / name} has {len(selected)} runs of {label} on "
                f"{case}, but the config asks for {expected}"
            )
        return selected

    @cached_property
    def samples(self) -> dict[tuple[str, Case], Array]:
        """The final values by run; inf for a run without a feasible point."""
        name = "final_values.csv"
        table = read_summary(self.study.results / name).dropna(subset="best")
        stored: dict[tuple, dict[int, float]] = {}
        for *key, number, best in table[[*_KEY_COLUMNS, "run", "best"]].itertuples(index=False):
            stored.setdefault(tuple(key), {})[number] = best
        samples = {
            (label, c): self._select_runs(stored.get((label, c.problem, c.dim), {}), label, c, name)
            for label, c in self._study_run_counts
        }
        for key, runs in self.external.trajectories.items():
            samples[key] = [run.final_value for run in runs]
        return {key: np.array(values, dtype=float) for key, values in samples.items()}

    @cached_property
    def finals(self) -> pd.DataFrame:
        """A row per run: algorithm, problem, dim, run, best."""
        rows = [
            (label, case.problem, case.dim, number, best)
            for case in self.study.cases
            for label in self.labels
            for number, best in enumerate(self.samples.get((label, case), ()), 1)
        ]
        return pd.DataFrame(rows, columns=[*_KEY_COLUMNS, "run", "best"])

    @cached_property
    def trajectories(self) -> dict[tuple[str, Case], list[Trajectory]]:
        """The best-so-far values of each run of `labels_with_curves`."""
        stored = read_trajectories(self.study.results / TRAJECTORIES_FILE)
        trajectories = {
            (label, c): self._select_runs(
                stored[label, c.problem, c.dim], label, c, TRAJECTORIES_FILE
            )
            for label, c in self._study_run_counts
        }
        for label, case in trajectories:
            self._get_stored_curve(label, case)  # raises if the runs had another budget
        external = self.external.trajectories
        return trajectories | {k: external[k] for k in external if k[0] in self.labels_with_curves}

    @cached_property
    def tests(self) -> pd.DataFrame:
        """The Mann-Whitney test of the control against each baseline in each case."""
        study, correction = self.study, options.get_within_case_correction(self.study)
        return compare_in_each_case(self.finals, study.control, study.significance, correction)

    @cached_property
    def _stored_curves(self) -> dict[tuple, pd.DataFrame]:
        table = read_summary(self.study.results / "curves.csv").set_index("evaluation")
        return dict(iter(table.groupby(_KEY_COLUMNS)[_QUARTILE_COLUMNS]))

    def _get_stored_curve(self, label: str, case: Case) -> pd.DataFrame:
        steps = self._stored_curves.get((label, case.problem, case.dim))
        if steps is None or steps.index[-1] != case.budget:
            raise StaleSummaryError(f"the curves of {case} have another budget, or lack {label}")
        return steps

    def compute_error_curve(
        self, label: str, case: Case, run_count: int | None = None
    ) -> pd.DataFrame:
        """Return q1, median and q3 at every evaluation, minus the optimal value if it is known.

        They are NaN before the first feasible value. `run_count` selects the first runs.
        """
        evaluations = pd.RangeIndex(1, case.budget + 1)
        is_external = label in self.external.labels
        if is_external or run_count not in (None, self.run_counts[label, case]):
            source = self.external.trajectories if is_external else self.trajectories
            values = [run.get_best_so_far(evaluations) for run in source[label, case][:run_count]]
            quartiles = compute_quartiles(values).T
        else:
            steps = self._get_stored_curve(label, case)
            quartiles = steps.reindex(evaluations, method="ffill").to_numpy(dtype=float)
        errors = np.where(np.isinf(quartiles), np.nan, quartiles - (self.get_optimum(case) or 0))
        return pd.DataFrame(errors, evaluations, _QUARTILE_COLUMNS)

    def compute_error_curves(self, case: Case) -> dict[str, pd.DataFrame]:
        """Return `compute_error_curve` for each algorithm that has curves in `case`."""
        labels = [label for label in self.labels_with_curves if (label, case) in self.run_counts]
        return {label: self.compute_error_curve(label, case) for label in labels}

    def median_errors(self, case: Case) -> pd.DataFrame:
        """Return the median curves, with a column per algorithm."""
        curves = self.compute_error_curves(case)
        return pd.DataFrame({label: curve["median"] for label, curve in curves.items()})

    def errors(self, label: str, case: Case) -> Array:
        """Return each run's final error, at least `ERROR_FLOOR`, or its raw value if unknown."""
        values = self.samples.get((label, case), np.empty(0))
        return (values - (self.get_optimum(case) or 0)).clip(self.get_error_floor(case))

    def compute_median_errors(self, labels: Sequence[str], cases: Sequence[Case]) -> pd.DataFrame:
        """Return the median of `errors` over the shared runs, with a row per case."""
        rows = []
        for case in cases:
            run_count = self.count_shared_runs(labels, case)
            rows.append(np.median([self.errors(name, case)[:run_count] for name in labels], axis=1))
        return pd.DataFrame(rows, columns=list(labels), dtype=float)

    def rank_algorithms(self, cases: Sequence[Case], control: str) -> Ranking | None:
        """Rank the algorithms that ran on all of `control`'s `cases`; None if it has none."""
        if not (cases := self.select_shared_cases([control], cases)):
            return None
        errors = self.compute_median_errors(self.select_complete_labels(cases), cases)
        correction = options.get_across_case_correction(self.study)
        return rank_algorithms(errors, control, self.study.significance, correction)
