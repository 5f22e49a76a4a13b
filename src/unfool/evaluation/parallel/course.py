"""How far a whole run has come, from the progress of its stages."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Course:
    """A `Progress` that tells `show` the stage and the share of the run that is done, which never falls."""

    def __init__(self, show: Callable[[str, float], None]) -> None:
        self._show, self._stage = show, ""
        self._done, self._start, self._end = 0.0, 0.0, 1.0

    def __call__(self, stage: str, done: int, total: int) -> None:
        self._stage = stage
        self._reach(self._start + (self._end - self._start) * done / max(total, 1))

    @contextmanager
    def share(self, of_the_rest: float) -> Iterator[None]:
        """What is done inside takes this share of what is left of the surrounding share."""
        outer = self._end
        self._start = self._done
        self._end = self._done + of_the_rest * (outer - self._done)
        try:
            yield
            self._reach(self._end)
        finally:
            self._start, self._end = self._done, outer

    def _reach(self, place: float) -> None:
        self._done = max(self._done, place)
        self._show(self._stage, self._done)
