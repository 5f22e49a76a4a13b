"""Keeping Python's garbage collector off what a report does not touch."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_FROZEN_BY_PYTHON = 2_000  # Some versions freeze a few hundred objects of their own.


@contextmanager
def only_new_garbage() -> Iterator[None]:
    """Loading matplotlib sets off a search of every loaded library's objects, which takes as long as ten charts."""
    if gc.get_freeze_count() > _FROZEN_BY_PYTHON:  # The caller has done this, and it is not ours to undo.
        yield
        return
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()
