"""Finding the modules of a package, so that adding a command or a section is adding a file."""

import pkgutil
from importlib import import_module
from types import ModuleType


def module_names(package: str) -> list[str]:
    """The modules directly inside `package`, none of which is imported."""
    return sorted(module.name for module in pkgutil.iter_modules(import_module(package).__path__))


def import_all(package: str) -> list[ModuleType]:
    return [import_module(f"{package}.{name}") for name in module_names(package)]
