import numpy as np
import pytest

from eldr.study.analysis.trajectories import compute_quartiles, decode_trajectory, encode_trajectory


@pytest.mark.parametrize("offset", [0, -330, 1e6])
def test_an_encoded_run_keeps_its_final_value_and_four_digits_of_the_distance_from_it(offset):
    rng = np.random.default_rng(0)
    values = offset + np.exp(rng.normal(-0.05, 0.3, 300).cumsum())
    values[:3] = values[rng.random(300) < 0.2] = np.inf
    expected = np.minimum.accumulate(values)
    actual = decode_trajectory(*encode_trajectory(values)).get_best_so_far(np.arange(1, 301))
    assert actual[-1] == expected[-1]
    np.testing.assert_allclose(actual - actual[-1], expected - expected[-1], rtol=1e-3)


def test_hitting_times_are_the_first_evaluations_at_or_below_the_targets():
    trajectory = decode_trajectory(*encode_trajectory([np.inf, 5, 7, 3, 3, 1, 2]))
    assert list(trajectory.get_hitting_times(np.array([9, 5, 4, 1, 0.5]))) == [2, 2, 4, 6, np.inf]


def test_a_run_that_is_never_feasible_reaches_no_target():
    trajectory = decode_trajectory(*encode_trajectory([np.inf, np.nan]))
    assert trajectory.get_hitting_times(np.array([1e300])) == np.inf
    assert trajectory.get_best_so_far([2]) == np.inf


@pytest.mark.filterwarnings("error")
def test_a_quartile_that_involves_an_infeasible_run_is_infinite():
    values = np.transpose([[1, 2, 3, 4, 9], [1, 2, 3, np.inf, np.inf], [np.inf] * 5])
    assert compute_quartiles(values).T.tolist() == [[2, 3, 4], [2, 3, np.inf], [np.inf] * 3]
