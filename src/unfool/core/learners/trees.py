"""Growing and consulting classification trees, split by Gini impurity.

Random cuts follow Geurts, Ernst & Wehenkel 2006, and best cuts Breiman 2001. A forest is three arrays
over its nodes, of which the first are the roots. A row goes to `child` if its `feature` is at most
`threshold`, else to `child + 1`. In a leaf `feature` is -1, and `child` is a line of `shares`.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from unfool.core.simd import WIDTH, aligned, least, load, most, spread, store, where_within
from unfool.jit import compiled

_TIE = 1 + 1e-10  # equal gains must tie whatever the order of their sums; the first tried wins
_FEWEST_TEAMS, _N_DRAWS = 16, 1024
_BLOCK, _ABREAST = 128, 16  # rows that stay in the cache while all trees see them; rows that go down together
_DRAWS = np.random.RandomState(0).random_sample((_N_DRAWS, WIDTH))


@dataclass(frozen=True, eq=False)
class Teams:
    """A table's features in random teams of eight, whose cuts one pass over a node's rows tries at once."""

    features: np.ndarray  # (team, member)
    values: np.ndarray  # (row x team, member)

    @classmethod
    def of(cls, X: np.ndarray, rng: np.random.Generator) -> "Teams":
        """Few features are dealt several times, so that each meets other rivals."""
        n = X.shape[1]
        size = WIDTH * (1 if n <= WIDTH else max(-(-n // WIDTH), min(n, _FEWEST_TEAMS)))
        dealt = np.concatenate([rng.permutation(n) for _ in range(-(-size // n))])[:size]
        values = aligned(len(X) * size // WIDTH)
        np.take(X.astype(float, copy=False), dealt, axis=1, out=values.reshape(len(X), size), mode="clip")
        return cls(dealt.reshape(-1, WIDTH), values)


def grow(
    teams: Teams,
    labels: np.ndarray,
    weights: np.ndarray,
    n_classes: int,
    n_tried: int,
    min_split: int,
    best_cuts: bool,
    seed: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """`feature`, `threshold`, `child` and (line, class) `shares`.

    `weights` is (tree, row), and 0 where a tree goes without a row. Rows beyond the table's last begin it again.
    """
    n_used, n_rows, n_teams = np.count_nonzero(weights), len(labels), len(teams.features)
    n_features = int(teams.features.max()) + 1
    feature, child = np.empty((2, 2 * n_used), dtype=np.int32)
    threshold = np.empty(2 * n_used)
    # Pure leaves, which are nearly all, share the first lines.
    shares = np.empty((n_classes + n_used // 2, n_classes))
    shares[:n_classes] = np.eye(n_classes)
    order = np.argsort(labels, kind="stable")
    table = teams.values, teams.features, order * n_teams % len(teams.values), _DRAWS, _turns(min(n_features, WIDTH))
    data = labels[order].astype(np.uint32), weights.take(order, axis=1)
    options = (min(int(n_tried), n_features), int(min_split), bool(best_cuts), int(seed))
    work = (
        np.empty((5, n_rows + n_classes), np.uint32),
        np.empty((3, n_rows + n_classes)),
        np.empty((n_rows + 1, 3), np.int64),
        np.empty((2, WIDTH)),
        np.arange(n_teams),
        np.full(n_features, -1),
    )
    n_nodes, n_lines = _grow(*table, *data, *options, *work, feature, threshold, child, shares)
    return feature[:n_nodes].copy(), threshold[:n_nodes].copy(), child[:n_nodes].copy(), shares[:n_lines].copy()


@cache
def _turns(n_members: int) -> np.ndarray:
    """Random orders in which a team's members are tried."""
    return np.random.RandomState(1).random_sample((_N_DRAWS, n_members)).argsort(axis=1)


@compiled(error_model="numpy")
def _grow(  # type: ignore[no-untyped-def]
    table, members, first_line, draws, turns, labels, weights, n_tried, min_split, best_cuts, state,
    indices, floats, stack, found, teams, tried_at, feature, threshold, child, shares,
):  # fmt: skip
    """Every node keeps its rows in class order, so that a class's weight on one side of a cut is a plain sum."""
    rows, spare, ranked, lines, edges = indices[0], indices[1], indices[2], indices[3], indices[4]
    values, mass, totals = floats[0], floats[1], floats[2]
    n_nodes, n_lines, zero = len(weights), shares.shape[1], spread(0.0)
    for tree in range(len(weights)):
        n = 0
        for row in range(len(labels)):
            rows[n] = row
            n += weights[tree, row] > 0
        stack[0, 0], stack[0, 1], stack[0, 2] = tree, 0, n
        depth = 1
        while depth:
            depth -= 1
            node, start, n = stack[depth, 0], np.uint64(stack[depth, 1]), np.uint64(stack[depth, 2])
            feature[node], threshold[node], child[node] = -1, 0.0, labels[rows[start]]
            if labels[rows[start]] == labels[rows[start + n - np.uint64(1)]]:
                continue
            n_present, total, label, running = 0, 0.0, -1, 0.0
            for i in range(n):
                row = rows[start + i]
                if labels[row] != label:
                    label, edges[n_present], running = np.int64(labels[row]), i, 0.0
                    n_present += 1
                mass[i], spare[i], lines[i] = weights[tree, row], n_present - 1, first_line[row]
                totals[np.uint64(n_present - 1)] = running = running + weights[tree, row]
            edges[n_present] = n
            for c in range(n_present):
                total += totals[c]

            top, tried, best_team, best_member = 0.0, 0, np.uint64(0), 0
            for k in range(len(teams) if n >= min_split else 0):
                state = state * 6364136223846793005 + 1442695040888963407
                pick = k + (((state >> 33) & 0x7FFFFFFF) * (len(teams) - k) >> 31)
                teams[k], teams[pick] = teams[pick], teams[k]
                team = np.uint64(teams[k])
                low = high = load(table, lines[0] + team)
                for i in range(n):
                    value = load(table, lines[i] + team)
                    low, high = least(low, value), most(high, value)
                cuts = low + (high - low) * load(draws, (state >> 20) & (_N_DRAWS - 1))
                cuts = where_within(high, cuts, low, cuts)
                left = left_squares = right_squares = zero
                for c in range(n_present):
                    part = zero
                    for i in range(edges[c], edges[c + 1]):
                        part = part + where_within(load(table, lines[i] + team), cuts, spread(mass[i]), zero)
                    rest = spread(totals[c]) - part
                    left, left_squares = left + part, left_squares + part * part
                    right_squares = right_squares + rest * rest
                gains = left_squares / left + right_squares / most(spread(total) - left, spread(1e-12 * total))
                store(found, 0, where_within(high - low, spread(1e-13) * abs(high), zero, gains))
                store(found, 1, cuts)
                for member in turns[(state >> 10) & (_N_DRAWS - 1)]:
                    gain, cut = found[0, member], found[1, member]
                    if gain == 0 or tried_at[members[team, member]] == node:
                        continue
                    tried_at[members[team, member]] = node
                    if best_cuts:
                        for i in range(n):
                            values[i] = table[lines[i] + team, member]
                        gain, cut = _best_cut(values, mass, spare, ranked, np.int64(n), totals[:n_present], total)
                    if gain > top * _TIE:
                        top, threshold[node], best_team, best_member = gain, cut, team, member
                    tried += 1
                    if tried == n_tried:
                        break
                if tried == n_tried:
                    break

            if top == 0:
                shares[n_lines] = 0.0
                for c in range(n_present):
                    shares[n_lines, labels[rows[start + edges[c]]]] = totals[c] / total
                child[node] = n_lines
                n_lines += 1
                continue
            n_left, cut = np.uint64(0), threshold[node]
            for i in range(n):
                rows[start + n_left] = spare[i - n_left] = rows[start + i]
                n_left += np.uint64(table[lines[i] + best_team, np.uint64(best_member)] <= cut)
            for i in range(n - n_left):
                rows[start + n_left + i] = spare[i]
            feature[node], child[node] = members[best_team, best_member], n_nodes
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
    # A leaf leads to itself, so that some rows can go down a tree in step, and none waits for another's memory.
    leaf = feature < 0
    steps = np.maximum(feature, 0), np.where(leaf, np.inf, threshold), np.where(leaf, np.arange(len(leaf)), child)
    if steps[0].max() >= X.shape[1]:  # The nodes may come from a file, whose other indices were checked on opening.
        raise IndexError("A tree asks for a feature that the rows do not have.")
    out, nodes = np.zeros((len(X), shares.shape[1])), np.empty(_ABREAST, np.uint64)
    _votes(np.ascontiguousarray(X, float), *steps, child, shares, say, nodes, out)
    return out


@compiled()
def _votes(X, feature, threshold, onward, line, shares, say, nodes, out):  # type: ignore[no-untyped-def]
    for block in range(0, len(X), _BLOCK):
        for tree in range(len(say)):
            for start in range(block, min(block + _BLOCK, len(X)), _ABREAST):
                n, first, moved = np.uint64(min(_ABREAST, len(X) - start)), np.uint64(start), True
                for i in range(n):
                    nodes[i] = tree
                while moved:
                    moved = False
                    for i in range(n):
                        node = nodes[i]
                        nodes[i] = onward[node] + (X[first + i, np.uint64(feature[node])] > threshold[node])
                        moved |= nodes[i] != node
                for i in range(n):
                    for c in range(out.shape[1]):
                        out[first + i, c] += say[tree, first + i] * shares[np.uint64(line[nodes[i]]), c]
