"""Distances by name, and matrices of them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from unfool.distances.elastic import DTW, ERP, band, radius_of
from unfool.distances.series import as_series, as_table, finite_number, longest
from unfool.distances.threshold import TQuEST
from unfool.distances.vectors import Minkowski, covariance_of, weight_factors, whitening
from unfool.errors import InputError, listing

DEFAULTS: dict[str, Any] = {
    "p": 2.0,
    "weights": None,
    "covariance": None,
    "shrinkage": 0.0,
    "radius": None,
    "percent": None,
    "gap": 0.0,
    "threshold": 0.0,
    "interpolate": False,
    "normalise": False,
}
OPTIONS = {
    "euclidean": ("weights",),
    "manhattan": ("weights",),
    "chebyshev": ("weights",),
    "minkowski": ("p", "weights"),
    "mahalanobis": ("covariance", "shrinkage"),
    "dtw": ("radius", "percent", "normalise"),
    "erp": ("radius", "percent", "gap", "normalise"),
    "tquest": ("threshold", "interpolate", "normalise"),
}
SERIES_METRICS = ("dtw", "erp", "tquest")


def named_metric(name: str, length: int, given: Mapping[str, Any]) -> Any:
    """The metric with its options. `length` is what a percent refers to. No option is silently ignored."""
    if name not in OPTIONS:
        raise InputError(f"There is no metric called {name!r}. Choose from {listing(OPTIONS)}.")
    for option, value in given.items():
        if option not in OPTIONS[name] and not (option in DEFAULTS and np.array_equal(value, DEFAULTS[option])):
            raise InputError(f"The metric {name!r} has no option {option!r}. Its options are {listing(OPTIONS[name])}.")
    options: dict[str, Any] = {**DEFAULTS, **given}
    if name not in SERIES_METRICS:
        return Minkowski(float({"manhattan": 1, "chebyshev": np.inf}.get(name, options["p"])))
    radius, normalise = options["radius"], bool(options["normalise"])
    if name == "tquest":
        return TQuEST(finite_number(options["threshold"], "threshold"), bool(options["interpolate"]), normalise)
    if options["percent"] is not None:
        if radius is not None:
            raise InputError("radius and percent both set the band. Give only one.")
        radius = radius_of(options["percent"], length)
    radius = None if radius is None else band(radius)
    return DTW(radius, normalise) if name == "dtw" else ERP(radius, finite_number(options["gap"], "gap"), normalise)


def pairwise(
    X: Any, Y: Any = None, metric: str = "euclidean", *, n_jobs: int | None = None, **options: Any
) -> np.ndarray:
    """A matrix of distances.

    Parameters
    ----------
    X, Y : array-like
        (series, samples), (series, channels, samples), or lists of series of any lengths. `Y` is `X` by default.
    metric : {"euclidean", "manhattan", "chebyshev", "minkowski", "mahalanobis", "dtw", "erp", "tquest"}
        Only the last three take series of different lengths.
    n_jobs : int, optional
        The threads for large matrices of those three; by default one per core.
    **options
        - The first four: `weights`, which multiply `abs(x - y) ** p`. `minkowski` also takes `p`.
        - `mahalanobis`: `covariance`, by default that of Y, and `shrinkage`, which moves the correlations towards 0.
        - `dtw` and `erp`: a band of `radius` samples or `percent` of the longest series; by default none.
          ERP compares a skipped sample with `gap`.
        - `tquest`: `threshold`. With `interpolate`, intervals end where the line between samples crosses it.
        - The last three: `normalise` first gives each channel of each series mean 0 and sd 1.

    Returns
    -------
    ndarray of shape (len(X), len(Y))

    Examples
    --------
    >>> pairwise([[0, 0, 3]], [[0, 3, 3], [0, 3, 7]], metric="dtw", radius=1)
    array([[0., 4.]])
    """
    A, B = as_series(X), None if Y is None else as_series(Y, "Y")
    measure = named_metric(metric, max(longest(A), 0 if B is None else longest(B)), options)
    if metric in SERIES_METRICS:
        return measure(A, B, n_jobs)
    tables = [as_table(A)] if B is None else [as_table(A), as_table(B, "Y")]
    if B is not None and A.shape[1:] != B.shape[1:]:
        raise InputError(
            f"Rows of X have (channels, values) {A.shape[1:]} and rows of Y {B.shape[1:]}, so they do not line up. "
            "Give both the same columns, or use metric='dtw', 'erp' or 'tquest' for series of different lengths."
        )
    if metric == "mahalanobis":
        factor = whitening(_covariance(options.get("covariance"), tables[-1]), options.get("shrinkage", 0.0))
        tables = [(table - tables[-1][0]) @ factor for table in tables]
    elif options.get("weights") is not None:
        factor = weight_factors(options["weights"], tables[0].shape[1], measure.p)
        tables = [table * factor for table in tables]
    return measure(*tables)


def _covariance(given: Any, rows: np.ndarray) -> np.ndarray:
    if given is None:
        if len(rows) < 2:
            raise InputError("One row has no covariance. Give that of the training rows as covariance=.")
        return covariance_of(rows)
    covariance, n = np.atleast_2d(np.asarray(given, dtype=float)), rows.shape[1]
    if covariance.shape != (n, n) or not np.allclose(covariance, covariance.T) or covariance.diagonal().min() < 0:
        raise InputError(f"covariance must be a symmetric {n} x {n} matrix, such as np.cov(rows, rowvar=False).")
    return covariance
