"""How many threads a computation may use."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

from threadpoolctl import ThreadpoolController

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


@cache
def libraries() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (the controller sees only libraries that are already loaded)

    return ThreadpoolController()
