import itertools
from pathlib import Path

import numpy as np
import pytest

from eldr.study.accuracy.collect import collect_measurements
from eldr.study.accuracy.job import create_jobs
from eldr.study.accuracy.plan import plan_measurements
from eldr.study.analysis.accuracy_summaries import AccuracyResults
from eldr.study.analysis.figures import FIGURES
from eldr.study.analysis.summaries import Results
from eldr.study.analysis.tables import TABLES
from eldr.study.analysis.validation import validate_analysis
from eldr.study.jobs import load_record, run_job
from eldr.study.store import Store

ELLIPSOID_MODEL = """
import numpy as np

TITLE = "True $ellipsoid$"

class Model:
    def fit(self, X, y):
        return self

    def predict(self, X):
        return X**2 @ np.arange(1, X.shape[1] + 1)

def make(dim, rng):
    return Model()
"""


def create_experiment(hidden=4, log2_C=-3, **changes):
    model = {"hidden_per_dim": hidden, "log2_C": log2_C}
    return {
        "problems": ["ellipsoid", "cec2005-f10"],
        "dims": [3],
        "training_per_dim": [5],
        "repeats": 3,
        "hidden_per_dim": [1, 4],
        "log2_C": [-3, 0, 2],
        "timing_repeats": 1,
        "chosen": dict.fromkeys(["sigmoid", "gaussian", "multiquadric"], model),
        **changes,
    }


def run_jobs(study):
    measurements = plan_measurements(study)
    for job in create_jobs(study, measurements):
        run_job(job, Store(study.store))
    return measurements


def test_table_2_follows_the_chosen_setting_without_a_new_job(make_study):
    study = make_study(accuracy=create_experiment())
    jobs = run_jobs(study)
    collect_measurements(study)
    grid, rbf = (load_record(job, Store(study.store))["taus"] for job in jobs[3:5])
    taus = grid | rbf
    for (i, hidden), (j, log2_C) in itertools.product(enumerate([1, 4]), enumerate([-3, 0, 2])):
        other = make_study(accuracy=create_experiment(hidden, log2_C))
        assert plan_measurements(other) == jobs
        row = AccuracyResults(other).chosen_taus().loc["cec2005-f10", 3, 15]
        assert row.gaussian == pytest.approx(np.mean(taus["gaussian"], axis=0)[i, j], abs=1e-6)
        assert row.rbf == pytest.approx(np.mean(taus["rbf"]), abs=1e-6)


def test_the_report_says_whether_the_chosen_setting_is_the_best(make_study):
    study = make_study(accuracy=create_experiment())
    run_jobs(study)
    collect_measurements(study)
    scores = AccuracyResults(study).scores.query("activation == 'gaussian'").sort_values("score")
    for row, is_best in ((scores.iloc[0], False), (scores.iloc[-1], True)):
        chosen = make_study(accuracy=create_experiment(int(row.hidden_per_dim), int(row.log2_C)))
        report = TABLES["best_settings"](Results(chosen)).data.set_index("activation")
        assert report.is_best.gaussian == is_best
        assert report.best_score.gaussian == scores.score.max()


def test_a_surrogate_plugin_joins_table_2_and_fig_4(make_study):
    Path("true_ellipsoid.py").write_text(ELLIPSOID_MODEL)
    study = make_study(accuracy=create_experiment(surrogates=["true_ellipsoid.py", "rbf"]))
    run_jobs(study)
    collect_measurements(study)
    table = TABLES["table2"](Results(study))
    assert table.header[-2:] == ["True $ellipsoid$", "Cubic RBF"]
    assert table.rows[0][-2][:2] == ("1.000", 1)
    legend = [text.get_text() for text in FIGURES["fig4"](Results(study)).legends[0].texts]
    assert legend[2:] == [r"True \$ellipsoid\$", "Cubic RBF"]


def test_summaries_of_another_grid_are_refused(make_study):
    study = make_study(accuracy=create_experiment())
    run_jobs(study)
    collect_measurements(study)
    with pytest.raises(ValueError, match="another design"):
        AccuracyResults(make_study(accuracy=create_experiment(hidden_per_dim=[4, 5])))


def test_a_chosen_setting_off_the_grid_is_refused(make_study):
    with pytest.raises(ValueError, match=r"chosen\.sigmoid\.log2_C is 7.*-3, 0, 2"):
        validate_analysis(make_study(accuracy=create_experiment(log2_C=7)))
