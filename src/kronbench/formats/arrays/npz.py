"""NumPy's .npz: a zip archive of .npy files."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from kronbench.formats.arrays import npy
from kronbench.formats.arrays.variable import Patch, Variables
from kronbench.formats.file import copy_zip

SUFFIXES = (".npz",)


@contextmanager
def variables(path: Path) -> Iterator[Variables]:
    with zipfile.ZipFile(path) as archive:
        yield {
            name.removesuffix(".npy"): npy.variable(partial(archive.open, name))
            for name in archive.namelist()
        }


def write(path: Path, out: Path, key: str, patch: Patch) -> None:
    with zipfile.ZipFile(path) as archive, archive.open(name := f"{key}.npy") as old:
        npy.copy(old, new := io.BytesIO(), patch)
    copy_zip(path, out, {name: (name, new.getvalue())})
