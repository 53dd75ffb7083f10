"""A field taken out of the caller's container as (time, y, x) in the order of time, and put back."""

import re
from dataclasses import replace
from hashlib import sha256
from math import prod
from typing import Any

import numpy as np

from kroncov.chunks import is_lazy
from kroncov.models.inputs import as_matrices, unmasked
from kroncov.screening.containers import time_of
from kroncov.screening.labels import check_labels, dims_of, labels_of, like
from kroncov.trust import Finding
from kroncov.typing import Array

MOST_CELLS = 2**25  # of a frame, since the screening and the domain hold whole ones
MOST_IN_MEMORY = 2**26  # entries of a cube that is no dask array, or of all its draws
LONGITUDE = re.compile(r"\b(lon|longitude|degrees?_?e(ast)?)\b", re.IGNORECASE)
ON_A_MAP = re.compile(rf"^[xy] |\b(lat|latitude|degrees?_?n(orth)?)\b|{LONGITUDE.pattern}", re.IGNORECASE)
YEARS = {"360_day": 360.0, "noleap": 365.0, "all_leap": 366.0}  # in days, by calendar


class Cube:
    """`values` is a NumPy or a dask array. `times` are in days if there is a `year`, and None if unknown.

    `steps` are the times, or else the frames' numbers.
    """

    source: Any
    labelled: Any  # the source, with the axes of `values` if they have names

    def __init__(self, source: Any) -> None:
        self.source = self.labelled = source = (
            source if hasattr(source, "shape") else np.array(unmasked(source))
        )
        self.times: Array | None = None
        self.year: float | None = None
        self.wraps = False
        shape = source.shape
        if len(shape) not in (2, 3) or 0 in shape:
            raise ValueError(
                f"X must be one field, as (time, y, x) or (y, x), not of shape {shape}."
                + " Pick one level or band of it." * (len(shape) > 3)
            )
        values = self._unwrap() if hasattr(source, "dims") else source
        if prod(self.labelled.shape[-2:]) > MOST_CELLS:
            raise ValueError(f"X has the shape {shape}, and a frame may have {MOST_CELLS:,} cells. Split it.")
        if not is_lazy(values):
            check_size(prod(shape))
            values = as_matrices(values, None)
        values = values.reshape(-1, *self.labelled.shape[-2:]).astype(float, copy=False)
        self._order: Any = slice(None)
        if self.times is not None and (np.diff(self.times) < 0).any():
            self._order = np.argsort(self.times, kind="stable")
            self.times = self.times[self._order]
        self.values = values[self._order]
        self.steps = np.arange(len(values), dtype=float) if self.times is None else self.times

    def _unwrap(self) -> Any:
        array = self.source
        if array.ndim == 2:  # a frame that was picked from a cube keeps its time
            array = array.expand_dims(
                "time" if "time" in array.coords and not array["time"].ndim else "frame"
            )
        time, index = time_of(array)
        others = [dim for dim in array.dims if not ON_A_MAP.search(_words(array[dim]))]
        if index is None and len(others) == 1:  # such as the years of (lat, lon, year)
            time = others[0]
        if self.source.ndim == 2 and time in self.source.dims:
            raise ValueError(f"X has only one axis beside {time!r}, so it is a table. Use KroneckerSeries.")
        across = sorted((dim for dim in array.dims if dim != time), key=lambda dim: _is_longitude(array[dim]))
        self.labelled = array = array.transpose(time, *across)
        self.wraps = _is_longitude(x := array[across[1]]) and _goes_round(x.to_numpy())
        if index is not None:
            stamps = (index.to_timestamp() if hasattr(index, "to_timestamp") else index).values
            self.times = (stamps - np.zeros((), stamps.dtype)) / np.timedelta64(1, "D")
            self.year = YEARS.get(getattr(array.indexes.get(time), "calendar", ""), 365.2425)
        elif time in array.coords and array[time].dtype.kind in "iuf":
            self.times = array[time].to_numpy().astype(float)
        if self.times is not None and np.isnan(self.times).any():
            raise ValueError(f"Frame {np.isnan(self.times).argmax()} has no time. Drop it, or give it one.")
        return array.data if array.chunks else array

    def mask(self, domain: Any) -> Array:
        """The user's `domain` as booleans, laid out as a frame is."""
        own = dims_of(self.labelled)
        if own and set(getattr(domain, "dims", ())) >= set(own):
            single = {dim: 0 for dim, size in domain.sizes.items() if size == 1 and dim not in own}
            domain = domain.isel(single)
            domain = self._aligned(domain, own) if domain.ndim == 2 else domain
        elif own and [dim for dim in self.source.dims if dim in own] != list(own):
            domain = np.transpose(np.asarray(domain))
        mask = np.nan_to_num(np.ma.filled(domain if np.ma.isMaskedArray(domain) else np.asarray(domain), 0))
        if mask.shape != self.values.shape[1:] or not np.isin(mask, (0, 1)).all() or not mask.any():
            raise ValueError(
                f"domain must have a frame's shape {self.values.shape[1:]}, with True where a cell exists"
                f" and False elsewhere. It has the shape {mask.shape} and the values {np.unique(mask)[:4]}."
            )
        return mask.astype(bool)

    def _aligned(self, domain: Any, dims: tuple[str, ...]) -> Any:
        """A DataArray of a frame's `dims`, turned and flipped to run as the frames do."""
        for dim in set(dims) & set(domain.indexes) & set(self.labelled.indexes):
            theirs, ours = domain.indexes[dim], self.labelled.indexes[dim]
            if (theirs[0] < theirs[-1]) != (ours[0] < ours[-1]):
                domain = domain.isel({dim: slice(None, None, -1)})
        domain = domain.transpose(*dims)
        try:
            check_labels(self.labelled, dims, labels_of(domain.expand_dims("frame")))
        except ValueError:
            raise ValueError("domain has other coordinates than X. Put it on the grid of X.") from None
        return domain

    def digest(self) -> tuple[bytes, ...]:
        arrays = (self.values,) if self.times is None else (self.values, self.times)
        return tuple(sha256(np.ascontiguousarray(array).data).digest() for array in arrays)

    def places(self, places: Array) -> Array:
        """Rows of (time, y, x) into `values`, as rows of indices into the source."""
        places = np.c_[np.arange(len(self.values))[self._order][places[:, 0]], places[:, 1:]]
        if hasattr(self.source, "dims"):
            return places[:, list(self.labelled.get_axis_num(self.source.dims))]
        return places[:, -np.ndim(self.source) :]

    def located(self, finding: Finding) -> Finding:
        return replace(finding, places=self.places(finding.places)) if len(finding.places) else finding

    def like(self, values: Any) -> Any:
        """Other (time, y, x) numbers in the source's container, order and layout."""
        values = values if isinstance(self._order, slice) else values[np.argsort(self._order)]
        result = like(self.labelled, values)
        if not hasattr(result, "dims"):
            return result
        return (result if self.source.ndim == 3 else result.squeeze(result.dims[0])).transpose(
            *self.source.dims
        )


def check_size(entries: int) -> None:
    if entries > MOST_IN_MEMORY:
        raise ValueError(
            f"That needs {entries:,} entries in memory, and the limit is {MOST_IN_MEMORY:,}. Pass X as a dask"
            " array, such as X.chunk(), which is filled a block at a time."
        )


def _words(coordinate: Any) -> str:
    said = [coordinate.name, *(coordinate.attrs.get(key) for key in ("units", "standard_name", "long_name"))]
    return " ".join(map(str, said))


def _is_longitude(coordinate: Any) -> bool:
    return coordinate.name in coordinate.coords and bool(LONGITUDE.search(_words(coordinate)))


def _goes_round(degrees: Array) -> bool:
    if degrees.dtype.kind not in "iuf" or len(degrees) < 3:
        return False
    step = np.ptp(np.unwrap(degrees, period=360)) / (len(degrees) - 1)
    return bool(abs(step * len(degrees) - 360) < step / 2)
