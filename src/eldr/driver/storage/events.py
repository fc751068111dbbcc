"""The events that give trials their ids and states, which a journal's rows do not hold.

| keys | meaning |
|---|---|
| `asked`, `x`, `note`, `after` | the trial with this id was created after that evaluation |
| `submitted`, `job` | an executor is running it |
| `closed`, `x`, `value`, `evaluation` | it was finished as that row or, without `x`, cancelled |
| `corrected`, `x`, `value`, `constraints`, `message` | what that evaluation held before |
| `source`, `rows` | the digest and the evaluation of each row last read from that table |
| `compared`, `answer` | the answer to a comparison of two evaluations |
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from eldr.driver.storage import Event
from eldr.driver.trials import Origin, Trial, TrialState

# A spreadsheet may have kept 6 digits of a row.
_ROW_PRECISION = 5e-6


def create_asked_event(trial: Trial, last_evaluation: int) -> Event:
    return {"asked": trial.id, "x": trial.x.tolist(), "note": trial.note, "after": last_evaluation}


def create_submitted_event(trial: Trial) -> Event:
    return {"submitted": trial.id, "job": trial.job}


def create_closed_event(trial: Trial) -> Event:
    if trial.state is TrialState.CANCELLED:
        return {"closed": trial.id}
    return {"closed": trial.id, **_describe_row(trial), "evaluation": trial.evaluation}


def create_corrected_event(old: Trial) -> Event:
    details = {"constraints": old.outcome.constraints, "message": old.outcome.message}
    return {"corrected": old.evaluation, **_describe_row(old), **details}


def find_last_evaluation(events: Sequence[Event]) -> int:
    """Return the highest row number in `events`. A deleted row's number must not be used again."""
    return max(_list_evaluations(events), default=0)


def restore_trials(rows: Sequence[Trial], events: Sequence[Event]) -> list[Trial]:
    """Return every trial with its id and state: the rows in order, then the unfinished ones."""
    finished = _number_rows(rows, find_last_evaluation(events))
    latest = {
        key: {event[key]: event for event in events if key in event}
        for key in ("asked", "submitted", "closed")
    }
    unfinished = []
    # The closed ones claim their rows first.
    for trial_id in sorted(latest["asked"], key=lambda i: i not in latest["closed"]):
        asked, closed = latest["asked"][trial_id], latest["closed"].get(trial_id)
        job = latest["submitted"].get(trial_id, {}).get("job")
        x, origin = np.array(asked["x"]), Origin.RUN if job else Origin.TOLD
        if row := _find_row(finished, asked, closed):
            finished[row.evaluation] = replace(row, id=trial_id, asked_x=x)
        else:
            state = TrialState.CANCELLED if closed else TrialState.PENDING
            unfinished.append(Trial(trial_id, x, state, asked["note"], origin, asked_x=x, job=job))
    return [*finished.values(), *unfinished]


def _describe_row(trial: Trial) -> Event:
    return {"x": trial.x.tolist(), "value": None if trial.outcome.failed else trial.outcome.value}


def _list_evaluations(events: Sequence[Event]) -> Iterator[int]:
    for event in events:
        yield from event.get("compared", ())
        yield from (evaluation for _, evaluation in event.get("rows", ()))
        yield from (event.get("evaluation", 0), event.get("after", 0))


def _number_rows(rows: Sequence[Trial], last_evaluation: int) -> dict[int, Trial]:
    """Sort the rows by number. Those with none, or with another row's, follow the others."""
    numbered: dict[int, Trial] = {}
    unnumbered = []
    for row in rows:
        if not row.evaluation or numbered.setdefault(row.evaluation, row) is not row:
            unnumbered.append(row)
    numbered |= enumerate(unnumbered, max([last_evaluation, *numbered]) + 1)
    return {n: replace(numbered[n], id=-n, evaluation=n) for n in sorted(numbered)}


def _find_row(finished: dict[int, Trial], asked: Event, closed: Event | None) -> Trial | None:
    """Return the unclaimed row of an asked trial, also after the rows were edited or renumbered."""
    if closed is not None and "x" not in closed:
        return None
    x = np.array((closed or asked)["x"])
    numbered = finished.get(closed.get("evaluation", 0)) if closed else None
    if numbered and numbered.id < 0 and np.array_equal(numbered.x, x):
        return numbered
    # Without a `closed` event, the process died after it wrote the row, or a user typed the row.
    first, precision = (0, _ROW_PRECISION) if closed else (asked.get("after", 0), 1e-14)
    unclaimed = [row for n, row in finished.items() if row.id < 0 and n > first]
    distances = np.abs(np.reshape([row.x for row in unclaimed], (-1, len(x))) - x)
    for tolerance in (1e-14, precision):
        matches = [unclaimed[i] for i in np.flatnonzero((distances <= tolerance * abs(x)).all(1))]
        if matches:
            return numbered if numbered in matches else matches[-1]
    if closed and numbered and numbered.id < 0:  # a variable was corrected in the journal
        value = closed["value"]
        is_same = (
            numbered.outcome.failed
            if value is None
            else math.isclose(value, numbered.outcome.value, rel_tol=_ROW_PRECISION)
        )
        return numbered if is_same else None
    return None
