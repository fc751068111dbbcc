"""The runs of a study, each with its seed and its fingerprint."""

import dataclasses
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from types import ModuleType
from typing import Any, NamedTuple

from eldr import algorithms, problems
from eldr.protocols import Feature
from eldr.study.config import Algorithm, Case, Study, get_short_name, parse_literals
from eldr.study.fingerprint import compute_code_digest, compute_digest
from eldr.study.jobs import select_plugins

type CellKey = tuple[str, str, int]
"""The columns algorithm, problem and dim of the summaries."""


@dataclasses.dataclass(frozen=True)
class Cell:
    """The runs of one algorithm on one case."""

    algorithm: Algorithm
    """Its `settings` are those that differ from the defaults, inherited ones included. Its `start`
    is the kind of x0 to pass, or None if the method chooses."""
    case: Case
    run_count: int
    master_seed: int

    @property
    def key(self) -> CellKey:
        return self.algorithm.label, self.case.problem, self.case.dim

    @cached_property
    def plugins(self) -> Sequence[str]:
        """The plug-ins that the runs use."""
        surrogate = self.algorithm.settings.get("surrogate")
        return select_plugins([self.algorithm.method, surrogate, self.case.source])

    def load_modules(self) -> list[ModuleType]:
        """Import the algorithm, its surrogate and the problem."""
        loaded = algorithms.load_algorithm(self.algorithm.method, self.algorithm.settings)
        return [*loaded.modules, problems.load_definition(self.case.source).module]

    def compute_code_digests(self) -> list[str]:
        """Return the digest of each module that determines the runs."""
        return [compute_code_digest(module) for module in self.load_modules()]

    @cached_property
    def _shared_identity(self) -> str:
        algorithm, case = self.algorithm, self.case
        settings = dict(algorithm.settings)
        if isinstance(settings.get("surrogate"), str):
            settings["surrogate"] = get_short_name(settings["surrogate"])
        options = [algorithm.ranks_only, algorithm.detect_noise, algorithm.start]
        problem = [get_short_name(case.source), case.parameters, case.dim, case.budget]
        return compute_digest([get_short_name(algorithm.method), settings, options, problem])

    def get_seed(self, number: int) -> int:
        """Return the seed of run `number`."""
        name = get_short_name(self.case.source)
        return compute_seed(name, self.case.dim, number, self.master_seed)

    def get_identity(self, number: int) -> list[Any]:
        """Return all that determines run `number`, except for code."""
        return [self._shared_identity, self.case.get_instance(number), self.get_seed(number)]

    @cached_property
    def runs(self) -> list[Run]:
        """The runs, in order."""
        code = self.compute_code_digests()
        return [
            Run(self, number, compute_digest([self.get_identity(number), code]))
            for number in range(1, self.run_count + 1)
        ]

    @property
    def design(self) -> str:
        """The digest of what the runs are, whatever code computes them."""
        return compute_digest([self.get_identity(n) for n in range(1, self.run_count + 1)])

    @property
    def fingerprint(self) -> str:
        """The digest of the runs' fingerprints."""
        return compute_digest([run.fingerprint for run in self.runs])

    def __reduce__(self) -> tuple:
        # A job file must not hold the cached runs of other jobs.
        return Cell, (self.algorithm, self.case, self.run_count, self.master_seed)


class Run(NamedTuple):
    """One search: a task of `eldr.study.jobs`."""

    cell: Cell
    number: int
    """From 1."""
    fingerprint: str

    def __str__(self) -> str:
        label, problem, dim = self.cell.key
        return f"{label} on {problem}, d = {dim}, run {self.number}"

    @property
    def algorithm(self) -> Algorithm:
        return self.cell.algorithm

    @property
    def case(self) -> Case:
        return self.cell.case

    @property
    def seed(self) -> int:
        return self.cell.get_seed(self.number)

    @property
    def plugins(self) -> Sequence[str]:
        return self.cell.plugins

    @property
    def name(self) -> str:
        """The relative path of its link, without a suffix."""
        label, problem, dim = self.cell.key
        return f"{slugify(label)}/{slugify(problem)}/d{dim}-run{self.number}-{self.fingerprint}"

    def load_modules(self) -> list[ModuleType]:
        """Import the algorithm, its surrogate and the problem."""
        return self.cell.load_modules()

    def compute_fingerprint(self) -> str:
        """Return the fingerprint under the present code."""
        identity = self.cell.get_identity(self.number)
        return compute_digest([identity, self.cell.compute_code_digests()])


def slugify(label: str) -> str:
    """Return a part of a file name that resembles `label`."""
    return re.sub(r"[^A-Za-z0-9]+", "-", label)[:60].strip("-") or "unnamed"


def compute_seed(problem: str, dim: int, number: int, master_seed: int = 0) -> int:
    """Return the seed that every algorithm gets for one run of a problem."""
    identity = [problem, dim, number, *([master_seed] if master_seed else [])]
    return int(compute_digest(identity)[:8], 16)


def get_default_settings(module: ModuleType) -> dict[str, Any]:
    """Return the default of each field of the module's `Settings`."""
    fields = dataclasses.fields(module.Settings) if hasattr(module, "Settings") else ()
    return {field.name: field.default for field in fields}


def _get_inherited_settings(study: Study, algorithm: Algorithm) -> Iterator[tuple[str, Any]]:
    """Yield the settings that ELDR-SAHO takes from the accuracy experiment's config."""
    if study.accuracy and algorithm.method.lower() == "eldr-saho":
        if "loss" in study.raw["accuracy"]:
            yield "loss", study.accuracy.loss
        if "chosen" in study.raw["accuracy"]:
            for activation in ("gaussian", "multiquadric"):
                model = study.accuracy.chosen[activation]
                yield f"{activation}_hidden_per_dim", model.hidden_per_dim
                yield f"{activation}_C", model.C


def _resolve_start(
    mode: str, algorithm: Algorithm, defaults: Mapping[str, Any]
) -> tuple[dict[str, str], str | None]:
    """Return the method's `start` setting and the kind of x0 that together implement `mode`."""
    has_setting = defaults.get("start") in ("centre", "random")
    if has_setting and "start" in algorithm.settings:
        return {}, None
    settings = {"start": "centre" if mode == "centre" else "random"} if has_setting else {}
    if mode == "random" or (mode == "centre" and has_setting):
        return settings, None
    loaded = algorithms.load_algorithm(algorithm.method, algorithm.settings)
    if not (loaded.proposes or hasattr(loaded.module, "SUPPORTS")):
        raise ValueError(
            f"start: {mode} may not reach {algorithm.method}, which declares no SUPPORTS. Add "
            'SUPPORTS = {"x0"} to it if it evaluates evaluate.start first, or start: random to '
            "its entry"
        )
    return settings, mode if Feature.X0 in loaded.supports else None


def resolve_algorithm(study: Study, algorithm: Algorithm) -> Algorithm:
    """Apply the study's keys to an entry. Defaults are dropped, so equal runs are shared."""
    defaults = get_default_settings(algorithms.load_module(algorithm.method))
    start_setting, start = _resolve_start(algorithm.start or study.start, algorithm, defaults)
    inherited = dict(_get_inherited_settings(study, algorithm))
    settings = {**inherited, **start_setting, **algorithm.settings}
    for name, default in defaults.items():
        if name in settings and isinstance(default, int | float):  # "0.5" has one reading here
            settings[name] = parse_literals(settings[name])
    algorithms.load_algorithm(algorithm.method, settings)
    changed = {key: value for key, value in settings.items() if value != defaults[key]}
    return dataclasses.replace(algorithm, settings=changed, start=start)


def plan_cells(study: Study) -> list[Cell]:
    """Return each pair of an algorithm and a case that has runs, in the config's order."""
    resolved = [resolve_algorithm(study, algorithm) for algorithm in study.algorithms]
    return [
        Cell(algorithm, case, run_count, study.seed)
        for algorithm in resolved
        for case in study.cases
        if (run_count := study.count_runs(algorithm, case))
    ]


def plan_runs(study: Study) -> list[Run]:
    """Return every run of the study, in the config's order."""
    return [run for cell in plan_cells(study) for run in cell.runs]
