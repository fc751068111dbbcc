import numpy as np
import pytest
from scipy.optimize import LinearConstraint, NonlinearConstraint

import eldr
from eldr.protocols import Proposal

BOX = [(0, 1)] * 3
MIXTURE = LinearConstraint([1, 1, 1], 1, 1)


@pytest.fixture
def uniform_method(create_plugin):
    """Ignores every constraint, so that only the driver can enforce one."""
    return create_plugin(
        propose=lambda archive, pending, rng, _: Proposal(rng.random(archive.X.shape[1]))
    )


@pytest.mark.parametrize(
    ("constraints", "is_allowed"),
    [
        (MIXTURE, lambda x: abs(x.sum() - 1) < 1e-9),
        ([LinearConstraint([[1, -1, 0], [0, 1, -1]], ub=0)], lambda x: x[0] <= x[1] <= x[2]),
        (NonlinearConstraint(lambda x: 1e9 * x @ x, 0, 1e7), lambda x: x @ x <= 0.01),
        (
            [MIXTURE, NonlinearConstraint(lambda x: x[0] * x[1], 0.1, 0.1)],
            lambda x: abs(x.sum() - 1) < 1e-9 and abs(x[0] * x[1] - 0.1) < 1e-9,
        ),
    ],
)
def test_no_evaluated_point_violates_a_known_constraint(
    constraints, is_allowed, uniform_method, sphere
):
    result = eldr.minimize(
        sphere, BOX, 15, known_constraints=constraints, method=uniform_method, seed=0
    )
    assert len(np.unique(sphere.calls, axis=0)) == 15 and all(map(is_allowed, sphere.calls))
    assert result.feasible


def test_an_integer_equality_is_enumerated_and_exhausted(uniform_method, sphere):
    total = LinearConstraint([1, 1, 1], 3, 3)
    same = {"integers": True, "method": uniform_method, "seed": 0}
    result = eldr.minimize(sphere, [(0, 3)] * 3, 50, known_constraints=total, **same)
    assert (result.stop, len(np.unique(result.X, axis=0))) == ("exhausted", 10)
    assert (result.X.sum(axis=1) == 3).all()


def test_a_known_constraint_may_couple_a_category_and_a_real(uniform_method, recording_objective):
    limits = {"steel": 0.9, "tin": 0.1, "glass": -1}
    space = {"material": eldr.Categorical(limits), "load": (0, 1)}
    limit = NonlinearConstraint(lambda point: point["load"] - limits[point["material"]], -np.inf, 0)
    f = recording_objective(lambda point: 1.0)
    eldr.minimize(f, space, 20, known_constraints=limit, method=uniform_method, seed=0)
    assert all(point["load"] <= limits[point["material"]] for point in f.calls)
    assert {point["material"] for point in f.calls} == {"steel", "tin"}


@pytest.mark.parametrize(
    ("arguments", "error_message"),
    [
        ({"known_constraints": LinearConstraint([1, 1, 1], 4)}, "found no point"),
        ({"known_constraints": LinearConstraint([1, 1], 1)}, "2 columns for 3 variables"),
        ({"known_constraints": [lambda x: 0]}, "LinearConstraint"),
        ({"known_constraints": MIXTURE, "x0": [1, 1, 1]}, "violates"),
        ({"known_constraints": MIXTURE, "method": "saho"}, "does not support known_constraints"),
        ({"constraints": ["g"], "equality_tolerances": {"h": 1}}, "choose from: g"),
        ({"constraints": ["g"], "equality_tolerances": {"g": 0}}, "above 0"),
        ({"constraints": [f"g{index}" for index in range(1001)]}, "limit of 1000"),
    ],
    ids=range(8),
)
def test_invalid_constraints_are_refused_before_any_call(arguments, error_message, sphere):
    with pytest.raises((ValueError, TypeError), match=error_message):
        eldr.minimize(sphere, BOX, 5, **arguments)
    assert not sphere.calls


def test_a_told_point_that_violates_a_known_constraint_is_never_the_answer(uniform_method, journal):
    same = {"known_constraints": MIXTURE, "method": uniform_method, "journal": journal}
    with eldr.Optimizer(BOX, 9, seed=0, **same) as optimizer:
        rounded = optimizer.ask().round(3) - [0, 0, 0.001]
        optimizer.tell([rounded.clip(0), [0.9, 0.9, 0.9]], [2.0, 1.0])
    for result in (eldr.Optimizer(BOX, 9, **same).result, eldr.load_result(journal)):
        assert (result.fun, result.feasible) == (2.0, True)
    with pytest.raises(ValueError, match="written with known_constraints"):
        eldr.Optimizer(BOX, 9, method=uniform_method, journal=journal)


def test_an_equality_is_feasible_within_its_tolerance_on_both_sides(
    uniform_method, journal, read_rows
):
    results = iter([(1.0, [-1, -0.2]), (2.0, [-1, 0.2]), (4.0, [-1, 0.1]), (3.0, [-1, -0.05])])
    declared = {"constraints": ["stress", "mass"], "equality_tolerances": {"mass": 0.1}}
    result = eldr.minimize(
        lambda x: next(results), BOX, 4, method=uniform_method, journal=journal, **declared
    )
    assert [row["status"] for row in read_rows(journal)] == ["infeasible"] * 2 + ["ok"] * 2
    for view in (result, eldr.load_result(journal)):
        assert (view.fun, view.constraints.tolist(), view.maxcv) == (3, [-1, -0.05], 0)


def test_constraints_beside_a_nan_value_are_kept_and_do_not_end_the_search(create_plugin, journal):
    archives = []

    def propose(archive, pending, rng, settings):
        archives.append(archive)
        return Proposal(rng.random(3))

    same = {"method": create_plugin(propose=propose), "journal": journal}
    for budget in (3, 60):
        result = eldr.minimize(lambda x: (np.nan, [1 + x[0]]), BOX, budget, **same)
    assert (result.stop, len(archives)) == ("budget", 60)
    assert archives[-1].constraints[:, 0].tolist() == (1 + result.X[:59, 0]).tolist()


def test_a_run_method_sees_constraints_with_failures_as_finite_violations(create_plugin):
    seen = []

    def run(evaluate, bounds, rng, settings):
        evaluate([[0.1, 0, 0], [0.3, 0, 0], [0.9, 0, 0]])
        seen.append(evaluate.G[:, 0].tolist())
        evaluate([0, 0, 0])

    method = create_plugin(run=run, SUPPORTS={"constraints"})
    result = eldr.minimize(
        lambda x: np.nan if x[0] > 0.5 else (x[0], [0.2 - x[0]]), BOX, 4, method=method
    )
    assert seen == [pytest.approx([0.1, -0.1, 0.12])] and result.fun == 0.3


@pytest.mark.parametrize(
    ("returned", "declared", "error_message"),
    [
        ((1.0, -2.0), None, "constraints or further objectives"),
        ((1.0, -2.0, -3.0), None, "constraints or further objectives"),
        ({"value": 1.0, "constraint": [1.0]}, None, "'constraint' is not declared"),
        ({"value": 1.0, "g": 0.0}, ["g", "h"], "'h' is missing"),
        ({"cost": 1.0}, None, "'value' is missing"),
        ((1.0, {"h": 0.0}), ["g"], "'h' is not declared"),
        (1.0, ["g"], "expected 1 constraint"),
    ],
    ids=str,
)
def test_a_return_value_with_another_reading_stops_the_search_at_once(
    returned, declared, error_message, uniform_method, recording_objective
):
    f = recording_objective(lambda x: returned)
    with pytest.raises(RuntimeError, match=error_message):
        eldr.minimize(f, BOX, 20, constraints=declared, method=uniform_method)
    assert len(f.calls) == 1


@pytest.mark.parametrize(
    "returned",
    [
        (1, [2, 3]),
        (1, 2, 3),
        (np.float32(1), np.array([[2], [3]])),
        (1, {"h": 3, "g": 2}),
        {"h": 3, "g": 2, "value": 1},
        {"value": 1, "constraints": [2, 3]},
        {"value": 1, "constraints": {"h": 3, "g": 2}},
    ],
    ids=str,
)
def test_declared_constraints_are_read_in_every_form(returned, uniform_method):
    result = eldr.minimize(
        lambda x: returned, BOX, 1, constraints=["g", "h"], method=uniform_method
    )
    assert (result.fun, result.constraints.tolist()) == (1, [2, 3])
