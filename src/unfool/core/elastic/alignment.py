"""Which samples DTW matches with which."""

import numpy as np

from unfool.jit import compiled

_DIAGONAL, _UP, _LEFT = range(3)


def alignment(x: np.ndarray, y: np.ndarray, radius: int) -> tuple[np.ndarray, float]:
    """The best path, as (step, 2) sample indices, and its total. The series are (sample, channel).

    Of equally good steps back the diagonal wins, then the one along x.
    """
    moves = np.empty((len(x), min(2 * radius + 1, len(y))), dtype=np.int8)
    total = _best_moves(x, y, radius, moves, np.full((2, len(y) + 1), np.inf))
    i, j = len(x) - 1, len(y) - 1
    steps = [(i, j)]
    while i or j:
        move = moves[i, j - max(0, i - radius)] if i and j else _UP if i else _LEFT
        i, j = i - int(move != _LEFT), j - int(move != _UP)
        steps.append((i, j))
    return np.array(steps[::-1]), total


@compiled()
def _best_moves(x: np.ndarray, y: np.ndarray, radius: int, moves: np.ndarray, rows: np.ndarray) -> float:
    above, row = rows[0], rows[1]
    above[0] = 0.0
    for i in range(len(x)):
        first = max(0, i - radius)
        row[first] = np.inf
        for j in range(first, min(len(y), i + radius + 1)):
            best, move = above[j], _DIAGONAL
            if above[j + 1] < best:
                best, move = above[j + 1], _UP
            if row[j] < best:
                best, move = row[j], _LEFT
            match = 0.0
            for channel in range(x.shape[1]):
                match += (x[i, channel] - y[j, channel]) ** 2
            row[j + 1], moves[i, j - first] = match + best, move
        above, row = row, above
    return above[-1]
