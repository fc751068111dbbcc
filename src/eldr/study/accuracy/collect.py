"""`python -m eldr.study.accuracy.collect CONFIG_FILE REUSE` writes the accuracy summaries."""

import itertools
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from eldr.io.tables import format_csv
from eldr.numerics.arrays import Array
from eldr.study import config, jobs, provenance
from eldr.study.accuracy.plan import TAUS, TIMES, Measurement, plan_measurements
from eldr.study.data_files import FileChecker
from eldr.study.fingerprint import compute_digest
from eldr.study.store import Record, Store, UnreadableRunError
from eldr.study.summary_files import SummaryFiles

TABLES = ("accuracy_scores.csv", "accuracy_taus.csv", "accuracy_times.csv")
PROVENANCE = "accuracy_provenance.json"

type Rows = Iterator[Sequence[Any]]
type Results = Sequence[tuple[Measurement, Record]]


def list_outputs(study: config.Study) -> list[Path]:
    """Return the files that `collect_measurements` writes."""
    return [study.results / name for name in (*TABLES, PROVENANCE)]


def _count_lower(values: Array) -> Array:
    return np.sort(values, axis=None).searchsorted(values, "left")


def compute_win_rates(taus: Array) -> Array:
    """Return Eq. (10) for each setting, from taus of shape (cases, settings, repeats)."""
    case_count, setting_count, repeat_count = taus.shape
    wins = np.zeros(setting_count)
    for case in taus:
        against_itself = [_count_lower(setting).sum() for setting in case]
        wins += _count_lower(case).sum(axis=1) - against_itself
    return wins / (case_count * max(setting_count - 1, 1) * repeat_count**2)


def _list_settings(settings: config.Accuracy) -> list[tuple[int, float]]:
    return list(itertools.product(settings.hidden_per_dim, settings.log2_C))


def _get_taus_by_setting(record: Record, model: str) -> Array:
    return np.reshape(record[TAUS][model], (record["repeats"], -1)).T


def _list_scores(settings: config.Accuracy, results: Results) -> Rows:
    yield "activation", "hidden_per_dim", "log2_C", "score"
    records = [record for measurement, record in results if measurement.surrogate is None]
    for activation in records[0][TAUS]:
        taus = np.array([_get_taus_by_setting(record, activation) for record in records])
        for setting, rate in zip(_list_settings(settings), compute_win_rates(taus), strict=True):
            yield activation, *setting, f"{rate:.8f}"


def _list_mean_taus(settings: config.Accuracy, results: Results) -> Rows:
    """Yield every setting's mean, so that Table 2 follows `chosen` without a new measurement."""
    yield "problem", "dim", "train", "model", "hidden_per_dim", "log2_C", "mean_tau"
    for item, record in sorted(results, key=lambda r: settings.problems.index(r[0].sources[0])):
        case = config.get_short_name(item.sources[0]), record["dim"], record["train"]
        grid: Sequence[tuple] = [("", "")] if item.surrogate else _list_settings(settings)
        for model in record[TAUS]:
            means = _get_taus_by_setting(record, model).mean(axis=1)
            for setting, mean in zip(grid, means, strict=True):
                yield *case, model, *setting, f"{mean:.6f}"


def _list_mean_times(results: Results) -> Rows:
    yield "dim", "train", "model", "hidden", "cpu_seconds"
    for _, record in results:
        for model, times in record[TIMES].items():
            means = np.atleast_1d(np.mean(times, axis=0))
            for hidden, seconds in zip(record.get("hidden", [""]), means, strict=True):
                yield record["dim"], record["train"], model, hidden, f"{seconds:.4g}"


def _identify_measurements(measurements: Sequence[Measurement]) -> dict[str, str]:
    return {
        "design": compute_digest([measurement.design for measurement in measurements]),
        "fingerprint": compute_digest([measurement.fingerprint for measurement in measurements]),
    }


def summarise_results(settings: config.Accuracy, results: Results) -> SummaryFiles:
    """Return the summaries of every measurement of an experiment."""
    taus, times = ([pair for pair in results if pair[0].kind == kind] for kind in (TAUS, TIMES))
    tables = _list_scores(settings, taus), _list_mean_taus(settings, taus), _list_mean_times(times)
    origin = provenance.merge_origins(provenance.get_origin(record) for _, record in results)
    identity = _identify_measurements([measurement for measurement, _ in results])
    return SummaryFiles(
        dict(zip(TABLES, map(format_csv, tables), strict=True)),
        {**provenance.summarise_origin(origin), **identity, "status": "computed"},
    )


def _get_reuse_status(
    study: config.Study, measurements: Sequence[Measurement], files: SummaryFiles
) -> str | None:
    """Return `copied` if `files` are current, `outdated` if only their code differs, else None."""
    assert study.accuracy is not None
    identity, recorded = _identify_measurements(measurements), files.provenance
    plugins = {plugin for measurement in measurements for plugin in measurement.plugins}
    if recorded.get("fingerprint") == identity["fingerprint"]:
        checker = FileChecker()
        is_current = all(checker.is_current(setup, plugins) for setup in recorded["made_with"])
        return "copied" if is_current else None
    if "design" not in recorded:  # these summaries can only be of the paper's experiment
        has_design = study.accuracy == config.Accuracy(study.accuracy.chosen) and not study.seed
    else:
        has_design = recorded["design"] == identity["design"]
    return "outdated" if has_design and not plugins else None


def find_reusable(
    study: config.Study, measurements: Sequence[Measurement], store: Store, mode: str
) -> SummaryFiles | None:
    """Return existing summaries that `mode` admits in place of measurements that `store` lacks."""
    if mode == "never" or jobs.is_stored(measurements, store):
        return None
    admitted = ("copied", "outdated") if mode == "any" else ("copied",)
    for directory in (study.results, *map(Path, study.reuse_from)):
        try:
            files = SummaryFiles.read(directory, PROVENANCE, TABLES)
        except ValueError:
            continue
        if (status := _get_reuse_status(study, measurements, files)) in admitted:
            return SummaryFiles(files.texts, {**files.provenance, "status": status})
    return None


def describe_reused(measurements: Sequence[Measurement], reused: SummaryFiles | None) -> Any:
    """Return what identifies the reused summaries, for the stamp."""
    return reused and [_identify_measurements(measurements), reused.texts]


def collect_measurements(study: config.Study, reuse_mode: str = "never") -> None:
    """Write the summaries from the store or, if `reuse_mode` allows, from existing ones.

    Raises
    ------
    UnreadableRunError
        If a measurement is missing or damaged. The old summaries then stay.
    """
    assert study.accuracy is not None
    measurements, store = plan_measurements(study), Store(study.store)
    files = reused = find_reusable(study, measurements, store, reuse_mode)
    if files is None:
        (records,) = jobs.summarise_groups([measurements], store, lambda _, records: records)
        files = summarise_results(study.accuracy, list(zip(measurements, records, strict=True)))
    stamp = jobs.Stamp(study, "accuracy")
    stamp.remove_all()
    if reused:
        jobs.mark_reuse(study)
    files.write(study.results, PROVENANCE)
    stamp.write([] if reused else measurements, store, describe_reused(measurements, reused))


if __name__ == "__main__":
    try:
        collect_measurements(config.from_json(Path(sys.argv[1]).read_text()), sys.argv[2])
    except UnreadableRunError as error:
        sys.exit(str(error))
