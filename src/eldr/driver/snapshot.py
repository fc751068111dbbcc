"""The result of a journal, without resuming its search."""

import os

from eldr import algorithms
from eldr.driver.loops.comparison import restore_ranking
from eldr.driver.result import Result
from eldr.driver.search import Search
from eldr.driver.spec import Goal, SearchOptions
from eldr.driver.stopping import StopReason
from eldr.driver.storage.journal import read_snapshot, resolve_journal_path


def load_result(journal: str | os.PathLike[str]) -> Result:
    """Read a journal as a result. It takes no lock and writes nothing, so a search may be running.

    Parameters
    ----------
    journal
        The CSV file of any search.

    Returns
    -------
    Result
        With the same answer as the search itself would give under its method's default settings.
        `x` is a dict if a variable is categorical, ordinal or stepped, and otherwise an array.
    """
    header, storage = read_snapshot(resolve_journal_path(journal))
    # Of the built-in methods only LARK recommends, and a plug-in that a file names is never loaded.
    algorithm = algorithms.load_algorithm("lark") if header.method.lower() == "lark" else None
    options = SearchOptions(budget=1, ranks_only=header.ranks_only)
    with Search(header.spec, options, algorithm, storage) as search:
        if header.spec.goal is Goal.COMPARE:
            restore_ranking(search)
        return search.get_result(StopReason.RUNNING).detach()
