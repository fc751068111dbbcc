"""The `eldr` command."""

import argparse
import re
import signal
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

import eldr
lazy from eldr.cli import commands

_PROBLEM_HELP = "the problem file (YAML)"


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line.

    Returns
    -------
    int
        The exit status: 0 on success, 1 if a search ends without a feasible answer, 2 on an error
        and 130 after an interrupt.
    """
    tokens = sys.argv[1:] if argv is None else list(argv)
    # argparse takes -1e-3 for an option, but not a number with a typographic minus.
    tokens = [re.sub(r"^-(?=[\d.,]|inf)", "−", token) for token in tokens]
    arguments = _create_parser().parse_args(tokens)
    # A scheduler's SIGTERM, or a closed terminal, stops a run as Ctrl-C does.
    previous_handlers = {
        number: signal.signal(number, signal.default_int_handler)
        for number in (signal.SIGTERM, signal.SIGHUP)
        if signal.getsignal(number) == signal.SIG_DFL
    }
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _print_message(message)
            return int(getattr(commands, arguments.function_name)(arguments))
    except KeyboardInterrupt as interrupt:
        _print_message(" ".join(["interrupted.", *getattr(interrupt, "__notes__", [])]))
        return 130
    except (ValueError, RuntimeError, OSError, ImportError) as error:
        _print_message("\n".join([f"error: {error}", *getattr(error, "__notes__", [])]))
        return 2
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)


def _print_message(message: object) -> None:
    print(f"eldr: {message}", file=sys.stderr)


class _VersionAction(argparse.Action):
    """Looks the version up only on request, since importing the metadata is slow."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        print(f"eldr {eldr.__version__}")
        parser.exit()


def _create_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="eldr", description="Optimise an expensive problem.")
    parser.add_argument("--version", action=_VersionAction, nargs=0, help="show the version")
    subparsers = parser.add_subparsers(dest="command", required=True)

    def add_command(
        name: str, function_name: str, summary: str, file_help: str = _PROBLEM_HELP
    ) -> argparse.ArgumentParser:
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        subparser.set_defaults(function_name=function_name)
        subparser.add_argument("problem", type=Path, help=file_help)
        subparser.add_argument("--journal", type=Path, help="overrides the problem's journal")
        return subparser

    run = add_command("run", "run_program", "Optimise an external program, or resume its journal.")
    ask = add_command("ask", "ask_points", "Print, as CSV, points to try by hand.")
    tell = add_command("tell", "tell_results", "Record the results of experiments.")
    summary = "Show the best point, the failures and the convergence."
    report = add_command("report", "report_journal", summary, f"{_PROBLEM_HELP}, or a journal")
    for subparser in (run, ask):
        subparser.add_argument("--budget", type=int, help="evaluations in all, past ones included")
        subparser.add_argument("--seed", type=int, help="overrides the problem's seed")
    for subparser, change in ((run, "the command or its files changed"), (ask, ""), (tell, "")):
        reason = change or "known_constraints was removed"
        text = f"keep the journal's results although {reason}"
        subparser.add_argument("--accept-changes", action="store_true", help=text)
    run.add_argument("--method", help="overrides the problem's method")
    run.add_argument("--workers", type=int, help="calls to run at once")
    run.add_argument("-q", "--quiet", action="store_true", help="show no progress")
    counts = ask.add_mutually_exclusive_group()
    counts.add_argument("count", nargs="?", type=int, help="how many points (default: 1)")
    counts.add_argument("-n", type=int, default=1, help="the same as count")
    ask.add_argument("--pending", action="store_true", help="list the untold points; ask for none")
    _add_tell_arguments(tell)
    report.add_argument("--plot", type=Path, help="the image (default: beside the journal)")
    report.add_argument("--html", type=Path, help="also write a self-contained page to this file")
    return parser


def _add_tell_arguments(tell: argparse.ArgumentParser) -> None:
    tell.add_argument("target", metavar="ID|FILE", help="a point's id, or a CSV file of results")
    tell.add_argument(
        "results",
        nargs="*",
        metavar="RESULT",
        help="the value, the constraints and the outputs, in order or as name=number; or failed",
    )
    modes = tell.add_mutually_exclusive_group()
    modes.add_argument("--cancel", action="store_true", help="withdraw the points with these ids")
    modes.add_argument(
        "--replicate", action="store_true", help="add a measurement; do not correct the earlier one"
    )
