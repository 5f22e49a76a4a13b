"""How far a whole run has come, from the progress of its stages."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

_STEP = 0.12  # of what is left, for one of the many short stages that nobody has given a share


class Course:
    """A `Progress` that tells `show` the stage and the share of the run that is done, which never falls."""

    def __init__(self, show: Callable[[str, float], None]) -> None:
        self._show, self._stage = show, ""
        self._done, self._end, self._step = 0.0, 1.0, _STEP
        self._stretch = 0.0, 0.0  # where the stage began, and its length

    def __call__(self, stage: str, done: int, total: int) -> None:
        if done == 0 or stage != self._stage:
            self._stage, self._stretch = stage, (self._done, self._step * (self._end - self._done))
        start, length = self._stretch
        self._reach(start + length * done / max(total, 1))

    @contextmanager
    def share(self, of_the_rest: float, one_stage: bool = True) -> Iterator[None]:
        """What is done inside takes this share of what is left of the surrounding share."""
        outer = self._end, self._step
        self._end, self._step = self._done + of_the_rest * (self._end - self._done), 1.0 if one_stage else _STEP
        try:
            yield
            self._reach(self._end)
        finally:
            self._end, self._step = outer

    def _reach(self, place: float) -> None:
        self._done = max(self._done, place)
        self._show(self._stage, self._done)
