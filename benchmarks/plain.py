"""SAHO and ELDR-SAHO in plain, vectorised NumPy and double precision.

They share no code with the package, so they are both the reference for its speed and a check that
the tuning changed no algorithm. The setting `tuned` is the package's `Settings` object.
"""

from dataclasses import dataclass

import numpy as np
from scipy.stats import kendalltau, qmc, rankdata


@dataclass(frozen=True)
class Settings:
    tuned: object = None


def compute_squared_distances(A, B):
    A, B = A - B[0], B - B[0]
    return np.maximum((A**2).sum(axis=1)[:, None] + (B**2).sum(axis=1) - 2 * A @ B.T, 0)


def fit_rbf(X, y, rng, settings):
    def compute_basis(Z):
        squares = compute_squared_distances(Z, X)
        return np.column_stack([squares * np.sqrt(squares), Z - X[0], np.ones(len(Z))])

    top, tail = compute_basis(X), X.shape[1] + 1
    A = np.block([[top], [top[:, -tail:].T, np.zeros((tail, tail))]])
    target = np.append(y, np.zeros(tail))
    try:
        weights = np.linalg.solve(A, target)
    except np.linalg.LinAlgError:
        weights = np.linalg.lstsq(A, target)[0]
    return lambda Z: compute_basis(Z) @ weights


def fit_one_eldr(X, y, rng, loss, activation, per_dim, C):
    low, span = X.min(axis=0), np.ptp(X, axis=0)
    W = rng.uniform(-1, 1, (per_dim * X.shape[1], X.shape[1]))
    b = rng.random(len(W))

    def compute_hidden(Z):
        scaled = np.where(span > 0, 2 * (Z - low) / np.where(span > 0, span, 1) - 1, 0)
        squares = compute_squared_distances(scaled, W)
        return np.exp(-b * squares) if activation == "gaussian" else np.sqrt(squares + b**2)

    n, Phi = len(X), compute_hidden(X)
    Phi, wins = Phi - Phi.mean(axis=0), n + 1 - 2 * rankdata(y)
    C /= n * (n - 1) / 2 if loss == "mean" else 1
    if n < len(W):
        beta = Phi.T @ np.linalg.solve(np.eye(n) / C + n * (Phi @ Phi.T), wins)
    else:
        beta = np.linalg.solve(np.eye(len(W)) / C + n * (Phi.T @ Phi), Phi.T @ wins)
    return lambda Z: -(compute_hidden(Z) @ beta)


def fit_eldr(X, y, rng, settings):
    validation, training = np.split(rng.permutation(len(y)), [round(0.2 * len(y))])
    multiquadric = "multiquadric", settings.multiquadric_hidden_per_dim, settings.multiquadric_C
    gaussian = "gaussian", settings.gaussian_hidden_per_dim, settings.gaussian_C
    first, second = (
        kendalltau(
            fit_one_eldr(X[training], y[training], rng, settings.loss, *model)(X[validation]),
            y[validation],
        ).statistic
        for model in (multiquadric, gaussian)
    )
    return fit_one_eldr(X, y, rng, settings.loss, *(gaussian if second > first else multiquadric))


def create_de_trials(P, scores, rng, settings):
    n, d = P.shape
    keys = rng.random((n, n)) + np.eye(n)
    r1, r2 = np.argpartition(keys, 1, axis=1)[:, :2].T
    crossed = rng.random((n, d)) < settings.Cr
    crossed[np.arange(n), rng.integers(d, size=n)] = True
    return np.where(crossed, P[scores.argmin()] + settings.F * (P[r1] - P[r2]), P)


def draw_steps(P, rng, settings):
    return rng.random(P.shape if settings.tlbo_draw == "coordinate" else (len(P), 1))


def create_teacher_trials(P, scores, rng, settings):
    factor = rng.integers(1, 3, (len(P), 1))
    return P + draw_steps(P, rng, settings) * (P[scores.argmin()] - factor * P.mean(axis=0))


def create_learner_trials(P, scores, rng, settings):
    other = (np.arange(len(P)) + rng.integers(1, len(P), len(P))) % len(P)
    sign = np.where(scores < scores[other], 1, -1)[:, None]
    return P + draw_steps(P, rng, settings) * sign * (P - P[other])


def run(evaluate, bounds, rng, settings):
    d, (low, high) = len(bounds), bounds.T
    settings = settings.tuned
    if (settings.update, settings.out_of_bounds) != ("generation", "redraw"):
        raise ValueError("only update='generation' and out_of_bounds='redraw' are implemented")
    size = 5 * d if d < 50 else 100 + d // 10
    count = round(d * (settings.neighbours_per_dim or (5 if d < 50 else 1)))
    fit = fit_rbf if settings.surrogate == "rbf" else fit_eldr
    evaluate(qmc.scale(qmc.LatinHypercube(d, seed=rng).random(size), low, high))
    use_de, idle = True, 0
    while True:
        X, y = evaluate.X, evaluate.y
        best = np.argsort(y, kind="stable")[:size]
        P = X[best]
        training = np.unique(
            np.argpartition(compute_squared_distances(X, P).T, count - 1)[:, :count]
        )
        training = training[np.argsort(y[training])]
        score = fit(X[training], y[training], rng, settings)
        scores = score(P)
        for create_trials in (
            [create_de_trials] if use_de else [create_teacher_trials, create_learner_trials]
        ) * settings.generations:
            trials = create_trials(P, scores, rng, settings)
            rows, columns = np.nonzero((trials < low) | (trials > high))
            trials[rows, columns] = rng.uniform(low[columns], high[columns])
            trial_scores = score(trials)
            better = trial_scores < scores
            P[better], scores[better] = trials[better], trial_scores[better]
        order = np.argsort(scores)
        finalists = np.array([P[order[0]], P[order[: rng.integers(1, size + 1)]].mean(axis=0)])
        x = finalists[score(finalists).argmin()]
        idle = idle + 1 if (x == X).all(axis=1).any() else 0
        if idle or evaluate(x) >= y.min():
            use_de = not use_de
        if idle == 10:
            evaluate(rng.uniform(low, high))
            idle = 0
