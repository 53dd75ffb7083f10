"""A benchmark for models of matrix-valued samples, with readers for the files that hold them."""

from importlib import import_module
from typing import Any

# Imported on first use: every job of the workflow imports this package, and few need these.
_HOMES = {
    "read_matrices": "kronbench.data.readers",
    "read_series": "kronbench.data.readers",
    "save_model": "kronbench.store.models",
    "load_model": "kronbench.store.models",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kronbench' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
