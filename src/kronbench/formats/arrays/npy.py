"""NumPy's .npy: one array."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np

from kronbench.formats.arrays.variable import Patch, Variable, Variables

SUFFIXES = (".npy",)
PICKLED = "it holds pickled objects, which are never loaded. Save plain numbers or strings."


def variable(opened: Callable[[], IO[bytes]]) -> Variable:
    with opened() as file:
        old = np.lib.format.read_magic(file) == (1, 0)
        read_header = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
        shape, _, dtype = read_header(file)

    def read() -> np.ndarray:
        with opened() as file:
            return np.lib.format.read_array(file, allow_pickle=False)

    return Variable(shape, dtype, read, refusal=PICKLED if dtype.hasobject else None)


def copy(old: IO[bytes], new: IO[bytes], patch: Patch) -> None:
    np.save(new, patch(np.lib.format.read_array(old, allow_pickle=False)))


@contextmanager
def variables(path: Path) -> Iterator[Variables]:
    yield {"array": variable(lambda: path.open("rb"))}


def write(path: Path, out: Path, key: str, patch: Patch) -> None:
    with path.open("rb") as old, out.open("wb") as new:
        copy(old, new, patch)
