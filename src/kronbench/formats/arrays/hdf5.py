"""Plain HDF5. Values are read as they are stored: outside netCDF, `scale_factor` has no one meaning."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import h5py

from kronbench.errors import UserError
from kronbench.formats.arrays.variable import Patch, Variable, Variables
from kronbench.formats.coding import Coding
from kronbench.store.files import for_hdf5

SUFFIXES = (".h5", ".hdf5")


def datasets(file: h5py.File) -> dict[str, h5py.Dataset]:
    found: dict[str, Any] = {}
    file.visititems(found.__setitem__)  # follows no link to another file
    arrays = {name: item for name, item in found.items() if isinstance(item, h5py.Dataset) and item.shape}
    if outside := [name for name, item in arrays.items() if item.external]:
        raise UserError(f"the values of {outside[0]} lie in another file. Copy them in with h5repack.")
    return arrays


@contextmanager
def variables(path: Path) -> Iterator[Variables]:
    with h5py.File(path, locking=False) as file:
        yield {name: _variable(name, item) for name, item in datasets(file).items()}


def write(path: Path, out: Path, key: str, patch: Patch, **attrs: Any) -> None:
    shutil.copyfile(path, out)
    with for_hdf5(out) as raw, h5py.File(raw, "r+") as file:
        stored = file[key]
        if stored.is_virtual:
            raise UserError(f"{key} is virtual: its values lie in other files. Save it as a plain dataset.")
        stored[...] = patch(stored[...])
        stored.attrs.update(attrs)


def _variable(name: str, item: h5py.Dataset) -> Variable:
    if lacking := [number for number in item.filter_ids if not h5py.h5z.filter_avail(number)]:
        refusal = f"{name} is compressed by the HDF5 plugin {lacking[0]}. Convert it with h5repack -f GZIP=4."
        return Variable(item.shape, item.dtype, list, refusal=refusal)
    coding = Coding()
    if item.dtype.kind in "iuf":
        coding = Coding.from_attributes(item.attrs, item.dtype, unpack=False)
        if item.fillvalue:  # what was never written; the default of zero says nothing
            coding = replace(coding, missing=(*coding.missing, item.fillvalue))
    return Variable(item.shape, item.dtype, partial(item.__getitem__, ()), coding, attrs=item.attrs)
