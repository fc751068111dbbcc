"""The measurements and summaries of the accuracy experiment, without Snakemake."""

import csv
import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from eldr import get_problem
from eldr.study import jobs
from eldr.study.accuracy import collect, eldr_grid, measure
from eldr.study.accuracy.job import create_jobs
from eldr.study.accuracy.plan import plan_measurements
from eldr.study.store import Store, UnreadableRunError
from eldr.surrogates import load_surrogate

EXPERIMENT = {
    "problems": ["ellipsoid", "cec2005-f10"],
    "dims": [3],
    "training_per_dim": [5],
    "repeats": 3,
    "hidden_per_dim": [1, 4],
    "log2_C": [-3, 0, 2],
    "timing_repeats": 1,
}


def run_jobs(study):
    for job in create_jobs(study, plan_measurements(study)):
        jobs.run_job(job, Store(study.store))


def read_rows(study, name):
    return list(csv.DictReader((study.results / name).read_text().splitlines()))


def draw_samples(name, dim, train, test, repeats):
    return list(measure.draw_samples(get_problem(name, dim), name, train, test, repeats))


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 2**32), st.sampled_from([2, 9, 127, 128, 129, 300]), st.integers(2, 500))
def test_tau_is_scipys_tau_b(seed, size, levels):
    truth, scores = np.random.default_rng(seed).integers(levels, size=(2, size)).astype(float)
    expected = np.nan_to_num(stats.kendalltau(truth, scores).statistic)
    assert measure.create_tau_function(truth)(scores) == pytest.approx(expected, abs=1e-12)


def test_a_constant_prediction_scores_zero():
    assert measure.create_tau_function(np.arange(5.0))(np.ones(5)) == 0


def test_win_rates_follow_the_papers_definition_with_ties():
    taus = np.random.default_rng(0).integers(4, size=(3, 5, 6)) / 4
    expected = [
        np.mean([np.mean(case[i][:, None] > case[j]) for case in taus for j in range(5) if j != i])
        for i in range(5)
    ]
    np.testing.assert_allclose(collect.compute_win_rates(taus), expected)


def test_a_settings_taus_do_not_depend_on_the_rest_of_the_grid():
    samples = draw_samples("griewank", 4, 20, 40, 3)
    full = eldr_grid.measure_taus(samples, [4, 8, 30], [-5, 0])
    part = eldr_grid.measure_taus(draw_samples("griewank", 4, 20, 40, 2), [8], [0])
    for model in ("sigmoid", "gaussian", "multiquadric"):
        np.testing.assert_array_equal(
            np.array(part[model])[:, 0, 0], np.array(full[model])[:2, 1, 1]
        )
    assert len({measure.measure_tau(load_surrogate("rbf").make, s) for s in samples}) == 3


def test_the_averaged_loss_is_the_summed_one_with_c_divided_by_the_number_of_pairs():
    samples = draw_samples("griewank", 4, 20, 40, 2)
    averaged = eldr_grid.measure_taus(samples, [8], [0], "mean")
    assert averaged == eldr_grid.measure_taus(samples, [8], [-np.log2(20 * 19 / 2)], "sum")
    assert averaged != eldr_grid.measure_taus(samples, [8], [0], "sum")


def test_every_model_orders_an_easy_problem_correctly():
    samples = draw_samples("ellipsoid", 2, 40, 50, 1)
    taus = eldr_grid.measure_taus(samples, [20], [3])
    for name in ("rbf", "ranksvm"):
        taus[name] = measure.measure_tau(load_surrogate(name).make, samples[0])
    assert all(np.min(values) > 0.6 for values in taus.values()), taus


def test_a_damaged_result_stops_the_summaries_and_is_computed_again(create_study):
    study = create_study(accuracy=EXPERIMENT)
    run_jobs(study)
    path = Store(study.store).find_path(plan_measurements(study)[0].fingerprint)
    path.write_bytes(path.read_bytes()[:40])
    with pytest.raises(UnreadableRunError, match="damaged"):
        collect.collect_measurements(study)
    assert not list(study.results.glob("*.csv"))
    run_jobs(study)
    collect.collect_measurements(study)
    assert len(read_rows(study, "accuracy_taus.csv")) == 2 * (3 * 6 + 2)


def test_fingerprints_change_with_what_is_measured(create_study):
    def get_fingerprints(model, **changes):
        measurements = plan_measurements(create_study(accuracy=EXPERIMENT | changes))
        return {m.fingerprint for m in measurements if (m.kind, m.surrogate) == ("taus", model)}

    for changes in ({"repeats": 4}, {"hidden_per_dim": [4]}, {"loss": "mean"}):
        assert get_fingerprints(None).isdisjoint(get_fingerprints(None, **changes))
    more_problems = ["ackley", "cec2005-f10", "ellipsoid"]
    assert get_fingerprints(None) < get_fingerprints(None, problems=more_problems)
    assert get_fingerprints("rbf") == get_fingerprints("rbf", log2_C={"from": -25, "to": 10})


def test_a_surrogate_plugin_adds_its_own_jobs_and_rows(create_study, root):
    before = create_study(accuracy=EXPERIMENT)
    run_jobs(before)
    shutil.copy(root / "examples/quadratic_surrogate.py", "mine.py")
    study = create_study(accuracy=EXPERIMENT | {"surrogates": ["rbf", "ranksvm", "mine.py"]})
    new_jobs = [j for j in create_jobs(study, plan_measurements(study)) if not j.output.exists()]
    assert [{task.surrogate for task in job.tasks} for job in new_jobs] == [{"mine.py"}]
    run_jobs(study)
    collect.collect_measurements(study)
    taus = {
        (r["problem"], r["model"]): r["mean_tau"] for r in read_rows(study, "accuracy_taus.csv")
    }
    assert taus["ellipsoid", "mine"] == "1.000000"  # the model is exact there
    assert "mine" in {row["model"] for row in read_rows(study, "accuracy_times.csv")}


def test_summaries_are_reused_only_for_the_same_experiment_and_unedited(create_study):
    def find_status(mode, **changes):
        study = create_study(accuracy=EXPERIMENT | changes)
        files = collect.find_reusable(study, plan_measurements(study), Store("empty"), mode)
        return files and files.provenance["status"]

    study = create_study(accuracy=EXPERIMENT)
    run_jobs(study)
    collect.collect_measurements(study)
    assert [find_status("current"), find_status("never")] == ["copied", None]
    assert find_status("any", repeats=4) is None
    (study.results / "accuracy_taus.csv").write_text("edited")
    assert find_status("any") is None
