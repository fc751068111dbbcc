"""Decide what a batch of reported results means: new trials, replicates, corrections or nothing.

A table can be reported again as it fills or is corrected. The digest of each of its rows is
therefore remembered, and only a row that has changed since is a new statement.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
lazy import hashlib

import numpy as np

from eldr.driver.history import SPREADSHEET_PRECISION, History, is_same_point
from eldr.driver.trials import Origin, Outcome, Trial, TrialState, get_point_key
from eldr.numerics.arrays import Array
from eldr.protocols import VariableKind
from eldr.space import Space

# A reported point within this fraction of every range is a pending one, rounded.
ROUNDING_DISTANCE = 5e-3


@dataclass(frozen=True, eq=False)
class Report:
    """One result from a user. It needs `x`, `trial_id` or both."""

    x: Array | None
    outcome: Outcome
    trial_id: int | None = None
    location: str = "the result"
    """Where it came from, for messages: a file and a line."""

    def compute_digest(self) -> str:
        numbers = [self.trial_id or 0, self.outcome.value, *self.outcome.constraints]
        numbers += [*self.outcome.outputs.values(), *(() if self.x is None else self.x)]
        return hashlib.blake2b(get_point_key(np.array(numbers)), digest_size=8).hexdigest()


@dataclass(frozen=True)
class Source:
    """A table that may be reported again."""

    name: str
    is_complete: bool = False
    """Whether it must still hold every row that it held before, as a file of old results does."""


@dataclass
class Plan:
    """What to do with each report."""

    finish: list[tuple[Report, Trial | None]] = field(default_factory=list)
    """New rows, each with the pending or cancelled trial that it finishes, if any."""
    correct: list[tuple[Report, Trial]] = field(default_factory=list)
    unchanged: list[tuple[Report, int]] = field(default_factory=list)
    """Reports that are recorded already, with their evaluation numbers."""
    duplicates: list[tuple[Report, Report]] = field(default_factory=list)
    """Reports that repeat an earlier one of the batch."""


class Reconciler:
    """Makes the `Plan` of one batch, and changes nothing.

    Parameters
    ----------
    trials
        Every trial by id.
    previous
        The digest and the evaluation number of each row that `source` held the last time.
    """

    def __init__(
        self,
        history: History,
        trials: Mapping[int, Trial],
        pending: Iterable[Trial],
        source: Source | None,
        previous: Sequence[tuple[str, int]],
    ) -> None:
        self._history, self._trials, self._source = history, trials, source
        self._pending = {trial.id: trial for trial in pending}
        self._previous = previous
        self._claimed: set[int] = set()
        self._plan = Plan()

    def create_plan(self, reports: Sequence[Report], origin: Origin) -> Plan:
        """Raises ValueError if a report is invalid or has two readings."""
        reports = self._resolve_repeated_ids(reports)
        remaining = self._skip_unchanged(reports)
        for report in remaining:
            if report.trial_id is not None:
                self._match_id(report, report.trial_id)
        remaining = [report for report in remaining if report.trial_id is None]
        if origin is Origin.IMPORTED:
            self._pending = {}
        remaining = [r for r in remaining if not (self._match_pending(r, 0) or self._match_row(r))]
        remaining = self._match_edited_rows(remaining)
        remaining = [r for r in remaining if not self._match_rounded(r)]
        self._add_new(remaining, reports)
        order = {report: index for index, report in enumerate(reports)}
        self._plan.finish.sort(key=lambda pair: order[pair[0]])
        return self._plan

    def _resolve_repeated_ids(self, reports: Sequence[Report]) -> list[Report]:
        """A failure that was tried again under the same id remains an evaluation of its own."""
        latest = {report.trial_id: report for report in reports}
        resolved = []
        for report in reports:
            last = latest[report.trial_id]
            if report.trial_id is None or report is last:
                resolved.append(report)
            elif report.compute_digest() == last.compute_digest():
                self._plan.duplicates.append((last, report))
            elif report.outcome.failed:
                x = self._get_trial(report, report.trial_id).x if report.x is None else report.x
                resolved.append(replace(report, x=x, trial_id=None))
            else:
                raise ValueError(
                    f"{last.location} repeats the id {report.trial_id} of {report.location} with "
                    "another result. For a correction, delete the earlier row; for a replicate, "
                    "clear the id and give the variables."
                )
        return resolved

    def _skip_unchanged(self, reports: list[Report]) -> list[Report]:
        evaluations = defaultdict(list)
        for digest, evaluation in reversed(self._previous):
            evaluations[digest].append(evaluation)
        remaining = []
        for report in reports:
            if evaluations and (known := evaluations.get(report.compute_digest())):
                self._keep(report, known.pop())
            else:
                remaining.append(report)
        return remaining

    def _get_trial(self, report: Report, trial_id: int) -> Trial:
        if trial_id not in self._trials:
            raise ValueError(f"{report.location}: no point has the id {trial_id}")
        return self._trials[trial_id]

    def _match_id(self, report: Report, trial_id: int) -> None:
        trial = self._get_trial(report, trial_id)
        if trial.state is not TrialState.FINISHED:
            self._finish(report, trial)
        elif is_same_point(report.x, trial.x) and _is_same_outcome(report.outcome, trial.outcome):
            self._keep(report, trial.evaluation)
        else:
            self._correct(report, trial)

    def _match_pending(self, report: Report, distance: float) -> bool:
        assert report.x is not None
        matches = find_nearby_trials(
            report.x, self._pending.values(), self._history.spec.space, distance
        )
        if matches:
            self._finish(report, matches[0])
        return bool(matches)

    def _match_row(self, report: Report) -> bool:
        """Reporting the same result at the same point again changes nothing."""
        for trial in self._find_finished(report):
            if trial.evaluation not in self._claimed and _is_same_outcome(
                report.outcome, trial.outcome
            ):
                self._keep(report, trial.evaluation)
                return True
        return False

    def _match_rounded(self, report: Report) -> bool:
        """A point that was asked for and finished is measured again, and settles no neighbour."""
        if not self._pending:
            return False
        finished = [*self._find_finished(report), *(t for _, t in self._plan.finish if t)]
        asked = (trial.x if trial.asked_x is None else trial.asked_x for trial in finished)
        if any(is_same_point(report.x, x) for x in asked):
            return False
        return self._match_pending(report, ROUNDING_DISTANCE)

    def _match_edited_rows(self, reports: list[Report]) -> list[Report]:
        """Pair the rows that the source no longer holds with new ones at their point or value."""
        if not self._previous:
            return reports
        assert self._source is not None
        numbers = {evaluation for _, evaluation in self._previous}
        is_same_table = self._source.is_complete or bool(numbers & self._claimed)
        numbers -= self._claimed
        for trial in [t for t in self._history.trials if t.evaluation in numbers]:
            at_point = [r for r in reports if is_same_point(r.x, trial.x, 5e-6)]
            if at_point and not is_same_table:
                raise ValueError(
                    f"{at_point[0].location} may correct evaluation {trial.evaluation}, whose "
                    f"value is {trial.outcome.value}, or may be a replicate. For a correction, "
                    "edit the journal's row; for a replicate, give the file another name."
                )
            candidates = at_point or [
                r
                for r in reports
                if is_same_table
                and not r.outcome.failed
                and _is_same_outcome(r.outcome, trial.outcome)
            ]
            if candidates:
                self._correct(candidates[0], trial)
                reports = [report for report in reports if report is not candidates[0]]
            elif self._source.is_complete:
                raise ValueError(
                    f"{self._source.name} no longer holds evaluation {trial.evaluation} of the "
                    f"journal, whose value is {trial.outcome.value}. To withdraw it, delete that "
                    "row of the journal; to keep it, give the new results another file name."
                )
        return reports

    def _add_new(self, reports: list[Report], batch: Sequence[Report]) -> None:
        """Equal rows are duplicates, unless other values at their point show replication."""
        at_point: dict[bytes, list[Report]] = defaultdict(list)
        for report in batch if len(batch) > 1 else ():
            if report.x is not None:
                at_point[get_point_key(report.x)].append(report)
        is_uniform = {
            key: all(_is_same_outcome(report.outcome, group[0].outcome) for report in group)
            for key, group in at_point.items()
        }
        for report in reports:
            assert report.x is not None
            key = get_point_key(report.x)
            if is_uniform.get(key) and at_point[key][0] is not report:
                self._plan.duplicates.append((report, at_point[key][0]))
            else:
                self._plan.finish.append((report, None))

    def _find_finished(self, report: Report) -> list[Trial]:
        assert report.x is not None
        moved = self._history.get_moved_trials(report.x)
        return [*self._history.find_trials(report.x), *moved]

    def _finish(self, report: Report, trial: Trial) -> None:
        self._pending.pop(trial.id, None)
        self._plan.finish.append((report, trial))

    def _keep(self, report: Report, evaluation: int) -> None:
        self._claimed.add(evaluation)
        self._plan.unchanged.append((report, evaluation))

    def _correct(self, report: Report, trial: Trial) -> None:
        self._claimed.add(trial.evaluation)
        self._plan.correct.append((report, trial))


def find_nearby_trials(
    x: Array, trials: Iterable[Trial], space: Space, distance: float
) -> list[Trial]:
    """Return the trials at `x` or within `distance` of it in the unit cube, nearest first."""
    trials = list(trials)
    if not distance or not trials:
        return [trial for trial in trials if is_same_point(x, trial.x)]
    offsets = np.abs(space.to_unit(np.array([trial.x for trial in trials])) - space.to_unit(x))
    is_label = [kind is VariableKind.CATEGORICAL for kind in space.kinds]
    distances = np.where((offsets > 0) & is_label, np.inf, offsets).max(axis=1)
    return [trials[i] for i in np.argsort(distances, kind="stable") if distances[i] <= distance]


def _is_same_outcome(first: Outcome, second: Outcome) -> bool:
    if first.failed or second.failed:
        return first.failed and second.failed
    outputs = {name: value for name, value in first.outputs.items() if not math.isnan(value)}
    numbers = (
        (outcome.value, *outcome.constraints, *(outcome.outputs.get(n, math.nan) for n in outputs))
        for outcome in (first, second)
    )
    return all(
        math.isclose(a, b, rel_tol=SPREADSHEET_PRECISION) for a, b in zip(*numbers, strict=False)
    )
