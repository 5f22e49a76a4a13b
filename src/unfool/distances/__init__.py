"""Distances between rows or series, and the search for DTW's best band."""

from unfool.distances.catalogue import pairwise
from unfool.distances.elastic import WarpingPath, dtw, erp, warping_path
from unfool.distances.window import WindowSearch, search_window

__all__ = ["WarpingPath", "WindowSearch", "dtw", "erp", "pairwise", "search_window", "warping_path"]
