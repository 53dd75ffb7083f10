"""One array of a file, and a copy of the file in which only that array has changed."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from kronbench.formats.arrays import hdf5, matlab, matlab73, netcdf, npy, npz
from kronbench.formats.arrays.variable import Variables
from kronbench.formats.file import Change, File, Layers, Written, unfaithful

ARRAY_FORMATS: dict[str, Any] = {
    "npy": npy,
    "npz": npz,
    "hdf5": hdf5,
    "netcdf": netcdf,
    "mat": matlab,
    "mat73": matlab73,
}


@dataclass
class ArrayFile(File):
    path: Path
    format: Any  # one of ARRAY_FORMATS
    key: str
    values: np.ndarray
    dims: tuple[str, ...]
    ticks: dict[str, np.ndarray]  # the labels along the axes that have any
    limits: tuple[float, float]

    def __post_init__(self) -> None:
        self.suffixes = self.format.SUFFIXES
        if self.format is netcdf:
            self.suffixes, self.layers_suffix = (*netcdf.SUFFIXES, *hdf5.SUFFIXES), ".nc"

    def write(self, out: Path, change: Change) -> Written:
        with self.format.variables(self.path) as before:
            contents, coding = _contents(before), before[self.key].coding
        self.format.write(self.path, out, self.key, lambda stored: change.apply(stored, coding))
        with self.format.variables(out) as after:
            if _contents(after) != contents:
                raise unfaithful("the names, shapes and types of its arrays")
            change.check(self.values, values := after[self.key].load())
        return Written([], values)

    def locate(self, where: np.ndarray) -> dict[str, Any]:
        indices = super().locate(where)
        return {dim: self.ticks[dim][index] if dim in self.ticks else index for dim, index in indices.items()}

    def write_layers(self, out: Path, where: np.ndarray, layers: Layers) -> None:
        self.format.write_layers(self.path, out, self.key, layers)


def _contents(variables: Variables) -> dict[str, Any]:
    return {name: (variable.shape, variable.dtype) for name, variable in variables.items()}
