"""Recordings that share a run of samples: trimmed, shifted or rescaled copies."""

import numpy as np
import pandas as pd

_SEED_LENGTH, _MOST_SEEDS, _MOST_SHARING, _MOST_CHECKED = 8, 2_000_000, 20, 20_000
_SURE_BITS = 120  # coincidence among a billion samples explains about half of that
_FACTORS = np.random.PCG64(0).random_raw(_SEED_LENGTH) | np.uint64(1)


def shared_runs(X: np.ndarray, subject: np.ndarray) -> np.ndarray:
    """(2, pair) row numbers of series from different subjects that agree for too long to be a coincidence."""
    tokens, row = _tokens(X)
    if len(tokens) <= _SEED_LENGTH:
        return np.empty((2, 0), dtype=int)
    n = len(tokens) - _SEED_LENGTH + 1
    hashes = np.zeros(n, dtype=np.uint64)
    for shift, factor in enumerate(_FACTORS):
        hashes += tokens[shift : shift + n].astype(np.uint64) * factor
    # Seeds are picked by their content, so that a copy has the same ones wherever it starts.
    places = np.flatnonzero((hashes >> np.uint64(40)) % np.uint64(max(2, n // _MOST_SEEDS)) == 0)
    places = places[np.argsort(hashes[places], kind="stable")]
    seed = np.append(0, np.cumsum(np.diff(hashes[places]) != 0))[: len(places)]
    places, seed = (one[np.bincount(seed)[seed] <= _MOST_SHARING] for one in (places, seed))
    same = np.flatnonzero((np.diff(seed) == 0) & (np.diff(subject[row[places]]) != 0))
    a, b = places[same], places[same + 1]
    matches = pd.DataFrame({"first": row[a], "second": row[b], "shift": b - a, "place": a})
    runs = matches.groupby(["first", "second", "shift"])["place"].agg(["size", "first"])
    runs = runs[runs["size"] > 1].nlargest(_MOST_CHECKED, "size")
    own = np.split(tokens, np.searchsorted(row, np.arange(1, len(X))))
    starts = np.cumsum([0, *map(len, own)])
    pairs = [
        (first, second)
        for (first, second, shift), place in runs["first"].items()
        if _bits(tokens, hashes, place, place + shift) >= _SURE_BITS
        # A device writes the same into every recording, at the same place, as when it starts up. Then they part.
        and (shift != starts[second] - starts[first] or _mostly_equal(own[first], own[second]))
    ]
    return np.unique(np.array(pairs, dtype=int).reshape(-1, 2), axis=0).T


def _mostly_equal(one: np.ndarray, other: np.ndarray) -> bool:
    n = min(len(one), len(other))
    return bool(2 * np.count_nonzero(one[:n] == other[:n]) > n)


def _tokens(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each step as a share of it and the next, which no gain or offset changes, of all series end to end; and rows."""
    if X.dtype == object:
        series = [np.nan_to_num(np.atleast_2d(one)).sum(axis=0) for one in X]
        values, row = np.concatenate(series), np.repeat(np.arange(len(X), dtype=np.int32), [*map(len, series)])
    else:
        summed = np.nan_to_num(X.sum(axis=1) if X.ndim == 3 else X, copy=X.ndim == 2)
        values, row = summed.ravel(), np.repeat(np.arange(len(X), dtype=np.int32), summed.shape[1])
    steps = np.diff(values)
    sizes = np.abs(steps[:-1]) + np.abs(steps[1:]) + 1e-9 * np.abs(steps).mean() + 1e-300 if len(steps) else steps
    # An irrational scale keeps the ratios of whole numbers away from where rounding could go either way.
    return np.rint(steps[:-1] / sizes * 1000.618).astype(np.int16), row


def _bits(tokens: np.ndarray, hashes: np.ndarray, a: int, b: int, reach: int = 300) -> float:
    """How much information the run holds in which the places `a` and `b` agree. Ramps and cycles hold little."""
    before, after = min(a, reach), min(len(hashes) - b, reach)
    differ = np.flatnonzero(hashes[a - before : a + after] != hashes[b - before : b + after]) - before
    start, stop = a + differ[differ < 0].max(initial=-before - 1) + 1, a + differ[differ > 0].min(initial=after)
    shares = np.unique(tokens[start:stop], return_counts=True)[1] / (stop - start)
    return float(len(np.unique(hashes[start:stop])) * -shares @ np.log2(shares))
