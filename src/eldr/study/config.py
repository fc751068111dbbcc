"""A study's config as one typed object. `eldr.study.validation` checks it before any job."""

import itertools
import json
import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from eldr import problems
from eldr.plugins import is_plugin
from eldr.problems import PAPER_PROBLEMS, Problem
lazy from eldr.study import config_file

PAPER = "paper"
MAX_GRID_SIZE = 1000
WORKFLOW_KEYS = ("pack", "redraw", "reuse")
"""The keys that select jobs and have no effect on what a job computes."""
_PLAIN_KEYS = (
    *("start", "seed", "significance", "outside_results", "analyses", "held_out"),
    *("store", "reuse_from", "untracked_files"),
)
_TEXT_KEYS = ("name", "label", "control")
_LITERAL = re.compile(r"true|false|[-+]?((0|[1-9]\d*)(\.\d*)?|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_BUDGET_TERM = re.compile(r"\s*(?:(?P<constant>\d+)|(?:(?P<factor>\d+)\s*\*?\s*)?[dD])\s*")


def get_paper_budget(dim: int) -> int:
    """Return the paper's number of evaluations for `dim` variables."""
    return 11 * dim if dim < 50 else 1000


def get_short_name(source: str) -> str:
    """Return the location-independent name of a built-in, `my/a.py`, `my.a` or `my/file.py:a`."""
    if not is_plugin(source):
        return source.lower()
    if member := problems.split_source(source)[1]:
        return member
    return Path(source).stem if source.endswith(".py") else source.rpartition(".")[2]


class Case(NamedTuple):
    """A problem at one dimension."""

    problem: str
    """Its name in the summaries."""
    source: str
    """What `eldr.get_problem` takes."""
    dim: int
    budget: int
    nominal_dim: int
    """The dimension that it is grouped with: 10, where 12 variables stand in for 10."""
    parameters: Mapping[str, Any] = frozendict()
    instances: tuple[int, ...] = ()
    max_runs: int | None = None
    """The entry's `runs`, which caps that of the study and of each algorithm."""

    def __str__(self) -> str:
        return f"{self.problem} at d = {self.dim}"

    def get_instance(self, run_number: int) -> int:
        """Return a run's instance: the runs cycle through `instances`; by default run r gets r."""
        if not self.instances:
            return run_number
        return self.instances[(run_number - 1) % len(self.instances)]

    def create_problem(self, run_number: int = 1) -> Problem:
        """Return the problem that a run solves."""
        instance = self.get_instance(run_number)
        return problems.create_problem(self.source, self.dim, instance, self.parameters)


@dataclass(frozen=True)
class Algorithm:
    """An entry of `algorithms`. An empty or None field means the study's value."""

    label: str
    """Its name in the summaries."""
    method: str
    """What `eldr.algorithms.load_algorithm` takes."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    ranks_only: bool = False
    detect_noise: bool = False
    """Whether the method is left to find out that a problem is noisy."""
    start: str | None = None
    problems: Sequence[str] = ()
    dims: Sequence[int] = ()
    runs: int | None = None

    def selects_case(self, case: Case) -> bool:
        """Return whether `problems` and `dims` admit `case`."""
        has_dim = not self.dims or case.nominal_dim in self.dims or case.dim in self.dims
        return has_dim and any(matches_case(name, case) for name in self.problems or "*")


def matches_case(pattern: str, case: Case) -> bool:
    """Return whether `pattern`, a suite, a source or a label with wildcards, covers `case`."""
    if fnmatchcase(case.problem.lower(), pattern.lower()):
        return True
    return case.source.lower() in map(str.lower, problems.expand_suite(pattern))


class Model(NamedTuple):
    """ELDR's (L, C) for one activation."""

    hidden_per_dim: int
    log2_C: float

    @property
    def C(self) -> float:
        return 2.0**self.log2_C


PAPER_MODELS = frozendict(sigmoid=Model(10, -4), gaussian=Model(10, -3), multiquadric=Model(2, -5))


@dataclass(frozen=True)
class Accuracy:
    """The accuracy experiment; the defaults are the paper's."""

    chosen: Mapping[str, Model] = PAPER_MODELS
    problems: Sequence[str] = PAPER_PROBLEMS
    dims: Sequence[int] = (20, 100)
    training_per_dim: Sequence[int] = (2, 5)
    test_per_dim: int = 10
    repeats: int = 20
    hidden_per_dim: Sequence[int] = tuple(range(1, 11))
    log2_C: Sequence[float] = tuple(range(-5, 6))
    loss: str = "sum"
    timing_repeats: int = 3
    surrogates: Sequence[str] = ("rbf", "ranksvm")
    """The models that ELDR is compared with."""


@dataclass(frozen=True)
class Study:
    """A config with its suites and grids expanded."""

    name: str
    algorithms: Sequence[Algorithm]
    cases: Sequence[Case]
    runs: int
    control: str
    curve_dim: int
    raw: Mapping[str, Any]
    """The config as it was written."""
    accuracy: Accuracy | None = None
    start: str = "random"
    seed: int = 0
    significance: float = 0.05
    outside_results: Sequence[str] = ()
    analyses: Sequence[str] = ()
    held_out: Sequence[str] = ()
    store: str = "results/_store"
    reuse_from: Sequence[str] = ()
    untracked_files: Sequence[str] = ()

    @property
    def results(self) -> Path:
        return Path("results", self.name)

    @property
    def figures(self) -> Path:
        return Path("paper_figures") if self.name == PAPER else self.results / "figures"

    def count_runs(self, algorithm: Algorithm, case: Case) -> int:
        """Return the number of runs of `algorithm` on `case`; 0 if its entry skips the case."""
        run_count = algorithm.runs or self.runs
        return min(run_count, case.max_runs or run_count) if algorithm.selects_case(case) else 0

    def to_json(self) -> str:
        """Return the config as one argument for a job, without `WORKFLOW_KEYS`."""
        return json.dumps({k: v for k, v in self.raw.items() if k not in WORKFLOW_KEYS})


def _expand_grid(entry: Mapping[str, Any], source: str, key: str) -> Iterator[tuple[str, dict]]:
    """Yield the label and the merged `entry[key]` for each combination of `entry["grid"]`."""
    label, fixed = entry.get("label", get_short_name(source)), entry.get(key, {})
    grid = entry.get("grid", {})
    if (size := math.prod(map(len, grid.values()))) > MAX_GRID_SIZE:
        raise ValueError(f"the grid of {label} has {size} points; the limit is {MAX_GRID_SIZE}")
    for name in grid.keys() & fixed.keys():
        raise ValueError(f"{label} has {name} in both grid and {key}")
    for values in itertools.product(*grid.values()):
        point = dict(zip(grid, values, strict=True))
        suffixes = [f"{name}={_format_grid_value(value)}" for name, value in point.items()]
        yield " ".join([label, *suffixes]), {**fixed, **point}


def _format_grid_value(value: Any) -> str:
    if not isinstance(value, str):
        return json.dumps(value)
    return get_short_name(value) if value.endswith(".py") else value


def _parse_algorithms(entry: str | Mapping[str, Any]) -> Iterator[Algorithm]:
    keys: Mapping[str, Any] = {"method": entry} if isinstance(entry, str) else entry
    shared = {key: value for key, value in keys.items() if key not in ("label", "settings", "grid")}
    for label, settings in _expand_grid(keys, keys["method"], "settings"):
        yield Algorithm(label=label, settings=settings, **shared)


def _evaluate_budget(expression: int | str, dim: int) -> int:
    budget = 0
    for text in str(expression).split("+"):
        if not (term := _BUDGET_TERM.fullmatch(text)):
            raise ValueError(f"budget {expression!r} is not of the form 200, 50d or 20 + 15d")
        budget += int(term["constant"]) if term["constant"] else int(term["factor"] or 1) * dim
    return budget


def _get_budget(dim: int, *scopes: Mapping[str, Any]) -> int:
    """Return the budget for `dim` from the first of `scopes` that has one."""
    for scope in scopes:
        budget = scope.get("budget", {})
        if (expression := budget.get(str(dim)) if isinstance(budget, dict) else budget) is not None:
            return _evaluate_budget(expression, dim)
    return get_paper_budget(dim)


def _get_nominal_dims(source: str, keys: Mapping[str, Any], config: Mapping[str, Any]) -> list[int]:
    if "dims" in keys:
        return keys["dims"]
    if fixed_dim := problems.load_definition(source).fixed_dim:
        return [fixed_dim]
    if "dims" not in config:
        raise ValueError(f"{source} has no fixed dimension, so the study or its entry needs dims")
    return config["dims"]


def _parse_entry_cases(entry: str | Mapping[str, Any], config: Mapping[str, Any]) -> Iterator[Case]:
    keys: Mapping[str, Any] = {"name": entry} if isinstance(entry, str) else entry
    sources = problems.expand_suite(keys["name"])
    if "label" in keys and len(sources) > 1:
        raise ValueError(f"{keys['name']} is a suite, so one label cannot name its problems")
    instances = tuple(keys.get("instances", config.get("instances", ())))
    for source in sources:
        for label, parameters in _expand_grid(keys, source, "parameters"):
            for nominal_dim in _get_nominal_dims(source, keys, config):
                dim = keys.get("dim_instead", {}).get(str(nominal_dim), nominal_dim)
                budget = _get_budget(dim, keys, config)
                variant = _freeze(parameters), instances, keys.get("runs")
                yield Case(label, source, dim, budget, nominal_dim, *variant)


def parse_cases(config: Mapping[str, Any]) -> list[Case]:
    """Return the cases of a config that conforms to the schema."""
    return [case for entry in config["problems"] for case in _parse_entry_cases(entry, config)]


def _freeze(value: Any) -> Any:
    """Return a hashable copy of a JSON value."""
    if isinstance(value, dict):
        return frozendict({key: _freeze(item) for key, item in value.items()})
    return tuple(map(_freeze, value)) if isinstance(value, list) else value


def _parse_accuracy(keys: Mapping[str, Any]) -> Accuracy:
    fields = dict(_freeze(keys))
    if "chosen" in keys:
        fields["chosen"] = {name: Model(**model) for name, model in keys["chosen"].items()}
    if "problems" in keys:
        fields["problems"] = tuple(itertools.chain(*map(problems.expand_suite, keys["problems"])))
    if isinstance(span := keys.get("log2_C"), dict):
        fields["log2_C"] = tuple(range(span["from"], span["to"] + 1, span.get("step", 1)))
    return Accuracy(**fields)


def parse_literals(value: Any, quoted: Collection[str] = (), key: str = "") -> Any:
    """Return `value` with its unquoted text converted where that spells a number or a Boolean."""
    if isinstance(value, Mapping):
        return {str(key): parse_literals(item, quoted, key) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [parse_literals(item, quoted, key) for item in value]
    if key in _TEXT_KEYS or not isinstance(value, str) or not _LITERAL.fullmatch(value):
        return value
    if value in quoted:
        return value
    if value.isalpha():
        return value.lower() == "true"
    return int(value) if value.lstrip("+-").isdecimal() else float(value)


def to_json(config: Mapping[str, Any], quoted: Collection[str] = ()) -> str:
    """Serialise a config, and convert the numbers and Booleans that arrive as text.

    Parameters
    ----------
    config
        The parsed config. YAML leaves `1e-3` as text, and Snakemake all of `--config dims=[10]`.
    quoted
        The values that the config file quotes among settings and parameters. They stay text.
    """
    return json.dumps(parse_literals(config, quoted), default=str)


def from_json(text: str) -> Study:
    """Return the study of a config that conforms to the schema."""
    config = json.loads(text)
    algorithms = [item for entry in config["algorithms"] for item in _parse_algorithms(entry)]
    cases = parse_cases(config)
    return Study(
        name=config["name"],
        algorithms=algorithms,
        cases=cases,
        runs=config["runs"],
        control=config.get("control", algorithms[0].label),
        curve_dim=config.get("curve_dim", max(case.nominal_dim for case in cases)),
        raw=config,
        accuracy=_parse_accuracy(config["accuracy"]) if "accuracy" in config else None,
        **{key: config[key] for key in _PLAIN_KEYS if key in config},
    )


def load(path: str | Path) -> Study:
    """Return the study of a config file, for notebooks and scripts."""
    config = config_file.read_config(Path(path))
    return from_json(to_json(config, config_file.check_config_file(Path(path))))
