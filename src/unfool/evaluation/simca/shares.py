"""The share of rows that a class judges rightly, with an interval that respects subjects."""

import numpy as np
from scipy.special import betaincinv


def share_with_interval(right: np.ndarray, subjects: np.ndarray) -> tuple[float, float, float]:
    """The share of Booleans that are true, and its 95% limits; NaN if there are none.

    The limits are Clopper and Pearson's for the effective number of rows, as Korn and Graubard use them in surveys.
    A few errors say little of how alike a subject's rows are, so that is judged with two imaginary subjects added:
    one all right, and one all wrong.
    """
    if not len(right):
        return np.nan, np.nan, np.nan
    subject = np.unique(subjects, return_inverse=True)[1]
    sizes, hits = np.bincount(subject), np.bincount(subject, right)
    size = sizes @ sizes / len(right)
    sizes, hits = np.append(sizes, [size, size]), np.append(hits, [size, 0])
    mean = hits.sum() / sizes.sum()
    design_effect = np.sum((hits - mean * sizes) ** 2) / (sizes.sum() * mean * (1 - mean))
    share, n = float(right.mean()), len(right) / max(design_effect, 1)
    low = betaincinv(n * share, n * (1 - share) + 1, 0.025) if share > 0 else 0
    high = betaincinv(n * share + 1, n * (1 - share), 0.975) if share < 1 else 1
    return share, float(low), float(high)
