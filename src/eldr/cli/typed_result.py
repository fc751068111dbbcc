"""One result that is typed after `eldr tell problem.yaml ID`."""

import math
from collections.abc import Sequence
from dataclasses import replace

from eldr.cli.worksheet import list_result_names
from eldr.driver.initial.statuses import Status, parse_status
from eldr.driver.reports import Report
from eldr.driver.search import Search
from eldr.driver.spec import ProblemSpec
from eldr.driver.trials import Outcome, TrialState, create_failure, create_outcome
from eldr.io.numbers import is_numeric_text, parse_localized_number
from eldr.io.tables import normalize_name
from eldr.plugins import create_unknown_name_error


def parse_typed_outcome(tokens: Sequence[str], spec: ProblemSpec) -> Outcome:
    """Parse the results, in order or as `name=number`, or "failed" and a reason.

    After `failed` or `nan`, one number for each constraint is kept as its value.
    """
    required = list_result_names(spec)
    if tokens and (tokens[0].lower() == "nan" or parse_status(tokens[0]) is Status.FAILED):
        has_constraints = len(tokens) == len(required) and all(map(is_numeric_text, tokens[1:]))
        constraints = tuple(map(_parse_number, tokens[1:])) if has_constraints else ()
        return replace(create_failure(" ".join(tokens)), constraints=constraints)
    names = [*required, *spec.outputs]
    positional = [token for token in tokens if "=" not in token]
    texts = dict(zip(names, positional, strict=False))
    known = {normalize_name(name): name for name in names}
    for name, _, text in (token.rpartition("=") for token in tokens if "=" in token):
        if normalize_name(name) not in known:
            raise create_unknown_name_error("result", name, names)
        if (name := known[normalize_name(name)]) in texts:
            raise ValueError(f"{name} is given twice: as {texts[name]} and as {text}")
        texts[name] = text
    is_partial = len(required) < len(positional) < len(names)
    if is_partial or len(positional) > len(names) or not texts.keys() >= set(required):
        outputs = f" (and then all or none of {', '.join(spec.outputs)})" * bool(spec.outputs)
        raise ValueError(f"after the id, give {', '.join(required)}{outputs}, or the word failed")
    numbers = {name: _parse_number(text) for name, text in texts.items()}
    value, *others = (numbers.pop(name) for name in required)
    return create_outcome(value, others, numbers)


def create_replicate_reports(search: Search, report: Report) -> list[Report]:
    """Return the batch that adds `report` as a further measurement of its trial's point."""
    trial = search.trials.get(report.trial_id or 0)
    if trial is None or trial.state is not TrialState.FINISHED:
        return [report]
    # Restating the earlier measurements keeps an equal value from being taken for one of them.
    earlier = [Report(None, t.outcome, t.id) for t in search.history.find_trials(trial.x)]
    return [*earlier, replace(report, x=trial.x, trial_id=None)]


def _parse_number(text: str) -> float:
    if " " in text.strip():
        raise ValueError(f"{text!r} may be one number or two; write it without a space")
    if math.isnan(number := parse_localized_number(text)) or text.endswith((")", "-")):
        raise ValueError(f"{text!r} is not a number; for a failed experiment, write failed")
    return number
