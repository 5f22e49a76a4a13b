"""How many threads a computation may use, and sharing rows of work between them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

import numpy as np
from numba import config
from threadpoolctl import ThreadpoolController

from unfool.errors import InputError
from unfool.pools import thread_pool

# In steps of an inner loop. Less is not worth starting threads for; more in one piece would keep Ctrl-C waiting.
_FEWEST_CELLS, _MOST_CELLS = 1e7, 2e9
# What a run allows the kernels that start threads of their own. Outside a run it is None.
JOBS: ContextVar[int | None] = ContextVar("jobs", default=None)


@contextmanager
def thread_budget(n_jobs: int) -> Iterator[None]:
    """Linear algebra gets one thread: no oversubscription, and the same rounding on any number of cores."""
    token = JOBS.set(n_jobs)
    try:
        with libraries().limit(limits=1):
            yield
    finally:
        JOBS.reset(token)


def share_rows(work: Callable[[np.ndarray], object], n_rows: int, cells: float, n_jobs: int | None) -> None:
    """Call `work` on sets of row numbers that cover them all.

    `n_jobs` of -1 means every core, and None what the surrounding run allows, or else every core.
    """
    n_jobs = JOBS.get() if n_jobs is None else n_jobs
    if n_jobs == 0:
        raise InputError("n_jobs cannot be 0. Give a number of threads, or -1 for every core.")
    if cells < _FEWEST_CELLS:
        work(np.arange(n_rows))
        return
    n_cores = config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
    n_threads = n_cores if n_jobs is None else n_jobs if n_jobs > 0 else max(1, n_cores + 1 + n_jobs)
    n_pieces = min(n_rows, n_threads * (1 + int(cells / n_threads / _MOST_CELLS)))
    # Rows are assigned in turn, so the pieces of a triangle are as large as each other.
    pieces = [np.arange(first, n_rows, n_pieces) for first in range(n_pieces)]
    if n_threads == 1:
        for rows in pieces:
            work(rows)
        return
    with thread_pool(n_threads) as pool:
        list(pool.map(work, pieces))


@cache
def libraries() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (the controller sees only libraries that are already loaded)

    return ThreadpoolController()
