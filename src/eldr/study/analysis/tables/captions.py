"""Sentences that several captions share."""

from eldr.study.analysis.options import Correction, get_across_case_correction
from eldr.study.analysis.statistics import BETTER, SIMILAR, WORSE
from eldr.study.analysis.summaries import Results
from eldr.study.analysis.table import format_percent

TOO_FEW_RUNS = "A test has no sign if, with so few runs, no outcome could be significant."
TOO_FEW_CASES = "A test has no sign if, with so few cases, no outcome could be significant."
SHARED_RUNS = "Two algorithms are compared on the cases and runs that they share."
COMPLETE_ALGORITHMS = (
    "An algorithm is ranked only in groups whose cases it all ran, on the runs that the ranked "
    "algorithms share."
)


def describe_level(results: Results, correction: Correction) -> str:
    """Return, for example, "at the 5 % level, with Holm's correction"."""
    level = format_percent(results.study.significance)
    return f"at the {level} level, with {correction.description}"


def describe_signs(subject: str) -> str:
    """Return the sentence that explains the signs, which refer to `subject`."""
    return (
        f"{BETTER} means that {subject} is significantly better, {WORSE} significantly worse, "
        f"{SIMILAR} neither."
    )


def describe_rank_tests(results: Results, subject: str) -> str:
    """Return the sentences that explain the signs of `Results.rank_algorithms`."""
    level = describe_level(results, get_across_case_correction(results.study))
    return (
        "Signs: Friedman's test across the cases, then two-sided tests of the mean rank of "
        f"{subject} against each other algorithm's, {level}. {describe_signs(subject)}"
    )


def join_sentences(*sentences: str | bool) -> str:
    """Join the strings, and skip the False of `condition and sentence`."""
    return " ".join(sentence for sentence in sentences if isinstance(sentence, str) and sentence)
