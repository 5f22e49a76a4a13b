"""Deferred imports, so that a command pays only for the libraries it uses."""

import pkgutil
from collections.abc import Callable, Mapping
from importlib import import_module
from types import ModuleType
from typing import Any


def exports(package: str, homes: Mapping[str, str]) -> Callable[[str], Any]:
    """A module `__getattr__` that fetches each name from its home, a submodule of `package`."""

    def fetch(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = import_module(f"{package}.{homes[name]}")
        return module if name == homes[name].rpartition(".")[2] and not hasattr(module, name) else getattr(module, name)

    return fetch


def module_names(package: str) -> list[str]:
    """The modules directly inside `package`, none of which is imported."""
    return sorted(module.name for module in pkgutil.iter_modules(import_module(package).__path__))


def import_all(package: str) -> list[ModuleType]:
    return [import_module(f"{package}.{name}") for name in module_names(package)]
