"""Running independent pieces of work. The answer never depends on where, or on how many at once."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import current_thread, main_thread
from typing import Any, TypeVar

from joblib import effective_n_jobs

from unfool.core.threads import JOBS, thread_budget
from unfool.evaluation.parallel.checkpoints import Checkpoints
from unfool.evaluation.parallel.cluster import Cluster
from unfool.evaluation.parallel.course import Course
from unfool.pools import thread_pool

T = TypeVar("T")
Progress = Callable[[str, int, int], None]


@dataclass(frozen=True)
class Workers:
    n_jobs: int = 1
    progress: Progress | None = None  # told the stage, the pieces done and their total
    cluster: Cluster | None = None
    checkpoints: Checkpoints | None = None

    def map(self, stage: str, function: Callable[[Any, Any], T], shared: Any, pieces: Sequence[Any]) -> list[T]:
        """`function(shared, piece)` for each piece, in order. `function` must be importable."""
        record = self.checkpoints.stage(function, shared, pieces) if self.checkpoints else None
        results: dict[int, T] = record.finished() if record else {}
        waiting = [number for number in range(len(pieces)) if number not in results]
        answers = self.each(stage, function, shared, [pieces[number] for number in waiting], len(results))
        for number, result in zip(waiting, answers, strict=True):
            results[number] = result
            if record:
                record.keep(number, result)
        return [results[number] for number in range(len(pieces))]

    def each(
        self, stage: str, function: Callable[[Any, Any], T], shared: Any, pieces: Sequence[Any], done: int = 0
    ) -> Iterator[T]:
        """As `map`, but one answer at a time, and none is kept. So many others are `done` already."""
        report, total = self.progress or (lambda *_: None), done + len(pieces)
        report(stage, done, total)
        run = self.cluster.map if self.cluster else self._map_here
        with closing(run(function, shared, pieces)) as answers:
            for number, result in enumerate(answers, done + 1):
                yield result
                report(stage, number, total)

    def share(self, of_the_rest: float) -> AbstractContextManager[None]:
        """Around a part of a run, with a guess at its share of the time that is left, for a `Course`."""
        return self.progress.share(of_the_rest) if isinstance(self.progress, Course) else nullcontext()

    def here(self) -> "Workers":
        """For work that costs less than sending or storing it would."""
        return Workers(self.n_jobs, self.progress)

    def _map_here(self, function: Callable[[Any, Any], T], shared: Any, pieces: Sequence[Any]) -> Generator[T]:
        n_threads = min(effective_n_jobs(self.n_jobs), len(pieces))
        with thread_budget(self.n_jobs):
            # The main thread only waits, so that it hears Ctrl-C in the middle of a long piece.
            if not pieces or (n_threads == 1 and current_thread() is not main_thread()):
                yield from map(partial(function, shared), pieces)
                return
            with thread_pool(n_threads, initializer=JOBS.set, initargs=(self.n_jobs,)) as threads:
                yield from threads.map(partial(function, shared), pieces)


@contextmanager
def workers_for(
    n_jobs: int, progress: Progress | None, scheduler: str | None, checkpoints: str | os.PathLike[str] | None
) -> Iterator[Workers]:
    """The workers of one run. Once it has finished, the checkpoints that no run is using are removed."""
    with ExitStack() as stack:
        stack.enter_context(thread_budget(n_jobs))
        cluster = None if scheduler is None else stack.enter_context(closing(Cluster(scheduler)))
        store = None if checkpoints is None else stack.enter_context(closing(Checkpoints(Path(checkpoints))))
        yield Workers(n_jobs, progress, cluster, store)
        if store:
            store.clear()


@contextmanager
def executor_for(n_jobs: int, scheduler: str | None) -> Iterator[Executor | None]:
    """Where a large study's files are first read. None leaves the number of threads to the reader."""
    if scheduler is not None:
        with closing(Cluster(scheduler)) as cluster:
            yield cluster.executor()
    elif n_jobs in (0, -1):
        yield None
    else:
        with thread_pool(effective_n_jobs(n_jobs)) as threads:
            yield threads
