"""Merge the shipped config files, the user's, and the command line into one checked config.

Mappings define and merge; lists select and are replaced.

Every study starts from `config.yaml`, whose lists therefore never grow: a config must run the same study
after an upgrade. What the quickstart adds is in `quickstart.yaml`, which others do not inherit.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from kronbench.config import selection
from kronbench.config.paths import HOME, OWN_CONFIG
from kronbench.config.schema import defaults, validate
from kronbench.config.text import read_yaml, typed
from kronbench.data.mask import BUILT_IN
from kronbench.errors import UserError

SHIPPED = [HOME / "config" / name for name in ("datasets.yaml", "methods.yaml", "config.yaml")]
QUICKSTART = HOME / "config" / "quickstart.yaml"

# The keys that say what an entry is. Giving one starts the entry afresh, and makes it the user's own.
_DEFINING_KEYS = {
    "datasets": ["path", "builtin"],
    "methods": ["class"],
    "masks": ["function", "path"],
    "metrics": ["function"],
}
Layer = tuple[Path, dict[str, Any]]


@dataclass(frozen=True)
class Config:
    values: dict[str, Any]
    folders: dict[tuple[str, str], Path]  # (section, name) -> the folder of the file that defined it


def load(files: Sequence[Path] = (), overrides: Mapping[str, Any] | None = None) -> Config:
    """The config for `--configfile files --config overrides`."""
    if not files and Path(OWN_CONFIG).is_file():
        files = [Path(OWN_CONFIG)]
    own_layers = [(path, read_yaml(path)) for path in (Path(file).resolve() for file in files)]
    own_layers.append((Path("--config").absolute(), typed(dict(overrides or {}))))
    layers = [(path, read_yaml(path)) for path in SHIPPED]
    layers += [(QUICKSTART, _from_quickstart(layers[-1][1], own_layers)), *own_layers]

    values: dict[str, Any] = defaults() | {"masks": {}, "metrics": {}}
    folders, own = {}, []
    for index, (path, layer) in enumerate(layers):
        layer = {key: value for key, value in layer.items() if value is not None}
        _spell_out(layer, path.parent, values)
        for section, keys in _DEFINING_KEYS.items():
            for name, entry in layer.get(section, {}).items():
                if not entry.keys() & keys:
                    continue
                folders[section, name] = path.parent
                # A user's copy of a set that cannot be downloaded keeps that set's size and credit.
                if "if_absent" in values.get(section, {}).get(name, {}):
                    for spent in ("if_absent", "sha256"):
                        values[section][name].pop(spent, None)
                    continue
                values.get(section, {}).pop(name, None)
                if path not in SHIPPED[:2] or (section == "methods" and "origin" not in entry):
                    own.append((section, name))
        if index >= len(layers) - len(own_layers):
            _yield_to(layer, values)
        values = _merged(values, layer)

    if isinstance(values["study"], int | float):
        values["study"] = str(values["study"])
    validate(values)
    selection.join(values, own, [layer for _, layer in own_layers])
    selection.check(values)
    return Config(values, folders)


def _from_quickstart(base: Mapping[str, Any], own_layers: Sequence[Layer]) -> dict[str, Any]:
    """All of it, if the user selects nothing. Else only the further experiments that they run."""
    quickstart, overrides = read_yaml(QUICKSTART), own_layers[-1][1]
    if len(own_layers) == 1 and not overrides.keys() & {"run", "experiments", *_DEFINING_KEYS}:
        return quickstart
    run: Any = next((layer["run"] for _, layer in reversed(own_layers) if layer.get("run")), [])
    further = quickstart["experiments"].keys() - base["experiments"].keys()
    asked = [name for name in further if isinstance(run, list) and name in run]
    return {"experiments": {name: quickstart["experiments"][name] for name in asked}}


def _yield_to(layer: Mapping[str, Any], values: dict[str, Any]) -> None:
    """What this layer gives an experiment replaces what earlier ones gave a series or a data set."""
    for name, section in _mappings(layer.get("experiments")).items():
        for_series = _mappings(_mappings(values.get("experiments")).get(name)).get("for_series", {})
        for key in section.keys() & for_series.keys():
            del for_series[key]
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
    is_module = top.isidentifier() and (
        find_spec(top) or (folder / top).is_dir() or (folder / f"{top}.py").is_file()
    )
    return (folder / text).is_file() or bool(dot and not is_module)


def _merged(base: Any, update: Any) -> Any:
    """A merged copy, which shares nothing that YAML's anchors had shared."""
    if not isinstance(update, dict):
        return base if update is None and isinstance(base, dict) else update
    base = base if isinstance(base, dict) else {}
    return base | {key: _merged(base.get(key), value) for key, value in update.items()}
