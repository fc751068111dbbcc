import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist

from eldr import ELDR
from eldr.surrogates.hidden_layer import ACTIVATIONS, HiddenLayer
from eldr.surrogates.pairwise import PairwiseELDR
from eldr.surrogates.ranks import count_net_wins, kendall_tau
from eldr.surrogates.selection import Candidate, SelectedELDR


def create_sample(n, d, seed=0):
    X = np.random.default_rng(seed).uniform(-3, 5, (n, d))
    return X, ((X - 1) ** 2).sum(axis=1)


def compute_relative_error(a, b):
    return np.abs(a - b).max() / np.abs(b).max()


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_neurons_follow_the_textbook_formulas(activation):
    X, _ = create_sample(12, 4)
    X[:, 2] = 7.0
    layer = HiddenLayer(activation, 9, X, np.random.default_rng(0))
    Z = 2 * (X - X.min(axis=0)) / np.where(np.ptp(X, axis=0), np.ptp(X, axis=0), 1) - 1
    Z[:, 2] = 0
    expected = {
        "sigmoid": 1 / (1 + np.exp(-(Z @ layer.W.T + layer.b))),
        "gaussian": np.exp(-layer.b * cdist(Z, layer.W, "sqeuclidean")),
        "multiquadric": np.sqrt(cdist(Z, layer.W, "sqeuclidean") + layer.b**2),
    }
    np.testing.assert_allclose(layer(X), expected[activation], rtol=1e-12)


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize(
    ("n", "d", "hidden", "C"),
    [(40, 5, 15, 0.5), (15, 5, 60, 32), (2, 3, 4, 1), (60, 60, 90, 0.1), (300, 20, 310, 0.03)],
)
def test_closed_form_equals_the_pairwise_fit_with_ties(activation, n, d, hidden, C):
    X, y = create_sample(n, d)
    y = y if n == 2 else np.round(y / 4)
    fast, slow = (kind(activation, hidden, C, seed=1).fit(X, y) for kind in (ELDR, PairwiseELDR))
    assert compute_relative_error(fast.beta, slow.beta) < 1e-8


@pytest.mark.parametrize(("d", "C"), [(100, 2**-3), (100, 32), (400, 1)])
def test_omitting_inactive_gaussian_neurons_changes_no_weight(d, C):
    X, y = create_sample(60, d)
    fast, slow = (kind("gaussian", 200, C, seed=1).fit(X, y) for kind in (ELDR, PairwiseELDR))
    assert np.count_nonzero(fast.beta) < 150
    assert compute_relative_error(fast.beta, slow.beta) < 1e-8


@pytest.mark.parametrize("hidden", [8, 80])
def test_any_list_of_pairs_equals_the_explicit_regression(hidden):
    X, _ = create_sample(20, 3)
    pairs, ties = np.split(np.random.default_rng(1).integers(20, size=(60, 2)), [50])
    model = ELDR(hidden=hidden, C=2, seed=0).fit_pairs(X, pairs, ties)
    both = np.vstack([pairs, ties])
    H = model.layer(X[both[:, 0]]) - model.layer(X[both[:, 1]])
    expected = np.linalg.solve(np.eye(hidden) / 2 + H.T @ H, H[:50].sum(axis=0))
    assert compute_relative_error(model.beta, expected) < 1e-8
    masked = ELDR(hidden=hidden, C=2, seed=0).fit_pairs(X, both, np.arange(60) >= 50)
    assert compute_relative_error(masked.beta, expected) < 1e-8


@pytest.mark.parametrize("hidden", [10, 100])
def test_a_path_equals_one_fit_for_each_C(hidden):
    (X, y), (T, _) = create_sample(30, 4), create_sample(9, 4, seed=1)
    path = ELDR("gaussian", hidden, seed=3).predict_path(X, y, T, [0.03, 30])
    for scores, C in zip(path, [0.03, 30], strict=True):
        assert (
            compute_relative_error(scores, ELDR("gaussian", hidden, C, 3).fit(X, y).predict(T))
            < 1e-8
        )


def test_lower_scores_are_better_on_unseen_points():
    (X, y), (T, truth) = create_sample(200, 5), create_sample(3000, 5, seed=1)
    model = ELDR(hidden=50, seed=0).fit(X, y)
    assert stats.kendalltau(model.predict(T), truth).statistic > 0.8
    assert model.compare(T[[truth.argmin()]], T[[truth.argmax()]])[0] < 0


def test_only_the_order_matters_and_equal_values_score_equally():
    X, y = create_sample(30, 4)
    y[3] = np.inf
    assert np.array_equal(ELDR(seed=0).fit(X, y).beta, ELDR(seed=0).fit(X, np.log(y)).beta)
    assert not ELDR(seed=0).fit(X, np.ones(30)).predict(X).any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda X, y: ELDR("relu"), "multiquadric"),
        (lambda X, y: ELDR(hidden=0), "hidden"),
        (lambda X, y: ELDR(C=-1), "C must"),
        (lambda X, y: ELDR(hidden=10**9).fit(X, y), "limit"),
        (lambda X, y: ELDR().fit(X, y[1:]), "each of 6 points"),
        (lambda X, y: ELDR().fit(X, np.append(y[1:], np.nan)), r"y\[5\]"),
        (lambda X, y: ELDR().fit(X, y).predict(X[:, :1]), "fitted on 2"),
        (lambda X, y: ELDR().fit_pairs(X, [[0, 6]]), "index 6"),
        (lambda X, y: ELDR().fit_pairs(X, []), "empty"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(*create_sample(6, 2))


@pytest.mark.parametrize("seed", range(5))
def test_ranks_agree_with_scipy(seed):
    a, b = np.random.default_rng(seed).integers(6, size=(2, 25)).astype(float)
    assert np.array_equal(count_net_wins(a), 26 - 2 * stats.rankdata(a))
    assert kendall_tau(a, b) == pytest.approx(stats.kendalltau(a, b).statistic)


def fit_selection(candidates, X, y):
    rng = np.random.default_rng(0)
    return SelectedELDR(candidates, rng).fit(X, y).predict


@pytest.mark.parametrize("step", [1, -1])
def test_selection_keeps_the_model_that_ranks_better(step):
    (X, y), (T, truth) = create_sample(150, 5), create_sample(200, 5, seed=1)
    candidates = [Candidate("sigmoid", 1, 1.0), Candidate("multiquadric", 50, 1.0)][::step]
    assert stats.kendalltau(fit_selection(candidates, X, y)(T), truth).statistic > 0.8


def test_single_precision_and_dropped_neurons_preserve_the_scores():
    (X, y), (T, _) = create_sample(120, 100), create_sample(50, 100, seed=1)
    rng = np.random.default_rng(0)
    order = rng.permutation(len(y))
    layer = HiddenLayer("gaussian", 1000, X, rng, np.float32)

    def compute_hidden(points):
        squares = cdist((points - layer.origin) * layer.scale, layer.W, "sqeuclidean")
        return np.exp(-layer.b * squares)

    hidden, (i, j) = compute_hidden(X[order]), np.triu_indices(len(y), 1)
    H, labels = hidden[i] - hidden[j], np.sign(y[order][j] - y[order][i])
    expected = -compute_hidden(T) @ np.linalg.solve(np.eye(1000) / 0.125 + H.T @ H, labels @ H)
    scores = fit_selection([Candidate("gaussian", 1000, 0.125)], X, y)(T)
    assert np.ptp(scores - expected) < 1e-3 * np.ptp(expected)


@pytest.mark.parametrize(("activation", "d"), [("multiquadric", 4), ("gaussian", 90)])
def test_the_mean_loss_equals_the_summed_loss_with_C_divided_by_the_pair_count(activation, d):
    (X, y), (T, _) = create_sample(30, d), create_sample(9, d, seed=1)
    expected = PairwiseELDR(activation, 40, 2 / 435, seed=0).fit(X, y).predict(T)
    ordered_pairs = np.argsort(y)[np.transpose(np.triu_indices(30, 1))]
    model = ELDR(activation, 40, 2, seed=0, loss="mean")
    for scores in (
        model.fit(X, y).predict(T),
        model.fit_pairs(X, ordered_pairs).predict(T),
        model.predict_path(X, y, T, [2])[0],
        PairwiseELDR(activation, 40, 2, seed=0, loss="mean").fit(X, y).predict(T),
    ):
        assert compute_relative_error(scores, expected) < 1e-8


@pytest.mark.parametrize("fast_arithmetic", [True, False])
@pytest.mark.parametrize("log2_C", [-5, -13, -20, -40])
@pytest.mark.parametrize(
    ("activation", "d"), [("multiquadric", 10), ("gaussian", 10), ("multiquadric", 60)]
)
def test_single_precision_ranks_as_double_does_at_small_C(activation, d, log2_C, fast_arithmetic):
    (X, y), (T, _) = create_sample(130, d), create_sample(100, d, seed=1)
    T = X[y.argmin()] + 0.02 * T  # a population that has nearly converged
    rng = np.random.default_rng(0)
    rng.permutation(len(y))
    layer = HiddenLayer(activation, 10 * d, X, rng, np.float32)

    def compute_hidden(points):
        squares = cdist((points - layer.origin) * layer.scale, layer.W, "sqeuclidean")
        return (
            np.exp(-layer.b * squares)
            if activation == "gaussian"
            else np.sqrt(squares + layer.b**2)
        )

    Phi = compute_hidden(X) - compute_hidden(X).mean(axis=0)
    gram = np.eye(10 * d) / 2.0**log2_C + 130 * Phi.T @ Phi
    expected = -compute_hidden(T) @ np.linalg.solve(gram, Phi.T @ (131 - 2 * stats.rankdata(y)))
    candidates = [Candidate(activation, 10 * d, 2.0**log2_C)]
    model = SelectedELDR(candidates, np.random.default_rng(0), fast_arithmetic=fast_arithmetic)
    assert stats.kendalltau(model.fit(X, y).predict(T), expected).statistic > 0.998


@pytest.mark.parametrize("activation", ["multiquadric", "gaussian"])
def test_the_scorers_first_stage_is_affine(activation):
    (X, y), (T, _) = create_sample(60, 8), create_sample(20, 8, seed=1)
    scorer = (
        SelectedELDR([Candidate(activation, 40, 0.1)], np.random.default_rng(0)).fit(X, y).scorer
    )
    projections = 1.5 * scorer.project(T) - 0.5 * scorer.project(X[:20])
    points = 1.5 * T - 0.5 * X[:20]
    assert (
        compute_relative_error(scorer.score_projections(points, projections), scorer(points)) < 1e-4
    )
