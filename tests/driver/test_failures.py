import numpy as np
import pytest

import eldr
from eldr.protocols import Proposal

BOX = [(0, 1)] * 3


def test_a_run_learns_to_stay_out_of_a_failing_region_and_lists_its_failures(journal, read_rows):
    crashes = np.random.default_rng(0)

    def simulate(x):
        if crashes.random() < 0.05:
            raise OSError("solver crashed")
        return np.nan if x[0] > 0.8 else float(np.sum((x - 0.75) ** 2))

    result = eldr.minimize(simulate, [(0, 1)] * 5, budget=120, seed=0, journal=journal)
    failed = [int(row["evaluation"]) for row in read_rows(journal) if row["status"] == "failed"]
    assert result.success and result.nfev == 120 and result.fun == np.nanmin(result.y) < 0.01
    assert [failure.evaluation for failure in result.failures] == failed
    assert "OSError: solver crashed" in [failure.message for failure in result.failures]
    assert np.mean(result.X[60:, 0] > 0.8) < 0.1


def test_a_failing_region_around_the_start_is_escaped(sphere):
    def f(x):
        return np.nan if np.abs(x - 0.5).max() < 0.3 else float(np.sum((x - 0.1) ** 2))

    # The far wall of the region holds a true local minimum, which catches a run now and then.
    assert sum(eldr.minimize(f, BOX, budget=60, seed=seed).fun < 0.01 for seed in range(10)) >= 8


@pytest.mark.parametrize(
    ("returned", "shown"),
    [("licence not found", "licence not found"), (None, "None"), (np.ones(3), "array")],
)
@pytest.mark.parametrize("method", ["lark", "random"])
def test_an_objective_that_never_gives_a_number_stops_soon(
    returned, shown, method, recording_objective
):
    f = recording_objective(lambda x: returned)
    with pytest.raises(RuntimeError, match=shown):
        eldr.minimize(f, BOX, budget=100, method=method)
    assert len(f.calls) == 5


def test_a_bug_in_the_objective_keeps_its_traceback(random_walk_method):
    with pytest.raises(RuntimeError) as raised:
        eldr.minimize(lambda x: x[3], BOX, budget=2, method=random_walk_method)
    assert isinstance(raised.value.__cause__, IndexError)


def test_an_objective_that_breaks_for_good_does_not_consume_the_budget(random_walk_method):
    values = iter([3.0, 2.0])
    result = eldr.minimize(lambda x: next(values), BOX, budget=100, method=random_walk_method)
    assert (result.nfev, result.stop, result.success, result.fun) == (22, "failures", False, 2)


def test_a_method_stuck_in_a_crashing_region_is_not_taken_for_a_broken_objective(create_plugin):
    stuck = create_plugin(propose=lambda *_: Proposal(np.ones(3)))
    f = lambda x: 1 / int(x[0] < 0.8)  # noqa: E731
    assert eldr.minimize(f, BOX, budget=50, method=stuck, x0=[0, 0, 0], seed=0).stop == "budget"


def test_only_nan_gives_no_best_point(random_walk_method):
    result = eldr.minimize(lambda x: np.nan, BOX, budget=8, method=random_walk_method)
    assert not result.success and np.isnan(result.x).all() and len(result.failures) == 8


def test_with_no_failure_allowed_the_first_raises(random_walk_method):
    values = iter([3.0, -np.inf])
    with pytest.raises(RuntimeError, match="-inf"):
        eldr.minimize(
            lambda x: next(values), BOX, budget=9, method=random_walk_method, max_failures=0
        )


@pytest.mark.parametrize("method", ["lark", "random"])
def test_ctrl_c_returns_the_search_so_far(method, sphere, journal, read_rows):
    def f(x):
        if len(sphere.calls) == 4:
            raise KeyboardInterrupt
        return sphere(x)

    with pytest.raises(KeyboardInterrupt, match="resume") as raised:
        eldr.minimize(f, BOX, budget=9, method=method, journal=journal)
    assert raised.value.result.nfev == len(read_rows(journal)) == 4


def test_constraints_may_first_appear_after_failures_and_must_keep_their_number(
    random_walk_method, journal, read_rows
):
    returns = iter([np.nan, (1.0, [-1, -2]), (0.5, [-1]), (2.0, [0, 3])])
    result = eldr.minimize(
        lambda x: next(returns), BOX, 4, method=random_walk_method, journal=journal
    )
    assert [row["constraint1"] for row in read_rows(journal)] == ["", "-2.0", "", "3.0"]
    assert "expected 2 constraint values, got [-1.0] with 0.5" in result.failures[1].message
    assert [path.name for path in journal.parent.iterdir()] == ["run.csv"]
