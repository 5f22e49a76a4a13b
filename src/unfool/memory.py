"""How much memory there is, and refusing at once what cannot fit."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from unfool.errors import InputError

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


@cache
def memory() -> int:
    """The bytes of memory that this machine has, or this container may use."""
    import psutil

    sizes = [psutil.virtual_memory().total]
    for limit in _CONTAINER_LIMITS:
        with suppress(ValueError, OSError):
            sizes.append(int(Path(limit).read_text()))
    return min(sizes)


def require_memory(n_bytes: float, what: str, remedy: str) -> None:
    if n_bytes > memory():
        raise InputError(
            f"{what} needs about {gigabytes(n_bytes)} of memory, and there is {gigabytes(memory())}. {remedy}"
        )


def threads_that_fit(n_threads: int, bytes_each: float) -> int:
    """So many of them as half the memory holds, and one at least."""
    return int(max(1, min(n_threads, memory() / 2 // max(1, bytes_each))))


def gigabytes(n_bytes: float) -> str:
    return f"{n_bytes / 2**30:,.1f} GB"
