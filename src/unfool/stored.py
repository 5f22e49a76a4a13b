"""The dataclasses that a model file may contain.

The names under which a class and its fields are stored are part of the file format: moving or renaming them in the
code is free, changing those needs a migration.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class StoredType:
    cls: type
    attributes: dict[str, str]  # by each field's key in the file


STORED: dict[str, StoredType] = {}


def stored(name: str, **keys: str) -> Callable[[type[T]], type[T]]:
    """Allow a dataclass of numbers, text, arrays and other stored dataclasses into model files.

    `keys` gives the keys of the fields that are not stored under their own names.
    """

    def register(cls: Any) -> type[T]:
        STORED[name] = StoredType(cls, {keys.get(field.name, field.name): field.name for field in fields(cls)})
        return cls

    return register
