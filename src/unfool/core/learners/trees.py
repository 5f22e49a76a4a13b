"""Growing and consulting classification trees, split by Gini impurity.

Random cuts follow Geurts, Ernst & Wehenkel 2006, and best cuts Breiman 2001. A forest is three arrays
over its nodes, of which the first are the roots. A row goes to `child` if its `feature` is at most
`threshold`, else to `child + 1`. In a leaf `feature` is -1, and `child` is a line of `shares`.
"""

import numpy as np

from unfool.jit import compiled

_TIE = 1 + 1e-10  # equal gains must tie whatever the order of their sums; the first tried wins


def grow(
    columns: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    n_classes: int,
    n_tried: int,
    min_split: int,
    best_cuts: bool,
    seed: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """`feature`, `threshold`, `child` and (line, class) `shares`.

    `columns` is (feature, row). `weights` is (tree, row), and 0 where a tree goes without a row.
    """
    n_used, n_rows = np.count_nonzero(weights), len(labels)
    feature, child = np.empty((2, 2 * n_used), dtype=np.int32)
    threshold = np.zeros(2 * n_used)
    # Pure leaves, which are nearly all, share the first lines.
    shares = np.zeros((n_classes + n_used // 2, n_classes))
    shares[:n_classes] = np.eye(n_classes)
    order = np.argsort(labels, kind="stable").astype(np.uint32)
    work = (
        np.empty((3, n_rows + 1), np.uint32),
        np.empty((3, n_rows + n_classes)),
        np.empty((n_rows + 1, 3), np.int64),
    )
    options = (int(n_tried), int(min_split), bool(best_cuts), int(seed))
    data = (columns, labels.astype(np.uint32), weights, order, np.arange(len(columns)))
    n_nodes, n_lines = _grow(*data, *options, *work, np.empty(n_classes + 1, int), feature, threshold, child, shares)
    return feature[:n_nodes].copy(), threshold[:n_nodes].copy(), child[:n_nodes].copy(), shares[:n_lines].copy()


@compiled(error_model="numpy", fastmath={"reassoc", "nnan", "nsz"})
def _grow(  # type: ignore[no-untyped-def]
    columns, labels, weights, order, features, n_tried, min_split, best_cuts, state,
    indices, floats, stack, edges, feature, threshold, child, shares,
):  # fmt: skip
    """Every node keeps its rows in class order, so that a class's weight on one side of a cut is a plain sum."""
    rows, spare, ranked = indices[0], indices[1], indices[2]
    values, mass, totals = floats[0], floats[1], floats[2]
    n_nodes, n_lines = len(weights), shares.shape[1]
    for tree in range(len(weights)):
        n = 0
        for row in order:
            rows[n] = row
            n += weights[tree, row] > 0
        stack[0, 0], stack[0, 1], stack[0, 2] = tree, 0, n
        depth = 1
        while depth:
            depth -= 1
            node, start, n = stack[depth, 0], stack[depth, 1], stack[depth, 2]
            here = rows[start:]
            feature[node], child[node] = -1, labels[here[0]]
            if labels[here[0]] == labels[here[n - 1]]:
                continue
            n_present, total = 0, 0.0
            for i in range(n):
                if i == 0 or labels[here[i]] != labels[here[i - 1]]:
                    edges[n_present], totals[n_present] = i, 0.0
                    n_present += 1
                mass[i], spare[i] = weights[tree, here[i]], n_present - 1
                totals[n_present - 1] += mass[i]
                total += mass[i]
            edges[n_present] = n

            top, tried = 0.0, 0
            for k in range(len(features) if n >= min_split else 0):
                state = state * 6364136223846793005 + 1442695040888963407
                pick = k + (((state >> 33) & 0x7FFFFFFF) * (len(features) - k) >> 31)
                features[k], features[pick] = features[pick], features[k]
                column = columns[features[k]]
                low = high = column[here[0]]
                for i in range(n):
                    value = values[i] = column[here[i]]
                    low, high = min(low, value), max(high, value)
                if high - low <= 1e-13 * abs(high):
                    continue
                if best_cuts:
                    gain, cut = _best_cut(values, mass, spare, ranked, n, totals[:n_present], total)
                else:
                    state = state * 6364136223846793005 + 1442695040888963407
                    cut = low + (high - low) * ((state >> 33) & 0x7FFFFFFF) / 2.0**31
                    cut = cut if cut < high else low
                    left, left_squares, right_squares = 0.0, 0.0, 0.0
                    for c in range(n_present):
                        part, some_values, some_mass = 0.0, values[edges[c] :], mass[edges[c] :]
                        for i in range(edges[c + 1] - edges[c]):
                            part += some_mass[i] * (some_values[i] <= cut)
                        left += part
                        left_squares += part * part
                        right_squares += (totals[c] - part) * (totals[c] - part)
                    gain = left_squares / left + right_squares / max(total - left, 1e-12 * total)
                if gain > top * _TIE:
                    top, feature[node], threshold[node] = gain, features[k], cut
                tried += 1
                if tried == n_tried:
                    break

            if feature[node] < 0:
                for c in range(n_present):
                    shares[n_lines, labels[here[edges[c]]]] = totals[c] / total
                child[node] = n_lines
                n_lines += 1
                continue
            column, n_left = columns[feature[node]], 0
            for i in range(n):
                row = here[i]
                here[n_left] = spare[i - n_left] = row
                n_left += column[row] <= threshold[node]
            for i in range(n - n_left):
                here[n_left + i] = spare[i]
            child[node] = n_nodes
            stack[depth, 0], stack[depth, 1], stack[depth, 2] = n_nodes, start, n_left
            stack[depth + 1, 0], stack[depth + 1, 1], stack[depth + 1, 2] = n_nodes + 1, start + n_left, n - n_left
            depth += 2
            n_nodes += 2
    return n_nodes, n_lines


@compiled(error_model="numpy")
def _best_cut(values, mass, group, ranked, n, totals, total):  # type: ignore[no-untyped-def]
    """The gain and the place of the best cut. Shell's sort compiles far sooner than `argsort`."""
    for i in range(n):
        ranked[i] = i
    gap = n
    while gap > 1:
        gap = max(1, gap * 5 // 11)
        for i in range(gap, n):
            j, moved = i, ranked[i]
            while j >= gap and values[ranked[j - gap]] > values[moved]:
                ranked[j] = ranked[j - gap]
                j -= gap
            ranked[j] = moved
    parts = mass[n:]
    left, left_squares, right_squares, top, cut = 0.0, 0.0, 0.0, 0.0, 0.0
    for c in range(len(totals)):
        parts[c] = 0.0
        right_squares += totals[c] * totals[c]
    for i in range(n - 1):
        c, weight, value, following = group[ranked[i]], mass[ranked[i]], values[ranked[i]], values[ranked[i + 1]]
        left_squares += weight * (weight + 2 * parts[c])
        right_squares += weight * (weight - 2 * (totals[c] - parts[c]))
        parts[c] += weight
        left += weight
        gain = left_squares / left + max(right_squares, 0.0) / max(total - left, 1e-12 * total)
        if following > value and gain > top * _TIE:
            middle = value / 2 + following / 2
            top, cut = gain, middle if middle < following else value
    return top, cut


def votes(
    X: np.ndarray, feature: np.ndarray, threshold: np.ndarray, child: np.ndarray, shares: np.ndarray, say: np.ndarray
) -> np.ndarray:
    """(row, class): the leaves' shares, added up with the (tree, row) weights `say`."""
    out = np.zeros((len(X), shares.shape[1]))
    _votes(np.ascontiguousarray(X), feature, threshold, child, shares, say, out)
    return out


# The nodes may come from a file, so their indices are checked.
@compiled(boundscheck=True)
def _votes(X, feature, threshold, child, shares, say, out):  # type: ignore[no-untyped-def]
    for tree in range(len(say)):
        for row in range(len(X)):
            node = tree
            while feature[node] >= 0:
                node = child[node] + (X[row, feature[node]] > threshold[node])
            for c in range(out.shape[1]):
                out[row, c] += say[tree, row] * shares[child[node], c]
