"""CPU time of `eldr ask` and `eldr tell` on a long journal, relative to importing NumPy.

The journal comes from a real search. Each round runs the three commands one after another, in new
processes, and the medians are reported. Run: python -m benchmarks.latency
"""

import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import eldr

ROW_COUNT, DIM, ROUND_COUNT = 500, 20, 9
NAMES = [f"x{index}" for index in range(DIM)]


def compute_rosenbrock(x):
    return float(np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2))


def create_problem(directory):
    """Write a problem file, and search it for `ROW_COUNT` evaluations."""
    path = Path(directory, "problem.yaml")
    variables = "".join(f"  {name}: [-2, 3]\n" for name in NAMES)
    path.write_text(f"variables:\n{variables}budget: {2 * ROW_COUNT}\n")
    bounds = dict.fromkeys(NAMES, (-2, 3))
    eldr.minimize(compute_rosenbrock, bounds, ROW_COUNT, seed=0, journal=path.with_suffix(".csv"))
    return path


def measure_python(*arguments):
    """Return the CPU seconds and the standard output of one Python process."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, *map(str, arguments)]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, output


def measure_round(problem):
    """Return the CPU seconds of importing NumPy, of `ask` and of `tell`."""
    numpy_seconds, _ = measure_python("-c", "import numpy")
    ask_seconds, sheet = measure_python("-m", "eldr", "ask", problem)
    trial_id, *point, _ = sheet.splitlines()[1].split(",")
    value = compute_rosenbrock(np.array(point, dtype=float))
    tell_seconds, _ = measure_python("-m", "eldr", "tell", problem, trial_id, value)
    return numpy_seconds, ask_seconds, tell_seconds


def main():
    with tempfile.TemporaryDirectory() as directory:
        problem = create_problem(directory)
        measure_round(problem)  # fills the caches of bytecode and compiled kernels
        rounds = [measure_round(problem) for _ in range(ROUND_COUNT)]
    print("| command | CPU time (s) | ratio to importing NumPy |\n|---|--:|--:|")
    for index, command in enumerate(["python -c 'import numpy'", "eldr ask", "eldr tell"]):
        seconds = statistics.median(times[index] for times in rounds)
        ratio = statistics.median(times[index] / times[0] for times in rounds)
        print(f"| `{command}` | {seconds:.2f} | {ratio:.1f} |")


if __name__ == "__main__":
    main()
