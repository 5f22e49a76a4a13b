"""Threads that an error or Ctrl-C does not wait for."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any


@contextmanager
def thread_pool(n_threads: int, **options: Any) -> Iterator[ThreadPoolExecutor]:
    """Work that has not begun is dropped on leaving. What has begun cannot be stopped, and ends unheard."""
    pool = ThreadPoolExecutor(n_threads, **options)
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
