import subprocess
import sys
from pathlib import Path

import pytest

from eldr import algorithms, conformance
from eldr.conformance import ConformanceError

EXAMPLES = [
    pytest.param(str(Path(__file__).parents[1] / "examples" / name), id=name)
    for name in ("one_plus_one.py", "perturb_best.py")
]
IMPORTS = "import numpy as np\nfrom eldr.protocols import Proposal\ncalls = []\n"
UNIFORM = "evaluate(rng.uniform(*bounds.T))"
BEST = "evaluate.X[evaluate.y.argmin()]"
HILL_CLIMBER = [UNIFORM, f"while True: evaluate(rng.normal({BEST}, 0.01).clip(*bounds.T))"]
DIM = "archive.X.shape[1]"


def format_run(*loop, supports=None):
    declaration = "" if supports is None else f"SUPPORTS = {{{supports!r}}}\n"
    body = "".join(f"        {line}\n" for line in loop)
    return f"{declaration}def run(evaluate, bounds, rng, settings):\n    while True:\n{body}"


def format_propose(*lines):
    return "def propose(archive, pending, rng, settings):\n" + "".join(f"    {x}\n" for x in lines)


def write_plugin(directory, source):
    (directory / "mine.py").write_text(IMPORTS + source)
    return str(directory / "mine.py")


def run_command(directory, source, *arguments):
    method = write_plugin(directory, source)
    command = [sys.executable, "-m", "eldr.conformance", method, *arguments]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("check", conformance.CHECKS)
@pytest.mark.parametrize("method", [*algorithms.names(), *EXAMPLES])
def test_algorithm_conforms(method, check):
    try:
        algorithms.load_module(method)
    except ImportError as error:
        pytest.skip(str(error))
    check(method)


GREEDY_PROPOSE = format_propose(
    f"if not len(archive.y): return Proposal(rng.random({DIM}))",
    "return Proposal(rng.normal(archive.X[archive.y.argmin()], 0.01).clip(0, 1))",
)
VIOLATIONS = [
    ("stops_at_the_budget", format_run("return"), "without evaluating"),
    (
        "stops_at_the_budget",
        format_run(f"try: {UNIFORM}", f"except BaseException: {UNIFORM}"),
        "again after the budget of 1",
    ),
    ("stops_at_the_budget", format_propose(f"return rng.random({DIM})"), "must return a Proposal"),
    ("stays_in_the_box", format_run("evaluate(rng.normal(*bounds.T * [[1], [-1]]))"), "outside"),
    (
        "stays_in_the_box",
        format_run("try: evaluate(rng.random(len(bounds)))", "except Exception: pass"),
        "outside",
    ),
    ("stays_in_the_box", format_propose(f"return Proposal(rng.normal(size={DIM}))"), "outside"),
    (
        "repeats_for_a_seed",
        format_run("evaluate(np.random.default_rng().uniform(*bounds.T))"),
        "other points",
    ),
    (
        "repeats_for_a_seed",
        format_propose(f"return Proposal(np.random.default_rng().random({DIM}))"),
        "other points",
    ),
    (
        "ends_on_a_constant_function",
        format_run(
            "y = evaluate(rng.uniform(*bounds.T, (2, len(bounds))))",
            "evaluate(bounds.mean(axis=1) + (y[0] - y[1]) / np.ptp(y))",
        ),
        "finite numbers",
    ),
    (
        "accepts_one_variable",
        format_run("evaluate(rng.uniform(*bounds.T).squeeze())"),
        "not 1 finite numbers",
    ),
    (
        "proposes_from_the_archive_alone",
        format_propose("calls.append(1)", f"return Proposal(rng.random({DIM}) / len(calls))"),
        "requested again",
    ),
    (
        "proposes_from_the_archive_alone",
        format_propose(
            "first = archive.cache.setdefault('first', rng.random())",
            f"return Proposal(first * rng.random({DIM}))",
        ),
        "empty cache",
    ),
    (
        "proposes_from_the_archive_alone",
        format_propose(f"return Proposal(rng.random({DIM}) + 0 * archive.y.sum())"),
        "finite numbers",
    ),
    ("supports_x0", format_run("evaluate.start", UNIFORM, supports="x0"), "x0 first"),
    (
        "supports_ranks_only",
        format_run(f"evaluate(np.sin(np.full(4, {UNIFORM})))", supports="ranks_only"),
        "cubing",
    ),
    (
        "supports_ranks_only",
        format_propose(f"return Proposal((rng.random({DIM}) + archive.y.sum()) % 1)"),
        "cubing",
    ),
    ("supports_constraints", format_run(*HILL_CLIMBER, supports="constraints"), "changed no point"),
    ("supports_constraints", GREEDY_PROPOSE, "changed no point"),
    ("supports_discrete_variables", format_run(*HILL_CLIMBER, supports="integers"), "integers"),
    ("supports_discrete_variables", format_run(*HILL_CLIMBER, supports="categories"), "categories"),
    (
        "supports_discrete_variables",
        format_propose("return Proposal(rng.integers(archive.level_counts))"),
        "outside",
    ),
    (
        "supports_pending_points",
        format_propose(f"return Proposal(np.full({DIM}, 1 / (1 + len(archive.y))))"),
        "pending point",
    ),
    (
        "supports_initial",
        format_propose(
            "steps = [float(note or 'nan') for note in archive.notes]",
            f"return Proposal(rng.random({DIM}) * np.prod(steps), '0.99')",
        ),
        "finite numbers",
    ),
]


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize(("name", "source", "message"), VIOLATIONS, ids=[v[0] for v in VIOLATIONS])
def test_a_check_fails_for_a_plugin_that_breaks_its_rule(tmp_path, name, source, message):
    with pytest.raises(ConformanceError, match=message):
        getattr(conformance, f"check_{name}")(write_plugin(tmp_path, source))


def test_every_check_has_a_failing_plugin():
    expected = {check.__name__ for check in conformance.CHECKS}
    assert {f"check_{name}" for name, _, _ in VIOLATIONS} == expected


def test_the_command_passes_a_valid_plugin(tmp_path):
    process = run_command(tmp_path, format_propose(f"return Proposal(rng.random({DIM}))"))
    assert (process.returncode, process.stdout.count(": ok")) == (0, len(conformance.CHECKS) - 1)
    assert "supports x0: not applicable" in process.stdout


def test_the_command_fails_an_unseeded_plugin(tmp_path):
    source = format_run("evaluate(np.random.default_rng().uniform(*bounds.T))")
    process = run_command(tmp_path, source)
    assert process.returncode == 1
    assert "repeats for a seed: FAILED" in process.stdout


def test_the_command_stops_and_locates_a_plugin_that_never_ends(tmp_path):
    source = format_run(f"try: {UNIFORM}", "except BaseException: pass")
    process = run_command(tmp_path, source, "--timeout", "1")
    assert process.returncode == 1
    assert "Timeout" in process.stderr
