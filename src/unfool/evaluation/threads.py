"""Linear algebra runs on one thread a piece: no oversubscription, and the same rounding on any number of cores."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


def one_thread() -> AbstractContextManager[Any]:
    """Takes effect at once. Leaving it as a context undoes it."""
    return _libraries().limit(limits=1)


@cache
def _libraries() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (the controller sees only libraries that are already loaded)

    return ThreadpoolController()
