"""Check that an algorithm follows its protocol and honours the features that it declares."""

import argparse
import faulthandler
import sys
import traceback
from collections.abc import Callable

import yaml

from eldr.algorithms import load_algorithm
from eldr.conformance import CHECKS, ConformanceError, Options


def _run_check(check: Callable[[str, Options], bool], arguments: argparse.Namespace) -> bool:
    """Print the result of one check, and return False if it failed."""
    print(f"{check.__name__.removeprefix('check_').replace('_', ' ')}: ", end="", flush=True)
    # Unlike an exception, this also ends a loop that catches every exception.
    faulthandler.dump_traceback_later(arguments.timeout, exit=True)
    try:
        print("ok" if check(arguments.method, arguments.settings) else "not applicable")
    except Exception as error:
        message = error if isinstance(error, ConformanceError) else traceback.format_exc()
        print(f"FAILED: {message}")
        return False
    finally:
        faulthandler.cancel_dump_traceback_later()
    return True


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m eldr.conformance", description=__doc__)
    parser.add_argument("method", help="a built-in name, a .py file or an import string")
    parser.add_argument("--settings", type=yaml.safe_load, help="for example '{step: 0.1}'")
    parser.add_argument("--timeout", type=float, default=300, help="seconds for each check")
    arguments = parser.parse_args()
    try:
        load_algorithm(arguments.method, arguments.settings)
    except (ValueError, ImportError) as error:
        parser.error(str(error))
    results = [_run_check(check, arguments) for check in CHECKS]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
