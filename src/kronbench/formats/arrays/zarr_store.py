"""Zarr stores of version 2 or 3, as xarray writes them: a folder that follows the CF conventions."""

import os
import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from kronbench.errors import UserError
from kronbench.formats.arrays import cf
from kronbench.formats.arrays.npy import PICKLED
from kronbench.formats.arrays.variable import Patch, Variable, Variables

SUFFIXES = (".zarr",)
MARKS = (".zgroup", ".zarray", "zarr.json")  # one of these files lies in the folder


@contextmanager
def variables(path: Path) -> Iterator[Variables]:
    import zarr

    root = zarr.open(path.absolute(), mode="r", use_consolidated=False)
    arrays = {"array": root} if isinstance(root, zarr.Array) else dict(root.members(max_depth=None))
    arrays = {name: item for name, item in arrays.items() if isinstance(item, zarr.Array)}
    if any("pickle" in str(item.filters + item.compressors).lower() for item in arrays.values()):
        raise UserError(PICKLED)
    if not all(map(_has_named_axes, arrays.values())):
        yield {name: _plain(item) for name, item in arrays.items()}
        return
    raw: Any = dict.fromkeys(["mask_and_scale", "decode_times", "decode_timedelta", "decode_coords"], False)
    groups: Any = xr.open_groups(path.absolute(), engine="zarr", consolidated=False, **raw)
    found = {f"{at}/{name}".strip("/"): v for at in groups for name, v in groups[at].variables.items()}
    yield cf.with_minors({name: cf.variable(v, v.dtype, v.dims, v.attrs) for name, v in found.items()})


def write(path: Path, out: Path, key: str, patch: Patch, **attrs: Any) -> None:
    import zarr

    for folder, _, names in os.walk(path, followlinks=True):  # copytree would keep a read-only mode
        (copy := out / Path(folder).relative_to(path)).mkdir(exist_ok=True)
        for name in names:
            shutil.copyfile(Path(folder, name), copy / name)
    root = zarr.open(out.absolute(), mode="r+", use_consolidated=False)
    stored: Any = root if isinstance(root, zarr.Array) else root[key]
    stored[...] = patch(stored[...])
    if attrs:
        stored.attrs.update({name: np.asarray(value).tolist() for name, value in attrs.items()})
        if getattr(zarr.open(out.absolute(), mode="r").metadata, "consolidated_metadata", None):
            with warnings.catch_warnings(action="ignore"):  # that version 3 does not specify this yet
                zarr.consolidate_metadata(out.absolute())


def _has_named_axes(item: Any) -> bool:
    names = item.attrs.get("_ARRAY_DIMENSIONS") or getattr(item.metadata, "dimension_names", None)
    return len(names or ()) == item.ndim


def _plain(item: Any) -> Variable:
    """Its fill value stands for what was never written. The default of zero says nothing."""
    return cf.variable(item, item.dtype, (), {"_FillValue": item.fill_value or ()} | dict(item.attrs))
