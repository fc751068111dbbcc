import math
from collections import Counter

import numpy as np
import pytest
from scipy.stats import rankdata

import eldr
from eldr.driver.loops.ranking import Ranking

BOX = [(-1, 2)] * 4


def compute_distance(x):
    return float(np.linalg.norm(x - 1.2))


class Comparator:
    def __init__(self, error_rate=0.0, resolution=0.0, max_calls=math.inf):
        self.error_rate, self.resolution, self.max_calls = error_rate, resolution, max_calls
        self.asked, self.rng = [], np.random.default_rng(0)

    def __call__(self, a, b):
        if len(self.asked) >= self.max_calls:
            raise KeyboardInterrupt
        self.asked.append((tuple(a), tuple(b)))
        difference = compute_distance(a) - compute_distance(b)
        difference *= abs(difference) > self.resolution
        return -difference if self.rng.random() < self.error_rate else difference


def rank_values(values, error_rate=0.0, rng=None):
    def ask(a, b):
        sign = -1 if error_rate and rng.random() < error_rate else 1
        return sign * int(np.sign(values[a] - values[b]))

    ranking = Ranking()
    for _ in values:
        ranking.add_point({}, ask)
    return ranking.levels


@pytest.mark.parametrize("seed", range(5))
def test_true_answers_give_the_true_order_with_ties_equal(seed):
    rng = np.random.default_rng(seed)
    for values in (rng.normal(size=60), rng.integers(8, size=60), np.arange(60), -np.arange(60)):
        assert (rank_values(values) + 1).tolist() == rankdata(values, "dense").tolist()


def test_wrong_answers_seldom_cost_the_best_point_and_select_no_bad_one():
    rng = np.random.default_rng(0)
    orders = [rng.permutation(50) for _ in range(60)]
    winners = np.array([order[rank_values(order, 0.05, rng).argmin()] for order in orders])
    assert np.mean(winners == 0) > 0.75 and winners.max() < 10


def test_ties_and_wrong_answers_still_lead_to_the_optimum_in_few_questions():
    comparator = Comparator(error_rate=0.05, resolution=0.002)
    result = eldr.minimize_by_comparison(comparator, BOX, budget=100, seed=0)
    assert result.nfev == 100 and compute_distance(result.x) < 0.1
    assert result.questions == len(comparator.asked) == len(set(map(frozenset, comparator.asked)))
    assert result.questions <= 100 * math.log2(100)
    assert (
        max(Counter(new for new, _ in comparator.asked).values()) <= math.ceil(math.log2(100)) + 1
    )


@pytest.mark.parametrize(
    "answer", [lambda a, b: 0, lambda a, b: -1, lambda a, b: math.sin(1e3 * (a - b)[0])]
)
def test_all_ties_and_cycles_do_no_harm(answer):
    result = eldr.minimize_by_comparison(answer, BOX, budget=25, seed=0)
    assert result.success and len(np.unique(result.X, axis=0)) == 25


def test_questions_are_capped_apart_from_the_budget(random_walk_method):
    comparator = Comparator()
    result = eldr.minimize_by_comparison(
        comparator, BOX, 100, max_questions=30, method=random_walk_method
    )
    assert (len(comparator.asked), result.questions, result.stop) == (30, 30, "questions")


def test_an_interrupted_session_asks_nothing_again_and_ends_as_an_unbroken_one(
    random_walk_method, journal, read_rows
):
    same = {"budget": 25, "method": random_walk_method, "seed": 0}
    unbroken = eldr.minimize_by_comparison(unbroken_run := Comparator(), BOX, **same)
    with pytest.raises(KeyboardInterrupt):
        eldr.minimize_by_comparison(first := Comparator(max_calls=41), BOX, journal=journal, **same)
    resumed = eldr.minimize_by_comparison(second := Comparator(), BOX, journal=journal, **same)
    assert first.asked + second.asked == unbroken_run.asked
    assert (
        resumed.x.tolist()
        == unbroken.x.tolist()
        == min(resumed.X.tolist(), key=lambda x: compute_distance(np.array(x)))
    )
    assert [float(row["value"]) for row in read_rows(journal)] == unbroken.y.tolist()


@pytest.mark.parametrize("answer", [True, np.False_, None, math.nan, "a"])
def test_an_answer_that_could_be_misread_is_refused(answer, random_walk_method):
    with pytest.raises(ValueError, match="negative number if a is better"):
        eldr.minimize_by_comparison(lambda a, b: answer, BOX, 5, method=random_walk_method)


def test_lark_resumes_as_an_unbroken_search_also_when_ranks_are_revised(journal):
    def compare(a, b):
        is_wrong = int(1e6 * abs(a[0] + b[1])) % 12 == 0
        return (compute_distance(a) - compute_distance(b)) * (-1 if is_wrong else 1)

    unbroken = eldr.minimize_by_comparison(compare, BOX, 30, seed=0)
    for limit in (20, 45, 70, None):
        resumed = eldr.minimize_by_comparison(
            compare, BOX, 30, seed=0, journal=journal, max_questions=limit
        )
    assert (resumed.X.tolist(), resumed.y.tolist()) == (unbroken.X.tolist(), unbroken.y.tolist())


def test_the_journal_of_a_killed_search_gives_the_current_ranks(random_walk_method, journal):
    views = []

    def compare_with_the_journal(result):
        views.append((result.y.tolist(), eldr.load_result(journal).y.tolist()))

    eldr.minimize_by_comparison(
        Comparator(),
        BOX,
        12,
        method=random_walk_method,
        journal=journal,
        callback=compare_with_the_journal,
    )
    assert len(views) == 12 and all(current == loaded for current, loaded in views)
