import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist

from eldr.operators.de import run_de_generation
from eldr.operators.draws import draw_uint16
from eldr.operators.level_learning import select_exemplars_by_label, select_exemplars_by_rank
from eldr.operators.neighbourhoods import Neighbourhoods
from eldr.operators.population import Population
from eldr.operators.projected_tlbo import run_projected_tlbo
from eldr.operators.sampling import sample_latin_hypercube
from eldr.operators.social_learning import run_social_learning_step
from eldr.operators.tlbo import run_tlbo_generation


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def create_bounds(d, half_width=100.0):
    return np.tile([-half_width, half_width], (d, 1))


class RecordingPopulation(Population):
    """Records the trials and accepts none."""

    def __init__(self, X):
        super().__init__(
            X, lambda Z: np.arange(len(Z), dtype=float), create_bounds(X.shape[1]), None
        )
        self.trials = []

    def accept_better_trials(self, trials):
        self.trials.append(trials)


@pytest.mark.parametrize("placement", ["random", "centre", "edges"])
def test_a_latin_hypercube_fills_every_stratum(rng, placement):
    X = sample_latin_hypercube(10, np.tile([0.0, 10.0], (3, 1)), rng, placement, candidate_count=5)
    assert (np.sort(np.minimum(X, 9.5).astype(int), axis=0) == np.arange(10)[:, None]).all()


def test_coarse_draws_are_uniform(rng):
    assert stats.kstest((draw_uint16(rng, 99, 101).ravel() + 0.5) / 65536, "uniform").pvalue > 0.01


def test_coarse_draws_are_the_published_split_mix_sequence():
    seeded = SimpleNamespace(bit_generator=SimpleNamespace(random_raw=lambda: 1234567))
    expected = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    assert draw_uint16(seeded, 12).view(np.uint64).tolist() == expected


@pytest.mark.parametrize("redraw", [True, False])
def test_only_coordinates_outside_the_box_are_redrawn_or_clipped(rng, redraw):
    scores = iter([np.ones(2000), np.zeros(2000)])
    start, bounds = np.zeros((2000, 3)), np.array([[-1.0, 3], [-1, 1], [-2, 0]])
    members = Population(start, lambda _: next(scores), bounds, rng if redraw else None)
    members.accept_better_trials(np.tile([5.0, 1, -9], (2000, 1)))
    assert (members.X[:, 1] == 1).all()
    if redraw:
        assert stats.kstest(members.X[:, 0], "uniform", (-1, 4)).pvalue > 0.01
        assert stats.kstest(members.X[:, 2], "uniform", (-2, 2)).pvalue > 0.01
    else:
        assert (members.X == [3, 1, -2]).all()


def test_de_uses_every_pair_of_two_other_members_and_no_other(rng):
    X = rng.normal(size=(5, 3))
    members = RecordingPopulation(X)
    for _ in range(200):
        run_de_generation(members, rng, 0.9, 1.0)
    for i in range(5):
        pairs = itertools.permutations(set(range(5)) - {i}, 2)
        expected = {tuple((X[0] + 0.9 * (X[a] - X[b])).round(9)) for a, b in pairs}
        assert {tuple(trials[i].round(9)) for trials in members.trials} == expected


@pytest.mark.parametrize(("Cr", "changed"), [(0.0, 1), (0.5, 10.5)])
def test_de_crosses_at_its_rate_and_always_once(rng, Cr, changed):
    members = RecordingPopulation(rng.normal(size=(2000, 20)))
    run_de_generation(members, rng, 0.9, Cr)
    assert (members.trials[0] != members.X).sum(axis=1).mean() == pytest.approx(changed, rel=0.02)


@pytest.mark.parametrize("per_coordinate", [True, False])
def test_tlbo_steps_along_the_teacher_direction_and_towards_the_better_member(rng, per_coordinate):
    X = rng.normal(size=(2, 30))
    members = RecordingPopulation(X)
    run_tlbo_generation(members, rng, per_coordinate)
    teacher_trials, learner_trials = members.trials
    step_fractions = (learner_trials - X) / (X[0] - X[1])
    assert ((step_fractions > 0) & (step_fractions < 1)).all()
    assert (np.ptp(step_fractions, axis=1) > 0.5).all() == per_coordinate
    for step in teacher_trials - X:
        candidates = [step / (X[0] - factor * X.mean(axis=0)) for factor in (1, 2)]
        assert any(((u > 0) & (u < 1)).all() for u in candidates)


def test_social_learning_has_the_expected_mean_step(rng):
    X, V = np.repeat([[1.0], [8.0], [3.0], [0.0]], 20000, 1), np.full((4, 20000), 0.4)
    moved, velocities = run_social_learning_step(
        X, V, np.array([1.0, 3, 2, 0]), create_bounds(20000), rng, 0.5
    )
    ordered = np.array([8.0, 3, 1, 0])
    expected = [
        (0.4 + ordered[i + 1 :].mean() - x + 0.5 * (3 - x)) / 2 for i, x in enumerate(ordered[:3])
    ]
    np.testing.assert_allclose(velocities.mean(axis=1), [*expected, 0.4], atol=0.05)
    np.testing.assert_allclose(moved[:3], ordered[:3, None] + velocities[:3])
    assert not moved[3].any()


@pytest.mark.parametrize("count", [3, 15])
def test_updated_neighbourhoods_equal_a_fresh_search(rng, count):
    X, y = rng.normal(size=(90, 3)), rng.integers(30, size=90)
    tracked = Neighbourhoods(X[:8], y[:8], 8, count)
    for n in range(8, 91, 2):
        tracked.update(X[:n], y[:n])
        best = np.argsort(y[:n], kind="stable")[:8]
        assert set(tracked.members) == set(best)
        assert set(tracked.get_union()) == set(cdist(X[best], X[:n]).argsort()[:, :count].ravel())


def test_ranked_particles_follow_two_better_ones_in_order(rng):
    movers, first, second = select_exemplars_by_rank(50, rng)
    assert (first < second).all()
    assert set(zip(movers // 50, first // 50, second // 50, strict=True)) == {
        *[(1, 0, 0), (2, 0, 1)],
        *[(3, 0, 1), (3, 0, 2), (3, 1, 2)],
    }


@pytest.mark.parametrize(
    ("sizes", "allowed"),
    [
        ([9, 9, 9, 300], {"100", "201", "301", "302", "312", "322"}),
        ([9, 0, 9, 300], {"200", "302", "322"}),
        ([9, 0, 0, 300], {"300"}),
    ],
)
def test_labelled_particles_follow_the_eligible_groups(rng, sizes, allowed):
    labels = np.repeat(range(4), sizes)
    assert {
        "".join(map(str, row)) for row in labels[select_exemplars_by_label(labels, rng)].T
    } == allowed


def score_sphere(X):
    return ((X - 0.3) ** 2).sum(axis=1)


def update_sequentially(X, create_trial):
    """Apply `create_trial(X, scores, i)` to one member at a time, clipped to [-1, 1]."""
    X = X.copy()
    for i in range(len(X)):
        scores = score_sphere(X)
        trial = np.clip(create_trial(X, scores, i), -1, 1)
        if score_sphere(trial[None])[0] < scores[i]:
            X[i] = trial
    return X


@pytest.mark.parametrize("seed", range(5))
def test_in_place_de_equals_a_sequential_loop(seed):
    start, rng = np.random.default_rng(9).uniform(-1, 1, (30, 4)), np.random.default_rng(seed)
    picks, uniforms = rng.random((30, 3)), (draw_uint16(rng, 30, 4) + 0.5) / 65536

    def create_trial(X, scores, i):
        others = [(i + offset) % 30 for offset in range(1, 30)]
        r1, r2 = others.pop(int(picks[i, 0] * 29)), others[int(picks[i, 1] * 28)]
        is_crossed = (uniforms[i] < 0.7) | (np.arange(4) == int(picks[i, 2] * 4))
        return np.where(is_crossed, X[scores.argmin()] + 0.6 * (X[r1] - X[r2]), X[i])

    for in_place in (True, False):
        members = Population(start, score_sphere, create_bounds(4, 1.0), None)
        run_de_generation(members, np.random.default_rng(seed), 0.6, 0.7, in_place)
        assert np.allclose(members.X, update_sequentially(start, create_trial)) == in_place


@pytest.mark.parametrize("seed", range(5))
def test_in_place_tlbo_equals_a_sequential_loop(seed):
    start, rng = np.random.default_rng(9).uniform(-1, 1, (30, 4)), np.random.default_rng(seed)
    (u, factors), (v, picks) = [
        ((draw_uint16(rng, 30) + 0.5) / 65536, rng.random(30)) for _ in range(2)
    ]
    teacher, mean = start[score_sphere(start).argmin()], start.mean(axis=0)

    def create_teacher_trial(X, scores, i):
        return X[i] + u[i] * (teacher - round(1 + factors[i]) * mean)

    def create_learner_trial(X, scores, i):
        other = (i + 1 + int(picks[i] * 29)) % 30
        return X[i] + v[i] * np.sign(scores[other] - scores[i]) * (X[i] - X[other])

    after_teacher = update_sequentially(start, create_teacher_trial)
    members = Population(start, score_sphere, create_bounds(4, 1.0), None)
    run_tlbo_generation(members, np.random.default_rng(seed), False, in_place=True)
    np.testing.assert_allclose(members.X, update_sequentially(after_teacher, create_learner_trial))


def test_in_place_updates_redraw_coordinates_inside_the_bounds(rng):
    members = Population(rng.uniform(-1, 1, (30, 4)), lambda X: X.sum(1), create_bounds(4, 1), rng)
    initial_scores = members.scores.copy()
    for _ in range(5):
        run_de_generation(members, rng, 0.9, 0.9, in_place=True)
    assert (np.abs(members.X) < 1).all()
    assert np.array_equal(members.scores, members.X.sum(axis=1))
    assert members.scores.mean() < initial_scores.mean() - 1


@pytest.mark.parametrize("redraw", [True, False])
def test_projected_tlbo_equals_plain_tlbo(rng, redraw):
    matrix, start = rng.normal(size=(6, 9)), rng.uniform(-1, 1, (20, 6))
    model = SimpleNamespace(
        project=lambda X: (X - 0.4) @ matrix,
        score_projections=lambda X, projections: (projections**2).sum(axis=1) + X[:, 0],
    )

    def create_population(rng):
        def score(X):
            return model.score_projections(X, model.project(X))

        return Population(start, score, create_bounds(6, 1.0), rng if redraw else None)

    first_rng, second_rng = np.random.default_rng(1), np.random.default_rng(1)
    projected, plain = create_population(first_rng), create_population(second_rng)
    run_projected_tlbo(projected, model, first_rng, 15)
    for _ in range(15):
        run_tlbo_generation(plain, second_rng, False)
    assert np.array_equal(projected.X, plain.X)
    np.testing.assert_allclose(projected.scores, plain.scores)
