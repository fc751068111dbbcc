"""Refuse, before any job, a config whose tables or figures could not be written."""

import math
from collections.abc import Sequence

lazy import matplotlib
lazy from matplotlib.lines import Line2D

from eldr.plugins import create_unknown_name_error
from eldr.study.analysis import plan
from eldr.study.analysis.external import ExternalResults, read_external_results
from eldr.study.analysis.optima import compute_run_optima
from eldr.study.analysis.options import get_classes
from eldr.study.config import Study


def _validate_grid(study: Study) -> None:
    if not study.accuracy:
        return
    for activation, model in study.accuracy.chosen.items():
        for key, value in model._asdict().items():
            if value not in (grid := getattr(study.accuracy, key)):
                raise ValueError(
                    f"accuracy.chosen.{activation}.{key} is {value}, which is not on the grid; "
                    f"add it to accuracy.{key} or choose from: {', '.join(map(str, grid))}"
                )


def _validate_baselines(study: Study, external: ExternalResults, analysis: str) -> None:
    cases = {a.label: {c for c in study.cases if study.count_runs(a, c)} for a in study.algorithms}
    cases |= {label: set(study.cases) for label in external.labels_with_curves}
    baselines = cases.keys() - plan.list_reference_labels(study)
    if not any(cases[label] & cases.get(study.control, set()) for label in baselines):
        raise ValueError(
            f"analyses: {analysis} needs the curves of the control and of a baseline with "
            "another method, on a shared case"
        )


def _validate_noisy_optima(study: Study) -> None:
    for case in study.cases:
        if case.create_problem().noisy and math.isnan(compute_run_optima(study, case).sum()):
            raise ValueError(
                f"analyses: targets compares errors on the noisy problem {case.problem}, whose "
                "`optimum` is None; set it"
            )


def _validate_analyses(study: Study, external: ExternalResults) -> None:
    if "shifted" in study.analyses and not plan.list_shifted_pairs(study):
        raise ValueError(
            "analyses: shifted needs a problem and its shifted version, such as shifted-ackley"
        )
    variants = plan.group_by_settings(study)
    if "sensitivity" in study.analyses and (len(variants["default"]) < 2 or len(variants) < 2):
        raise ValueError(
            "analyses: sensitivity needs saho and eldr-saho without settings, and one of them with"
        )
    for analysis in ("speedups", "targets"):
        if analysis in study.analyses:
            _validate_baselines(study, external, analysis)
    if "targets" in study.analyses:
        _validate_noisy_optima(study)


def _validate_style(study: Study, labels: Sequence[str]) -> None:
    style = study.raw.get("style", {})
    for key, value in style.get("matplotlib", {}).items():
        try:
            parameters = matplotlib.RcParams({key: value})
        except (KeyError, ValueError) as error:
            raise ValueError(f"style.matplotlib: {error.args[0]}") from None
        if parameters.get("text.usetex"):
            raise ValueError(
                "style.matplotlib: text.usetex would run labels as LaTeX; for LaTeX's fonts, set "
                "font.family to cmr10 and mathtext.fontset to cm"
            )
    for label, properties in style.get("algorithms", {}).items():
        if label not in labels:
            unknown = create_unknown_name_error("algorithm", label, labels)
            raise ValueError(f"style.algorithms: {unknown}")
        try:
            Line2D([], []).set(**{key: str(value) for key, value in properties.items()})
        except ValueError as error:
            raise ValueError(f"style.algorithms.{label}: {error}") from None


def validate_analysis(study: Study) -> None:
    """Check the config keys of the analysis, and the external results.

    Raises
    ------
    ValueError
        If an output could not be written. The message starts with the config key.
    """
    external = read_external_results(study)
    labels = [entry.label for entry in study.algorithms] + external.labels
    if study.control not in labels:
        raise ValueError(
            f"control: {create_unknown_name_error('algorithm', study.control, labels)}"
        )
    control = next((entry for entry in study.algorithms if entry.label == study.control), None)
    if control and not any(study.count_runs(control, case) for case in study.cases):
        raise ValueError(f"control: {study.control} runs on none of the study's cases")
    get_classes(study)
    _validate_grid(study)
    _validate_analyses(study, external)
    _validate_style(study, labels)
