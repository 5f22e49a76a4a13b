"""The dataclasses that a model file may contain.

A stored name and its fields are part of the file format: moving or renaming the class is
free, changing either of those needs a migration.
"""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

STORED: dict[str, type] = {}


def stored(name: str) -> Callable[[type[T]], type[T]]:
    """Allow a dataclass of numbers, text, arrays and other stored dataclasses into model files."""

    def register(cls: type[T]) -> type[T]:
        STORED[name] = cls
        return cls

    return register
