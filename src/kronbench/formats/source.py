"""A file's numbers, arranged as matrices, a series or a field, and the way back into the file."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from kronbench.errors import UserError, option
from kronbench.formats.file import Change, File, Written
from kronbench.formats.guards import blame
from kronbench.formats.layout import Layout, SeriesLayout
from kronbench.formats.timeline import Timeline


@dataclass(frozen=True)
class Source:
    file: File
    layout: Layout | SeriesLayout
    data: xr.Dataset  # `matrices` (sample, ...) and perhaps `label`, or `series` (time, channel)
    notes: list[str] = field(default_factory=list)  # what the user should know of how it was read
    is_colour: bool = False  # whether the last axis holds the colours of one pixel
    is_field: bool = False  # whether the samples are the frames of a field in time
    domain: np.ndarray | None = None  # (y, x): the cells of a field that exist, if a mask says so

    @property
    def path(self) -> Path:
        return self.file.path

    @property
    def is_series(self) -> bool:
        return "series" in self.data

    @property
    def array(self) -> xr.DataArray:
        """With the file's coordinates, and what it declares as attrs. A field is (time, y, x)."""
        array = self.data["series" if self.is_series else "matrices"]
        return array.rename(sample="time", row="y", col="x") if self.is_field else array

    def declare(self, attrs: Mapping[str, Any]) -> None:
        """What the file says of all its values, under CF's names."""
        self.data["series" if self.is_series else "matrices"].attrs.update(attrs)
        if self.is_series and "units" in attrs:
            self.data.coords["unit"] = "channel", [attrs["units"]] * self.data.sizes["channel"]

    @property
    def timeline(self) -> Timeline:
        assert isinstance(self.layout, SeriesLayout)
        return self.layout.timeline

    @property
    def grid(self) -> tuple[int, ...]:
        """The axes of a sample, or those that were flattened into a series' channels."""
        return self.layout.grid if isinstance(self.layout, SeriesLayout) else self.layout.shape

    @cached_property
    def places(self) -> np.ndarray:
        """Each entry's flat index among the stored numbers, or -1 for a time that the file skips."""
        return self.layout.places(self.file.values.shape)

    def as_stored(self, arranged: np.ndarray) -> np.ndarray:
        nothing = np.nan if arranged.dtype.kind == "f" else 0
        stored, present = np.full(self.file.values.shape, nothing, arranged.dtype), self.places >= 0
        stored.flat[self.places[present]] = arranged[present]
        return stored

    def as_arranged(self, stored: np.ndarray) -> np.ndarray:
        """The reverse of `as_stored`, with zero at the times that the file skips."""
        return np.where(self.places >= 0, stored.ravel()[self.places], 0)

    def check_writable(self, out: Path) -> None:
        with blame(self.path, writing=True):
            self.file.check_writable(out)

    def write(
        self, out: Path, changed: np.ndarray, values: np.ndarray, markers: Sequence[float] = ()
    ) -> Written:
        """Write a copy with `values` at the `changed` entries, which may be any."""
        change = Change(self.as_stored(changed), self.as_stored(values), markers)
        with blame(self.path, writing=True):
            return self.file.write(out, change)


def dims_of(axes: int) -> tuple[str, ...]:
    """The names of a stack's axes, for samples with this many."""
    return ("sample", *(("row", "col") if axes == 2 else (f"axis{k + 1}" for k in range(axes))))


def stack_of(
    matrices: np.ndarray,
    labels: Any,
    read_as: str,
    coords: Mapping[str, Any] | None = None,
    dims: tuple[str, ...] | None = None,
) -> xr.Dataset:
    """`read_as` tells the user what was taken from the file, and how."""
    dims = dims or dims_of(matrices.ndim - 1)
    data = xr.Dataset({"matrices": (dims, _with_plain_nan(matrices))}, coords, {"read_as": read_as})
    if labels is not None:
        data["label"] = ("sample", _tidied(np.asarray(labels)))
    return data


def series_of(table: np.ndarray, times: np.ndarray, channels: Sequence[str], read_as: str) -> xr.Dataset:
    coords = {"time": times, "channel": np.array(channels, str)}
    return xr.Dataset({"series": (("time", "channel"), _with_plain_nan(table))}, coords, {"read_as": read_as})


def distinct(names: list[str]) -> list[str]:
    """A name that comes again gets a number, as in pandas."""
    repeats = pd.Series(names).groupby(np.array(names)).cumcount()
    return [f"{name}.{repeat}" if repeat else name for name, repeat in zip(names, repeats, strict=True)]


def _with_plain_nan(values: np.ndarray) -> np.ndarray:
    """R's NA is a signalling NaN, at which NumPy's arithmetic warns."""
    values = np.require(values, requirements=["W", "C"])
    if values.dtype.kind == "f":
        values[np.isnan(values)] = np.nan
    return values


def _tidied(labels: np.ndarray) -> np.ndarray:
    """Whole numbers as integers, and accents spelled one way: macOS stores them apart from their letters."""
    if labels.dtype.kind == "U":
        return np.array([unicodedata.normalize("NFC", label) for label in labels])
    if labels.dtype.kind != "f":
        return labels
    if not np.isfinite(labels).all():
        sample = np.flatnonzero(~np.isfinite(labels))[0]
        raise UserError(f"sample {sample} has no label. Give it one, or set {option('labels')} to false.")
    return labels.astype(np.int64) if (labels == labels.round()).all() else labels
