"""CPU time that the driver and the journal add to an evaluation, early and late in a search.

The algorithm draws random points and the objective is a constant, so all the time is the driver's.
This file is also that algorithm. Run: python benchmarks/driver_overhead.py
"""

import tempfile
import time
from pathlib import Path

import eldr
from eldr.protocols import Proposal

BUDGET, WINDOW = 10_000, 1000


def propose(archive, pending, rng, settings):
    return Proposal(rng.random(archive.X.shape[1]), "random")


def create_minimize_driver(method):
    def run_search(objective, bounds, journal):
        eldr.minimize(objective, bounds, BUDGET, method=method, seed=0, journal=journal)

    return run_search


def run_ask_and_tell(objective, bounds, journal):
    with eldr.Optimizer(bounds, BUDGET, method=__file__, seed=0, journal=journal) as optimizer:
        while not optimizer.done:
            x = optimizer.ask()
            optimizer.tell(x, objective(x))


def measure_overhead(run_search, dim):
    """Return the ms per evaluation in the first and last window, and the seconds to reopen."""
    clock = []

    def record_time(x):
        clock.append(time.process_time())
        return 1.0

    with tempfile.TemporaryDirectory() as directory:
        arguments = record_time, [(0, 1)] * dim, Path(directory, "journal.csv")
        run_search(*arguments)
        start = time.process_time()
        run_search(*arguments)
        reopening = time.process_time() - start
    first, last = clock[WINDOW] - clock[0], clock[-1] - clock[-1 - WINDOW]
    return 1000 * first / WINDOW, 1000 * last / WINDOW, reopening


if __name__ == "__main__":
    drivers = {
        "minimize, propose": create_minimize_driver(__file__),
        "minimize, run": create_minimize_driver("random"),
        "ask and tell": run_ask_and_tell,
    }
    print("| interface | variables | first 1,000 (ms) | last 1,000 (ms) | resuming (s) |")
    print("|---|---|---|---|---|")
    for name, run_search in drivers.items():
        for dim in (10, 100):
            figures = " | ".join(f"{figure:.2f}" for figure in measure_overhead(run_search, dim))
            print(f"| {name} | {dim} | {figures} |", flush=True)
