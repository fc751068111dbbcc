"""The bookkeeping behind `Search`: each change, in memory and in the storage's buffer."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from eldr.driver.history import History
from eldr.driver.reports import ROUNDING_DISTANCE, Plan, Report, Source, find_nearby_trials
from eldr.driver.spec import ProblemSpec
from eldr.driver.storage import Event, Storage, StoredSearch, events
from eldr.driver.storage.header import Header
from eldr.driver.trials import Origin, Outcome, Trial, TrialState
from eldr.io.tables import normalize_name
from eldr.numerics.arrays import Array


class Ledger:
    """Validates nothing and takes no lock; only `Search` uses it."""

    def __init__(self, header: Header, stored: StoredSearch | None, storage: Storage) -> None:
        self.header, self._storage = header, storage
        log = stored.events if stored else []
        restored = events.restore_trials(stored.rows if stored else [], log)
        self.trials = {trial.id: self._adapt(trial) for trial in restored}
        self.pending = {t.id: t for t in restored if t.state is TrialState.PENDING}
        self.history = self._create_history()
        self.sources = {event["source"]: event["rows"] for event in log if "source" in event}
        numbers = {trial.evaluation for trial in self.history.trials}
        self.comparisons = {
            (event["compared"][0], event["compared"][1]): event["answer"]
            for event in log
            if numbers.issuperset(event.get("compared", [None]))
        }
        self._stored_ids = {trial_id for trial_id in self.trials if trial_id > 0}
        self._last_id = max(self._stored_ids, default=0)
        self._last_evaluation = max([events.find_last_evaluation(log), *numbers])
        if stored is None or _list_cells(stored.header, stored.rows) != _list_cells(
            header, self.history.trials
        ):
            storage.rewrite(header, self.history.trials)
        self.is_dirty = False

    def flush(self) -> None:
        self._storage.flush()
        self.is_dirty = False

    def create(self, x: Array, note: str, origin: Origin) -> Trial:
        self._last_id += 1
        trial = Trial(self._last_id, x, TrialState.PENDING, note, origin, asked_x=x)
        self.trials[trial.id] = self.pending[trial.id] = trial
        if origin is Origin.TOLD:
            self._store_pending(trial)
        return trial

    def set_job(self, trial_id: int, job: Mapping[str, Any]) -> Trial:
        trial = replace(self.pending[trial_id], job=job)
        self.trials[trial_id] = self.pending[trial_id] = trial
        self._store_pending(trial)
        self._log(events.create_submitted_event(trial))
        return trial

    def cancel(self, trial_id: int) -> None:
        self.trials[trial_id] = replace(self.pending.pop(trial_id), state=TrialState.CANCELLED)
        self._log_closed(self.trials[trial_id])

    def finish(
        self, asked: Trial | None, x: Array, outcome: Outcome, note: str, origin: Origin
    ) -> Trial:
        """Append a row. `asked` is the trial that it finishes, if any."""
        self._last_evaluation = number = self._last_evaluation + 1
        trial_id, asked_x = (asked.id, asked.asked_x) if asked else (-number, None)
        outcome = replace(outcome, error=None) if outcome.error else outcome
        trial = Trial(trial_id, x, TrialState.FINISHED, note, origin, outcome, number, asked_x)
        self.trials[trial_id] = trial = self._measure(trial)
        self.pending.pop(trial_id, None)
        self.history.append(trial)
        self.is_dirty = True
        self._storage.append_trial(trial)
        self._log_closed(trial)
        return trial

    def apply(
        self, plan: Plan, spec: ProblemSpec, source: Source | None, origin: Origin
    ) -> tuple[list[Trial], list[str]]:
        """Carry out `plan`. Return the new trials, and a sentence for each correction."""
        self.set_spec(spec)
        corrections = [self._correct(report, trial) for report, trial in plan.correct]
        if corrections:
            self._rewrite()
        points = [self._choose_point(report, asked) for report, asked in plan.finish]
        new = [
            self.finish(asked, x, report.outcome, asked.note if asked else "", origin)
            for x, (report, asked) in zip(points, plan.finish, strict=True)
        ]
        if source:
            recorded = zip((report for report, _ in plan.finish), new, strict=True)
            pairs = [*plan.unchanged, *((r, t.evaluation) for r, t in (*plan.correct, *recorded))]
            rows = sorted([report.compute_digest(), evaluation] for report, evaluation in pairs)
            if rows != self.sources.get(source.name, []):
                self.sources[source.name] = rows
                self._log({"source": source.name, "rows": rows})
        return new, corrections

    def set_spec(self, spec: ProblemSpec) -> None:
        """Adopt the constraint names that the first result has shown."""
        if spec is not self.header.spec:
            columns, self.header = self.header.columns, replace(self.header, spec=spec)
            self.history = self._create_history()
            if self.header.columns != columns:
                self._rewrite()

    def set_values(self, values: Sequence[float]) -> None:
        """Replace the values of the first rows."""
        pairs = zip(self.history.trials, values, strict=False)
        changed = {t.id: replace(t, outcome=Outcome(v)) for t, v in pairs if t.outcome.value != v}
        if changed:
            self.trials |= changed
            self._rewrite()

    def add_comparison(self, first: int, second: int, answer: int) -> None:
        self.comparisons[first, second] = answer
        self._log({"compared": [first, second], "answer": answer})

    def _choose_point(self, report: Report, asked: Trial | None) -> Array:
        """A replicate takes the exact point of a row that a spreadsheet may have rounded."""
        if report.x is None or (asked and np.array_equal(report.x, asked.x)):
            assert asked is not None
            return asked.x
        known = self.history.find_trials(report.x)
        return known[0].x if known else report.x

    def _correct(self, report: Report, old: Trial) -> str:
        x = old.x if report.x is None else report.x
        outputs = {**old.outcome.outputs, **report.outcome.outputs}
        outcome = replace(report.outcome, seconds=old.outcome.seconds, outputs=outputs)
        self.trials[old.id] = new = self._measure(replace(old, x=x, outcome=outcome))
        self._log(events.create_corrected_event(old))
        self._log_closed(new)
        before, after = (_describe_trial(trial, self.header.spec) for trial in (old, new))
        listing = ", ".join(
            f"{name} from {text} to {after[name]}"
            for name, text in before.items()
            if text != after[name]
        )
        return f"{report.location} corrected evaluation {old.evaluation}: {listing}"

    def _adapt(self, trial: Trial) -> Trial:
        """Give a stored row the current spelling of its outputs and the current violations."""
        if trial.state is not TrialState.FINISHED:
            return trial
        if trial.outcome.outputs:
            names = {normalize_name(name): name for name in self.header.spec.outputs}
            outputs = {names[normalize_name(n)]: v for n, v in trial.outcome.outputs.items()}
            trial = replace(trial, outcome=replace(trial.outcome, outputs=outputs))
        return self._measure(trial)

    def _measure(self, trial: Trial) -> Trial:
        spec = self.header.spec
        violation = spec.compute_violation(trial.outcome.constraints)
        known_violation = trial.known_violation if self.header.has_known_constraints else 0.0
        if spec.known_constraints:
            # Rounding an allowed point to an instrument's resolution does not disqualify it.
            x = trial.asked_x
            if x is None or not find_nearby_trials(x, [trial], spec.space, ROUNDING_DISTANCE):
                x = trial.x
            known_violation = spec.known_constraints.measure(x)
        if (violation, known_violation) == (trial.violation, trial.known_violation):
            return trial
        return replace(trial, violation=violation, known_violation=known_violation)

    def _create_history(self) -> History:
        finished = (trial for trial in self.trials.values() if trial.evaluation)
        return History(self.header.spec, sorted(finished, key=lambda trial: trial.evaluation))

    def _rewrite(self) -> None:
        self.history, self.is_dirty = self._create_history(), True
        self._storage.rewrite(self.header, self.history.trials)

    def _store_pending(self, trial: Trial) -> None:
        if trial.id not in self._stored_ids:
            self._stored_ids.add(trial.id)
            self._log(events.create_asked_event(trial, self._last_evaluation))

    def _log_closed(self, trial: Trial) -> None:
        if trial.id in self._stored_ids:
            self._log(events.create_closed_event(trial))

    def _log(self, event: Event) -> None:
        self.is_dirty = True
        self._storage.append_event(event)


def _list_cells(header: Header, rows: Sequence[Trial]) -> list[object]:
    """Return the parts of a journal that opening it can change."""
    return [header.columns, *((row.evaluation, row.status) for row in rows)]


def _describe_trial(trial: Trial, spec: ProblemSpec) -> dict[str, str]:
    outcome, names = trial.outcome, spec.constraints or ()
    constraints = dict(zip(names, outcome.constraints, strict=False))
    return {
        **dict(zip(spec.space.names, spec.space.format_values(trial.x), strict=True)),
        "value": "failed" if outcome.failed else str(outcome.value),
        **{name: str(constraints.get(name, "blank")) for name in names},
        **{name: str(outcome.outputs.get(name, "blank")) for name in spec.outputs},
    }
