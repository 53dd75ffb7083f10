"""A study as one config that rests on no other, with the user's own files that must lie beside it."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any

from kronbench.config.code import code_of
from kronbench.config.datasets import Dataset
from kronbench.config.layers import Config
from kronbench.config.paths import PACKAGE, files_in, slug
from kronbench.config.selection import FOR_KINDS, LISTS
from kronbench.config.sources import OURS
from kronbench.data.download import sha256_of
from kronbench.errors import UserError
from kronbench.methods.loading import source_file


def portable(config: Config) -> dict[str, Any]:
    """The `config`, and by its name beside that config, the `path` and `sha256` of each of the `files`.

    `files_of` has the names of those that each entry rests on.
    """
    values = config.values
    result = {key: values[key] for key in ("study", "seed", "run")}
    result["experiments"] = {name: values["experiments"][name] for name in values["run"]}
    files: dict[Path, Path] = {}
    files_of = {}
    for section, names in _named(values).items():
        result[section] = {name: deepcopy(values[section][name]) for name in names}
        for name, entry in result[section].items():
            folder = config.folders[section, name]
            places = _places(section, name, entry, folder)
            # Two configs may each have a utils.py beside them.
            is_apart = any(files.get(place, file) != file for file, place in places.items())
            places = {file: Path(section, slug(name), at) if is_apart else at for file, at in places.items()}
            if own := {at / inner: file / inner for file, at in places.items() for inner in files_in(file)}:
                files |= own
                files_of[f"{section}.{name}"] = sorted(place.as_posix() for place in own)
            _point_at(places, entry, folder, Path(section, slug(name)) if is_apart else None)
            if section == "datasets":
                _point_at_data(Dataset(name, entry, folder))
    listing = {
        place.as_posix(): {"path": os.path.relpath(file), "sha256": sha256_of(file)}
        for place, file in sorted(files.items())
    }
    return {"config": result, "files": listing, "files_of": files_of}


def _named(values: Mapping[str, Any]) -> dict[str, list[str]]:
    """By section, the entries that an experiment of the run or one of its data sets names."""
    experiments = [values["experiments"][name] for name in values["run"]]
    lists = [*experiments, *(each.get(kind) or {} for each in experiments for kind in FOR_KINDS)]
    lists += [values["datasets"][name] for each in experiments for name in each["datasets"]]
    named = {
        section: {name for each in lists for name in each.get(key, [])} for section, key in LISTS.items()
    }
    named["masks"] |= {each.get("scored") for each in lists}
    return {section: sorted(names & values[section].keys()) for section, names in named.items()}


def _references(value: Any) -> Iterator[tuple[dict[str, Any], str]]:
    """Each mapping in an entry that names other code than ours, with the key that does."""
    if isinstance(value, dict):
        keys = (key for key in ("class", "function") if isinstance(value.get(key), str))
        yield from ((value, key) for key in keys if not value[key].startswith(tuple(f"{x}." for x in OURS)))
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _references(item)


def _places(section: str, name: str, entry: dict[str, Any], folder: Path) -> dict[Path, Path]:
    """Where each of the entry's files goes. A module goes where the config's folder can import it."""
    named = [{key: holder[key]} for holder, key in _references(entry)]
    scripts = filter(None, (source_file(path, folder) for each in named for path in each.values()))
    roots = {folder.resolve(), *(file.resolve().parent for file in scripts), *map(Path, sys.path)}
    places = {}
    for file in code_of(named, folder):
        if file.is_file() and not any(file.is_relative_to(PACKAGE.with_name(ours)) for ours in OURS):
            holders = [parent for parent in file.parents if not (parent / "__init__.py").is_file()]
            is_in_package = holders[0] != file.parent
            root = holders[0] if is_in_package else next(filter(roots.__contains__, holders), file.parent)
            places[file] = file.relative_to(root)
    if "checksums" in entry and (listing := (folder / entry["checksums"]).resolve()).is_file():
        places[listing] = Path(listing.name)
    if section == "masks" and (mask := _own_file(Dataset(name, entry, folder))):
        places[mask.resolve()] = Path("masks", mask.name) if ".." in mask.parts else mask
    return places


def _point_at(places: dict[Path, Path], entry: dict[str, Any], folder: Path, apart: Path | None) -> None:
    """Let the entry name its files by their new places. Those that lie `apart` can no longer be imported."""
    for holder, key in _references(entry):
        home, _, name = holder[key].rpartition(":" if ":" in holder[key] else ".")
        if file := source_file(holder[key], folder):
            holder[key] = f"{places.get(file.resolve(), Path(home)).as_posix()}:{name}"
        elif apart:
            module = apart.joinpath(*home.split("."))
            for place in {module.with_suffix(".py"), module / "__init__.py"}.intersection(places.values()):
                holder[key] = f"{place.as_posix()}:{name}"
    for key in entry.keys() & {"path", "checksums"}:
        written = Path(entry[key]).expanduser()
        if moved := places.get((folder / written).resolve()) or places.get(written.resolve()):
            entry[key] = moved.as_posix()


def _point_at_data(dataset: Dataset) -> None:
    """Data stays behind. A relative path becomes one from the folder in which the study ran."""
    if isinstance(dataset.entry.get("truth"), str):
        dataset.entry["truth"] = {"path": dataset.entry["truth"]}
    for each in filter(None, (dataset, dataset.truth)):
        if (path := _own_file(each)) and not Path(each.entry["path"]).expanduser().is_absolute():
            each.entry["path"] = path.as_posix()


def _own_file(dataset: Dataset) -> Path | None:
    """None if it is downloaded, optional, absent, or no file at all."""
    with suppress(UserError):
        return None if dataset.download or "if_absent" in dataset.entry else dataset.path
    return None
