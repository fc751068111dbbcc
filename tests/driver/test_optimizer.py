import numpy as np
import pytest

import eldr

BOX = [(0, 1)] * 3


def test_ask_and_tell_matches_minimize(sphere):
    optimizer = eldr.Optimizer(BOX, budget=20, seed=0)
    while not optimizer.done:
        x = optimizer.ask()
        optimizer.tell(x, sphere(x))
    assert optimizer.result.X.tolist() == eldr.minimize(sphere, BOX, 20, seed=0).X.tolist()
    with pytest.raises(RuntimeError, match="budget of 20"):
        optimizer.ask()


def test_a_lab_reports_two_of_three_points_days_later_in_reverse(journal, read_rows):
    with eldr.Optimizer(BOX, budget=10, journal=journal) as optimizer:
        asked = optimizer.ask(3)
    with eldr.Optimizer(BOX, budget=10, journal=journal) as optimizer:
        assert optimizer.pending.tolist() == asked.tolist()
        optimizer.tell(asked[[2, 1]], [5.0, 4.0])
    with eldr.Optimizer(BOX, budget=10, journal=journal) as optimizer:
        assert optimizer.pending.tolist() == [asked[0].tolist()]
        assert len(np.unique([*asked, *optimizer.ask(99)], axis=0)) == 10
        assert optimizer.result.x.tolist() == asked[1].tolist()
    assert [row["value"] for row in read_rows(journal)] == ["5.0", "4.0"]


def test_a_rounded_point_settles_the_asked_one_and_an_unrelated_point_none(random_walk_method):
    optimizer = eldr.Optimizer(BOX, budget=9, method=random_walk_method, seed=0)
    first, second = optimizer.ask(2)
    optimizer.tell(first.round(3), 1.0)
    optimizer.tell({"x2": 0, "x1": 1, "x0": 0}, 2.0)
    assert optimizer.result.X.tolist() == [first.round(3).tolist(), [0, 1, 0]]
    assert optimizer.pending.tolist() == [second.tolist()]


def test_telling_twice_is_harmless_and_another_value_is_a_replicate(random_walk_method):
    optimizer = eldr.Optimizer(BOX, budget=9, method=random_walk_method)
    x = optimizer.ask()
    for value in (None, 1.0, 1.0):
        optimizer.tell(x, value)
    np.testing.assert_equal(optimizer.result.y, [np.nan, 1.0])
    optimizer.tell(x, 2.0)
    assert (optimizer.result.nfev, optimizer.result.fun) == (3, 1.5)


@pytest.mark.parametrize("values", [[1.0], [1.0, "text"], 1.0])
def test_an_invalid_batch_records_nothing(values, random_walk_method):
    optimizer = eldr.Optimizer(BOX, budget=9, method=random_walk_method)
    with pytest.raises(ValueError, match=r"as many values|text"):
        optimizer.tell(optimizer.ask(2), values)
    assert (optimizer.result.nfev, len(optimizer.pending)) == (0, 2)


def test_constraints_are_told_with_the_values(random_walk_method):
    optimizer = eldr.Optimizer(BOX, budget=9, method=random_walk_method, constraints=["stress"])
    optimizer.tell(optimizer.ask(2), [1.0, 2.0], [[0.5], [-0.5]])
    with pytest.raises(ValueError, match="expected 1 constraint"):
        optimizer.tell(optimizer.ask(), 0.0)
    assert optimizer.result.fun == 2.0


def test_a_cancelled_point_frees_the_budget_for_good(random_walk_method, journal):
    optimizer = eldr.Optimizer(BOX, budget=1, method=random_walk_method, journal=journal)
    optimizer.cancel(optimizer.ask())
    optimizer = eldr.Optimizer(BOX, budget=1, method=random_walk_method, journal=journal)
    assert not len(optimizer.pending) and optimizer.ask().shape == (3,)


def test_a_loop_that_died_between_ask_and_tell_still_spends_its_budget(
    random_walk_method, sphere, journal
):
    abandoned = eldr.Optimizer(BOX, budget=4, method=random_walk_method, journal=journal)
    lost = abandoned.ask()
    optimizer = eldr.Optimizer(BOX, budget=4, method=random_walk_method, journal=journal)
    while not optimizer.done:
        x = optimizer.ask()
        optimizer.tell(x, sphere(x))
    assert lost.tolist() in optimizer.result.X.tolist()
    with pytest.raises(RuntimeError, match="opened again"):
        abandoned.tell(lost, 1.0)


@pytest.mark.filterwarnings("ignore:rewrote")
def test_pending_points_do_not_outlive_their_journal(random_walk_method, journal):
    eldr.Optimizer(BOX, budget=4, method=random_walk_method, journal=journal).ask(2)
    journal.unlink()
    for _ in range(2):
        assert not len(
            eldr.Optimizer(BOX, budget=4, method=random_walk_method, journal=journal).pending
        )
