"""What `eldr run`, `ask`, `tell` and `report` do. Each returns its exit status."""

import sys
from argparse import Namespace
from dataclasses import fields
from pathlib import Path
from typing import Any

from eldr.cli.problem_file import ProblemFile, read_problem
from eldr.driver.reports import Report, Source
from eldr.driver.result import Result
from eldr.driver.search import Search
from eldr.driver.spec import SearchOptions, create_problem_spec, create_search_options
from eldr.driver.storage.journal import JournalStorage, resolve_journal_path
from eldr.driver.trials import Origin, Trial, TrialState
from eldr.driver.validation import validate_integer
from eldr.protocols import Feature
lazy from eldr.algorithms import load_algorithm
lazy from eldr.cli.report import format_best_point, print_report
lazy from eldr.cli.typed_result import create_replicate_reports, parse_typed_outcome
lazy from eldr.cli.worksheet import WorksheetReader, format_worksheet, parse_id
lazy from eldr.driver.api import optimise
lazy from eldr.driver.execution.command import CommandObjective
lazy from eldr.driver.loops.evaluation import get_calls_directory

_LOCK_TIMEOUT_SECONDS = 3600
_OVERRIDABLE_KEYS = ("journal", "budget", "seed", "method", "workers", "accept_changes")


def run_program(arguments: Namespace) -> int:
    problem = read_problem(arguments.problem)
    if problem.program is None:
        raise ValueError(f"{arguments.problem} has no command; by hand, use eldr ask and eldr tell")
    settings = _override_settings(problem.search | problem.run_options, arguments)
    journal = resolve_journal_path(settings["journal"])
    objective = CommandObjective(problem.program, get_calls_directory(journal))
    try:
        result = optimise(objective, progress=not arguments.quiet, **settings)
    except (KeyboardInterrupt, RuntimeError) as error:
        partial = getattr(error, "result", None)
        if partial and (isinstance(error, KeyboardInterrupt) or partial.stop == "failures"):
            error.__notes__ = [_format_resume_hint(partial, journal)]
        raise
    print(f"{result.message}\n{format_best_point(result)}")
    print(f"{result.nfev} evaluations are in {journal}")
    return int(not result.success)


def ask_points(arguments: Namespace) -> int:
    problem = read_problem(arguments.problem)
    count = arguments.n if arguments.count is None else arguments.count
    validate_integer("count", count, 1)
    with _open_search(problem, arguments, proposes=not arguments.pending) as search:
        pending = _list_user_trials(search)
        trials = pending if arguments.pending else search.ask_batch(count)
    if not arguments.pending and len(trials) < count:
        reason = f"the budget and the space leave room for {len(trials)} more points"
        if not trials:
            raise ValueError(f"{reason}; {len(pending)} are pending (eldr ask --pending)")
        print(f"eldr: {reason}", file=sys.stderr)
    print(format_worksheet(trials, search.spec), end="")
    return 0


def tell_results(arguments: Namespace) -> int:
    problem = read_problem(arguments.problem)
    is_typed = arguments.results or arguments.replicate or arguments.target.isdecimal()
    with _open_search(problem, arguments, proposes=False) as search:
        if arguments.cancel:
            lines = _cancel_trials(search, [arguments.target, *arguments.results])
        elif is_typed:
            lines = _record_typed_result(search, arguments)
        else:
            lines = _record_worksheet(search, Path(arguments.target))
        print("\n".join(lines) + f"; {len(_list_user_trials(search))} still pending.")
    return 0


def report_journal(arguments: Namespace) -> int:
    journal = arguments.journal or arguments.problem
    if journal.suffix.lower() in (".yaml", ".yml"):
        journal = read_problem(journal).search["journal"]
    if not journal.exists():
        raise ValueError(f"there is no journal {journal} yet")
    print_report(journal, arguments.plot, arguments.html)
    return 0


def _cancel_trials(search: Search, texts: list[str]) -> list[str]:
    trial_ids = dict.fromkeys(map(parse_id, texts))
    pending_ids = {trial.id for trial in search.pending}
    for trial_id in sorted(trial_ids, key=pending_ids.__contains__):  # an error comes first
        search.cancel(trial_id)
    return [f"Cancelled {len(trial_ids)}"]


def _record_typed_result(search: Search, arguments: Namespace) -> list[str]:
    trial_id = parse_id(arguments.target)
    outcome = parse_typed_outcome(arguments.results, search.spec)
    report, trial = (
        Report(None, outcome, trial_id, f"point {trial_id}"),
        search.trials.get(trial_id),
    )
    reports = create_replicate_reports(search, report) if arguments.replicate else [report]
    changes = search.record(reports)
    lines = list(changes.corrections)
    if trial and trial.state is TrialState.FINISHED and not changes.new:
        lines.append("To add a second measurement instead, use --replicate.")
    return [*lines, f"Recorded {len(changes.new)} new of 1"]


def _record_worksheet(search: Search, path: Path) -> list[str]:
    reader = WorksheetReader(path, search.spec, search.trials)
    reports = reader.read_reports()
    changes = search.record(reports, Source(path.name))
    summary = f"Recorded {len(changes.new)} new of {len(reports)}"
    return [*reader.notices, *changes.duplicates, *changes.corrections, summary]


def _list_user_trials(search: Search) -> list[Trial]:
    """Return the pending trials, without those that a job of `eldr run` is evaluating."""
    return [trial for trial in search.pending if trial.origin is Origin.TOLD]


def _open_search(problem: ProblemFile, arguments: Namespace, proposes: bool) -> Search:
    """Open the journal without the command's digest, so that editing the command is no obstacle."""
    settings = _override_settings(problem.search, arguments)
    method, options = settings.pop("method", "lark"), settings.pop("options", None)
    storage = JournalStorage(settings.pop("journal"), _LOCK_TIMEOUT_SECONDS)
    keys = settings.keys() & {item.name for item in fields(SearchOptions)}
    search_settings = {key: settings.pop(key) for key in keys}
    spec = create_problem_spec(**settings)
    algorithm = load_algorithm(method, options) if proposes else None
    if algorithm:
        algorithm.require([Feature.ASK_AND_TELL])
    return Search(spec, create_search_options(spec, **search_settings), algorithm, storage)


def _override_settings(settings: dict[str, Any], arguments: Namespace) -> dict[str, Any]:
    given = {key: getattr(arguments, key, None) for key in _OVERRIDABLE_KEYS}
    return settings | {key: value for key, value in given.items() if value is not None}


def _format_resume_hint(result: Result, journal: Path) -> str:
    if result.stop == "failures" and len(result.failures) == len(result.y):
        return f"Fix the cause, delete {journal}, which holds only failures, and run again."
    return f"{result.nfev} evaluations are in {journal}. Run the same command again to resume."
