"""Merge the shipped config files, the user's, and the command line into one checked config.

Mappings define and merge; lists select and are replaced.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from kronbench.config import selection
from kronbench.config.paths import HOME, OWN_CONFIG
from kronbench.config.schema import defaults, validate
from kronbench.config.text import read_yaml, typed
from kronbench.data.mask import BUILT_IN
from kronbench.errors import UserError
from kronbench.methods.loading import lies_in

CATALOGUES = [HOME / "config" / "datasets.yaml", HOME / "config" / "methods.yaml"]
SHIPPED = [*CATALOGUES, HOME / "config" / "config.yaml"]

# The keys that say what an entry is. Giving one starts the entry afresh, and makes it the user's own.
_DEFINING_KEYS = {
    "datasets": ["path", "builtin", "function"],
    "methods": ["class"],
    "masks": ["function", "path"],
    "metrics": ["function"],
}


class Layer(NamedTuple):
    path: Path
    content: dict[str, Any]
    own: bool = False  # whether the user gave it


@dataclass(frozen=True)
class Config:
    values: dict[str, Any]
    folders: dict[tuple[str, str], Path]  # (section, name) -> the folder of the file that defined it


def load(
    files: Sequence[Path] = (), overrides: Mapping[str, Any] | None = None, shipped: Sequence[Path] = SHIPPED
) -> Config:
    """The config for `--configfile files --config overrides`."""
    if not files and Path(OWN_CONFIG).is_file():
        files = [Path(OWN_CONFIG)]
    own_files = [Layer(path, read_yaml(path), own=True) for path in (Path(file).resolve() for file in files)]
    command_line = Layer(Path("--config").absolute(), typed(dict(overrides or {})), own=True)
    return _resolved(shipped, [*own_files, command_line])


def load_mapping(content: Mapping[str, Any], folder: Path) -> Config:
    """The config for a mapping that Snakemake has read. Its paths are relative to `folder`."""
    as_written = typed(json.loads(json.dumps(content, default=str)))  # with keys and dates as text
    return _resolved(SHIPPED, [Layer(folder.resolve() / "config", as_written, own=True)])


def _resolved(shipped: Sequence[Path], own_layers: Sequence[Layer]) -> Config:
    values: dict[str, Any] = defaults() | {"masks": {}, "metrics": {}}
    folders, own_entries = {}, []
    for path, content, own in [*(Layer(file, read_yaml(file)) for file in shipped), *own_layers]:
        content = {key: value for key, value in content.items() if value is not None}
        _spell_out(content, path.parent, values)
        for section, name, entry in _definitions(content):
            folders[section, name] = path.parent
            earlier = values.get(section, {}).get(name, {})
            if "if_absent" in earlier:  # a user's copy of such a data set keeps that set's size and credit
                del earlier["if_absent"]
                earlier.pop("sha256", None)
                continue
            values.get(section, {}).pop(name, None)
            # Every method that ships has an origin, so one without was added to the catalogue by the user.
            if path not in shipped[: len(CATALOGUES)] or (section == "methods" and "origin" not in entry):
                own_entries.append((section, name))
        if own:
            _yield_to(content, values)
        values = _merged(values, content)

    if isinstance(values["study"], int | float):
        values["study"] = str(values["study"])
    validate(values)
    selection.join(values, own_entries, [layer.content for layer in own_layers])
    selection.check(values)
    return Config(values, folders)


def _definitions(content: Mapping[str, Any]) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """The section, name and entry of all that a layer defines, rather than adjusts."""
    for section, keys in _DEFINING_KEYS.items():
        for name, entry in content.get(section, {}).items():
            if entry.keys() & keys:
                yield section, name, entry


def _yield_to(layer: Mapping[str, Any], values: dict[str, Any]) -> None:
    """What this layer gives an experiment replaces what earlier ones gave a kind of data or a data set."""
    for name, section in _mappings(layer.get("experiments")).items():
        earlier = _mappings(_mappings(values.get("experiments")).get(name))
        for of_kind in (earlier.get(kind, {}) for kind in selection.FOR_KINDS):
            for key in section.keys() & of_kind.keys():
                del of_kind[key]
        if name == "imputation" and "conditions" in section:
            for entry in values.get("datasets", {}).values():
                if entry.keys() & selection.OF_A_PROTOCOL:
                    entry["conditions"] = section["conditions"]


def _mappings(section: Any) -> dict[str, dict[str, Any]]:
    """The mappings in a section that has not been checked yet."""
    items = section.items() if isinstance(section, dict) else ()
    return {name: value for name, value in items if isinstance(value, dict)}


def _spell_out(layer: dict[str, Any], folder: Path, values: Mapping[str, Any]) -> None:
    """Turn each `name: text` into an entry, and give each mask that is only implied an entry of its own."""
    for section, (key, *_) in _DEFINING_KEYS.items():
        entries = layer.get(section, {})
        if not isinstance(entries, dict):
            raise UserError(
                f"{section}: expected indented `name: ...` lines that define {section}. "
                f"To choose among them, list them under experiments.<experiment>.{selection.LISTS[section]}."
            )
        for name, entry in entries.items():
            if isinstance(entry, str):
                is_file = section == "masks" and ":" not in entry and _names_a_file(entry, folder)
                entries[name] = {"path" if is_file else key: entry}
            elif not isinstance(entry, dict):
                raise UserError(f"{section}.{name}: expected its {key}, or indented `key: value` lines.")
            elif (
                section == "masks"
                and name in BUILT_IN
                and name not in values["masks"]
                and "path" not in entry
            ):
                entry.setdefault("function", name)
    for entry in layer.get("datasets", {}).values():
        if isinstance(scored := entry.get("scored"), str) and scored not in values["masks"]:
            layer.setdefault("masks", {}).setdefault(scored, {"path": scored})


def _names_a_file(text: str, folder: Path) -> bool:
    """`gaps.npy` could be a module's function too. It is one if there is such a module, and no such file."""
    top, dot, _ = text.partition(".")
    is_module = top.isidentifier() and (find_spec(top) or lies_in(folder, top))
    return (folder / text).is_file() or bool(dot and not is_module)


def _merged(base: Any, update: Any) -> Any:
    """A merged copy, which shares nothing that YAML's anchors had shared."""
    if not isinstance(update, dict):
        return base if update is None and isinstance(base, dict) else update
    base = base if isinstance(base, dict) else {}
    return base | {key: _merged(base.get(key), value) for key, value in update.items()}
