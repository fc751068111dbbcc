"""Reject an invalid config before any job, naming the key and the valid choices."""

import contextlib
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import jsonschema
import numpy as np
import yaml
from threadpoolctl import threadpool_limits

from eldr import algorithms, problems
from eldr.plugins import create_unknown_name_error
from eldr.protocols import Feature, VariableKind
from eldr.study import config, config_file
from eldr.study.accuracy.plan import plan_measurements
from eldr.study.config import PAPER, PAPER_PROBLEMS, Accuracy, Algorithm, Case, Study
from eldr.study.runs import plan
from eldr.study.runs.summaries import PROVENANCE
from eldr.surrogates import load_surrogate

PAPER_ALGORITHMS = ("eldr-saho", "saho", "gors-sslpso", "fsapso", "shpso", "ca-llso")
PAPER_DIMS = (10, 20, 30, 50, 100)
PAPER_RUNS = 20
MAX_RUNS = 200_000
MAX_BUDGET = 100_000
_RESERVED_MODEL_NAMES = ("sigmoid", "gaussian", "multiquadric", "pairwise", "closed-form")

type PathResolver = Callable[[str], str | Path]
"""Maps a path relative to the Snakefile's directory to a local file."""


class ConfigError(ValueError):
    """The config is invalid."""


@contextlib.contextmanager
def _wrap_config_errors(key: str = "") -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, ImportError, OSError, SyntaxError, yaml.YAMLError) as error:
        raise ConfigError(f"config{' key ' if key else ''}{key}: {error}") from error


def _describe_error(error: jsonschema.ValidationError) -> str:
    if error.validator == "additionalProperties":
        known_keys = error.schema["properties"]
        unknown_key = next(key for key in error.instance if key not in known_keys)
        return str(create_unknown_name_error("key", unknown_key, known_keys))
    if error.validator == "pattern" and "description" in error.schema:
        return f"{error.instance!r} is not {error.schema['description']}"
    if error.validator == "required" and not error.path:
        return f"{error.message} (a study's file stands alone, and takes nothing from config.yaml)"
    return error.message


def _check_schema(raw: Mapping[str, Any], resolve_path: PathResolver) -> None:
    schema, analysis_schema = (
        yaml.safe_load(Path(resolve_path(f"workflow/schemas/{name}.schema.yaml")).read_bytes())
        for name in ("config", "analysis")
    )
    for key, definition in analysis_schema["properties"].items():
        schema["properties"].setdefault(key, definition)
    type_checker = jsonschema.Draft202012Validator.TYPE_CHECKER.redefine(
        "integer",
        lambda _, value: type(value) is int,  # by default 5.0 is an integer
    )
    validator = jsonschema.validators.extend(
        jsonschema.Draft202012Validator, type_checker=type_checker
    )
    errors = [
        f"config{' key ' if error.path else ''}{error.json_path[2:]}: {_describe_error(error)}"
        for error in validator(schema).iter_errors(raw)
    ]
    if errors:
        raise ConfigError("\n".join(errors))


def _check_distinct(names: Iterable[str], advice: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{name} appears {count} times; {advice}")


def _check_choice(kind: str, value: Any, choices: Iterable[Any]) -> None:
    names = list(dict.fromkeys(map(str, choices)))
    if str(value) not in names:
        raise create_unknown_name_error(kind, value, names)


def _get_entry_key(index: int, algorithm: Algorithm) -> str:
    return f"algorithms[{index}] ({algorithm.label})"


def _check_selection(algorithm: Algorithm, cases: Sequence[Case]) -> None:
    for pattern in algorithm.problems:
        if not any(config.matches_case(pattern, case) for case in cases):
            _check_choice("problem", pattern, (case.problem for case in cases))
    for dim in algorithm.dims:
        _check_choice("dimension", dim, (d for c in cases for d in (c.nominal_dim, c.dim)))
    if not any(map(algorithm.selects_case, cases)):
        raise ValueError("its problems and dims select no case of the study")


def _check_cases(study: Study) -> None:
    _check_distinct((str(case).lower() for case in study.cases), "list it once, or give it a label")
    definitions = {(case.problem, case.source, case.parameters) for case in study.cases}
    _check_distinct((label for label, *_ in definitions), "give each variant its own label")
    for case in study.cases:
        if not 1 <= case.budget <= MAX_BUDGET:
            raise ValueError(f"the budget of {case} is {case.budget}, not from 1 to {MAX_BUDGET}")
        if not any(algorithm.selects_case(case) for algorithm in study.algorithms):
            raise ValueError(f"no algorithm runs on {case}")


def _check_references(study: Study) -> None:
    with _wrap_config_errors("algorithms"):
        labels = (algorithm.label.lower() for algorithm in study.algorithms)
        _check_distinct(labels, "give each entry its own label")
    for index, algorithm in enumerate(study.algorithms):
        with _wrap_config_errors(_get_entry_key(index, algorithm)):
            _check_selection(algorithm, study.cases)
    with _wrap_config_errors("problems"):
        _check_cases(study)
    with _wrap_config_errors("curve_dim"):
        _check_choice("dimension", study.curve_dim, (case.nominal_dim for case in study.cases))
    with _wrap_config_errors("held_out"):
        for name in study.held_out:
            _check_choice("problem", name, (case.problem for case in study.cases))
    for directory in study.reuse_from:
        if not Path(directory, PROVENANCE).is_file():
            raise ConfigError(f"config key reuse_from: {directory} has no {PROVENANCE}")
    run_count = 0
    for algorithm in study.algorithms:
        run_count += sum(study.count_runs(algorithm, case) for case in study.cases)
        if run_count > MAX_RUNS:
            raise ConfigError(f"config: a study has at most {MAX_RUNS} runs, and this has more")


def _list_required_features(problem: problems.Problem) -> list[Feature]:
    is_required = {
        Feature.INTEGERS: VariableKind.DISCRETE in problem.space.kinds,
        Feature.CATEGORIES: VariableKind.CATEGORICAL in problem.space.kinds,
        Feature.CONSTRAINTS: problem.constraint_count > 0,
    }
    return [feature for feature in is_required if is_required[feature]]


def _check_setting_types(algorithm: Algorithm, defaults: Mapping[str, Any]) -> None:
    for name, value in algorithm.settings.items():
        if isinstance(value, str) and isinstance(defaults[name], int | float):
            raise ValueError(
                f"the setting {name} is the text {value!r}; its default is {defaults[name]}"
            )


def _check_algorithm(
    study: Study, entry: Algorithm, features: Mapping[Case, Sequence[Feature]]
) -> None:
    algorithm = plan.resolve_algorithm(study, entry)
    loaded = algorithms.load_algorithm(algorithm.method, algorithm.settings)
    _check_setting_types(algorithm, plan.get_default_settings(loaded.module))
    loaded.require([Feature.RANKS_ONLY] if algorithm.ranks_only else [])
    get_design_size = getattr(loaded.module, "get_initial_design_size", lambda *_: 0)
    for case in filter(algorithm.selects_case, study.cases):
        if missing := [feature for feature in features[case] if feature not in loaded.supports]:
            raise ValueError(
                f"{algorithm.method} does not support {', '.join(missing)}, which {case.problem} "
                "has; restrict this entry with its own `problems`"
            )
        plan.Cell(algorithm, case, 1, 0).compute_code_digests()  # reads REQUIRES and DATA_FILES
        if case.budget <= (design_size := get_design_size(case.dim, loaded.settings)):
            raise ValueError(
                f"the budget of {case}, {case.budget}, does not exceed the initial design of "
                f"{design_size} points; raise the budget, or change this entry's settings or `dims`"
            )


def _check_accuracy(settings: Accuracy) -> None:
    if not settings.log2_C:
        raise ValueError("log2_C is an empty range")
    names = [config.get_short_name(source) for source in settings.surrogates]
    _check_distinct([*names, *_RESERVED_MODEL_NAMES], "rename the surrogate's file")
    _check_distinct(map(config.get_short_name, settings.problems), "list it once")
    for dim in settings.dims:
        for source in settings.problems:
            if _list_required_features(problems.get_problem(source, dim)):
                raise ValueError(f"{source} has constraints or variables that are not continuous")
        for source in settings.surrogates:
            load_surrogate(source).make(dim, np.random.default_rng(0))


def _check_runnable(study: Study) -> None:
    with _wrap_config_errors("problems"):
        features = {case: _list_required_features(case.create_problem()) for case in study.cases}
    if study.accuracy:
        with _wrap_config_errors("accuracy"):
            _check_accuracy(study.accuracy)
            plan_measurements(study)
    for index, algorithm in enumerate(study.algorithms):
        with _wrap_config_errors(_get_entry_key(index, algorithm)):
            _check_algorithm(study, algorithm, features)


def _list_departures_from_paper(study: Study, default: Study) -> Iterator[str]:
    if study.runs < PAPER_RUNS:
        yield f"it has {study.runs} runs, not {PAPER_RUNS}"
    for name in PAPER_ALGORITHMS:
        if Algorithm(name, name) not in study.algorithms:
            yield f"it lacks {name} with the paper's settings"
    cases = {(case.source, case.dim, case.budget) for case in study.cases}
    expected = {(p, d, config.get_paper_budget(d)) for p in PAPER_PROBLEMS for d in PAPER_DIMS}
    if not expected <= cases:
        yield "it lacks some of the paper's problems, dimensions or budgets"
    if not study.accuracy or not _contains_paper_experiment(study.accuracy):
        yield "its accuracy experiment is not the paper's"
    for key in sorted({*study.raw, *default.raw} - {"runs", "store", *config.WORKFLOW_KEYS}):
        if study.raw.get(key) != default.raw.get(key):
            yield f"its {key} is not that of config/config.yaml"


def _contains_paper_experiment(settings: Accuracy) -> bool:
    """Return whether `settings` are the paper's but for added surrogates, C and the loss."""
    paper = Accuracy(
        settings.chosen, log2_C=settings.log2_C, loss=settings.loss, surrogates=settings.surrogates
    )
    return settings == paper and set(Accuracy().surrogates) <= set(settings.surrogates)


def _check_paper(study: Study, resolve_path: PathResolver) -> None:
    default = config.load(resolve_path("config/config.yaml"))
    if departure := next(_list_departures_from_paper(study, default), None):
        raise ConfigError(
            f"config key name: this study would overwrite results/{PAPER} and paper_figures, but "
            f"{departure}. Give it another name, in its file or with --config name=mine; it will "
            "still share finished runs with the paper."
        )


def validate_config(
    raw: Mapping[str, Any],
    resolve_path: PathResolver,
    config_files: Iterable[str | Path] = (),
    *,
    is_shared: bool = False,
) -> Study:
    """Return the study of a config.

    Parameters
    ----------
    raw
        The config, as Snakemake has parsed and merged it.
    resolve_path
        Maps a path relative to the Snakefile's directory to a local file.
    config_files
        The files that `raw` came from.
    is_shared
        Whether they may hold another workflow's keys too.

    Raises
    ------
    ConfigError
        If the study cannot be run as written.
    """
    quoted: set[str] = set()
    with _wrap_config_errors():
        for path in config_files:
            quoted |= config_file.check_config_file(Path(path), is_shared=is_shared)
        text = config.to_json(config_file.get_study_section(raw), quoted)
    _check_schema(json.loads(text), resolve_path)
    with _wrap_config_errors("problems"):
        config.parse_cases(json.loads(text))
    with _wrap_config_errors():
        study = config.from_json(text)
    _check_references(study)
    if study.name == PAPER:
        _check_paper(study, resolve_path)
    if not study.raw.get("redraw"):
        with threadpool_limits(1):  # on a busy login node, threads make this ten times slower
            _check_runnable(study)
    return study
