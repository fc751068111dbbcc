import numpy as np
import pytest

import eldr

BOUNDS = {"width": (0, 2), "Wall depth": (0, 2), "held": (1, 1)}
CLEAN = "width,Wall depth,value\n0.5,1.25,3.5\n1.5,0.75,-2e-3\n"


def test_irregular_rows_are_each_accounted_for_and_nothing_is_evaluated_again(
    tmp_path, recording_objective, journal, read_rows
):
    old = tmp_path / "old.csv"
    old.write_text(
        "value,operator,wall depth,width\n"
        "0.5,A,1,1\n0.7,B,0.2,0.4\n0.5,A,1,1\n,B,0.6,0.1\n0.1,A,5,1\ncrashed,B,1.5,1.5\n1,,mean,\n"
    )
    for budget, calls in ((10, 10), (12, 2)):
        with pytest.warns(UserWarning, match="line 4 was skipped: a duplicate of .*line 2"):
            result = eldr.minimize(
                f := recording_objective(),
                BOUNDS,
                budget,
                initial=old,
                journal=journal,
                noisy=False,  # the old values contradict this objective, which suggests noise
            )
        assert (len(f.calls), result.nfev, len(read_rows(journal))) == (calls, budget, budget + 4)
    assert len(np.unique(result.X, axis=0)) == 16
    np.testing.assert_equal(result.y[:4], [0.5, 0.7, np.nan, np.nan])
    reasons = ["duplicate", "blank", "outside the bounds", "crashed", "'mean' is not a number"]
    for line, (notice, reason) in enumerate(zip(result.notices, reasons, strict=True), 4):
        assert f"line {line}" in notice and reason in notice


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeffWIDTH;WALL DEPTH;Value\r\n0,5;1,25;3,5\r\n1,5;0,75;-2E-03\r\n",
        "Trials, March\n\n,,\nwidth , wall_depth , value\n0.5, 1.25, 3.5\n,,\n1.5, .75, −0.002",
        'value,width,wall depth,\n"3,5","0,5","1,25",\n"-0,002","1,5","0,75",\n',
        "width,wall depth,value\n\uff10\uff0e\uff15,1.25,3.5\n1.5,0.75,(0.002)\n",
        "sep=\t\nwidth\twall depth\tvalue\r0.5\t1.250\t3.5\r1.5\t0.75\t-0.002\r",
    ],
)
def test_old_results_read_the_same_however_they_were_saved(text, tmp_path, random_walk_method):
    (old := tmp_path / "old.csv").write_bytes(text.encode())
    result = eldr.Optimizer(BOUNDS, 5, initial=old, method=random_walk_method).result
    assert result.X.tolist() == [[0.5, 1.25, 1], [1.5, 0.75, 1]]
    assert result.y.tolist() == [3.5, -0.002]


@pytest.mark.parametrize(
    ("text", "error_message"),
    [
        (CLEAN.replace("value", "cost"), "no column 'value'"),
        (CLEAN.replace("3.5", '"3,500"'), r"line 2, column 'value'.*decimal or thousands"),
        ("width;wall depth;value\n0,5;1;3.500\n", "decimal or thousands"),
        (CLEAN.replace("3.5", "3,5"), "line 2 has 4 cells"),
        ("width,wall depth,value,Value\n1,1,1,2\n", "more than one column"),
        ("width,wall depth,value\n1,1,3 kg\n", "no usable result.*3 kg"),
        (CLEAN.encode("utf-16").decode("latin-1"), "UTF-8"),
    ],
)
def test_what_cannot_be_read_for_sure_is_refused(text, error_message, tmp_path, random_walk_method):
    (old := tmp_path / "old.csv").write_text(text)
    with pytest.raises(ValueError, match=error_message):
        eldr.Optimizer(BOUNDS, 5, initial=old, method=random_walk_method)


def test_a_journal_warm_starts_a_search_with_wider_bounds(journal, random_walk_method):
    f = lambda x: (x[0], [0.4 - x[1]])  # noqa: E731
    old = eldr.minimize(f, [(0, 1)] * 2, 5, method=random_walk_method, journal=journal)
    for initial in (journal, (old.X, old.y, old.G)):
        new = eldr.minimize(f, [(0, 2)] * 2, 3, method=random_walk_method, initial=initial)
        assert (new.nfev, new.G[:5].tolist()) == (3, old.G.tolist())


def test_old_results_help(sphere):
    X = np.random.default_rng(0).uniform(-4, 6, (40, 4))
    initial = X, [sphere(x) for x in X]
    warm, cold = (
        eldr.minimize(sphere, [(-4, 6)] * 4, 6, seed=0, initial=old) for old in (initial, None)
    )
    assert warm.fun < cold.fun / 2
