"""Running pieces on a Dask cluster."""

import io
import pickle
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future, wait
from contextlib import suppress
from dataclasses import dataclass
from threading import Thread
from typing import Any, TypeVar

from unfool.core.memo import Memo
from unfool.core.threads import JOBS, libraries
from unfool.errors import InputError, Notice
from unfool.features.pipeline import FeatureMatrix
from unfool.version import __version__

T = TypeVar("T")
_PATIENCE_S, _POLL_S, _SILENCE_S = 10, 1, 30


@dataclass(eq=False)
class _Parcel(Memo):
    """What a stage's pieces share, pickled with numbers in place of the feature matrices."""

    content: bytes
    version: str


class Cluster:
    """Each feature matrix goes to each worker once, however many stages use it."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError('A scheduler needs Dask. In the folder of unfool, run: pip install ".[cluster]"') from None
        try:
            self._client = Client(address, timeout=_PATIENCE_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler`, or correct "
                "--scheduler."
            ) from None
        self._sent: dict[FeatureMatrix, Any] = {}
        self._address = address
        self._had_workers = bool(self._workers())

    def close(self) -> None:
        with suppress(OSError):  # A scheduler that is gone takes no leave.
            self._client.close(timeout=2)

    def map(self, function: Callable[[Any, Any], T], shared: Any, pieces: Sequence[Any]) -> Generator[T]:
        self._require_worker()
        content, matrices = _pack(shared)
        for matrix in matrices:
            if matrix not in self._sent:
                self._sent[matrix] = self._broadcast(matrix)
        sent = [self._broadcast(_Parcel(content, __version__)), *(self._sent[matrix] for matrix in matrices)]
        yield from self.answers(_run, [(function, pickle.dumps(piece), *sent) for piece in pieces])

    def answers(self, function: Callable[..., T], calls: Iterable[Sequence[Any]]) -> Generator[T]:
        futures = self._watched(lambda: [self._client.submit(function, *call, pure=False) for call in calls])
        while futures:  # The cluster holds an answer for as long as its future lives.
            yield self._watched(futures.pop(0).result)

    def executor(self) -> Executor:
        return _Mapper(self)

    def _broadcast(self, value: Any) -> Any:
        """Every worker holds a copy, so the run survives the loss of any but the last."""
        return self._watched(lambda: self._client.scatter([value], broadcast=True, hash=False)[0])

    def _watched(self, call: Callable[[], T]) -> T:
        """Dask waits without end for a worker or a silent scheduler. So another thread waits, and this one checks."""
        from distributed import KilledWorker
        from distributed.comm import CommClosedError

        outcome: Future[T] = Future()

        def attempt() -> None:
            try:
                outcome.set_result(call())
            except BaseException as error:
                outcome.set_exception(error)

        Thread(target=attempt, daemon=True).start()
        while not wait([outcome], _POLL_S).done:
            self._require_worker()
        if error := outcome.exception():
            self._require_worker()
            if isinstance(error, KilledWorker):
                raise self._lost("lost each worker that took one piece, perhaps for lack of memory")
            if isinstance(error, CancelledError | CommClosedError):
                raise self._lost("lost the run's data, with the last worker that held them")
        return outcome.result()

    def _require_worker(self) -> None:
        if self._workers():
            self._had_workers = True
            return
        if self._had_workers:
            raise self._lost("has lost its last worker")
        # Those that a batch queue has yet to start are worth waiting for.
        warnings.warn(f"Waiting for a first worker to join {self._address}.", Notice, stacklevel=1)
        while not self._workers():
            time.sleep(_POLL_S)
        self._had_workers = True

    def _workers(self) -> int:
        try:
            return len(self._client.sync(self._client.scheduler.ncores, callback_timeout=_SILENCE_S))
        except (OSError, AttributeError, RuntimeError, CancelledError):  # A client that gave up has no `scheduler`.
            raise self._lost("no longer answers") from None

    def _lost(self, how: str) -> InputError:
        return InputError(
            f"The Dask scheduler at {self._address} {how}. To resume, start the cluster again and give the same "
            "command, or drop --scheduler to finish here. A long run's finished pieces are kept; in Python, only "
            "with checkpoints=."
        )


@dataclass
class _Mapper(Executor):
    """All that reading asks of an executor."""

    cluster: Cluster

    def map(self, fn: Callable[..., T], *iterables: Iterable[Any], **_: Any) -> Iterator[T]:  # type: ignore[override]
        return self.cluster.answers(fn, zip(*iterables, strict=False))


def _pack(shared: Any) -> tuple[bytes, list[FeatureMatrix]]:
    from cloudpickle import Pickler

    numbers: dict[FeatureMatrix, int] = {}

    class Packer(Pickler):
        def persistent_id(self, value: Any) -> int | None:
            return numbers.setdefault(value, len(numbers)) if isinstance(value, FeatureMatrix) else None

    buffer = io.BytesIO()
    Packer(buffer).dump(shared)
    return buffer.getvalue(), list(numbers)


def _run(function: Callable[[Any, Any], T], piece: bytes, parcel: _Parcel, *matrices: FeatureMatrix) -> T:
    if parcel.version != __version__:
        raise InputError(f"A worker has unfool {__version__}, and this machine {parcel.version}. Install the same.")

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, number: int) -> FeatureMatrix:
            return matrices[number]

    # Never undone: a worker's other threads may be in the middle of a piece.
    libraries().limit(limits=1)
    JOBS.set(1)
    return function(parcel.once("shared", lambda: Unpacker(io.BytesIO(parcel.content)).load()), pickle.loads(piece))
