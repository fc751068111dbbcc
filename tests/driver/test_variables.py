import csv
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import eldr
from eldr.space import Space

SPACE = {
    "material": eldr.Categorical(["steel", "brass", "=1+1", None]),
    "gauge": eldr.Ordinal([0.8, 0.5, 2.0, 1.2]),
    "finish": eldr.Ordinal(["rough", "fine", "mirror"]),
    "turns": eldr.Integer(3, 20),
    "rate": eldr.Real(1e-4, 1, log=True),
    "angle": eldr.Real(0.1, 9, step=0.1),
    "width": (0, 1),
}
POINT = dict(zip(SPACE, ["brass", 1.2, "fine", 7, 0.01, 0.3, 0.5], strict=True))


def compute_cost(point):
    return len(str(point["material"])) + point["gauge"] + point["angle"] + point["width"]


def test_the_objective_gets_typed_values_on_their_levels(recording_objective, random_walk_method):
    f = recording_objective(compute_cost)
    result = eldr.minimize(f, SPACE, 30, x0=POINT, method=random_walk_method, seed=0)
    assert f.calls[0] == POINT and result.x == min(f.calls, key=compute_cost)
    for point in f.calls:
        assert all(point[name] in SPACE[name].levels for name in ("material", "gauge", "finish"))
        assert type(point["turns"]) is int and point["angle"] == round(point["angle"], 1)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.floats(0, 1), min_size=7, max_size=7))
def test_points_survive_the_unit_cube_and_decoding(unit):
    space = Space(SPACE)
    x = space.from_unit(np.array(unit))
    assert space.encode_point(space.decode_point(x), "x").tolist() == x.tolist()
    np.testing.assert_allclose(space.from_unit(space.to_unit(x)), x, rtol=1e-12)


def test_every_level_has_an_equal_part_of_the_cube():
    space = Space([eldr.Ordinal([1, 2, 50, 1000]), eldr.Real(0, 1, step=0.3), eldr.Integer(1, 4)])
    points = space.from_unit(np.tile((np.arange(400)[:, None] + 0.5) / 400, 3))
    for column, levels in zip(
        points.T, [[1, 2, 50, 1000], [0, 0.3, 0.6, 0.9], [1, 2, 3, 4]], strict=True
    ):
        assert column.tolist() == np.repeat(levels, 100).tolist()


@pytest.mark.filterwarnings("ignore:rewrote")
@pytest.mark.parametrize("convert", [str, str.upper, str.lower])
def test_the_journal_holds_labels_as_text_and_resumes(
    convert, random_walk_method, journal, read_rows
):
    same = {"method": random_walk_method, "seed": 0, "x0": POINT | {"material": "=1+1"}}
    eldr.minimize(compute_cost, SPACE, 6, journal=journal, **same)
    cells = read_rows(journal)[0]
    assert [cells[name] for name in SPACE][:6] == ["'=1+1", "1.2", "fine", "7", "0.01", "0.3"]
    journal.write_text(convert(journal.read_text()))
    resumed = eldr.minimize(compute_cost, SPACE, 12, journal=journal, **same)
    assert resumed.X.tolist() == eldr.minimize(compute_cost, SPACE, 12, **same).X.tolist()
    assert eldr.load_result(journal).X.tolist() == resumed.X.tolist()


def test_only_a_search_that_needs_it_writes_format_2(random_walk_method, tmp_path):
    for version, variable in ((1, eldr.Integer(1, 9)), (2, eldr.Ordinal([1, 9]))):
        journal = tmp_path / f"{version}.csv"
        eldr.Optimizer({"n": variable}, 3, method=random_walk_method, journal=journal).close()
        assert f"eldr-journal={version} " in next(csv.reader(journal.open()))[-1]


def test_reordered_levels_are_another_problem(random_walk_method, journal):
    same = {"budget": 3, "method": random_walk_method, "journal": journal}
    eldr.Optimizer({"m": eldr.Categorical(["a", "b"])}, **same).close()
    with pytest.raises(ValueError, match="another problem"):
        eldr.Optimizer({"m": eldr.Categorical(["b", "a"])}, **same)


def test_ask_tell_and_comparisons_use_dicts(random_walk_method):
    optimizer = eldr.Optimizer(SPACE, 9, method=random_walk_method, seed=0)
    first, *rest = [optimizer.ask(), *optimizer.ask(2)]
    optimizer.tell(rest, [1.0, 2.0])
    assert (optimizer.pending, optimizer.result.x) == ([first], rest[0])
    result = eldr.minimize_by_comparison(
        lambda a, b: compute_cost(a) - compute_cost(b), SPACE, 9, method=random_walk_method
    )
    assert result.x.keys() == SPACE.keys()


def test_the_dataframe_has_plain_names_labels_and_outputs(random_walk_method, journal):
    def evaluate(point):
        return {"mass": 2 * point["width"], "stress": -1.0, "value": compute_cost(point)}

    same = {
        "constraints": ["stress"],
        "x0": POINT,
        "method": random_walk_method,
        "journal": journal,
    }
    eldr.minimize(evaluate, SPACE, 2, outputs=["mass"], **same)
    result = eldr.minimize(lambda point: (0.0, [1.0]), SPACE, 3, **same)
    frame = pickle.loads(pickle.dumps(result)).to_dataframe()
    results = ["value", "stress", "mass", "status", "seconds", "message", "origin"]
    assert list(frame) == ["evaluation", *SPACE, *results]
    assert frame.loc[0, list(SPACE)].to_dict() == POINT
    assert frame["status"].tolist() == ["ok", "ok", "infeasible"]
    np.testing.assert_equal(frame["mass"].to_numpy(), [1, 2 * frame["width"][1], np.nan])


def test_labelled_containers_are_matched_by_name(random_walk_method):
    bounds, same = {"a": (0, 1), "b": (0, 1)}, {"method": random_walk_method}
    optimizer = eldr.Optimizer(
        bounds, 9, constraints=["g", "h"], x0=pd.Series({"b": 0.2, "a": 0.9}), **same
    )
    assert optimizer.ask().tolist() == [0.9, 0.2]
    points = pd.DataFrame({"b": [0.1, 0.3], "a": [0.5, 0.7]}, index=["p", "q"])
    constraints = pd.DataFrame({"h": [-4, -2], "g": [-3, -1]}, index=["q", "p"])
    optimizer.tell(points, pd.Series({"q": 2.0, "p": 1.0}), constraints)
    result = optimizer.result
    assert np.column_stack([result.X, result.y, result.G]).tolist() == [
        [0.5, 0.1, 1, -1, -2],
        [0.7, 0.3, 2, -3, -4],
    ]


@pytest.mark.parametrize(
    ("variable", "error_message"),
    [
        (eldr.Categorical([]), "v has 0 levels"),
        (eldr.Categorical(["a", "a"]), "v lists a level twice"),
        (eldr.Ordinal([1, 1.0]), "v lists a level twice"),
        (eldr.Categorical(["a\nb", "c"]), "printable"),
        (eldr.Integer(0.2, 0.8), "no integer"),
        (eldr.Real(0, 1, step=2), "step of v"),
        (eldr.Real(1, 9, step=1, log=True), "both step and log"),
        (eldr.Real(0, 1, log=True), "above 0"),
        (["steel", "brass"], "Categorical"),
        ([1, 2, 3], "Ordinal"),
    ],
    ids=str,
)
def test_an_invalid_variable_is_named(variable, error_message):
    with pytest.raises(ValueError, match=error_message):
        eldr.minimize(compute_cost, {"v": variable}, 3)


@pytest.mark.parametrize(
    ("change", "error_message"),
    [
        ({"material": "tin"}, "choose from: steel"),
        ({"angle": 0.35}, "not on a step"),
        ({"gauge": 1}, "level of gauge"),
    ],
)
def test_a_value_off_its_levels_is_refused(change, error_message):
    with pytest.raises(ValueError, match=error_message):
        eldr.minimize(compute_cost, SPACE, 3, x0=POINT | change)
