"""The loop of a `propose` algorithm when all that is known is which of two points is better."""

from collections import defaultdict
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from eldr.driver.loops.ranking import Ask, Ranking
from eldr.driver.monitor import Monitor
from eldr.driver.search import Search
from eldr.driver.stopping import StopReason
from eldr.driver.trials import Origin, Outcome


def run_comparisons(
    search: Search, compare: Callable[[Any, Any], Any], monitor: Monitor, max_questions: float
) -> None:
    """Record each point before its questions, and each answer as it is given."""

    def ask(new: int, old: int) -> int | None:
        if len(search.comparisons) >= max_questions:
            return None
        first, second = search.history.trials[new], search.history.trials[old]
        answer = _get_sign(compare(*map(search.spec.space.decode_point, (first.x, second.x))))
        search.add_comparison(first, second, answer)
        return answer

    ranking = restore_ranking(search, ask)
    while not monitor.should_stop():
        if len(search.comparisons) >= max_questions:
            monitor.stop(StopReason.QUESTIONS)
        elif (trial := search.ask(Origin.RUN)) is None:
            monitor.stop(StopReason.EXHAUSTED)
        else:
            trial = search.tell(trial.id, Outcome(len(ranking.levels) + 1.0))
            ranking.add_point({}, ask)
            search.set_ranks(ranking.levels + 1.0)
            monitor.observe(trial)


def restore_ranking(search: Search, ask: Ask = lambda new, old: None) -> Ranking:
    """Rank the stored points by the stored answers, and by `ask` where questions remain."""
    indices = {trial.evaluation: index for index, trial in enumerate(search.history.trials)}
    answers: dict[int, dict[int, int]] = defaultdict(dict)
    for (new, old), answer in search.comparisons.items():
        answers[indices[new]][indices[old]] = answer
    ranking = Ranking()
    search.set_ranks(ranking.levels + 1.0)
    for index in indices.values():
        ranking.add_point(answers[index], ask)
        search.set_ranks(ranking.levels + 1.0)
    return ranking


def _get_sign(answer: Any) -> int:
    # True would read as "b is better", the opposite of what `f(a) < f(b)` means.
    if isinstance(answer, bool) or not isinstance(answer, Real) or answer != answer:
        raise ValueError(
            "compare(a, b) must return a negative number if a is better, a positive one if b is, "
            f"and 0 for a tie, not {answer!r}"
        )
    return int(np.sign(float(answer)))
