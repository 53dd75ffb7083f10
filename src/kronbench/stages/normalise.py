"""Read a data set into the one form that experiments take, and describe it for the report."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from kronbench.config.paths import DATA
from kronbench.data.download import Download, sha256_of
from kronbench.data.normalise import normalise
from kronbench.errors import UserError
from kronbench.stages import Job
from kronbench.store import files


def _describe(data: xr.Dataset, reading: dict[str, Any]) -> dict[str, Any]:
    matrices, path = data["matrices"].values, reading.get("path")
    facts = {
        "shape": matrices.shape,
        "classes": len(np.unique(data["label"])) if "label" in data else None,
        "sha256": sha256_of(Path(path)) if path else hashlib.sha256(matrices.tobytes()).hexdigest(),
    }
    if truth := reading.get("truth"):
        facts["truth_sha256"] = sha256_of(Path(truth))
    for dim in ("row", "col"):
        facts[f"{dim}_labels"] = data[dim].values.tolist() if dim in data.coords else None
        facts[f"{dim}_name"] = data[dim].attrs.get("long_name") if dim in data.dims else None
    return facts


def run(job: Job) -> None:
    for name, source in job.spec["downloads"].items():
        download = Download(**source)
        if lacking := download.lacking():
            # Inside another workflow, the receipt has that module's prefix.
            receipt = next((path for path in job.input if path.name == Path(name).name), name)
            raise UserError(
                f"{DATA / (download.path + min(lacking))} has changed or gone since it was downloaded. "
                f"Delete {receipt} and run again, to fetch it anew."
            )
    try:
        data = normalise(**job.spec["reading"])
    except UserError as error:
        raise UserError(f"datasets.{job.spec['dataset']}: {error}") from error
    facts = _describe(data, job.spec["reading"])
    files.write(data, job.output[0], "data", {**job.spec, "facts": facts})
