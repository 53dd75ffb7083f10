"""Every kind of netCDF, through netCDF4, with the masking and packing of the CF conventions."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py
import netCDF4
import numpy as np

from kronbench.formats.arrays import cf, hdf5
from kronbench.formats.arrays.variable import Patch, Variable, Variables

SUFFIXES = (".nc", ".nc4", ".cdf")


@contextmanager
def variables(path: Path) -> Iterator[Variables]:
    if h5py.is_hdf5(path):
        with h5py.File(path, locking=False) as plain:
            hdf5.datasets(plain)  # refuses values that lie in other files
    with _opened(path, "r") as file:
        if file.disk_format == "NETCDF3" and path.stat().st_size < _least_bytes(file):
            raise EOFError("its last values are missing")  # the library would read them as zeros
        yield cf.with_minors(dict(_within(file)))


def write(path: Path, out: Path, key: str, patch: Patch, **attrs: Any) -> None:
    shutil.copyfile(path, out)
    try:
        file = _opened(out, "r+")
    except OSError:  # netCDF cannot change a file that another HDF5 library made
        return hdf5.write(path, out, key, patch, **attrs)
    with file:
        file[key][...] = patch(file[key][...])
        file[key].setncatts(attrs)


def _opened(path: Path, mode: Any) -> Any:
    file = netCDF4.Dataset(path.absolute(), mode)  # a relative name could pass for a web address
    file.set_auto_maskandscale(False)  # `Coding` does both ways, so that a fill never reads as a gap
    file.set_auto_chartostring(False)
    return file


def _attrs(item: Any) -> dict[str, Any]:
    return {name: item.getncattr(name) for name in item.ncattrs()}


def _within(group: Any) -> Iterator[tuple[str, Variable]]:
    for item in group.variables.values():
        yield f"{group.path}/{item.name}".strip("/"), _variable(item)
    for inner in group.groups.values():
        yield from _within(inner)


def _variable(item: Any) -> Variable:
    dtype = np.dtype(item.dtype if isinstance(item.datatype, np.dtype) else object)
    variable = cf.variable(item, dtype, item.dimensions, _attrs(item))
    coding, is_declared = variable.coding, "_FillValue" in variable.attrs
    if dtype.kind not in "iuf" or (is_declared and dtype.kind != "f"):
        return variable
    unwritten = np.array(netCDF4.default_fillvals[dtype.str[1:]], dtype).astype(variable.dtype)[()]
    if dtype.itemsize == 1:  # by netCDF's rules, bytes have too few values to spare one
        return replace(variable, coding=replace(coding, avoided=(unwritten,)))
    return replace(variable, coding=replace(coding, missing=(*coding.missing, unwritten)))


def _least_bytes(file: Any) -> int:
    """The size of a classic file's header and values, less any spare room."""
    count = 8 if file.data_model == "NETCDF3_64BIT_DATA" else 4  # bytes in each length that the header gives

    def counted(content: Any) -> int:
        size = len(content) if isinstance(content, str | bytes) else np.asarray(content).nbytes
        return count + size + -size % 4

    def of_attributes(owner: Any) -> int:
        return 4 + count + sum(counted(name) + 4 + counted(value) for name, value in _attrs(owner).items())

    size = 12 + 3 * count + of_attributes(file) + sum(counted(name) + count for name in file.dimensions)
    for item in file.variables.values():
        size += counted(item.name) + (item.ndim + 2) * count + of_attributes(item) + 8
        size += int(item.size) * item.dtype.itemsize
    return size
