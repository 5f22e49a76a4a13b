"""Compiling numba kernels."""

from collections.abc import Callable
from typing import Any

from numba import njit


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`njit`, free of the interpreter's lock, and cached beside the source or in the user's own cache folder.

    Where neither can be written, as in a read-only container, each run compiles anew. The cache is code, so it must
    not fall back on a folder that others share.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:
            return njit(nogil=True, **options)(function)

    return decorate
