"""The cross-validated score of a Gaussian classifier on each of many feature subsets."""

from collections.abc import Callable

import numpy as np

from unfool.core.linear.moments import with_ones
from unfool.jit import compiled

SHRINKAGE = 1e-4  # enough to keep copies of a feature apart

_kernel = compiled(error_model="numpy", fastmath=True)

Scorer = Callable[[np.ndarray], np.ndarray]


def scorer(
    X: np.ndarray, labels: np.ndarray, fold: np.ndarray, weights: np.ndarray, priors: np.ndarray, pooling: float
) -> Scorer:
    """A function from (subset, size) features of the standardised `X` to each subset's held-out score.

    The classifier is that of `core.linear.gaussians`, and the score is the classes' recalls weighted by `priors`.
    With a single fold, it is scored on the rows that it was fitted to. The second column of the answer
    is a mean margin, to settle ties.
    """
    n_classes, n_folds = len(priors), fold.max() + 1
    cell = fold * n_classes + labels
    order, edges = np.argsort(cell, kind="stable"), np.r_[0, np.bincount(cell, minlength=n_folds * n_classes).cumsum()]
    columns = with_ones(X[order]).copy("C")
    credit = weights * priors[labels] / np.bincount(labels, weights)[labels]
    rows = (columns, weights[order], credit[order], edges, np.log(np.maximum(priors, 1e-300)), float(pooling))

    def score(subsets: np.ndarray) -> np.ndarray:
        side, out = subsets.shape[1] + 1, np.zeros((len(subsets), 2))
        lifted = np.column_stack([np.zeros(len(subsets), dtype=int), subsets + 1])
        squares = (np.zeros((n_folds + 2, n_classes, side, side)), np.zeros((2, side, side)))
        _score(lifted, *rows, *squares, np.empty((side + 3, len(X))), out)
        return out

    return score


@_kernel
def _score(subsets, columns, weights, credit, edges, log_priors, pooling, products, squares, lines, out):  # type: ignore[no-untyped-def]
    """Rows are sorted by fold and class. Each subset is led by the column of ones, so products hold sums too."""
    n_folds, n_classes, side = len(products) - 2, products.shape[1], subsets.shape[1]
    total, fitted, within, factor = products[n_folds], products[n_folds + 1], squares[0], squares[1]
    scores, own, rival = lines[side], lines[side + 1], lines[side + 2]
    for number in range(len(subsets)):
        subset = subsets[number]
        _add_products(subset, subsets[number - 1], number > 0, columns, weights, edges, products)
        for f in range(n_folds):
            sphere = _class_moments(total, products[f], 1.0 if n_folds > 1 else 0.0, fitted, within)
            first, n = edges[f * n_classes], edges[(f + 1) * n_classes] - edges[f * n_classes]
            for row in range(n):
                own[row], rival[row] = -1e30, -1e30
            log_det, ready = 0.0, False
            for c in range(n_classes):
                if not fitted[c, 0, 0]:
                    continue
                if pooling < 1 or not ready:
                    log_det, ready = _factorise(fitted[c], within, pooling, sphere, factor), True
                    _whiten(subset, columns, first, n, factor, lines)
                for row in range(n):
                    scores[row] = log_priors[c] + log_det
                for i in range(1, side):
                    centre, line = fitted[c, i, 0], lines[i]
                    for j in range(1, i):
                        centre -= factor[i, j] * factor[0, j]
                    centre = factor[0, i] = centre * factor[i, i]
                    for row in range(n):
                        scores[row] -= 0.5 * (line[row] - centre) * (line[row] - centre)
                for row in range(edges[f * n_classes + c] - first, edges[f * n_classes + c + 1] - first):
                    own[row], scores[row] = scores[row], -1e30
                for row in range(n):
                    rival[row] = max(rival[row], scores[row])
            right, margins, worth = 0.0, 0.0, credit[first:]
            for row in range(n):
                margin = own[row] - rival[row]
                right += worth[row] * (margin > 1e-9)
                margins += worth[row] * margin / (1 + abs(margin))
            out[number, 0] += right
            out[number, 1] += margins


@_kernel
def _add_products(subset, previous, reuse, columns, weights, edges, products):  # type: ignore[no-untyped-def]
    """Lower triangles per fold and class, followed by their total. Those shared with the previous subset stay."""
    n_folds, n_classes = len(products) - 2, products.shape[1]
    for i in range(len(subset)):
        for j in range(i + 1):
            if reuse and subset[i] == previous[i] and subset[j] == previous[j]:
                continue
            for c in range(n_classes):
                products[n_folds, c, i, j] = 0.0
                for f in range(n_folds):
                    start, stop = edges[f * n_classes + c], edges[f * n_classes + c + 1]
                    a, b, w, product = columns[subset[i], start:], columns[subset[j], start:], weights[start:], 0.0
                    for row in range(stop - start):
                        product += a[row] * b[row] * w[row]
                    products[f, c, i, j] = product
                    products[n_folds, c, i, j] += product


@_kernel
def _class_moments(total, fold, held_out, fitted, within):  # type: ignore[no-untyped-def]
    """Each class's weight and mean go in the first column of `fitted`, and its covariance in the rest.

    Returns the variance that shrinkage adds.
    """
    side, weight, sphere = len(within), 1e-300, 1e-10
    for c in range(len(total)):
        fitted[c, 0, 0] = total[c, 0, 0] - held_out * fold[c, 0, 0]
        weight += fitted[c, 0, 0]
    for c in range(len(total)):
        inverse = 1 / fitted[c, 0, 0] if fitted[c, 0, 0] else 0.0
        for i in range(1, side):
            fitted[c, i, 0] = (total[c, i, 0] - held_out * fold[c, i, 0]) * inverse
            for j in range(1, i + 1):
                raw = (total[c, i, j] - held_out * fold[c, i, j]) * inverse
                fitted[c, i, j] = raw - fitted[c, i, 0] * fitted[c, j, 0]
                within[i, j] = (within[i, j] if c else 0.0) + fitted[c, 0, 0] / weight * fitted[c, i, j]
    for i in range(1, side):
        sphere += SHRINKAGE * max(within[i, i], 0.0) / (side - 1)
    return sphere


@_kernel
def _factorise(own, within, pooling, sphere, factor):  # type: ignore[no-untyped-def]
    """The regularised covariance's Cholesky factor, its diagonal inverted. Returns that diagonal's summed log."""
    log_det = 0.0
    for i in range(1, len(factor)):
        for j in range(1, i + 1):
            rest = (1 - SHRINKAGE) * ((1 - pooling) * own[i, j] + pooling * within[i, j])
            for k in range(1, j):
                rest -= factor[i, k] * factor[j, k]
            factor[i, j] = rest * factor[j, j] if j < i else 1 / np.sqrt(max(rest, 0.0) + sphere)
        log_det += np.log(factor[i, i])
    return log_det


@_kernel
def _whiten(subset, columns, first, n, factor, lines):  # type: ignore[no-untyped-def]
    for i in range(1, len(subset)):
        line, column, inverse = lines[i], columns[subset[i], first:], factor[i, i]
        for row in range(n):
            line[row] = column[row] * inverse
        for j in range(1, i):
            earlier, entry = lines[j], factor[i, j] * inverse
            for row in range(n):
                line[row] -= entry * earlier[row]
