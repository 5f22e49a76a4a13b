"""Numbers such as -999, which instruments and statistics packages write in place of a missing value."""

from collections.abc import Sequence

import numpy as np

from unfool.data.notes import ValuesLeftOut
from unfool.errors import listing

CODED = "coded_as_missing"  # in the `meta` of rows to predict: the columns in which each held a code
_LONG = [10**n - less for n in range(3, 10) for less in (1, 2, 3)] + [d * k for d in (7, 8) for k in (111, 1111, 11111)]
_LONG += [999.9, 999.99, 999.999, 9999.9, 9999.99, 99999.9, 99999.99, 999.25]
_SHORT = [99, 99.9, 99.99]
_CODES = np.sort([sign * code for code in (*_LONG, *_SHORT) for sign in (1, -1)] + [-9, -9.99]).astype(np.float32)
_LEAST_LONG = 777
# A code is so many times the size of every measurement. A short or a lone positive one may well be measured.
_FAR, _FAR_IF_SHORT = 2, 4
_ENOUGH_VALUES, _ENOUGH_RIVALS = 10, 5


def is_code(values: np.ndarray) -> np.ndarray:
    """By their looks alone. Single precision, since many files hold 999.9 so."""
    single = np.minimum(np.abs(values), 1e30).astype(np.float32) * np.sign(values)
    return _CODES.take(_CODES.searchsorted(single), mode="clip") == single


def missing_codes(X: np.ndarray, short: bool = True) -> dict[int, np.ndarray]:
    """The codes that lie far from all other values of a column of `X`, (row, column); for the columns with any.

    Without `short`, only codes of three digits or more count, as suits signals, whose spikes may well reach 99.

    >>> missing_codes(np.array([[1.5, 980], [-999, 999], [2.5, 1010]]))
    {0: array([-999.])}
    """
    if not X.size or not (short or np.fmax.reduce(np.abs(X), None) >= _LEAST_LONG):
        return {}
    suspects = np.flatnonzero(is_code(extremes(X)).any(axis=0)).tolist()
    found = {j: codes for j in suspects if len(codes := _far_codes(X[:, j], short))}
    # In a table of sparse counts many columns have a lone large value, and some of those will be 99.
    rising = [j for j, codes in found.items() if codes.min() > 0]
    if rising and sum(map(_has_lone_peak, X.T[~is_code(extremes(X)[1])])) >= max(_ENOUGH_RIVALS, len(rising)):
        return {j: codes for j, codes in found.items() if codes.min() < 0}
    return found


def without_codes(X: np.ndarray, names: Sequence[str] = (), short: bool = True) -> tuple[np.ndarray, list[str]]:
    """`X`, or a copy with NaN for its `missing_codes`, and a note that says so."""
    if not (found := missing_codes(X, short)):
        return X, []
    X = X.copy(order="K")
    for j, codes in found.items():
        X[np.isin(X[:, j], codes), j] = np.nan
    where = f" in {listing(names[j] for j in found)}" if len(names) else ""
    shown = ", ".join(f"{code:.9g}" for code in np.unique(np.concatenate([*found.values()]).round(3)))
    return X, [ValuesLeftOut(f"Taken as missing, being a code far from all other values: {shown}{where}.")]


def extremes(X: np.ndarray) -> np.ndarray:
    """(2, column): the least and the greatest. Rows go side by side first, since NumPy is slow down a narrow table."""
    if X.flags.c_contiguous and 1 < X.shape[1] < 256 < len(X):
        folded = X[: len(X) // 256 * 256].reshape(-1, 256 * X.shape[1])
        X = np.vstack([extremes(folded).reshape(-1, X.shape[1]), X[-256:]])
    return np.array([np.fmin.reduce(X), np.fmax.reduce(X)])


def _far_codes(column: np.ndarray, short: bool) -> np.ndarray:
    values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    order = np.argsort(-np.abs(values), kind="stable")
    values, counts, sizes = values[order], counts[order], np.abs(values[order])
    coded = is_code(values) & (short | (sizes >= _LEAST_LONG))
    far = np.zeros(len(values), dtype=bool)
    for n in range(1, int(np.argmin([*coded[:20], False])) + 1):
        is_long, n_others = sizes[n - 1] >= _LEAST_LONG, counts[n:].sum()
        if len(values) - n < 2:  # With nothing to compare, 0 and 999 may be two doses. Only -999 speaks for itself.
            plausible = is_long and values[:n].max() < 0
        else:
            plausible = is_long or n_others >= max(_ENOUGH_VALUES, counts[:n].sum() * (values[n - 1] > 0))
        is_plain = is_long and (values[n - 1] < 0 or counts[:n].sum() > 1)
        if plausible and sizes[n - 1] > (_FAR if is_plain else _FAR_IF_SHORT) * sizes[n:].max(initial=0):
            far[:n] = True
    # However large an amount gets, it is never negative.
    negative = (values < 0) & ~far
    if (coded & (sizes >= 99))[negative].all() and counts[~negative].sum() >= _ENOUGH_VALUES and np.sum(values > 0) > 2:
        far |= negative
    return np.sort(values[far])


def _has_lone_peak(column: np.ndarray) -> bool:
    top = np.fmax.reduce(column)
    return bool(top >= 20 and top > _FAR_IF_SHORT * np.abs(column[column < top]).max(initial=0))
