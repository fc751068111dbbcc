"""ELDR, the extreme-learning-machine DirectRanker of Harada (2023)."""

from numbers import Integral, Real
from typing import Self, get_args

import numpy as np
from numpy.typing import ArrayLike

from eldr.numerics.arrays import Array
from eldr.numerics.distances import augment_points, create_centre_matrix
from eldr.surrogates import output_weights
from eldr.surrogates._checks import validate_points, validate_training_data
from eldr.surrogates.hidden_layer import ACTIVATIONS, HiddenLayer
from eldr.surrogates.output_weights import Loss

# Neurons per variable and C: the best cells of Fig. 3.
DEFAULTS = {"sigmoid": (10, 2**-4), "gaussian": (10, 2**-3), "multiquadric": (2, 2**-5)}
MAX_HIDDEN_OUTPUTS = 200_000_000  # points times neurons: 1.6 GB
_PREDICTION_BLOCK = 1024
_MIN_SCREENING_DIM = (
    80  # variables; with fewer, screening Gaussian neurons costs more than it saves
)


class ELDR:
    """A model of which of two points is better, trained on comparisons alone.

    A fit on N points with L neurons takes O(N L (d + min(N, L))) time and O(N L) memory.

    Parameters
    ----------
    activation
        "multiquadric", "gaussian" or "sigmoid".
    hidden
        The number of neurons L. By default, the activation's best in Fig. 3.
    C
        The inverse of the ridge penalty. By default, the activation's best in Fig. 3, which is
        for the summed loss.
    seed
        Seeds the hidden layer. With an integer, fitting the same data gives the same model.
    loss
        Whether the squared errors of the pairs are summed or averaged. "mean" equals "sum" with
        `C` divided by the number of pairs.
    """

    def __init__(
        self,
        activation: str = "multiquadric",
        hidden: int | None = None,
        C: float | None = None,
        seed: int | np.random.Generator | np.random.SeedSequence | None = None,
        loss: Loss = "sum",
    ) -> None:
        if activation not in ACTIVATIONS:
            raise ValueError(f"activation must be one of {ACTIVATIONS}, not {activation!r}")
        if hidden is not None and not (isinstance(hidden, Integral) and hidden >= 1):
            raise ValueError(f"hidden must be an integer of at least 1, not {hidden!r}")
        if C is not None and not (isinstance(C, Real) and 0 < C < np.inf):
            raise ValueError(f"C must be a positive, finite number, not {C!r}")
        if loss not in get_args(Loss):
            raise ValueError(f"loss must be one of {get_args(Loss)}, not {loss!r}")
        self.activation, self.hidden, self.seed, self.loss = activation, hidden, seed, loss
        self.C = DEFAULTS[activation][1] if C is None else float(C)

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from every pair of rows of `X`. Only the order of `y` matters; lower is better."""
        points, values = validate_training_data(X, y)
        layer = self._draw_layer(points)
        self.layer, self.beta = layer, self._solve_weights(layer, points, values)
        return self

    def fit_pairs(self, X: ArrayLike, pairs: ArrayLike, ties: ArrayLike | None = None) -> Self:
        """Learn from comparisons, which may repeat or contradict each other.

        Parameters
        ----------
        X
            The points, one a row.
        pairs
            Rows (winner, loser) of indices into `X`.
        ties
            Rows of two indices that were found equal, or a boolean mask over `pairs`.
        """
        points = validate_points(X)
        compared, labels = _label_pairs(pairs, ties, len(points))
        layer = self._draw_layer(points)
        beta = output_weights.solve_from_pairs(layer(points), compared, labels, self.C, self.loss)
        self.layer, self.beta = layer, beta
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Return a score for each row of `X`; lower is better."""
        if not hasattr(self, "beta"):
            raise RuntimeError("this ELDR is not fitted yet: call fit or fit_pairs first")
        points = validate_points(np.atleast_2d(X), dim=len(self.layer.origin))
        blocks = np.array_split(points, 1 + len(points) // _PREDICTION_BLOCK)
        return -np.concatenate([self.layer(block) @ self.beta for block in blocks])

    def compare(self, A: ArrayLike, B: ArrayLike) -> Array:
        """Return a number for each pair of rows, negative where the row of `A` is better."""
        first, second = self.predict(A), self.predict(B)
        if len(first) != len(second) and 1 not in (len(first), len(second)):
            raise ValueError(f"A has {len(first)} rows but B has {len(second)}")
        return first - second

    def predict_path(self, X: ArrayLike, y: ArrayLike, X_test: ArrayLike, Cs: ArrayLike) -> Array:
        """Return the scores of `X_test` after a fit with each of `Cs`, one C a row."""
        points, values = validate_training_data(X, y)
        layer = self._draw_layer(points)
        betas = output_weights.solve_path_from_values(
            layer(points), values, np.asarray(Cs, dtype=float), self.loss
        )
        return -betas @ layer(validate_points(X_test, "X_test", points.shape[1])).T

    def _draw_layer(self, X: Array) -> HiddenLayer:
        size = self.hidden or DEFAULTS[self.activation][0] * X.shape[1]
        if size * max(X.shape) > MAX_HIDDEN_OUTPUTS:
            raise ValueError(
                f"{size:,} neurons on data of shape {X.shape} exceed the limit of "
                f"{MAX_HIDDEN_OUTPUTS:,} numbers in a matrix; use fewer of either"
            )
        return HiddenLayer(self.activation, size, X, np.random.default_rng(self.seed))

    def _solve_weights(self, layer: HiddenLayer, X: Array, y: Array) -> Array:
        if self.activation != "gaussian" or X.shape[1] < _MIN_SCREENING_DIM:
            return output_weights.solve_from_values(layer(X), y, self.C, self.loss)
        ridge = output_weights.compute_ridge(self.C, len(X), self.loss)
        used, beta = _find_active_neurons(layer, X, ridge), np.zeros(len(layer.b))
        beta[used] = output_weights.solve_from_values(
            layer.select_neurons(used)(X), y, self.C, self.loss
        )
        return beta


def _find_active_neurons(layer: HiddenLayer, X: Array, ridge: float) -> Array:
    """Find the Gaussian neurons whose output on `X` gives a weight above the rounding error."""
    augmented = augment_points(X, layer.origin, layer.scale, np.float32)
    log_peaks = -layer.b * (augmented @ create_centre_matrix(layer.W.astype(np.float32))).min(
        axis=0
    )
    log_root_ridge = np.log(ridge) / 2
    return np.flatnonzero(log_peaks > np.log(1e-10) + min(log_peaks.max(), log_root_ridge))


def _validate_index_pairs(pairs: ArrayLike, name: str, point_count: int) -> Array:
    indices = np.asarray(pairs)
    if indices.size == 0:
        return np.empty((0, 2), dtype=int)
    if indices.ndim != 2 or indices.shape[1] != 2 or indices.dtype.kind not in "iu":
        raise ValueError(f"{name} must be rows of two integer indices into X")
    out_of_range = indices[(indices < 0) | (indices >= point_count)]
    if len(out_of_range):
        raise ValueError(
            f"{name} contains the index {out_of_range[0]}, but X has {point_count} rows"
        )
    return indices.astype(int)


def _label_pairs(pairs: ArrayLike, ties: ArrayLike | None, point_count: int) -> tuple[Array, Array]:
    compared, tied = (
        _validate_index_pairs(pairs, "pairs", point_count),
        np.asarray([] if ties is None else ties),
    )
    if tied.dtype == bool:
        if tied.shape != (len(compared),):
            raise ValueError(f"as a mask, ties needs one entry for each of {len(compared)} pairs")
        labels = 1.0 - tied
    else:
        tied = _validate_index_pairs(tied, "ties", point_count)
        labels = np.repeat([1.0, 0.0], [len(compared), len(tied)])
        compared = np.vstack([compared, tied])
    if len(compared) == 0:
        raise ValueError("pairs is empty: there is nothing to learn from")
    return compared, labels
