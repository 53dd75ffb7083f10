"""Every kind of netCDF, through netCDF4, with the masking and packing of the CF conventions."""

import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import netCDF4
import numpy as np
import xarray as xr

from kronbench.formats.arrays import hdf5
from kronbench.formats.arrays.variable import Patch, Variable, Variables
from kronbench.formats.coding import Coding
from kronbench.formats.file import Layers

SUFFIXES = (".nc", ".nc4", ".cdf")
POINTERS = ("coordinates", "bounds", "climatology", "grid_mapping")  # attributes that name other variables
POSITIONS = ("degrees_north", "degrees_east")  # the units by which CF knows latitude and longitude


@contextmanager
def variables(path: Path) -> Iterator[Variables]:
    if h5py.is_hdf5(path):
        with h5py.File(path, locking=False) as plain:
            hdf5.datasets(plain)  # refuses values that lie in other files
    with _opened(path, "r") as file:
        if file.disk_format == "NETCDF3" and path.stat().st_size < _least_bytes(file):
            raise EOFError("its last values are missing")  # the library would read them as zeros
        yield dict(_within(file))


def write(path: Path, out: Path, key: str, patch: Patch) -> None:
    def patch_signed(stored: np.ndarray) -> np.ndarray:
        return patch(stored.view(stored.dtype.str[0] + dtype.str[1:])).view(stored.dtype)

    with _opened(path, "r") as file:
        dtype = _dtype(file[key])
    shutil.copyfile(path, out)
    try:
        file = _opened(out, "r+")
    except OSError:  # netCDF cannot change a file that another HDF5 library made
        return hdf5.write(path, out, key, patch_signed)
    with file:
        file[key][...] = patch_signed(file[key][...])


def write_layers(path: Path, out: Path, key: str, layers: Layers) -> None:
    """A new file with a variable for each layer, on the axes and coordinates of `key`."""
    with _opened(path, "r") as old, netCDF4.Dataset(out.absolute(), "w") as new:
        item = old[key]
        described = {name: _attrs(item)[name] for name in POINTERS if name in _attrs(item)}
        names = [*item.dimensions, *" ".join(map(str, described.values())).split()]
        axes = (_nearest(item.group(), name) for name in dict.fromkeys(names))
        for axis in (axis for axis in axes if axis is not None):
            attrs = {name: value for name, value in _attrs(axis).items() if name not in POINTERS}
            _add(new, axis.name, axis.dimensions, axis[...], attrs)
        for name, layer in layers.items():
            attrs = described | {"long_name": f"{name} of {item.name}"}
            if layer.dtype == bool:
                attrs |= {"flag_values": np.array([0, 1], np.int8), "flag_meanings": f"not_{name} {name}"}
            else:
                attrs |= {"_FillValue": np.nan} | ({"units": item.units} if "units" in _attrs(item) else {})
            stored = (
                layer.astype(np.int8)
                if layer.dtype == bool
                else layer.astype(np.result_type(layer, np.float32))
            )
            _add(new, f"{item.name}_{name}", item.dimensions, stored, attrs)


def _add(file: Any, name: str, dims: tuple[str, ...], values: Any, attrs: dict[str, Any]) -> None:
    values = np.asarray(values)
    for dim, side in zip(dims, values.shape, strict=True):
        if dim not in file.dimensions:
            file.createDimension(dim, side)
    dtype: Any = str if values.dtype.kind in "OU" else values.dtype.newbyteorder("=")
    packing = "zlib" if values.ndim > 1 and dtype is not str else None
    item = file.createVariable(name, dtype, dims, packing, fill_value=attrs.pop("_FillValue", None))
    item.set_auto_maskandscale(False)
    item[...] = values
    item.setncatts(attrs)


def _opened(path: Path, mode: Any) -> Any:
    file = netCDF4.Dataset(path.absolute(), mode)  # a relative name could pass for a web address
    file.set_auto_maskandscale(False)  # `Coding` does both ways, so that a fill never reads as a gap
    file.set_auto_chartostring(False)
    return file


def _attrs(item: Any) -> dict[str, Any]:
    return {name: item.getncattr(name) for name in item.ncattrs()}


def _within(group: Any) -> Iterator[tuple[str, Variable]]:
    items = group.variables.values()
    pointed_at = {
        name
        for item in items
        for key in (*POINTERS, "ancillary_variables")
        for name in str(_attrs(item).get(key, "")).split()
    }
    for item in items:
        if item.ndim and item.name not in item.dimensions:
            unit = str(_attrs(item).get("units", ""))
            is_minor = (
                item.name in pointed_at or item.name.endswith(("_bnds", "_bounds")) or unit in POSITIONS
            )
            ticks = {dim: _ticks(axis) for dim in item.dimensions if (axis := _axis(group, dim)) is not None}
            yield (
                f"{group.path}/{item.name}".strip("/"),
                replace(_variable(item), ticks=ticks, is_minor=is_minor, unit=unit),
            )
    for inner in group.groups.values():
        yield from _within(inner)


def _nearest(group: Any, name: str) -> Any:
    """The variable of this name in the group, or in one around it."""
    return None if group is None else group.variables.get(name, _nearest(group.parent, name))


def _axis(group: Any, dim: str) -> Any:
    """The variable that labels an axis: the one of its own name, or else one of its times or stations."""
    items = group.variables.values()
    stations = [item for item in items if _attrs(item).get("cf_role") == "timeseries_id"]
    pointed_at = {name for item in items for name in str(_attrs(item).get("coordinates", "")).split()}
    others = [item for item in items if item.name in pointed_at or item.name == "time"]
    times = [item for item in others if " since " in str(_attrs(item).get("units"))]
    names = [item for item in others if _dtype(item).kind in "SO"]
    found = (item for item in [_nearest(group, dim), *stations, *times, *names] if item is not None)
    return next((item for item in found if _variable(item).dims == (dim,)), None)


def _dtype(item: Any) -> np.dtype:
    dtype = np.dtype(item.dtype if isinstance(item.datatype, np.dtype) else object).newbyteorder("=")
    unsigned = dtype.kind == "i" and str(_attrs(item).get("_Unsigned")).lower() == "true"
    return np.dtype(f"u{dtype.itemsize}") if unsigned else dtype


def _variable(item: Any) -> Variable:
    dtype, attrs = _dtype(item), _attrs(item)
    if dtype.kind == "S" and item.ndim > 1:  # classic text has an axis of letters
        words = partial(netCDF4.chartostring, encoding="bytes")
        return Variable(item.shape[:-1], dtype, lambda: words(item[...]), dims=item.dimensions[:-1])
    if dtype.kind not in "iuf":
        return Variable(item.shape, dtype, lambda: item[...], dims=item.dimensions)
    coding = Coding.from_attributes(attrs, dtype)
    unwritten = np.array(netCDF4.default_fillvals[item.dtype.str[1:]], item.dtype).astype(dtype)[()]
    if dtype.kind == "f" or ("_FillValue" not in attrs and dtype.itemsize > 1):
        coding = replace(coding, missing=(*coding.missing, unwritten))
    elif "_FillValue" not in attrs:  # by netCDF's rules, bytes have too few values to spare one
        coding = replace(coding, avoided=(unwritten,))
    return Variable(item.shape, dtype, lambda: item[...].astype(dtype), coding, item.dimensions)


def _ticks(item: Any) -> Variable:
    numbers = _variable(item)
    attrs = {name: value for name, value in _attrs(item).items() if name in ("units", "calendar")}

    def read() -> np.ndarray:
        ticks = xr.Variable("tick", numbers.load(), attrs)
        # "months since", "hours since 1-1-1" and the calendars of climate models stay numbers
        with suppress(ValueError, OverflowError), warnings.catch_warnings(action="ignore"):
            ticks = xr.coders.CFDatetimeCoder(use_cftime=False).decode(ticks).load()
        return ticks.to_numpy()

    return Variable(numbers.shape, numbers.dtype, read)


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
