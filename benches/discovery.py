"""Finds the sets and the contenders, so that adding one means adding one file."""

import pkgutil
from importlib import import_module
from typing import Any


def declared(package: str, name: str) -> dict[str, Any]:
    """The value called `name` in each module of the package that has one, by module."""
    found = pkgutil.iter_modules(import_module(package).__path__)
    modules = {module.name: import_module(f"{package}.{module.name}") for module in found}
    return {key: getattr(module, name) for key, module in modules.items() if hasattr(module, name)}


def declared_sets(package: str) -> dict[str, Any]:
    """Every entry in the `SETS` of the package's modules."""
    return {name: load for own in declared(package, "SETS").values() for name, load in own.items()}
