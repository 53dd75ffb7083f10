"""Gather a study's scores, exhibits and provenance: all that the report reads, or a colleague needs."""

import hashlib
import json
import platform
import zipfile
from importlib.metadata import distributions, version
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from kronbench.config.paths import OWN_CONFIG
from kronbench.config.selection import settings_for
from kronbench.errors import UserError
from kronbench.stages import Job
from kronbench.store import files, results
from kronbench.store.origin import origin
from kronbench.store.privacy import as_private_as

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
_HOW_TO_RERUN = """\
# To repeat this study, unpack this archive into a new folder, put the data at each `path` under `datasets`
# that has no checksum, and type `kronbench run` there. `kronbench compare` then shows what differs.
# For the same libraries, install kronbench with `pip install --constraint constraints.txt`.
"""


def _versions(made: list[Path]) -> dict[str, str]:
    """An upgrade reruns nothing, so a library may have had several versions. All of them are given."""
    stored = [files.attribute(path, "versions") for path in made]
    used = {name: {each[name] for each in stored if name in each} or {version(name)} for name in PACKAGES}
    return {"python": platform.python_version()} | {name: " and ".join(sorted(used[name])) for name in used}


def _own_files(job: Job) -> dict[str, bytes]:
    """The user's files, by their names in the archive, as they were when the run was planned."""
    contents = {}
    for name, file in job.spec["portable"]["files"].items():
        contents[name] = Path(file["path"]).read_bytes()
        if hashlib.sha256(contents[name]).hexdigest() != file["sha256"]:
            raise UserError(
                f"{file['path']} was edited during the run, so the scores may be mixed. Run again."
            )
    return contents


def _write_archive(job: Job, own: dict[str, bytes], path: Path) -> None:
    config = job.spec["portable"]["config"] | {"time_limit": job.options["time_limit"]}
    pins = sorted({f"{each.name}=={each.version}\n" for each in distributions()}, key=str.lower)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(OWN_CONFIG, _HOW_TO_RERUN + yaml.safe_dump(config, allow_unicode=True))
        archive.writestr("constraints.txt", "".join(pins))
        for name, content in own.items():
            archive.writestr(name, content)


def _provenance(job: Job, facts: dict[str, Any], own: dict[str, bytes]) -> dict[str, Any]:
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
        "files_of": job.spec["portable"]["files_of"],
        "digests": {name: file["sha256"] for name, file in job.spec["portable"]["files"].items()},
        "source": {name: text.decode(errors="replace") for name, text in own.items() if name.endswith(".py")},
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
    own = _own_files(job)
    scores, pictures, provenance = job.output[:3]
    results.write_scores(pd.DataFrame(rows, columns=results.COLUMNS), scores)
    results.write_exhibits(exhibits, pictures, {**job.spec, "study": config["study"], "seed": config["seed"]})
    with files.atomic(provenance) as record, files.atomic(provenance.with_name("study.zip")) as archive:
        text = json.dumps(_provenance(job, facts, own), indent=1, ensure_ascii=False)
        record.write_text(text, encoding="utf-8")
        _write_archive(job, own, archive)
        for file in job.spec["portable"]["files"].values():
            for copy in (record, archive):
                as_private_as(copy, Path(file["path"]))
