"""The measurements of the accuracy experiment, each with its fingerprint."""

import importlib
from collections.abc import Iterator, Mapping, Sequence
from types import ModuleType
from typing import Any, NamedTuple

from eldr import problems
from eldr.study.accuracy import measure
from eldr.study.config import Study, get_short_name
from eldr.study.fingerprint import compute_code_digest, compute_digest
from eldr.study.jobs import select_plugins
from eldr.surrogates import load_surrogate

TAUS, TIMES = "taus", "times"


class Measurement(NamedTuple):
    """One model's taus on one problem, or its fitting times, at one (d, N): a task of `jobs`."""

    kind: str
    surrogate: str | None
    """What `load_surrogate` takes; None for ELDR over its grid."""
    sources: tuple[str, ...]
    dim: int
    arguments: Mapping[str, Any]
    fingerprint: str = ""

    def __str__(self) -> str:
        problem_names = ", ".join(map(get_short_name, self.sources))
        size = f"d = {self.dim}, N = {self.arguments['train']}"
        return f"the {self.kind} of {self.model_name} on {problem_names}, {size}"

    @property
    def model_name(self) -> str:
        return get_short_name(self.surrogate) if self.surrogate else "eldr-grid"

    @property
    def plugins(self) -> Sequence[str]:
        return select_plugins([self.surrogate, *self.sources])

    @property
    def design(self) -> list[Any]:
        """All that determines the result, except for code."""
        problem_names = list(map(get_short_name, self.sources))
        return [self.kind, self.model_name, problem_names, self.dim, self.arguments]

    def load_modules(self) -> list[ModuleType]:
        """Import the measuring code, the model and the problems."""
        if self.surrogate:
            model = load_surrogate(self.surrogate).module
        else:
            model = importlib.import_module("eldr.study.accuracy.eldr_grid")
        return [measure, model, *(problems.load_definition(name).module for name in self.sources)]

    def compute_fingerprint(self) -> str:
        """Return the fingerprint under the present code."""
        return compute_digest([self.design, list(map(compute_code_digest, self.load_modules()))])


def _list_measurements(study: Study, dim: int, train: int) -> Iterator[Measurement]:
    settings = study.accuracy
    assert settings is not None
    hidden = {"hidden": [dim * size for size in settings.hidden_per_dim]}
    grid = {**hidden, "log2_C": list(settings.log2_C), "loss": settings.loss}
    scoring = {"test": dim * settings.test_per_dim, "repeats": settings.repeats, "seed": study.seed}
    for source in settings.problems:
        for surrogate in (None, *settings.surrogates):
            arguments = {"train": train, **scoring, **({} if surrogate else grid)}
            yield Measurement(TAUS, surrogate, (source,), dim, arguments)
    timed_problems = tuple(settings.problems[: settings.timing_repeats])
    for surrogate in (None, *settings.surrogates):
        timing = {"train": train, "repeats": settings.timing_repeats}
        yield Measurement(
            TIMES, surrogate, timed_problems, dim, timing | ({} if surrogate else hidden)
        )


def plan_measurements(study: Study) -> list[Measurement]:
    """Return every measurement of the study; none if it has no accuracy experiment."""
    if study.accuracy is None:
        return []
    return [
        measurement._replace(fingerprint=measurement.compute_fingerprint())
        for dim in study.accuracy.dims
        for size in study.accuracy.training_per_dim
        for measurement in _list_measurements(study, dim, dim * size)
    ]
