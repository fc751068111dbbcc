"""The choice between ELDR models on held-out points (the paper's Algorithm 4)."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from eldr.numerics.arrays import Array
from eldr.surrogates import output_weights
from eldr.surrogates._compiled_scores import (
    augment_points_like,
    exponentiate_single,
    sum_neurons,
)
from eldr.surrogates.eldr import DEFAULTS
from eldr.surrogates.hidden_layer import HiddenLayer
from eldr.surrogates.ranks import kendall_tau

TITLE = "ELDR"
RANKS_ONLY = True


class Candidate(NamedTuple):
    activation: str
    hidden: int
    C: float


class SelectedELDR:
    """The candidate with the highest Kendall's tau on held-out points; the first wins a tie.

    Parameters
    ----------
    candidates
        The models to compare.
    rng
        Draws the held-out points and the hidden layers, anew for each fit.
    held_out
        The fraction of the points on which the candidates are compared.
    refit
        Whether the selected model is fitted again, on all the points.
    loss
        Whether the errors of the pairs are summed or averaged.
    mixed_precision
        Whether the hidden layer is computed in single precision.
    fast_arithmetic
        With `mixed_precision`, whether to use compiled activations and single-precision solves.
        They change only the rounding.

    Attributes
    ----------
    scorer
        The scoring function of the last fit.
    """

    def __init__(
        self,
        candidates: Sequence[Candidate],
        rng: np.random.Generator,
        *,
        held_out: float = 0.2,
        refit: bool = True,
        loss: output_weights.Loss = "sum",
        mixed_precision: bool = True,
        fast_arithmetic: bool = True,
    ) -> None:
        self.candidates, self.rng = candidates, rng
        self.held_out, self.refit, self.loss = held_out, refit, loss
        self.dtype = np.float32 if mixed_precision else np.float64
        self.is_fast = mixed_precision and fast_arithmetic

    def fit(self, X: Array, y: Array) -> Self:
        """Fit every candidate to the order of `y`, and keep one."""
        order = self.rng.permutation(len(y))
        X, y, split = X[order], y[order], min(round(self.held_out * len(y)), len(y) - 1)
        trials = []
        for activation, size, C in self.candidates:
            layer = HiddenLayer(activation, size, X, self.rng, self.dtype)
            hidden = _compute_hidden(layer, X) if self.is_fast else layer(X)
            beta = output_weights.solve_from_values(
                hidden[split:], y[split:], C, self.loss, self.is_fast
            )
            tau = kendall_tau(-(hidden[:split] @ beta.astype(self.dtype)), y[:split])
            trials.append((tau, layer, hidden, beta, C))
        # No comparison with NaN holds, so an undefined tau selects the first candidate too.
        _, layer, hidden, beta, C = max(trials, key=lambda trial: trial[0])
        if self.refit:
            beta = output_weights.solve_from_values(hidden, y, C, self.loss, self.is_fast)
        used = np.flatnonzero(beta)
        is_compiled = self.is_fast and layer.activation != "sigmoid"
        scorer_type = _SinglePrecisionScorer if is_compiled else _Scorer
        self.scorer = scorer_type(layer.select_neurons(used), (-beta[used]).astype(self.dtype))
        return self

    def predict(self, X: Array) -> Array:
        """Return a score for each row of `X`; lower is better."""
        return self.scorer(X)


class _Scorer:
    def __init__(self, layer: HiddenLayer, weights: Array) -> None:
        self.layer, self.weights = layer, weights

    def _augment_points(self, X: Array) -> Array:
        return augment_points_like(self.weights, X, self.layer.origin, self.layer.scale)

    def __call__(self, X: Array) -> Array:
        return (self.layer.activate(self._augment_points(X)) @ self.weights).astype(float)


class _SinglePrecisionScorer(_Scorer):
    """Scores with a Gaussian or multiquadric layer in two stages, of which the first is affine."""

    def __init__(self, layer: HiddenLayer, weights: Array) -> None:
        super().__init__(layer, weights)
        self._matrix, self._last_rows = layer.matrix[:-2], np.ascontiguousarray(layer.matrix[-2:])
        self._is_gaussian = layer.activation == "gaussian"

    def __call__(self, X: Array) -> Array:
        augmented = self._augment_points(X)
        return self._sum_neurons(augmented, augmented[:, :-2] @ self._matrix)

    def project(self, X: Array) -> Array:
        return self._augment_points(X)[:, :-2] @ self._matrix

    def score_projections(self, X: Array, projections: Array) -> Array:
        return self._sum_neurons(self._augment_points(X), projections)

    def _sum_neurons(self, augmented: Array, projections: Array) -> Array:
        squares = augmented[:, -2]
        return sum_neurons(projections, squares, self._last_rows, self.weights, self._is_gaussian)


def _compute_hidden(layer: HiddenLayer, X: Array) -> Array:
    augmented = augment_points_like(layer.b, X, layer.origin, layer.scale)
    if layer.activation != "gaussian":
        return layer.activate(augmented)
    hidden = augmented @ layer.matrix
    exponentiate_single(hidden.ravel())
    return hidden


def make(dim: int, rng: np.random.Generator, mixed_precision: bool = True) -> SelectedELDR:
    """Return the surrogate `eldr`: the multiquadric or the Gaussian model, at their defaults."""
    candidates = [
        Candidate(activation, DEFAULTS[activation][0] * dim, DEFAULTS[activation][1])
        for activation in ("multiquadric", "gaussian")
    ]
    return SelectedELDR(candidates, rng, mixed_precision=mixed_precision)
