"""Gather a study's scores, exhibits and provenance: all that the report reads."""

import json
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from kronbench.config.selection import settings_for
from kronbench.stages import Job
from kronbench.store import files, results
from kronbench.store.origin import origin

PACKAGES = [
    "kronbench",
    "numpy",
    "scipy",
    "scikit-learn",
    "scikit-image",
    "numba",
    "xarray",
    "dask",
    "snakemake",
]
_UNKNOWN = dict.fromkeys(["shape", "classes", "sha256", "row_labels", "col_labels", "row_name", "col_name"])


def _versions(made: list[Path]) -> dict[str, str]:
    """An upgrade reruns nothing, so a library may have had several versions. All of them are given."""
    stored = [files.attribute(path, "versions") for path in made]
    used = {name: {each[name] for each in stored if name in each} or {version(name)} for name in PACKAGES}
    return {"python": platform.python_version()} | {name: " and ".join(sorted(used[name])) for name in used}


def _provenance(job: Job, facts: dict[str, Any]) -> dict[str, Any]:
    config = job.spec["config"]
    datasets = {
        name: {
            "label": config["datasets"][name].get("label", name),
            "credit": config["datasets"][name].get("credit"),
            "absent": absent,
            **facts.get(name, _UNKNOWN),
        }
        for name, absent in job.spec["absent"].items()
    }
    return {
        "format_version": files.FORMAT_VERSION,
        "study": config["study"],
        "seed": config["seed"],
        "config": {**config, **job.options},
        "versions": _versions(job.input),
        "run": origin(),
        "methods": job.spec["methods"],
        "datasets": datasets,
    }


def run(job: Job) -> None:
    config, rows, exhibits, facts = job.spec["config"], [], [], {}
    for path in job.input:
        if path.parent.name == "fits":  # read for their versions alone
            continue
        if path.name == "evaluation.h5":
            more_rows, more_exhibits = results.read_evaluation(path)
            rows += more_rows
            exhibits += more_exhibits
        else:
            made_with = files.made_with(path, "data")
            facts[made_with["dataset"]] = made_with["facts"]
    for experiment in config["run"]:
        for dataset in config["experiments"][experiment]["datasets"]:
            if reason := job.spec["absent"][dataset]:
                methods = settings_for(config, experiment, dataset)["methods"]
                rows += [results.skipped_row(experiment, dataset, name, reason) for name in methods]

    rows.sort(key=lambda row: (row.experiment, row.dataset, row.method))
    scores, pictures, provenance = job.output
    results.write_scores(pd.DataFrame(rows, columns=results.COLUMNS), scores)
    results.write_exhibits(exhibits, pictures, {**job.spec, "study": config["study"], "seed": config["seed"]})
    with files.atomic(provenance) as partial:
        partial.write_text(
            json.dumps(_provenance(job, facts), indent=1, ensure_ascii=False), encoding="utf-8"
        )
