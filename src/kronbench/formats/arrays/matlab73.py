"""MATLAB v7.3: HDF5 with every array transposed, text as UTF-16 codes, and cells as references."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from kronbench.formats.arrays import hdf5
from kronbench.formats.arrays.matlab import label_in, refusal_of
from kronbench.formats.arrays.variable import Patch, Variable, Variables
from kronbench.formats.guards import check_size

SUFFIXES = (".mat",)


@contextmanager
def variables(path: Path) -> Iterator[Variables]:
    with h5py.File(path, locking=False) as file:
        found = {}
        for name, item in hdf5.datasets(file).items():
            if (rows := item.parent.attrs.get("MATLAB_sparse")) is not None:  # a group of values and indices
                name, shape = item.parent.name.strip("/"), (int(rows), len(item.parent["jc"]) - 1)
                found[name] = Variable.refused(refusal_of(name, "sparse matrix"), shape)
            else:
                found[name] = _variable(name, item)
        yield {name: variable for name, variable in found.items() if not name.startswith("#")}


def write(path: Path, out: Path, key: str, patch: Patch) -> None:
    hdf5.write(path, out, key, lambda stored: patch(stored.T).T)


def _class_of(item: h5py.Dataset) -> str:
    return np.bytes_(item.attrs.get("MATLAB_class", b"")).decode()


def _variable(name: str, item: h5py.Dataset) -> Variable:
    kind = _class_of(item)
    if "MATLAB_object_decode" in item.attrs or kind in ("categorical", "string", "datetime", "table"):
        return Variable.refused(refusal_of(name, kind))  # its numbers are a handle, not its content
    if item.attrs.get("MATLAB_empty"):
        return Variable.refused(f"{name} is empty.", (0,))
    if kind == "char":
        return Variable(item.shape[-1:], np.dtype(str), partial(_read, item))
    return Variable(item.shape[::-1], item.dtype, partial(_read, item))


def _read(item: h5py.Dataset) -> Any:
    check_size(item.shape)
    values = item[()].T
    if _class_of(item) == "char":
        return ["".join(map(chr, codes)).rstrip() for codes in values]
    if h5py.check_ref_dtype(item.dtype):
        return [label_in(_read(item.file[cell])) for cell in values.flat]
    return values
