"""Gradient-boosted trees for a few hundred points.

This is the model of scikit-learn's `GradientBoostingClassifier` at its defaults: multinomial log
loss, exact splits, depth 3, learning rate 0.1. CA-LLSO fits 80,000 such trees in a run, so the
search for a split scans all variables and classes at once, in vector instructions.
"""

from typing import Self

import numpy as np

from eldr.numerics.arrays import Array
from eldr.numerics.jit import jit

_DEPTH = 3
_SPLITS = 2**_DEPTH - 1  # node k has the children 2k + 1 and 2k + 2
_LEARNING_RATE = 0.1
_MAX_CLASSES = 4
_LANES = 8  # the variables are padded to a multiple of the vector width
_ROW_BLOCK = 4  # points for which the running sums of a scan stay in registers
_TIE_RATIO = 1 - 1e-5  # gains this close are equal in single precision


class BoostedTrees:
    """A classifier with `stages` trees for each class; `rng` breaks ties between splits."""

    def __init__(self, stages: int, rng: np.random.Generator) -> None:
        self.stages, self.rng = stages, rng

    def fit(self, X: Array, labels: Array) -> Self:
        """Learn the `labels`, which are 0, 1, ... with none missing, and at most 3."""
        if labels.max() >= _MAX_CLASSES:
            raise ValueError(f"labels must be below {_MAX_CLASSES}, not {labels.max()}")
        X = np.ascontiguousarray(X, dtype=np.float32)
        order = np.ascontiguousarray(np.argsort(X, axis=0), dtype=np.uint32)
        is_class = (labels == np.arange(labels.max() + 1)[:, None]).astype(float)
        self._prior = np.log(is_class.mean(axis=1))
        shape = (self.stages, len(is_class), _SPLITS)
        self._variables, self._thresholds = np.zeros(shape, np.uint32), np.full(shape, np.inf)
        self._leaves = np.zeros((*shape[:2], _SPLITS + 1))
        trees = self._variables, self._thresholds, self._leaves
        _fit_trees(X, order, is_class, self._prior, self.rng.random(shape), *trees)
        return self

    def decision_function(self, X: Array) -> Array:
        """Return the logit of each class (column) for each row of `X`."""
        points = np.ascontiguousarray(X, dtype=np.float32)
        return self._prior + _sum_trees(points, self._variables, self._thresholds, self._leaves)

    def predict(self, X: Array) -> Array:
        """Return the most probable label of each row of `X`."""
        return self.decision_function(X).argmax(axis=1)


@jit
def _sum_trees(X: Array, variables: Array, thresholds: Array, leaves: Array) -> Array:
    sums = np.zeros((len(X), variables.shape[1]))
    for stage in range(variables.shape[0]):
        for k in range(variables.shape[1]):
            variable, threshold = variables[stage, k], thresholds[stage, k]
            for i in range(len(X)):
                node = 0
                for _ in range(_DEPTH):
                    node = 2 * node + 1 + (X[i, variable[node]] > threshold[node])
                sums[i, k] += leaves[stage, k, node - _SPLITS]
    return sums


@jit
def _fit_trees(
    X: Array,
    order: Array,
    is_class: Array,
    prior: Array,
    tie_breaks: Array,
    variables: Array,
    thresholds: Array,
    leaves: Array,
) -> None:
    classes, n = is_class.shape
    logits, p = np.empty((classes, n)), np.empty((classes, n))
    for k in range(classes):
        logits[k, :] = prior[k]
    shape = -(-n // _ROW_BLOCK) * _ROW_BLOCK, -(-X.shape[1] // _LANES) * _LANES * _MAX_CLASSES
    sorted_residuals, sorted_nodes = np.zeros(shape, np.float32), np.full(shape, 255, np.uint8)
    for stage in range(len(variables)):
        _softmax(logits, p)
        residuals, nodes = is_class - p, np.zeros((classes, n), np.uint8)
        # One wide element holds a point's entries for all the classes, so one load moves them all.
        packed_residuals = _interleave_classes(residuals, sorted_residuals).view(np.complex128)
        _gather_rows(packed_residuals.ravel(), order, sorted_residuals.view(np.complex128))
        for depth in range(_DEPTH):
            packed_nodes = _interleave_classes(nodes, sorted_nodes).view(np.uint32)
            _gather_rows(packed_nodes.ravel(), order, sorted_nodes.view(np.uint32))
            for node in range(2**depth - 1, 2 ** (depth + 1) - 1):
                means, counts = _summarize_node(residuals, nodes, node)
                gains = _compute_gain_bounds(sorted_residuals, sorted_nodes, node, means, counts)
                for k in range(classes):
                    if counts[k] == 0:
                        continue
                    variables[stage, k, node], thresholds[stage, k, node] = _find_best_split(
                        X,
                        order,
                        residuals[k] - means[k],
                        nodes[k] == node,
                        gains[k::_MAX_CLASSES][: X.shape[1]],
                        tie_breaks[stage, k, node],
                    )
            for k in range(classes):
                _descend_one_level(X, variables[stage, k], thresholds[stage, k], nodes[k])
        for k in range(classes):
            _apply_newton_step(residuals[k], p[k], nodes[k], classes, leaves[stage, k], logits[k])


@jit
def _interleave_classes(values: Array, dtype_source: Array) -> Array:
    interleaved = np.zeros((values.shape[1], _MAX_CLASSES), dtype_source.dtype)
    for k in range(len(values)):
        for i in range(values.shape[1]):
            interleaved[i, k] = values[k, i]
    return interleaved


@jit
def _descend_one_level(X: Array, variables: Array, thresholds: Array, nodes: Array) -> None:
    for i in range(len(nodes)):
        nodes[i] = 2 * nodes[i] + 1 + (X[i, variables[nodes[i]]] > thresholds[nodes[i]])


@jit(fastmath=True)
def _softmax(logits: Array, p: Array) -> None:
    for i in range(logits.shape[1]):
        total = 0.0
        for k in range(len(logits)):
            p[k, i] = np.exp(logits[k, i])
            total += p[k, i]
        for k in range(len(logits)):
            p[k, i] /= total


@jit(fastmath=True)
def _apply_newton_step(
    residuals: Array, p: Array, nodes: Array, classes: int, leaves: Array, logits: Array
) -> None:
    curvature = np.zeros(len(leaves))
    for i in range(len(nodes)):
        leaves[nodes[i] - _SPLITS] += residuals[i]
        curvature[nodes[i] - _SPLITS] += p[i] * (1 - p[i])
    for leaf in range(len(leaves)):
        leaves[leaf] *= _LEARNING_RATE * (classes - 1) / classes / max(curvature[leaf], 1e-150)
    for i in range(len(nodes)):
        logits[i] += leaves[nodes[i] - _SPLITS]


@jit(fastmath=True)
def _gather_rows(values: Array, order: Array, out: Array) -> None:
    for i in range(order.shape[0]):
        for j in range(order.shape[1]):
            out[i, j] = values[order[i, j]]


@jit
def _summarize_node(residuals: Array, nodes: Array, node: int) -> tuple[Array, Array]:
    """Return each class's mean residual and point count; the count is 0 if no split can gain."""
    means, counts = np.zeros(_MAX_CLASSES), np.zeros(_MAX_CLASSES)
    for k in range(len(nodes)):
        count, total, squares = 0, 0.0, 0.0
        for i in range(nodes.shape[1]):
            inside = nodes[k, i] == node
            count += inside
            total += inside * residuals[k, i]
            squares += inside * residuals[k, i] ** 2
        means[k] = total / max(count, 1)
        if count >= 2 and squares / count - means[k] ** 2 > 1e-14 * squares / count + 2.2e-16:
            counts[k] = count
    return means, counts


@jit(fastmath={"contract"})
def _compute_gain_bounds(
    residuals: Array, nodes: Array, node: int, means: Array, counts: Array
) -> Array:
    """Bound each column's gain from above, by also allowing splits between equal values."""
    width, one, label = residuals.shape[1], np.float32(1), np.uint8(node)
    sums, sizes = np.zeros(width, np.float32), np.zeros(width, np.float32)
    gains = np.zeros(width, np.float32)
    centres, totals = np.empty(width, np.float32), np.empty(width, np.float32)
    for j in range(width):
        centres[j], totals[j] = means[j % _MAX_CLASSES], counts[j % _MAX_CLASSES]
    for block in range(len(residuals) // _ROW_BLOCK):
        rows = slice(block * _ROW_BLOCK, (block + 1) * _ROW_BLOCK)
        block_residuals, block_nodes = residuals[rows], nodes[rows]
        for j in range(width):
            total, size, best = sums[j], sizes[j], gains[j]
            for i in range(_ROW_BLOCK):
                inside = np.float32(block_nodes[i, j] == label)
                total += inside * (block_residuals[i, j] - centres[j])
                size += inside
                pairs = size * (totals[j] - size)
                gain = total * total / (pairs if pairs > one else one)
                # `max` would compile to a masked store, which is slow on AMD's cores.
                best = gain if gain > best else best
            sums[j], sizes[j], gains[j] = total, size, best
    return gains


@jit
def _find_best_split(
    X: Array, order: Array, deviations: Array, is_inside: Array, gains: Array, tie_break: float
) -> tuple[int, float]:
    """Return the variable and the threshold, which is infinite if the node is not split."""
    while True:
        best_bound = gains.max()
        if not best_bound > 0:
            return 0, np.inf
        tied_variables = np.flatnonzero(gains >= _TIE_RATIO * best_bound)
        j = tied_variables[int(tie_break * len(tied_variables))]
        gain, threshold = _find_variable_split(X[:, j], order[:, j], deviations, is_inside)
        if gain >= _TIE_RATIO * gains[j]:
            return j, threshold
        gains[j] = gain


@jit
def _find_variable_split(
    x: Array, order: Array, deviations: Array, is_inside: Array
) -> tuple[float, float]:
    """Return one variable's exact best gain and its threshold."""
    rows, count = np.empty(len(order), order.dtype), 0
    for i in order:  # without a branch, which would be mispredicted
        rows[count] = i
        count += is_inside[i]
    best, threshold, total = 0.0, np.inf, 0.0
    for left in range(1, count):
        total += deviations[rows[left - 1]]
        gain = total**2 / (left * (count - left))
        if gain > best:
            lower, upper = np.float64(x[rows[left - 1]]), np.float64(x[rows[left]])
            if upper > lower + 1e-7:
                best, threshold = gain, (lower + upper) / 2
    return best, threshold
