"""Running independent pieces of work. The answer never depends on how many workers there are."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
Progress = Callable[[str, int, int], None]


@dataclass(frozen=True)
class Workers:
    n_jobs: int = 1
    progress: Progress | None = None  # told the stage, the pieces done and their total

    def map(self, stage: str, function: Callable[[Any, Any], T], shared: Any, pieces: Sequence[Any]) -> list[T]:
        """`function(shared, piece)` for each piece, in order. `function` must be importable."""
        results: list[T] = []
        report = self.progress or (lambda *_: None)
        report(stage, 0, len(pieces))
        # One thread per piece: no oversubscription, and the same rounding on any number of cores.
        with _libraries().limit(limits=1):
            parallel = Parallel(self.n_jobs, prefer="threads", return_as="generator")
            for result in parallel(delayed(function)(shared, piece) for piece in pieces):
                results.append(result)
                report(stage, len(results), len(pieces))
        return results


@contextmanager
def workers_for(n_jobs: int, progress: Progress | None, scheduler: str | None, checkpoints: Any) -> Iterator[Workers]:
    yield Workers(n_jobs, progress)


@cache
def _libraries() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (the controller sees only libraries that are already loaded)

    return ThreadpoolController()
