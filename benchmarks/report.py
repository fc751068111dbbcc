"""Markdown tables on standard output, and the choice of a benchmark's sections."""

import re
import sys

from threadpoolctl import threadpool_limits


def print_row(*cells):
    texts = (f"{float(f'{c:.3g}'):g}" if isinstance(c, float) else str(c) for c in cells)
    print("|", " | ".join(texts), "|", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print("|" + "---|" * len(cells))


def run_sections(*sections):
    """Run those named on the command line, or all, on one thread, and return their results."""
    by_name = {re.sub("^(measure|check)_", "", section.__name__): section for section in sections}
    if set(sys.argv[1:]) - set(by_name):
        sys.exit(f"choose from: {', '.join(by_name)}")
    with threadpool_limits(1):
        return {name: by_name[name]() for name in sys.argv[1:] or by_name}
