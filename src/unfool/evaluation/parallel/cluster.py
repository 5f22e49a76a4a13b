"""Running pieces on a Dask cluster."""

import io
import pickle
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, TypeVar

from unfool.core.memo import Memo
from unfool.core.threads import JOBS, libraries
from unfool.errors import InputError
from unfool.features.pipeline import FeatureMatrix
from unfool.version import __version__

T = TypeVar("T")
_PATIENCE_S = 10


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

    def close(self) -> None:
        self._client.close()

    def map(self, function: Callable[[Any, Any], T], shared: Any, pieces: Sequence[Any]) -> Generator[T]:
        # Workers that a batch queue has yet to start are worth waiting for.
        self._client.wait_for_workers(1)
        content, matrices = _pack(shared)
        for matrix in matrices:
            if matrix not in self._sent:
                self._sent[matrix] = self._broadcast(matrix)
        sent = [self._broadcast(_Parcel(content, __version__)), *(self._sent[matrix] for matrix in matrices)]
        futures = [self._client.submit(_run, function, pickle.dumps(piece), *sent, pure=False) for piece in pieces]
        while futures:  # The cluster holds an answer for as long as its future lives.
            yield futures.pop(0).result()

    def executor(self) -> Executor:
        return self._client.get_executor(pure=False)

    def _broadcast(self, value: Any) -> Any:
        """Every worker holds a copy, so the run survives the loss of any but the last."""
        return self._client.scatter([value], broadcast=True, hash=False)[0]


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
