"""Saved models of older formats, rewritten in memory as today's.

`version_1` turns the JSON tree of format 1 into that of format 2. Every other module here has a function
`from_version_2(name, params, state)`, which changes the two dicts of an estimator in place if it is one that
the module knows. Their values are plain data, and an estimator inside another is already today's.
"""

from importlib import import_module
from pkgutil import iter_modules

from kroncov.typing import State


def from_version_2(name: str, params: State, state: State) -> None:
    """`name` is the class's, such as BFCM. An estimator that is not fitted has nothing to migrate."""
    for module in iter_modules(__path__) if state else ():
        if module.name != "version_1":
            import_module(f"{__name__}.{module.name}").from_version_2(name, params, state)
