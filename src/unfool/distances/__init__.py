"""Distances between rows or series, and the search for DTW's best band."""

from unfool.lazy import exports

_HOMES = {
    "pairwise": "catalogue",
    "dtw": "elastic",
    "erp": "elastic",
    "warping_path": "elastic",
    "WarpingPath": "elastic",
    "search_window": "window",
    "WindowSearch": "window",
}
__all__ = list(_HOMES)
__getattr__ = exports(__name__, _HOMES)
