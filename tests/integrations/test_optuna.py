import math
import pickle

import numpy as np
import optuna
import pytest
from optuna.testing import pytest_samplers

import eldr
from eldr.integrations.optuna import LarkSampler

optuna.logging.set_verbosity(optuna.logging.ERROR)


class TestOptunasOwnSuite(
    pytest_samplers.BasicSamplerTestCase,
    pytest_samplers.RelativeSamplerTestCase,
    pytest_samplers.SingleOnlySamplerTestCase,
):
    @pytest.fixture
    def sampler(self):
        return lambda: LarkSampler(seed=0)


def suggest_point(trial, dim=3, high=2):
    return np.array([trial.suggest_float(f"x{index}", -1, high) for index in range(dim)])


def compute_cost(x):
    return float(np.sum((x - 0.3) ** 2))


def create_study(direction="minimize", **arguments):
    return optuna.create_study(sampler=LarkSampler(seed=0, **arguments), direction=direction)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_study_visits_the_points_of_minimize(sign):
    study = create_study("minimize" if sign > 0 else "maximize", budget=25)
    study.optimize(lambda trial: sign * compute_cost(suggest_point(trial)), 25)
    expected = eldr.minimize(compute_cost, [(-1, 2)] * 3, 25, seed=0)
    assert [list(trial.params.values()) for trial in study.trials] == expected.X.tolist()


def test_mixed_parameters_reach_their_optimum():
    def evaluate(trial):
        penalty = {"a": 1, None: 2, 7: 0}[trial.suggest_categorical("kind", ["a", None, 7])]
        rate = math.log10(trial.suggest_float("rate", 1e-6, 1, log=True))
        count, angle = (
            trial.suggest_int("count", 0, 30, step=3),
            trial.suggest_float("angle", 0, 2, step=0.1),
        )
        return penalty + (rate + 4) ** 2 + (count / 9 - 1) ** 2 + (angle - 0.7) ** 2

    study = create_study()
    study.optimize(evaluate, 80)
    expected = {"kind": 7, "rate": pytest.approx(1e-4, rel=0.2), "count": 9}
    assert study.best_params == expected | {"angle": pytest.approx(0.7)}


@pytest.mark.parametrize("uses_function", [False, True])
def test_constraints_are_met(uses_function):
    def evaluate(trial):
        x = suggest_point(trial)
        if not uses_function:
            trial.set_constraint("floor", 1 - x[0])
        return compute_cost(x)

    function = (lambda trial: [1 - trial.params["x0"]]) if uses_function else None
    study = create_study(constraints_func=function)
    study.optimize(evaluate, 50)
    assert study.best_params["x0"] >= 1 and study.best_value == pytest.approx(0.49, abs=0.01)


def test_failed_trials_are_avoided_also_when_they_fail_before_their_last_parameter():
    def evaluate(trial):
        if trial.suggest_float("x0", -1, 2) < 0.2:
            raise OSError
        return compute_cost(suggest_point(trial))

    study = create_study()
    study.optimize(evaluate, 50, catch=OSError)
    assert study.best_value < 1e-3
    assert 0 < sum(trial.value is None for trial in study.trials) < 20


def test_running_trials_get_distinct_points():
    study = create_study()
    study.optimize(lambda trial: compute_cost(suggest_point(trial)), 8)
    trials = [study.ask() for _ in range(6)]
    assert len({trial.suggest_float("x0", -1, 2) for trial in trials}) == 6


def test_a_widened_range_is_searched_by_the_model():
    study = create_study()
    for high in (0, 2):
        study.optimize(lambda trial, high=high: compute_cost(suggest_point(trial, 3, high)), 30)
    assert study.best_value < 1e-3


def test_a_stored_study_resumes_as_an_unbroken_one(tmp_path):
    def evaluate(trial):
        return compute_cost(suggest_point(trial))

    sampler, same = LarkSampler(seed=0), {"study_name": "s", "load_if_exists": True}
    for _ in range(2):
        study = optuna.create_study(storage=f"sqlite:///{tmp_path}/s.db", sampler=sampler, **same)
        study.optimize(evaluate, 8)
        sampler = pickle.loads(pickle.dumps(sampler))
    (unbroken := create_study()).optimize(evaluate, 16)
    assert [trial.params for trial in study.trials] == [trial.params for trial in unbroken.trials]
