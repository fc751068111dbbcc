"""Replicates, corrections, and which pending trial a result settles."""

import functools
import itertools

import numpy as np
import pytest
from scipy.stats import sem

import eldr
from eldr.protocols import Proposal, Recommendation

LINE = [(0, 1)]
pytestmark = pytest.mark.filterwarnings("ignore:rewrote", "ignore:.*corrected evaluation")


@pytest.fixture
def neighbours(create_plugin):
    """An optimizer with two pending points that round to the same setting."""
    points = iter([0.5001, 0.5003])
    method = create_plugin(propose=lambda *_: Proposal(np.array([next(points)])))
    optimizer = eldr.Optimizer(LINE, 9, method=method)
    optimizer.ask(2)
    return optimizer


def test_the_answer_is_the_best_mean_in_any_order(random_walk_method):
    rows = [(0.1, 1.0), (0.1, 9.0), (0.1, 9.0), (0.2, 3.0), (0.2, 5.0)]
    for order in itertools.islice(itertools.permutations(rows), 0, None, 7):
        X, y = np.array(order).T
        result = eldr.Optimizer(LINE, 9, initial=(X[:, None], y), method=random_walk_method).result
        assert (result.x[0], result.fun, len(result.y)) == (0.2, 4, 5)
        assert result.fun_std == pytest.approx(sem([3, 5]))


def test_two_trials_that_round_to_one_setting_are_both_settled(neighbours):
    neighbours.tell([0.5], 1.0)
    neighbours.tell([0.5], 3.0)
    assert (len(neighbours.pending), neighbours.result.fun) == (0, 2.0)


def test_a_replicate_does_not_settle_a_neighbour(neighbours):
    for value in (1.0, 3.0):
        neighbours.tell([0.5003], value)
    assert neighbours.pending.tolist() == [[0.5001]]


def test_cancelling_touches_no_neighbour(neighbours):
    with pytest.raises(ValueError, match="near 2 points"):
        neighbours.cancel([0.5])
    neighbours.cancel([0.5003])
    with pytest.raises(ValueError, match="not pending"):
        neighbours.cancel([0.5003])
    assert neighbours.pending.tolist() == [[0.5001]]


def test_a_correction_replaces_the_value_and_is_reported(random_walk_method, journal):
    with eldr.Optimizer(LINE, 9, method=random_walk_method, journal=journal) as optimizer:
        optimizer.tell([[0.1], [0.9], [0.9]], [0.417, 5.0, 6.0])
        optimizer.correct([0.1], 41.7)
        with pytest.raises(ValueError, match="found: 2, 3"):
            optimizer.correct([0.9], 1.0)
        assert "evaluation 1: value from 0.417 to 41.7" in optimizer.result.notices[0]
    assert eldr.load_result(journal).y.tolist() == [41.7, 5, 6]
    assert "0.417" in journal.with_name("run.csv.events").read_text()


def test_a_journal_rounded_to_15_digits_gains_no_duplicate(random_walk_method, journal):
    same = {"method": random_walk_method, "journal": journal, "x0": [1 / 3]}
    with eldr.Optimizer(LINE, 9, **same) as optimizer:
        optimizer.tell(x := optimizer.ask(), 2 / 3)
    journal.write_text(
        journal.read_text()
        .replace(str(1 / 3), f"{1 / 3:.15g}")
        .replace(str(2 / 3), f"{2 / 3:.15g}")
    )
    with eldr.Optimizer(LINE, 9, **same) as optimizer:
        optimizer.tell(x, 2 / 3)
        assert (optimizer.result.nfev, len(optimizer.pending)) == (1, 0)
        optimizer.tell(x, 1 / 3)
        assert optimizer.result.fun == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("edited", "expected"),
    [
        ("0.1,41.7\n0.9,50", [[0.1, 41.7], [0.9, 50]]),
        ("0.2,0.417\n0.9,50", [[0.2, 0.417], [0.9, 50]]),
        ("0.9,50\n0.1,0.417\n0.1,0.5", [[0.1, 0.417], [0.9, 50], [0.1, 0.5]]),
    ],
)
def test_an_edit_of_the_old_results_reaches_the_journal(
    edited, expected, random_walk_method, journal
):
    old = journal.with_name("old.csv")
    for body in ("0.1,0.417\n0.9,50", edited, edited):
        old.write_text(f"x0,value\n{body}\n")
        result = eldr.Optimizer(
            LINE, 9, initial=old, journal=journal, method=random_walk_method
        ).result
    assert np.column_stack([result.X, result.y]).tolist() == expected


def test_a_row_that_left_the_old_results_is_not_kept_or_dropped_by_guess(
    random_walk_method, journal
):
    (old := journal.with_name("old.csv")).write_text("x0,value\n0.1,0.417\n0.9,50\n")
    same = {"initial": old, "journal": journal, "method": random_walk_method}
    eldr.Optimizer(LINE, 9, **same).close()
    old.write_text("x0,value\n0.9,50\n")
    with pytest.raises(ValueError, match="no longer holds evaluation 1"):
        eldr.Optimizer(LINE, 9, **same)
    header, _, second = journal.read_text().splitlines()
    journal.write_text(f"{header}\n{second}\n")
    assert eldr.Optimizer(LINE, 9, **same).result.y.tolist() == [50]


def test_an_edit_of_the_journal_outlasts_unchanged_old_results(random_walk_method, journal):
    (old := journal.with_name("old.csv")).write_text("x0,value\n0.1,0.417\n0.9,50\n")
    same = {"initial": old, "journal": journal, "method": random_walk_method}
    eldr.Optimizer(LINE, 9, **same).close()
    journal.write_text(journal.read_text().replace("0.417", "41.7"))
    assert eldr.Optimizer(LINE, 9, **same).result.y.tolist() == [41.7, 50]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("1.0,-1.0,ok", "1.0,-1.0,Failed", 2.0),
        ("nan,,failed", "0.5,-1,failed", 0.5),
        ("0.0,1.0,infeasible", "0.0,-1.0,ok", 0.0),
        ("1.0,-1.0,ok", "1.0,-1.0,infeasible", "the status is infeasible, but the numbers say ok"),
        ("1.0,-1.0,ok", "1.0,-1.0,dubious", "status is 'dubious'"),
        ("1.0,-1.0,ok", "1.0,,ok", "lacks a constraint"),
        ("\n2,", "\nAverage,", "may be a summary"),
    ],
)
def test_an_edit_of_a_row_counts_or_is_refused(old, new, expected, random_walk_method, journal):
    with eldr.Optimizer(LINE, 9, method=random_walk_method, journal=journal) as optimizer:
        optimizer.tell([[0.1], [0.2], [0.3], [0.4]], [(1, [-1]), (2, [-1]), None, (0, [1])])
    journal.write_text(journal.read_text().replace(old, new))
    if isinstance(expected, str):
        with pytest.raises(ValueError, match=f"line [23].*{expected}"):
            eldr.load_result(journal)
    else:
        assert eldr.load_result(journal).fun == expected


def test_a_recommendation_is_the_answer_and_a_lucky_sample_meets_no_target(create_plugin):
    def propose(archive, pending, rng, settings):
        return (
            Proposal(archive.X[0], is_replicate=True)
            if len(archive.y) == 2
            else Proposal(rng.random(1))
        )

    def recommend(archive, settings):
        return Recommendation(0, archive.y[0] + 0.5, 0.25)

    values, method = iter([3.0, 9.0, 4.0, 1.0]), create_plugin(propose=propose, recommend=recommend)
    result = eldr.minimize(lambda x: next(values), LINE, 4, maximize=True, target=8, method=method)
    assert (result.stop, result.fun, result.fun_std) == ("budget", 2.5, 0.25)
    assert result.x == result.X[0] == result.X[2]


@pytest.mark.parametrize(
    "bind", [lambda f, a: {"fun": f, "args": (a,)}, lambda f, a: {"fun": functools.partial(f, a=a)}]
)
def test_changed_arguments_do_not_resume_a_journal_by_default(bind, random_walk_method, journal):
    def compute_cost(x, a):
        return x[0] + a

    same = {"bounds": LINE, "method": random_walk_method, "journal": journal}
    eldr.minimize(**bind(compute_cost, 0), budget=2, **same)
    eldr.minimize(**bind(compute_cost, 0.0), budget=3, **same)
    with pytest.raises(ValueError, match=r"objective has changed.*accept_changes=True"):
        eldr.minimize(**bind(compute_cost, 100), budget=4, **same)
    eldr.minimize(**bind(compute_cost, 100), budget=4, accept_changes=True, **same)
    assert eldr.minimize(**bind(compute_cost, 100), budget=5, **same).nfev == 5
