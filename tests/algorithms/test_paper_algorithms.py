from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import eldr
from eldr import algorithms
from eldr.algorithms.fsapso import compute_uncertainty
from eldr.algorithms.saho import Settings as SahoSettings
from eldr.protocols import Feature

PROBLEM = eldr.get_problem("shifted-ellipsoid", 6)
EXAMPLE_SURROGATE = str(Path(__file__).parents[2] / "examples" / "quadratic_surrogate.py")


def run_search(f, method, budget, **options):
    return eldr.minimize(f, PROBLEM.bounds, budget=budget, method=method, seed=0, options=options)


@pytest.mark.parametrize("transform", [np.log, lambda v: v**3, lambda v: -1 / v])
def test_eldr_saho_visits_the_same_points_under_an_increasing_transform(transform):
    transformed = run_search(lambda x: transform(PROBLEM(x)), "eldr-saho", 70)
    assert np.array_equal(transformed.X, run_search(PROBLEM, "eldr-saho", 70).X)


@pytest.mark.parametrize(
    "method", ["eldr-saho", "saho", "gors-sslpso", "fsapso", "shpso", "ca-llso"]
)
def test_the_search_beats_as_many_uniform_points_by_far(method):
    uniform = np.random.default_rng(0).uniform(*PROBLEM.bounds.T, (20, 220, 6))
    assert run_search(PROBLEM, method, 220).fun < np.median([PROBLEM(X).min() for X in uniform]) / 4


def test_saho_converges_beyond_single_precision():
    # A small population often collapses early in any precision, hence the best of several runs.
    runs = [
        eldr.minimize(PROBLEM, PROBLEM.bounds, budget=300, method="saho", seed=s) for s in range(8)
    ]
    assert min(run.fun for run in runs) < 1e-16


def test_uncertainty_favours_the_remote_particle():
    X = np.random.default_rng(0).normal(size=(30, 3))
    particles = np.vstack([X[:4] + 0.01, [9, 9, 9]])
    assert compute_uncertainty(particles, X, X.sum(axis=1)).argmax() == 4


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"Cr": 1.5}, "Cr must be a number from 0 to 1"),
        ({"population": 2}, "population must be an integer of at least 4"),
        ({"generations": 2.5}, "generations must be an integer"),
        ({"tlbo_draw": "row"}, "coordinate, member"),
        ({"refit": "no"}, "true or false"),
        ({"surrogate": "rbf", "gaussian_C": 1}, "gaussian_C applies to surrogate='eldr'"),
        ({"surrogate": 3}, "surrogate must be a string"),
        ({"cr": 0.5}, "unknown setting 'cr'.*Cr"),
    ],
)
def test_an_invalid_setting_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        algorithms.create_settings(algorithms.load_module("eldr-saho"), change)


@pytest.mark.parametrize(("first", "second"), [("saho", "eldr-saho"), ("eldr-saho", "saho")])
def test_saho_and_eldr_saho_differ_only_in_their_default_surrogate(first, second):
    surrogate = algorithms.load_algorithm(second).settings.surrogate
    swapped = run_search(PROBLEM, first, 45, surrogate=surrogate)
    assert np.array_equal(swapped.X, run_search(PROBLEM, second, 45).X)


@pytest.mark.parametrize("method", ["saho", "eldr-saho", "gors-sslpso"])
def test_a_surrogate_plugin_guides_the_search(method):
    # The example's model contains this problem exactly.
    result = run_search(PROBLEM, method, 40, surrogate=EXAMPLE_SURROGATE)
    assert result.fun < 1e-3 * result.y[:30].min()
    modules = algorithms.load_algorithm(method, {"surrogate": EXAMPLE_SURROGATE}).modules
    assert modules[-1].__file__ == EXAMPLE_SURROGATE


@pytest.mark.parametrize("method", ["saho", "eldr-saho", "gors-sslpso"])
@pytest.mark.parametrize("surrogate", ["eldr", "ranksvm", "rbf"])
def test_ranks_only_is_supported_exactly_if_the_points_depend_on_ranks_alone(method, surrogate):
    first, second = (
        run_search(f, method, 34, surrogate=surrogate).X
        for f in (PROBLEM, lambda x: np.log(PROBLEM(x)))
    )
    supports = algorithms.load_algorithm(method, {"surrogate": surrogate}).supports
    assert (Feature.RANKS_ONLY in supports) == np.array_equal(first, second) == (surrogate != "rbf")


@pytest.mark.parametrize(
    "change",
    [
        {"multiquadric_C": 2**-13},
        {"multiquadric_hidden_per_dim": 10},
        {"loss": "mean"},
        {"tlbo_draw": "member"},
        {"update": "in_place"},
        {"F": 0.5},
        {"Cr": 0.9},
        {"neighbours_per_dim": 0.3},
        {"out_of_bounds": "clip"},
    ],
    ids=str,
)
def test_each_setting_of_eldr_saho_changes_the_search(change):
    changed = run_search(PROBLEM, "eldr-saho", 50, **change)
    assert not np.array_equal(changed.X, run_search(PROBLEM, "eldr-saho", 50).X)


def test_a_subclass_of_built_in_settings_may_have_plain_annotations():
    @dataclass(frozen=True)
    class Settings(SahoSettings):
        k: int = 3
        rate: float | None = None
        label: str = "a"
        weights: tuple[float, ...] = ()

    assert Settings(k=-4, rate=1, weights=[1.0]).k == -4
    for change, message in [
        ({"k": 2.5}, "k must be an integer"),
        ({"rate": "fast"}, "rate must be a number or null"),
        ({"Cr": 2}, "Cr must be a number from 0 to 1"),
    ]:
        with pytest.raises(ValueError, match=message):
            Settings(**change)


def test_a_default_that_dataclass_would_ignore_is_refused():
    class Undecorated(SahoSettings):
        k: int = 3

    @dataclass(frozen=True)
    class Unannotated(SahoSettings):
        F = 0.5

    for settings_type, name in [(Undecorated, "k"), (Unannotated, "F")]:
        with pytest.raises(ValueError, match=f"setting {name} needs a type annotation"):
            settings_type()
