"""Which data sets, methods, masks and metrics each experiment uses, once the config files are merged."""

from collections.abc import Mapping, Sequence
from typing import Any

from kronbench.config.schema import unknown
from kronbench.data import FIELD_KEYS, SERIES_KEYS
from kronbench.data.mask import BUILT_IN, WITHHELD
from kronbench.errors import UserError
from kronbench.metrics import BOOKKEEPING, FILL_METRICS, METRICS

# For each section that defines things, the list of an experiment that selects among them.
LISTS = {"datasets": "datasets", "methods": "methods", "masks": "conditions", "metrics": "metrics"}
_NOUNS = {"datasets": "data set", "methods": "method", "masks": "mask", "metrics": "metric"}
_TAKEN = {"masks": [WITHHELD, "missing_share", "sample_count"], "metrics": [*METRICS, *BOOKKEEPING]}
OF_A_PROTOCOL = {"conditions", "truth", "clouded"}
FOR_KINDS = {
    "for_series": SERIES_KEYS,
    "for_fields": FIELD_KEYS,
}  # each section, and the keys that call for it


def settings_for(values: Mapping[str, Any], experiment: str, dataset: str) -> dict[str, Any]:
    """An experiment's section as it holds for one data set: its kind and protocol have their own lists."""
    settings, entry = dict(values["experiments"][experiment]), values["datasets"][dataset]
    for name, keys in FOR_KINDS.items():
        section = settings.pop(name, {})
        settings |= section if _is_of_kind(entry, keys) else {}
    if experiment == "imputation" and "windows" in entry:
        settings["windows"] = settings.get("windows", {}) | entry["windows"]
    if experiment == "imputation" and entry.keys() & OF_A_PROTOCOL:
        if "conditions" in entry or WITHHELD not in settings["conditions"]:
            settings["conditions"] = entry.get("conditions", [WITHHELD])
        settings |= {"scored": entry["scored"]} if "scored" in entry else {}
    return settings


def _is_of_kind(entry: Mapping[str, Any], keys: set[str]) -> bool:
    return bool(entry.keys() & keys) and "subject" not in entry


def join(
    values: dict[str, Any], own: Sequence[tuple[str, str]], own_layers: Sequence[dict[str, Any]]
) -> None:
    """What the user defined joins every experiment, unless their config lists it by name.

    The quickstart's data sets make way for the user's. Its methods stay, to compare with.
    """
    experiments = values["experiments"]
    for section, key in LISTS.items():
        listed = _listed(own_layers, key)
        if section == "masks":
            listed |= set(experiments["imputation"]["conditions"])
            for entry in values["datasets"].values():
                listed |= {*entry.get("conditions", []), entry.get("scored")}
        joining = list(dict.fromkeys(name for kind, name in own if kind == section and name not in listed))
        if section == "masks" and joining:
            for entry in (each for each in values["datasets"].values() if each.keys() & OF_A_PROTOCOL):
                entry["conditions"] = [*entry.get("conditions", [WITHHELD]), *joining]
        for name, experiment in experiments.items():
            if section == "masks" and name != "imputation":
                continue
            make_way = joining and section == "datasets" and not _lists_datasets(own_layers, name)
            for settings in (each for each in _sections(experiment).values() if key in each):
                kept = [each for each in settings[key] if not make_way or (section, each) in own]
                settings[key] = list(dict.fromkeys(kept + joining))


def _sections(experiment: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """An experiment's own values, and those for each kind of data, by what follows its name in a key."""
    return {"": experiment} | {f".{name}": experiment[name] for name in FOR_KINDS if experiment.get(name)}


def _listed(layers: Sequence[dict[str, Any]], key: str) -> set[str]:
    """Only the user's own lists count: the shipped ones have names that a user's config may define anew."""
    sections = [each or {} for layer in layers for each in (layer.get("experiments") or {}).values()]
    return {name for each in sections for lists in _sections(each).values() for name in lists.get(key) or []}


def _lists_datasets(layers: Sequence[dict[str, Any]], experiment: str) -> bool:
    return any("datasets" in ((layer.get("experiments") or {}).get(experiment) or {}) for layer in layers)


def check(values: Mapping[str, Any]) -> None:
    for section, taken in _TAKEN.items():
        if clashes := values[section].keys() & taken:
            raise UserError(f"{section}.{min(clashes)}: kronbench uses that name itself. Choose another.")
    for name, entry in values["masks"].items():
        if not entry.keys() & {"function", "path"}:
            raise UserError(f"masks.{name} needs a `function` or a `path`.")
    known = {section: list(values[section]) for section in LISTS}
    known["masks"] += [*BUILT_IN, WITHHELD]
    known["metrics"] += FILL_METRICS

    def require_known(where: str, section: str, names: Sequence[str]) -> None:
        for name in names:
            if name not in known[section]:
                raise UserError(f"{where}: {unknown(_NOUNS[section], name, known[section])}")

    for experiment in values["run"]:
        for kind, lists in _sections(values["experiments"][experiment]).items():
            where = experiment + kind
            for section, key in LISTS.items():
                if key not in lists or (section == "masks" and experiment != "imputation"):
                    continue
                if not lists[key] and section != "masks":
                    raise UserError(
                        f"experiments.{where}.{key} is empty. To leave an experiment out, take it off `run`."
                    )
                require_known(f"experiments.{where}.{key}", section, lists[key])
    if "imputation" in values["run"]:
        for name, entry in values["datasets"].items():
            require_known(f"datasets.{name}.conditions", "masks", entry.get("conditions", []))
        _check_windows(values["experiments"]["imputation"], values["datasets"])


def _check_windows(settings: Mapping[str, Any], datasets: Mapping[str, Any]) -> None:
    """Scores under another protocol must not pass for those of train and test windows."""
    others = [name for name in settings["datasets"] if not _is_of_kind(datasets[name], SERIES_KEYS)]
    for name in others:
        if "windows" in datasets[name] or ("windows" in settings and others == settings["datasets"]):
            raise UserError(
                f"`windows` cuts a series, and datasets.{name} is none. If it is meant to be one, give it "
                "`time` or `time_axis`."
            )
