"""ELDR's output weights, beta = (I/C + H'H)^-1 H'T (Eq. 5), without building the pairs.

With Phi the hidden outputs less their column means, all pairs give H'H = N Phi'Phi and
H'T = Phi'(wins - losses); docs/method.md derives this.
"""

from typing import Any, Literal

import numpy as np
from scipy.linalg.blas import ssyrk
from scipy.linalg.lapack import dposv, sposv, spotrf, spotrs
lazy from scipy.sparse import coo_array  # no optimiser needs it

from eldr.numerics.arrays import Array
from eldr.surrogates.ranks import count_net_wins

Loss = Literal["sum", "mean"]

_MIN_ITERATIVE_SIZE = 300  # points; below this a direct solve is as fast
_MAX_ITERATIONS = 20
_MAX_SINGLE_PRECISION_ERROR = 1e-3  # a bound on the rounding error of Phi Phi', over the ridge


def compute_ridge(C: Any, point_count: int, loss: Loss) -> Any:
    """Return the number to add to the diagonal of Phi'Phi when all pairs are compared."""
    return (point_count - 1) / (2 * C) if loss == "mean" else 1 / (C * point_count)


def _subtract_mean(hidden: Array) -> Array:
    return hidden - hidden.mean(axis=0)


def _solve_ridge(gram: Array, ridge: float, target: Array) -> Array:
    gram.flat[:: len(gram) + 1] += ridge
    _, solution, failed = dposv(gram.T, target, lower=True)
    # Cholesky fails only where C is so large that the ridge is lost in rounding.
    return np.linalg.lstsq(gram, target)[0] if failed else solution


def _sum_column_squares(Phi: Array) -> Array:
    return np.einsum("ij,ij->j", Phi, Phi)


def _solve_in_single_precision(Phi: Array, ridge: float, wins: Array) -> Array:
    """Solve the smaller system, given a `ridge` that keeps it positive definite after rounding."""
    is_primal = Phi.shape[1] <= len(Phi)
    gram = ssyrk(1.0, Phi.T, trans=not is_primal, lower=True)
    np.einsum("ii->i", gram)[:] += ridge
    solution = sposv(gram, wins @ Phi if is_primal else wins, lower=True, overwrite_a=True)[1]
    return solution if is_primal else solution @ Phi


def _solve_directly(hidden: Array, ridge: float, wins: Array, allow_single: bool) -> Array:
    Phi, beta = _subtract_mean(hidden), np.zeros(hidden.shape[1])
    # In many dimensions most Gaussian neurons are nearly 0. A neuron's fraction of the scores
    # is about |Phi_j|^2 / ridge; where single precision would lose that, its weight stays 0.
    squared_norms = _sum_column_squares(Phi)
    tolerance = np.finfo(np.float32).eps if Phi.dtype == np.float32 else 0.0
    used = squared_norms >= tolerance * min(squared_norms.max(), ridge)
    Phi = Phi if used.all() else Phi.compress(used, axis=1)
    rounding_error = tolerance * float(squared_norms.sum())
    if allow_single and 0 < rounding_error < _MAX_SINGLE_PRECISION_ERROR * ridge < 1e30:
        beta[used] = _solve_in_single_precision(Phi, ridge, wins.astype(np.float32))
        return beta
    Phi = Phi.astype(float, copy=False)
    if Phi.shape[1] <= len(Phi):
        beta[used] = _solve_ridge(Phi.T @ Phi, ridge, wins @ Phi)
    else:
        beta[used] = _solve_ridge(Phi @ Phi.T, ridge, wins) @ Phi
    return beta


def _create_preconditioner(hidden: Array, ridge: float) -> Array | None:
    """Factorise Phi Phi' + ridge approximately: in single precision, without small columns."""
    Phi = np.subtract(hidden, hidden.mean(axis=0), out=np.empty(hidden.shape, np.float32))
    is_significant = _sum_column_squares(Phi) > 1e-3 * ridge
    Phi = Phi if is_significant.all() else Phi.compress(is_significant, axis=1)
    gram = Phi @ Phi.T
    gram += gram.trace() / len(gram) ** 2  # centring made the constant direction singular
    gram.flat[:: len(gram) + 1] += ridge
    factor, failed = spotrf(gram.T, lower=True, clean=False, overwrite_a=True)
    return None if failed else factor


def _solve_iteratively(hidden: Array, ridge: float, wins: Array) -> Array | None:
    """Preconditioned conjugate gradients on the N x N form; None if they do not converge."""
    factor = _create_preconditioner(hidden, ridge)
    if factor is None:
        return None
    beta, residual = np.zeros(hidden.shape[1]), wins.copy()
    direction, last_rho = np.zeros_like(wins), 1.0
    for _ in range(_MAX_ITERATIONS):
        preconditioned = spotrs(factor, residual, lower=True)[0].astype(float)
        preconditioned -= preconditioned.mean()  # on such vectors, Phi' and hidden' agree
        rho = residual @ preconditioned
        direction, last_rho = preconditioned + rho / last_rho * direction, rho
        beta_direction = direction @ hidden
        image = _subtract_mean(hidden @ beta_direction) + ridge * direction
        step = rho / (direction @ image)
        beta += step * beta_direction
        residual -= step * image
        if np.linalg.norm(residual) <= 1e-12 * np.linalg.norm(wins):
            return beta
    return None


def solve_from_values(
    hidden: Array, y: Array, C: float, loss: Loss, allow_single: bool = False
) -> Array:
    """Return the weights for all pairs of points, whose hidden outputs are `hidden`'s rows.

    With `allow_single`, a single-precision `hidden` is solved in single precision where `C` is
    small enough for that to be accurate.
    """
    wins, ridge = count_net_wins(y) / len(y), compute_ridge(C, len(y), loss)
    if not wins.any():
        return np.zeros(hidden.shape[1])
    large = hidden.dtype == float and _MIN_ITERATIVE_SIZE <= len(y) <= hidden.shape[1]
    beta = _solve_iteratively(hidden, ridge, wins) if large else None
    return _solve_directly(hidden, ridge, wins, allow_single) if beta is None else beta


def solve_path_from_values(hidden: Array, y: Array, Cs: Array, loss: Loss) -> Array:
    """`solve_from_values` for each of `Cs`, one a row, from a single eigendecomposition."""
    Phi, wins = _subtract_mean(hidden), count_net_wins(y) / len(y)
    primal = Phi.shape[1] <= len(Phi)
    eigenvalues, V = np.linalg.eigh(Phi.T @ Phi if primal else Phi @ Phi.T)
    shrinkage = 1 / (eigenvalues.clip(0) + compute_ridge(Cs[:, None], len(y), loss))
    solutions = (shrinkage * ((wins @ Phi if primal else wins) @ V)) @ V.T
    return solutions if primal else solutions @ Phi


def solve_from_pairs(hidden: Array, pairs: Array, labels: Array, C: float, loss: Loss) -> Array:
    """Return the weights for the index `pairs`, labelled 1 where the first wins, 0 for a tie."""
    rows, signs = np.arange(len(pairs)).repeat(2), np.tile([1.0, -1.0], len(pairs))
    incidence = coo_array((signs, (rows, pairs.ravel())), shape=(len(pairs), len(hidden))).tocsr()
    Phi, laplacian, wins = _subtract_mean(hidden), incidence.T @ incidence, incidence.T @ labels
    ridge = (len(pairs) if loss == "mean" else 1) / C
    if Phi.shape[1] <= len(Phi):
        return _solve_ridge(Phi.T @ (laplacian @ Phi), ridge, wins @ Phi)
    return np.linalg.solve(laplacian @ (Phi @ Phi.T) + ridge * np.eye(len(Phi)), wins) @ Phi
