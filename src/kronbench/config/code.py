"""The user's code and files behind a method, a mask or a metric, so that a job is rerun when they change."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from kronbench.config.datasets import Dataset
from kronbench.config.layers import Config
from kronbench.config.sources import reached_from
from kronbench.data.mask import BUILT_IN
from kronbench.methods.loading import lies_in, source_file


def code_of(entry: Any, folder: Path) -> frozenset[Path]:
    """The source files of an entry's class or function, and of the classes nested in its parameters."""
    targets = (source_file(path, folder) or path.replace(":", ".") for path in _named(entry))
    return frozenset().union(*(reached_from(target, folder) for target in targets))


def _named(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping):
        paths = (value.get(key) for key in ("class", "function"))
        yield from (path for path in paths if isinstance(path, str) and path not in BUILT_IN)
    if isinstance(value, Mapping | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _named(item)


def folder_of(entry: Any, folder: Path) -> str:
    """The config's folder as a job is told it. Where no code lies in it, it is left out: it may then move."""
    beside = any(
        source_file(path, folder) or lies_in(folder, path.replace(":", ".")) for path in _named(entry)
    )
    return os.path.relpath(folder) if beside else "."


def located(config: Config, section: str, name: str) -> dict[str, Any]:
    """A mask's or a metric's entry as a job needs it: with its code's or file's place, and no wording."""
    folder, entry = config.folders[section, name], config.values[section][name]
    entry = {key: value for key, value in entry.items() if key not in ("label", "unit", "better")}
    if "path" not in entry:
        return entry | {"folder": folder_of(entry, folder)}
    file = Dataset(name, entry, folder, section)
    return entry | {"path": str(file.path), "signature": file.signature}
