"""One array of a file, and a copy of the file in which only that array has changed."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from kronbench.formats.arrays import cf, hdf5, matlab, matlab73, netcdf, npy, npz, zarr_store
from kronbench.formats.arrays.variable import Variable, Variables
from kronbench.formats.axes import Axes
from kronbench.formats.file import Change, File, Layers, Written, unfaithful

ARRAY_FORMATS: dict[str, Any] = {
    "npy": npy,
    "npz": npz,
    "hdf5": hdf5,
    "netcdf": netcdf,
    "zarr": zarr_store,
    "mat": matlab,
    "mat73": matlab73,
}


@dataclass
class ArrayFile(File):
    path: Path
    format: Any  # one of ARRAY_FORMATS
    key: str
    values: np.ndarray
    axes: Axes
    limits: tuple[float, float]

    def __post_init__(self) -> None:
        self.dims, self.suffixes = tuple(self.axes.dims), self.format.SUFFIXES
        if self.format in (netcdf, zarr_store):
            self.layers_suffix = ".nc"
            self.suffixes = (*netcdf.SUFFIXES, *hdf5.SUFFIXES) if self.format is netcdf else ()

    def write(self, out: Path, change: Change) -> Written:
        def patch(stored: np.ndarray) -> np.ndarray:  # a classic file keeps unsigned numbers as signed ones
            meant = stored.view(stored.dtype.str[0] + own.dtype.str[1:]) if "_Unsigned" in attrs else stored
            return change.apply(meant, own.coding).view(stored.dtype)

        with self.format.variables(self.path) as before:
            contents, own = _contents(before), before[self.key]
            attrs = set(own.attrs)
            extremes = {"actual_range": self._extremes(own, change)} if "actual_range" in attrs else {}
        self.format.write(self.path, out, self.key, patch, **extremes)
        with self.format.variables(out) as after:
            if _contents(after) != contents:
                raise unfaithful("the names, shapes and types of its arrays")
            change.check(self.values, values := after[self.key].load())
        return Written([], values)

    def labelled(self) -> xr.DataArray:
        """With its axes of space, as far as they are known, last and in the order of a field's."""
        roles = {dim: self.axes.role(dim) for dim in self.dims}
        if "X" not in roles.values():  # then it is the last long axis that is nothing else
            roles |= dict.fromkeys(
                [d for d in self.dims if not roles[d] and self.axes.sizes[d] > 1][-1:], "X"
            )
        dims = sorted(self.dims, key=lambda dim: {"T": -1, "Y": 1, "X": 2}.get(roles[dim], 0))
        return xr.DataArray(self.values, self.axes.ticks, self.dims, self.key).transpose(*dims)

    def locate(self, where: np.ndarray) -> dict[str, Any]:
        indices, ticks = super().locate(where), self.axes.ticks
        return {dim: ticks[dim].values[index] if dim in ticks else index for dim, index in indices.items()}

    def write_layers(self, out: Path, where: np.ndarray, layers: Layers) -> None:
        with self.format.variables(self.path) as variables:
            cf.write_layers(variables, self.key, out, layers)

    def _extremes(self, variable: Variable, change: Change) -> np.ndarray:
        """Of the copy: in stored numbers where the file gives them so, and else unpacked, as CF asks."""
        stored = change.apply(np.asarray(variable.read()), variable.coding)
        values, old = variable.coding.decode(stored), np.asarray(variable.attrs["actual_range"])
        is_stored = old.dtype.kind in "iu" and variable.dtype.kind in "iu"
        valid = (stored if is_stored else values)[~np.isnan(values)]
        dtype = np.result_type(valid, old) if old.dtype.kind == "f" else valid.dtype
        return np.array([valid.min(), valid.max()], dtype)


def _contents(variables: Variables) -> dict[str, Any]:
    return {name: (variable.shape, variable.dtype) for name, variable in variables.items()}
