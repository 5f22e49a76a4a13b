"""Parsers that crash the interpreter, or never end, on some damaged files. They run in a process of their own."""

import faulthandler
import os
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor
from functools import cache
from importlib import import_module
from multiprocessing import current_process
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

# Hundreds of times what a sound file takes, so that a busy machine or a slow disk does not pass for a hang.
_LEAST_S, _BYTES_A_SECOND = 10, 2**18


def isolated(parse: Callable[[Path], T], path: Path, library: str) -> T:
    """`parse(path)`, with whatever its library prints or warns of kept from the user."""
    if current_process().daemon:  # A cluster's worker may start none. It reads files whose headers were read safely.
        return parse(path)
    seconds = _LEAST_S + path.stat().st_size / _BYTES_A_SECOND
    try:
        return _worker().submit(_watched, parse, path, Path.cwd(), library, seconds).result()
    except BrokenExecutor:
        _worker.cache_clear()
        raise ValueError("its parser crashed or hung") from None


@cache
def _worker() -> Executor:
    from joblib.externals.loky import ProcessPoolExecutor

    return ProcessPoolExecutor(1, timeout=10, initializer=_silence)


def _silence() -> None:
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)


def _watched(parse: Callable[[Path], T], path: Path, folder: Path, library: str, seconds: float) -> T:
    os.chdir(folder)
    import_module(library)  # before the clock starts
    faulthandler.dump_traceback_later(seconds, exit=True, file=2)
    try:
        return parse(path)
    finally:
        faulthandler.cancel_dump_traceback_later()
