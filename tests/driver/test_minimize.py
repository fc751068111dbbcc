import subprocess
import sys
import time

import numpy as np
import pytest
from scipy.optimize import Bounds, OptimizeResult

import eldr
from eldr.protocols import Proposal

BOX = [(0, 1)] * 3


def test_scipys_conventions(random_walk_method):
    best_points = []
    result = eldr.minimize(
        lambda x, a, b: a * x[0] + b,
        Bounds([0, 0], [1, 3]),
        budget=5,
        args=(2, 10),
        x0=[0.1, 2],
        integrality=[0, 1],
        callback=lambda xk: best_points.append(xk),
        method=random_walk_method,
        seed=np.random.default_rng(0),
    )
    assert isinstance(result, OptimizeResult) and result.success and "budget" in repr(result)
    assert (result.X[0].tolist(), result.y[0]) == ([0.1, 2], 10.2)
    assert set(result.X[:, 1]) <= {0, 1, 2, 3}
    assert len(best_points) == 5 and best_points[-1].tolist() == result.x.tolist()


@pytest.mark.parametrize(
    ("arguments", "error_message"),
    [
        ({"sead": 1}, "sead"),
        ({"bounds": {"gap": (0, 1), "width": (5, 2)}}, "width are swapped"),
        ({"bounds": [(0, 1), (0, np.inf)]}, "x1 must be finite"),
        ({"bounds": [0.5, 0.5]}, r"x0 must be \(low, high\)"),
        ({"bounds": [(0, 1)] * 1001}, "limit is 1 to 1000"),
        ({"bounds": [(1, 1)]}, "every variable is fixed"),
        ({"budget": 10**9}, "limit of 100000"),
        ({"budget": 2.5}, "an integer"),
        ({"seed": -1}, "seed"),
        ({"x0": [0, 0, 2]}, "x2 = 2.0 is outside"),
        ({"log": ["x1"]}, "x1 is log-scaled"),
        ({"integers": ["y"]}, "choose from: x0, x1, x2"),
        ({"integers": [0, 1, 1]}, "mask"),
        ({"constraints": [lambda x: 0]}, "the objective returns"),
        ({"method": "lurk"}, "choose from"),
        ({"options": {"speed": 1}}, "unknown setting"),
        ({"timeout": 0}, "timeout"),
        ({"target": "low"}, "target"),
        ({"workers": 0}, "workers"),
        ({"bounds": {"Value": (0, 1)}}, "another column"),
        ({"bounds": {"=cmd()": (0, 1)}}, "rename"),
    ],
    ids=lambda value: ",".join(value) if isinstance(value, dict) else value,
)
def test_bad_input_is_named_before_any_call_or_file(
    arguments, error_message, sphere, random_walk_method, journal
):
    defaults = {"bounds": BOX, "budget": 5, "method": random_walk_method, "journal": journal}
    with pytest.raises((ValueError, TypeError), match=error_message):
        eldr.minimize(sphere, **(defaults | arguments))
    assert not sphere.calls and not list(journal.parent.iterdir())


def test_a_target_ends_the_run_at_once(sphere, random_walk_method):
    result = eldr.minimize(sphere, BOX, budget=500, target=0.01, method=random_walk_method, seed=0)
    assert (result.stop, result.success) == ("target", True) and "target" in result.message
    assert result.y[-1] <= 0.01 < result.y[:-1].min()


@pytest.mark.parametrize("method", ["lark", "random"])
def test_a_time_limit_ends_the_run(method):
    result = eldr.minimize(lambda x: time.sleep(0.05) or 0, BOX, 500, max_time=0.3, method=method)
    assert result.stop == "time" and "time" in result.message and result.nfev <= 6


def test_a_callback_stops_the_run_in_either_way(sphere, random_walk_method):
    def raise_stop(intermediate_result):
        if intermediate_result.nfev == 4:
            raise StopIteration

    for callback in (raise_stop, lambda result: result.nfev == 4):
        result = eldr.minimize(sphere, BOX, budget=50, callback=callback, method=random_walk_method)
        assert (result.nfev, result.stop) == (4, "callback")


def test_redirected_progress_is_one_plain_line_an_evaluation(sphere, random_walk_method, capsys):
    eldr.minimize(sphere, BOX, budget=6, progress=True, method=random_walk_method)
    lines = capsys.readouterr().err.split("\n")[:-1]
    assert [line.split()[0] for line in lines] == [f"{n}/6" for n in range(1, 7)]
    assert all(line.isprintable() for line in lines)


def test_a_terminal_gets_a_bar(sphere, random_walk_method, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    eldr.minimize(sphere, BOX, budget=6, progress=True, method=random_walk_method)
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize("method", ["lark", "saho"])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_answer_is_the_best_row_for_tiny_values_and_when_maximising(
    method, sign, sphere, journal, read_rows
):
    f = lambda x: sign * 1e-18 * (1 + sphere(x))  # noqa: E731
    result = eldr.minimize(f, BOX, 50, method=method, seed=0, maximize=sign < 0, journal=journal)
    best = min(read_rows(journal), key=lambda row: sign * float(row["value"]))
    assert result.fun == float(best["value"]) == f(result.x)
    assert result.x.tolist() == [float(best[name]) for name in ("x0", "x1", "x2")]
    assert sphere(result.x) < 0.01


@pytest.mark.parametrize("method", ["lark", "saho"])
def test_very_unequal_ranges_and_a_fixed_variable_work_as_the_unit_cube(method, sphere):
    low, width = np.array([1e-9, -3e4, 0]), np.array([1e-9, 1e5, 1])

    def compute_scaled_cost(x):
        assert x[3] == 7
        return sphere((x[:3] - low) / width)

    bounds = [*zip(low, low + width, strict=True), (7, 7)]
    cube = eldr.minimize(sphere, BOX, budget=60, method=method, seed=0)
    odd = eldr.minimize(compute_scaled_cost, bounds, budget=60, method=method, seed=0)
    np.testing.assert_allclose(odd.y[:8], cube.y[:8])
    assert odd.fun < max(10 * cube.fun, 1e-4)


def test_a_log_scaled_variable_is_searched_by_decades():
    f = lambda x: (np.log10(x[0]) + 7) ** 2 + x[1] ** 2  # noqa: E731
    result = eldr.minimize(f, {"rate": (1e-9, 1), "b": (-1, 2)}, budget=40, log="rate", seed=0)
    assert result.x[0] == pytest.approx(1e-7, rel=0.2)


def test_integer_variables_are_integral_and_no_point_is_repeated(recording_objective):
    f = recording_objective(
        lambda x: float(np.sum((x[:3] - [1, 4, 5]) ** 2) + np.sum((x[3:] - 0.3) ** 2))
    )
    result = eldr.minimize(f, [(1, 5)] * 3 + [(0, 1)] * 7, budget=110, integers=[0, 1, 2], seed=0)
    calls = np.array(f.calls)
    assert set(calls[:, :3].ravel()) <= {1, 2, 3, 4, 5}
    assert len(np.unique(calls, axis=0)) == 110
    assert result.x[:3].tolist() == [1, 4, 5] and result.fun < 0.05


@pytest.mark.parametrize("workers", [1, 3])
def test_a_small_grid_is_exhausted_even_by_a_method_that_repeats_itself(
    create_plugin, sphere, workers
):
    stuck = create_plugin(propose=lambda *_: Proposal(np.zeros(3)))
    bounds = [(1, 5), (-1, 1), (0.5, 3.5)]
    result = eldr.minimize(sphere, bounds, 99, integers=True, method=stuck, workers=workers)
    assert len(sphere.calls) == len(np.unique(sphere.calls, axis=0)) == 45
    assert (result.stop, result.success) == ("exhausted", True)


def test_a_feasible_answer_is_found_from_an_infeasible_start(journal, read_rows):
    def f(x):
        return x.sum(), [np.sum((x - 0.85) ** 2) - 0.15**2, x[0] - 0.9]

    result = eldr.minimize(f, BOX, budget=80, seed=0, journal=journal)
    assert {row["status"] for row in read_rows(journal)[:3]} == {"infeasible"}
    assert result.success and result.feasible and max(f(result.x)[1]) <= 0
    assert result.fun == result.y[(result.G <= 0).all(axis=1)].min()
    assert result.fun < 3 * 0.85 - 0.15 * 3**0.5 + 0.05


def test_without_a_feasible_point_the_result_says_so_and_no_target_is_met(random_walk_method):
    result = eldr.minimize(
        lambda x: (x[0], [2 - x[0]]), BOX, 20, method=random_walk_method, target=5
    )
    assert not result.success and not result.feasible and "No feasible" in result.message
    assert (result.nfev, result.maxcv) == (20, result.G.min())


def test_propose_sees_the_unit_cube_signed_values_and_its_own_notes(create_plugin):
    seen = []

    def propose(archive, pending, rng, settings):
        seen.append((archive, pending, rng.random()))
        return Proposal(np.array([0.25, 0.25 * len(seen)]), f"note {len(seen)}")

    bounds = [(2, 6), (5, 5), (1, 1e4)]
    f = lambda x: (x[0], [x[1]])  # noqa: E731
    eldr.minimize(
        f, bounds, 3, log=[2], maximize=True, method=create_plugin(propose=propose), seed=9
    )
    archive, pending, drawn = seen[2]
    np.testing.assert_allclose(archive.X, [[0.25, 0.25], [0.25, 0.5]])
    assert (archive.y.tolist(), archive.constraints.tolist()) == ([-3, -3], [[5], [5]])
    assert list(archive.notes) == ["note 1", "note 2"]
    assert (archive.budget, pending.shape) == (3, (0, 2))
    assert archive.cache is seen[0][0].cache
    assert drawn == np.random.default_rng([9, 2]).random()


def test_seed_0_gives_the_same_points_in_another_process_that_loads_nothing_heavy():
    script = """if True:
        import sys, numpy as np, eldr
        f = lambda x: np.random.seed() or float(x @ x)
        print(eldr.minimize(f, [(-1, 2)] * 3, budget=15, seed=0).X.tolist())
        assert not {"pandas", "matplotlib", "snakemake", "scipy.stats"} & set(sys.modules)
    """
    there = subprocess.check_output([sys.executable, "-c", script], text=True)
    here = eldr.minimize(lambda x: float(x @ x), [(-1, 2)] * 3, budget=15, seed=0)
    assert there.strip() == str(here.X.tolist())


def test_an_unknown_argument_is_reported_under_the_name_that_was_called(sphere):
    with pytest.raises(TypeError, match=r"^minimize\(\) .*'tol'.*budget"):
        eldr.minimize(sphere, BOX, tol=1)


@pytest.mark.parametrize("argument", ["maximize", "ranks_only", "noisy", "processes"])
def test_text_is_not_taken_for_true(argument, sphere):
    with pytest.raises(TypeError, match=f"{argument} must be True or False"):
        eldr.minimize(sphere, BOX, 3, **{argument: "false"})


def test_all_workers_means_the_processors_that_this_process_may_use(create_plugin, monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 64)
    monkeypatch.setattr("os.process_cpu_count", lambda: 1)
    pending_counts = []

    def propose(archive, pending, rng, settings):
        pending_counts.append(len(pending))
        return Proposal(rng.random(3))

    method = create_plugin(propose=propose)
    eldr.minimize(lambda x: time.sleep(0.01) or 0.0, BOX, 4, workers=-1, method=method)
    assert pending_counts == [0] * 4
