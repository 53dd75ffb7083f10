"""NumPy's .npz: a zip archive of .npy files."""

import copy
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from kronbench.formats.arrays import npy
from kronbench.formats.arrays.variable import Patch, Variables

SUFFIXES = (".npz",)


@contextmanager
def variables(path: Path) -> Iterator[Variables]:
    with zipfile.ZipFile(path) as archive:
        yield {
            name.removesuffix(".npy"): npy.variable(partial(archive.open, name))
            for name in archive.namelist()
        }


def write(path: Path, out: Path, key: str, patch: Patch) -> None:
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(out, "w") as new:
        new.comment = old.comment
        for entry in old.infolist():
            with old.open(entry) as stored, new.open(copy.copy(entry), "w", force_zip64=True) as file:
                if entry.filename == f"{key}.npy":
                    npy.copy(stored, file, patch)
                else:
                    shutil.copyfileobj(stored, file)
