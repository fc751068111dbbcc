import numpy as np
import pytest

import eldr

soogo = pytest.importorskip("soogo")
PROBLEM = eldr.get_problem("shifted-ellipsoid", 10, 101)


def run_search(budget):
    return eldr.minimize(PROBLEM, PROBLEM.bounds, budget=budget, method="dycors", seed=0)


def test_the_faster_selection_equals_soogos(monkeypatch):
    values = run_search(80).y
    monkeypatch.delattr("eldr.algorithms.dycors.ScheduledPerturbation.choose_candidates")
    np.testing.assert_array_equal(values, run_search(80).y)


def test_the_number_of_perturbed_coordinates_falls_to_one_at_the_budget():
    result = run_search(100)
    counts = [(result.X[i] != result.X[result.y[:i].argmin()]).sum() for i in range(22, 100)]
    assert counts[0] == 10
    assert 1 < np.mean(counts[10:30]) < 6
    assert counts[-1] == 1
