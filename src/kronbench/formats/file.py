"""What every family of formats hands over: the numbers as they are stored, and a way to change some."""

import copy
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from kronbench.errors import UserError
from kronbench.formats.coding import Coding
from kronbench.store.text import write_csv

Layers = Mapping[str, np.ndarray]  # named facts about each entry, in the stored shape


@dataclass(frozen=True)
class Change:
    """New `values` for the entries `where` it is true, both in the stored shape. No value equals a marker."""

    where: np.ndarray
    values: np.ndarray
    markers: Sequence[float] = ()

    def __getitem__(self, part: Any) -> "Change":
        return Change(self.where[part], self.values[part], self.markers)

    def apply(self, stored: np.ndarray, coding: Coding) -> np.ndarray:
        patched = stored.copy(order="K")
        patched[self.where] = coding.encode(self.values[self.where], stored.dtype, self.markers)
        return patched

    def check(self, before: np.ndarray, after: np.ndarray) -> None:
        """Raise unless what was read back has a number at each change, and is as before elsewhere."""
        if before.shape != after.shape:
            raise unfaithful("its shape")
        if not np.array_equal(before[~self.where], after[~self.where], equal_nan=True):
            raise unfaithful("its observed entries")
        if np.isnan(after[self.where]).any():
            raise unfaithful("the new entries")


def unfaithful(lost: str) -> UserError:
    return UserError(
        f"a copy, read back, did not keep {lost} bit for bit, so nothing was written. "
        "Save the data in a plainer form, without lossy compression, and restore that."
    )


def copy_zip(path: Path, out: Path, changed: Mapping[str, tuple[str, bytes]]) -> None:
    """The files that are `changed` get a new name and content. The order, dates and compression stay."""
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(out, "w") as new:
        new.comment = old.comment
        for entry in old.infolist():
            again = copy.copy(entry)
            again.filename, content = changed.get(entry.filename) or (entry.filename, old.read(entry))
            new.writestr(again, content)


class Written(NamedTuple):
    losses: list[str]  # a sentence for each thing that the copy lacks
    values: np.ndarray  # as the copy holds them


class File(ABC):
    path: Path
    values: np.ndarray  # with NaN wherever the file declares a gap
    dims: tuple[str, ...]
    suffixes: tuple[str, ...]  # that suit a copy's name; a folder has none
    limits: tuple[float, float] = (-np.inf, np.inf)  # the valid range that the file declares
    has_one_unit = False  # whether the format says that all entries of a matrix do
    can_add_rows = False
    remarks: np.ndarray | None = None  # where text stands in place of a number, and is to stay
    list_suffix = ".csv"
    layers_suffix: str | None = None  # None where users open layers as NumPy arrays

    @abstractmethod
    def write(self, out: Path, change: Change) -> Written:
        """Write a changed copy, and read it back to check it."""

    def check_writable(self, out: Path) -> None:  # noqa: B027
        """Refuse before a long fit what could not be written after it."""

    def locate(self, where: np.ndarray) -> dict[str, Any]:
        """Columns that tell the user which entries these are."""
        return dict(zip(self.dims, np.nonzero(where), strict=True))

    def listing(self, where: np.ndarray, layers: Layers) -> pd.DataFrame:
        return pd.DataFrame(self.locate(where) | {name: layer[where] for name, layer in layers.items()})

    def write_list(self, out: Path, listing: pd.DataFrame) -> None:
        write_csv(listing, out)

    def write_layers(self, out: Path, where: np.ndarray, layers: Layers) -> None:
        """Facts about the entries `where` it is true, in a form that this file's user can open."""
        self.write_list(out, self.listing(where, layers))
